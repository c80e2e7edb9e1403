"""What the pages need from inside the expert's files. Each function runs under a `Cap`."""

from contextlib import suppress
from typing import Any

from engine.builder import TaskSource, parse_spec
from engine.builder.proposals import passage_for
from engine.checks import KINDS
from engine.errors import CannotGrade, Invalid
from engine.specs import suggestions
from engine.specs.brief import Brief
from engine.specs.suggestions import Suggestion


def draft(task: TaskSource, kind: str, name: str) -> dict[str, Any]:
    """The settings from which a new check of this file starts."""
    brief = Brief(task.asking, task.variants[0])
    first = next(iter(brief.variant.matching(name)), name) if "*" in name else name
    try:
        check = KINDS[kind].draft(brief, first) | {"kind": kind, "file": name}
    except CannotGrade as error:
        raise Invalid(str(error)) from None
    with suppress(ValueError):
        check["passage"] = passage_for(KINDS[kind].model_validate(check), task.asking)
    return check


def names(
    task: TaskSource, name: str, used: list[str], sheet: str, with_inputs: bool
) -> list[Suggestion]:
    brief = Brief(task.asking, task.variants[0])
    found = suggestions.in_reference(brief, name, used, sheet)
    return found + suggestions.in_inputs(brief) if with_inputs else found


def notes(task: TaskSource, stored: dict[str, Any]) -> dict[str, list[str] | Invalid]:
    """By each check's title: its notes on the first variant, or why it is refused."""
    found: dict[str, list[str] | Invalid] = {}
    variant = task.variants[0]
    for check in parse_spec(stored).checks:
        try:
            each = check.each(variant)[:1] if variant.has(check.reference_file) else []
            found[check.title] = [note for one in each for note in one.notes(variant)]
        except (Invalid, CannotGrade) as error:
            found[check.title] = Invalid(str(error))
    return found
