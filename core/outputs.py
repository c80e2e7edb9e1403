"""What the API answers with. A field's type is declared once, on the model or the dataclass.

A serializer names what it `shows`, and declares only what has another name, shape or help. A
subclass adds to both. No field of a model is shown unless it is named.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import datetime
from functools import cache, cached_property, wraps
from types import NoneType
from typing import (
    Any,
    ClassVar,
    Generic,
    Literal,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from django.db.models import Choices
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from core.models import Job

T = TypeVar("T")
SCALARS = {
    str: serializers.CharField,
    int: serializers.IntegerField,
    float: serializers.FloatField,
    bool: serializers.BooleanField,
    datetime: serializers.DateTimeField,
}


class DataOutput(serializers.Serializer[Any], Generic[T]):
    # `DataOutput[Step]` reads the annotations of Step's fields and properties. Not a docstring,
    # which the schema would repeat for each subclass.

    shows: ClassVar[Sequence[str]] = ()
    Meta: Any

    def __class_getitem__(cls, model: Any) -> Any:
        return type(cls.__name__, (cls,), {"Meta": type("Meta", (), {"model": model})})

    def shown(self) -> list[str]:
        return [name for base in type(self).mro()[::-1] for name in vars(base).get("shows", ())]

    def get_fields(self) -> dict[str, Any]:
        derived = {name: _field(_hint(self.Meta.model, name)) for name in self.shown()}
        return derived | super().get_fields()


class ModelOutput(DataOutput[T], serializers.ModelSerializer[Any]):
    def get_field_names(self, declared_fields: Any, info: Any) -> list[str]:
        return [*self.shown(), *declared_fields]

    def get_fields(self) -> dict[str, Any]:
        found = serializers.ModelSerializer.get_fields(self)
        for name in self.shown():
            found[name].required = True  # one that may be blank is still in every answer
        return found

    def build_relational_field(self, field_name: str, relation_info: Any) -> Any:
        if relation_info.related_model is Job:
            return JobSerializer, {"allow_null": relation_info.model_field.null}
        return super().build_relational_field(field_name, relation_info)


class JobSerializer(ModelOutput[Job]):
    shows = ["state", "error", "created_at", "started_at", "ended_at"]


def answers(shape: Any = None, status: int = 200, *, many: bool = False, **schema: Any) -> Any:
    """Send what a handler returns through the serializer `shape`, and tell the schema so.

    Without a shape, the answer has no body.
    """

    def decorate(handler: Callable[..., object]) -> Callable[..., Response]:
        @wraps(handler)
        def answer(view: Any, *args: Any, **route: Any) -> Response:
            found, context = handler(view, *args, **route), view.get_serializer_context()
            return Response(shape and shape(found, many=many, context=context).data, status)

        return extend_schema(responses={status: shape and shape(many=many)}, **schema)(answer)

    return decorate


def _hint(owner: Any, name: str) -> Any:
    if isinstance(member := getattr(owner, name, None), property):
        return get_type_hints(member.fget)["return"]
    if isinstance(member, cached_property):
        return get_type_hints(member.func)["return"]
    return get_type_hints(owner)[name]


def _field(hint: Any, **options: Any) -> Any:
    origin, inner = get_origin(hint), get_args(hint)
    if NoneType in inner:
        (only,) = set(inner) - {NoneType}
        return _field(only, allow_null=True)
    if origin is Literal:
        return serializers.ChoiceField(inner, **options)
    if origin is list:
        return serializers.ListField(child=_field(inner[0]), **options)
    if origin is dict:
        return serializers.DictField(child=_field(inner[1]), **options)
    if issubclass(hint, Choices):
        return serializers.ChoiceField(hint.choices, **options)
    return (SCALARS.get(hint) or _whole(hint))(**options)


@cache
def _whole(value: Any) -> Any:
    """A dataclass inside another is shown with all its fields. A model never is."""
    shows = [field.name for field in fields(value)]
    base = DataOutput.__class_getitem__(value)
    return type(f"{value.__name__}Serializer", (base,), {"shows": shows})
