"""An input is declared once, as a form. The API's serializer for it is derived here.

The API takes the form's declared fields, with their limits, validators and help. What is optional
may be left out, and is then as if left empty on the page; a field's `initial` is its default.
A form's `__init__` and `clean` are for the page alone. If it has a static `arguments(data)`, that
turns its fields into the service's arguments.
"""

from functools import partial
from typing import Any, ClassVar

from django import forms
from django.db.models import IntegerField
from rest_framework import serializers

from core import api
from core.forms import ProseField

REQUIRED = {"required": True}
IF_SENT = {"required": False}
LIMITS = ("max_length", "min_value", "max_value", "allow_empty_file")
# Of two related kinds, the narrower comes first.
KINDS: dict[type[forms.Field], type[serializers.Field[Any, Any, Any, Any]]] = {
    ProseField: api.ProseField,
    forms.EmailField: serializers.EmailField,
    forms.CharField: serializers.CharField,
    forms.BooleanField: serializers.BooleanField,
    forms.DecimalField: serializers.DecimalField,
    forms.FloatField: serializers.FloatField,
    forms.IntegerField: serializers.IntegerField,
    forms.DateField: serializers.DateField,
    forms.FileField: serializers.FileField,
}


class FormSerializer(serializers.Serializer[Any]):
    form: ClassVar[type[forms.Form]]
    differences: ClassVar[dict[str, Any]] = {}

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name, field in self.form.base_fields.items():
            if name not in fields and (change := self.differences.get(name, {})) is not None:
                fields[name] = api_field(field, **change)
        return fields

    def validate(self, data: dict[str, Any]) -> Any:
        for name in data.keys() & self.form.base_fields.keys() - self._declared_fields.keys():
            try:
                self.form.base_fields[name].run_validators(data[name])
            except forms.ValidationError as error:
                raise serializers.ValidationError({name: error.messages}) from None
        return getattr(self.form, "arguments", dict)(data)


def from_form(form: type[forms.Form], name: str = "", /, **differences: Any) -> Any:
    """The serializer for a form, called `name` in the schema, or else after the form.

    Each difference is a serializer field to add or put in place, options to change, or None.
    """
    own = {key: each for key, each in differences.items() if isinstance(each, serializers.Field)}
    name = f"{name or form.__name__.removesuffix('Form')}Serializer"
    return type(name, (FormSerializer,), {"form": form, "differences": differences, **own})


def api_field(field: Any, **changes: Any) -> Any:
    """A field that JSON gives in another shape than a page does has `for_api(**options)`."""
    kind, options, empty = _kind(field)
    options |= {"label": field.label, "help_text": field.help_text or None}
    if not field.required:
        options |= {"allow_blank": True} if empty == "" else {"allow_null": empty is None}
    if not changes.keys() & {"required", "default"}:
        if field.initial is not None:
            options["default"] = field.initial
        elif not field.required:
            options["default"] = empty
    return kind(**options | changes)


def _kind(field: Any) -> tuple[Any, dict[str, Any], Any]:
    """The serializer field's class, its limits, and what stands for nothing."""
    many = getattr(field.widget, "allow_multiple_selected", False)
    limits: dict[str, Any] = {"allow_empty": not field.required} if many else {}
    if hasattr(field, "for_api"):
        return field.for_api, {}, None if field.required else field.clean(None)
    if isinstance(field, forms.ModelChoiceField):
        limits |= {"many": many, "queryset": field.queryset}
        return partial(_related, field.to_field_name), limits, list if many else None
    kind, own = _choice(field) if isinstance(field, forms.ChoiceField) else _scalar(field)
    if many:
        return serializers.ListField, limits | {"child": kind(**own)}, list
    return kind, own, field.to_python(None)


def _scalar(field: Any) -> tuple[Any, dict[str, Any]]:
    kind = next(KINDS[each] for each in KINDS if isinstance(field, each))
    limits = {name: getattr(field, name) for name in LIMITS if hasattr(field, name)}
    if isinstance(field, forms.CharField):
        limits["trim_whitespace"] = field.strip
    elif isinstance(field, forms.DecimalField):
        limits |= {"max_digits": field.max_digits, "decimal_places": field.decimal_places}
    return kind, limits


def _choice(field: Any) -> tuple[Any, dict[str, Any]]:
    """Choices that a page fills in as it is shown are left to the service to check."""
    if isinstance(field.choices, list) and field.choices:
        return serializers.ChoiceField, {"choices": [c for c in field.choices if c[0] != ""]}
    is_number = getattr(field, "coerce", str) is int
    return serializers.IntegerField if is_number else serializers.CharField, {}


def _related(slug: str | None, /, **options: Any) -> Any:
    if slug:
        return serializers.SlugRelatedField(slug_field=slug, **options)
    is_number = isinstance(options["queryset"].model._meta.pk, IntegerField)
    key = serializers.IntegerField() if is_number else serializers.CharField()
    return serializers.PrimaryKeyRelatedField(pk_field=key, **options)
