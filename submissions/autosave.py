"""Saving a draft field by field, so that two tabs clash only where both changed the same one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from core.autosave import Edit, Outcome, Value, plain, settle
from experts.models import User
from submissions.forms import ValuesForm, value_field
from submissions.variants import set_values
from workflow import drafts
from workflow.models import Draft, Task, Variant


@dataclass(frozen=True)
class Saved:
    version: int
    outcomes: dict[str, Outcome]


def save(
    task: Task, *, by: User, edits: Mapping[str, Edit], fields: Mapping[str, forms.Field]
) -> Saved:
    with drafts.holding(task, by) as task:
        draft = task.draft
        stored = {name: (stored_value(draft, name), stored_text(draft, name)) for name in edits}
        outcomes, changes = _settle(edits, stored, fields)
        draft = drafts.save_draft(task, by=by, **changes) if changes else draft
    return Saved(draft.version, outcomes)


def save_values(variant: Variant, *, by: User, edits: Mapping[str, Edit]) -> Saved:
    """The same for a variant's values. `edits` are named as the boxes of `ValuesForm` are."""
    names = {box: box.removeprefix(f"{ValuesForm.prefix}-") for box in edits}
    with drafts.holding(variant.task, by) as task:
        variant.refresh_from_db()
        texts = {box: variant.values.get(name, "") for box, name in names.items()}
        stored = {box: ([text], text or "(nothing)") for box, text in texts.items()}
        outcomes, changes = _settle(edits, stored, dict.fromkeys(edits, value_field("")))
        if changes:
            set_values(variant, by=by, values={names[box]: new for box, new in changes.items()})
    return Saved(task.draft.version, outcomes)


def _settle(
    edits: Mapping[str, Edit],
    stored: Mapping[str, tuple[Value, str]],
    fields: Mapping[str, forms.Field],
) -> tuple[dict[str, Outcome], dict[str, Any]]:
    """Each edit's outcome, and the values to write."""
    outcomes, changes = {}, {}
    for name, edit in edits.items():
        if (outcome := settle(edit, *stored[name])) is None:
            try:
                changes[name] = _clean(fields[name], edit.value)
            except ValidationError as error:
                outcome = Outcome("invalid", text=" ".join(error.messages))
        outcomes[name] = outcome or Outcome("saved")
    return outcomes, changes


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
