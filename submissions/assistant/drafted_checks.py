"""Grader checks that a model drafts. It is told of each kind from the kind's settings."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, Field

from core.errors import Invalid
from engine import builder
from engine.checks import KINDS
from engine.shapes.values import folded
from engine.specs.settings import BaseCheck
from submissions.assistant.prompts import Passage, Sentence
from workflow.drafts import PROMPT_PARTS
from workflow.models import Draft


class ProposedCheck(BaseModel):
    """Its settings are text, as no server enforces a schema so large as that of every kind."""

    kind: Annotated[str, Field(json_schema_extra={"enum": list[Any](KINDS)})]
    file: Annotated[str, Field(json_schema_extra={"maxLength": 80})]
    passage: Sentence
    settings: Passage


class ProposedChecks(BaseModel):
    checks: list[ProposedCheck] = Field(json_schema_extra={"maxItems": 5})


def instructions() -> str:
    parts: dict[str, Any] = {}
    kinds = []
    for name, kind in KINDS.items():
        schema = kind.model_json_schema()
        parts |= schema.get("$defs", {})
        kinds.append(f"- {name}: {kind.about} {_outline(schema, BaseCheck.model_fields)}")
    del parts["Scale"], parts["BaseCheck"]
    return "\n".join(
        [
            "Draft the checks that would grade the deliverable as the task says. Each judges one "
            "output `file` by the expert's file of that name. `passage` quotes, word for word, the "
            "sentence of the description or deliverable that asks for it. `settings` is a JSON "
            "object of the kind's settings, of which those marked * are required. Give no "
            "tolerance that the task does not state. A relative one is a share: 0.01 is 1%.",
            "Kinds:",
            *kinds,
            "Their parts, where a BaseCheck is a kind's settings with its `kind` and `file`:",
            *(f"- {name}: {_outline(schema, {})}" for name, schema in parts.items()),
        ]
    )


def to_check(proposed: ProposedCheck, draft: Draft) -> dict[str, Any]:
    """The check as a grader spec holds it, or Invalid if the task never asks for it."""
    told = folded("\n".join(getattr(draft, part) for part in PROMPT_PARTS if part != "title"))
    if folded(proposed.file) not in told:
        raise Invalid("The task does not ask for that file.")
    if folded(proposed.passage) not in told:
        raise Invalid("The passage that it quotes is not in the task.")
    try:
        check = {"role": "gate"} | json.loads(proposed.settings or "{}")
    except (ValueError, TypeError, RecursionError):
        raise Invalid("Its settings are not a JSON object.") from None
    spec = builder.parse_spec({"checks": [check | proposed.model_dump(exclude={"settings"})]})
    return spec.checks[0].model_dump(mode="json")


def with_check(spec: dict[str, Any], check: dict[str, Any]) -> dict[str, Any]:
    grown = spec | {"checks": [*spec.get("checks", []), check]}
    return builder.parse_spec(grown).model_dump(mode="json")


def in_words(check: dict[str, Any]) -> str:
    """With what it looks for, which the agent's prompt leaves out."""
    parsed = builder.parse_spec({"checks": [check]}).checks[0]
    return "\n".join([builder.describe(parsed), *parsed.secrets()])


def _outline(schema: dict[str, Any], without: Any) -> str:
    required = schema.get("required", [])
    return "; ".join(
        f"{name}{'*' * (name in required)}: {_type(setting)}"
        + (f" ({setting['title']})" if "title" in setting else "")
        for name, setting in schema["properties"].items()
        if name not in without
    )


def _type(setting: dict[str, Any]) -> str:
    setting = setting.get("anyOf", [setting])[0]
    if "items" in setting:
        return f"[{_type(setting['items'])}]"
    named = setting.get("$ref", "").rpartition("/")[2]
    return named or "|".join(setting.get("enum", [])) or setting["type"]
