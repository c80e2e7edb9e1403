"""Grader checks that a model proposes, in a shape small enough for any model to fill."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from core.errors import Invalid
from engine import builder
from engine.shapes.values import folded
from submissions.assistant.prompts import Sentence
from submissions.models import Draft
from submissions.needs import PROMPT_PARTS

Name = Annotated[str, Field(json_schema_extra={"maxLength": 80})]

INSTRUCTIONS = (
    "Propose the checks that would grade the deliverable as the evaluation spec says. Each "
    "compares one output `file` with the expert's file of that name. `passage` quotes, word for "
    "word, the sentence of the description or deliverable that asks for it. Kinds, and what their "
    "`items` are:\n"
    "- table: the columns; `key` marks those that identify a row.\n"
    "- json: paths such as items[].price.\n"
    "- number: the number's label in the file, or none if it stands alone.\n"
    "- set: the column that lists the things, or none if each is a line.\n"
    "- text: phrases that must appear.\n"
    "- exact, image: none.\n"
    "`tolerance` is how far off a number may be, in its own unit. Use 0 unless the task gives one."
)


class Item(BaseModel):
    name: Name
    type: Literal["text", "number", "date"]
    key: bool
    tolerance: float


class ProposedCheck(BaseModel):
    kind: Literal["table", "json", "number", "set", "text", "exact", "image"]
    file: Name
    passage: Sentence
    items: list[Item] = Field(json_schema_extra={"maxItems": 12})


class ProposedChecks(BaseModel):
    checks: list[ProposedCheck] = Field(json_schema_extra={"maxItems": 5})


def to_check(proposed: ProposedCheck, draft: Draft) -> dict[str, Any]:
    """The check as a grader spec holds it, or Invalid if the task never asks for it."""
    told = folded("\n".join(getattr(draft, part) for part in PROMPT_PARTS if part != "title"))
    if folded(proposed.file) not in told:
        raise Invalid("The task does not ask for that file.")
    if folded(proposed.passage) not in told:
        raise Invalid("The passage that it quotes is not in the task.")
    check = {"kind": proposed.kind, "file": proposed.file, "passage": proposed.passage}
    spec = builder.parse_spec({"checks": [check | _settings(proposed)]})
    return spec.checks[0].model_dump(mode="json")


def with_check(spec: dict[str, Any], check: dict[str, Any]) -> dict[str, Any]:
    grown = spec | {"checks": [*spec.get("checks", []), check]}
    return builder.parse_spec(grown).model_dump(mode="json")


def in_words(check: dict[str, Any]) -> str:
    """With the phrases that it looks for, which the agent's prompt leaves out."""
    words = builder.describe(builder.parse_spec({"checks": [check]}).checks[0])
    phrases = "; ".join(f"“{phrase}”" for phrase in check.get("required", []))
    return f"{words} It looks for {phrases}." if phrases else words


def _settings(proposed: ProposedCheck) -> dict[str, Any]:
    items = proposed.items
    match proposed.kind:
        case "table":
            return {"columns": [item.model_dump() | _tolerance(item) for item in items]}
        case "json":
            return {"fields": [{"path": item.name} | _tolerance(item) for item in items]}
        case "text":
            return {"required": [item.name for item in items]}
        case "number" if items:
            return {"label": items[0].name, "tolerance": {"absolute": items[0].tolerance}}
        case "set" if items:
            return {"field": items[0].name}
    return {}


def _tolerance(item: Item) -> dict[str, Any]:
    applies = item.type == "number" and not item.key
    return {"tolerance": {"absolute": item.tolerance if applies else 0}}
