"""The grader spec in the API's schema, made from the settings of the kinds of check."""

from typing import Any

from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.plumbing import ResolvedComponent
from rest_framework import serializers

from engine.builder import GraderSpec

REF = "#/components/schemas/Spec{model}"
EMPTY = {"type": "object", "maxProperties": 0, "description": "An engineer writes the grader."}


class SpecField(serializers.DictField):
    """`parse_spec` judges it, so that the API refuses in the same words as the pages."""


class SpecSchema(OpenApiSerializerFieldExtension):
    target_class = SpecField

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        whole = GraderSpec.model_json_schema(ref_template=REF)
        parts = whole.pop("$defs") | {"": whole}
        # A check inside another is of any kind, as one at the top is.
        parts["BaseCheck"] = whole["properties"]["checks"]["items"]
        for name, part in parts.items():
            if "kind" in part.get("properties", {}):
                part["required"] = ["kind", *part["required"]]
            component = ResolvedComponent(
                f"Spec{name}", ResolvedComponent.SCHEMA, _as_openapi(part), f"Spec{name}"
            )
            auto_schema.registry.register_on_missing(component)
        return {"anyOf": [{"$ref": REF.format(model="")}, EMPTY]}


def _as_openapi(node: Any) -> Any:
    """OpenAPI 3.0 spells a constant, a null and an open bound unlike JSON Schema."""
    if isinstance(node, list):
        return [_as_openapi(each) for each in node]
    if not isinstance(node, dict):
        return node
    found = {key: _as_openapi(value) for key, value in node.items()}
    if "const" in found:
        found["enum"] = [found.pop("const")]
    if found == {"type": "null"}:
        return {"type": "object", "nullable": True, "enum": [None]}
    if found.get("default", "") is None:
        del found["default"]
    for end in ("Minimum", "Maximum"):
        if f"exclusive{end}" in found:
            found |= {end.lower(): found[f"exclusive{end}"], f"exclusive{end}": True}
    return found
