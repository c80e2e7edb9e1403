"""What every operation of the OpenAPI schema has in common."""

from typing import Any

from drf_spectacular import openapi
from drf_spectacular.types import OpenApiTypes

from core.idempotency import HEADER, MAX_KEY

DOWNLOAD = {(200, "application/octet-stream"): OpenApiTypes.BINARY}
ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message", "fields"],
            "properties": {
                "code": {"type": "string"},
                "message": {"type": "string", "description": "What is wrong, and what to do."},
                "fields": {
                    "type": "object",
                    "additionalProperties": {"type": "array", "items": {"type": "string"}},
                },
            },
        }
    },
}
REFUSAL = {
    "description": "The request was refused, and changed nothing.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}
KEY = {
    "name": HEADER,
    "in": "header",
    "schema": {"type": "string", "maxLength": MAX_KEY},
    "description": "Repeating a request with the same key acts once.",
}


class AutoSchema(openapi.AutoSchema):
    def get_request_serializer(self) -> Any:
        return getattr(self.view, "body", None) or super().get_request_serializer()


def add_common_parts(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    result["components"]["schemas"]["Error"] = ERROR
    for operations in result["paths"].values():
        for method, operation in operations.items():
            operation["responses"]["4XX"] = REFUSAL
            if method == "post":
                operation.setdefault("parameters", []).append(KEY)
    return result
