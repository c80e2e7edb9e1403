"""Saving a draft field by field, so that two tabs clash only where both changed the same one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from core.autosave import Edit, Outcome, Value, plain, settle
from experts.models import User
from workflow import drafts
from workflow.models import Draft, Task


@dataclass(frozen=True)
class Saved:
    version: int
    outcomes: dict[str, Outcome]


def save(
    task: Task, *, by: User, edits: Mapping[str, Edit], fields: Mapping[str, forms.Field]
) -> Saved:
    outcomes, changes = {}, {}
    with drafts.holding(task, by) as task:
        for name, edit in edits.items():
            outcome = settle(edit, stored_value(task.draft, name), stored_text(task.draft, name))
            if outcome is None:
                try:
                    changes[name] = _clean(fields[name], edit.value)
                except ValidationError as error:
                    outcome = Outcome("invalid", text=" ".join(error.messages))
            outcomes[name] = outcome or Outcome("saved")
        draft = drafts.save_draft(task, by=by, **changes) if changes else task.draft
    return Saved(draft.version, outcomes)


def stored_value(draft: Draft, name: str) -> Value:
    value = getattr(draft, name)
    if name == "occupations":
        return plain([occupation.pk for occupation in value.all()])
    if isinstance(value, bool):
        return ["on"] if value else []
    return plain([] if value is None else [str(getattr(value, "pk", value))])


def stored_text(draft: Draft, name: str) -> str:
    value = getattr(draft, name)
    if name == "occupations":
        value = "; ".join(map(str, value.all()))
    elif name == "rights":
        value = draft.get_rights_display()
    return "Ticked" if value is True else str(value or "(nothing)")


def _clean(form_field: forms.Field, value: Value) -> Any:
    if isinstance(form_field, forms.ModelMultipleChoiceField):
        return form_field.clean(value)
    return form_field.clean(value[0] if value else "")
