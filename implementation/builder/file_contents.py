"""What is needed from inside the expert's files. Each function runs under a `Cap`."""

from contextlib import suppress
from typing import Any

from engine.builder import GraderSpec, TaskSource, VariantSource, propose
from engine.builder.proposals import passage_for
from engine.checks import KINDS
from engine.errors import CannotGrade, Invalid
from engine.specs import suggestions
from engine.specs.brief import Brief
from engine.specs.settings import parse_check
from engine.specs.suggestions import Suggestion


def proposal(task: TaskSource) -> GraderSpec:
    variant = task.variants[0] if task.variants else VariantSource("")
    return propose(variant.reference, prompt=task.asking, inputs=variant.input)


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


def sheets(task: TaskSource, name: str) -> list[str]:
    return suggestions.sheets(Brief(task.asking, task.variants[0]), name)


def notes(task: TaskSource, settings: dict[str, Any]) -> list[str]:
    """Invalid if the check is unfair as it is set."""
    variant = task.variants[0]
    try:
        return [n for one in parse_check(settings).each(variant)[:1] for n in one.notes(variant)]
    except CannotGrade as error:
        raise Invalid(str(error)) from None
