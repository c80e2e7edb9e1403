"""One form for every kind of check, made from the kind's settings.

A box named `columns-0-tolerance-absolute` is that nested setting. A list of parts has a hidden box
that counts its rows, and a part that may be left out is a list of at most one.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django import forms
from django.conf import settings
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from core.errors import Invalid
from core.forms import ProseField
from engine.builder.proposals import sentences
from engine.checks import KINDS
from engine.specs.settings import BaseCheck, Part
from engine.specs.suggestions import Suggestion
from implementation.builder import file_contents
from implementation.builder.forms import Figure, Lines, VersionForm
from implementation.builder.graders import Grader

TOO_MANY = "This check has more settings than a page can hold. Change it through the API."
SCALE = (
    "Scale the marks from a baseline",
    "Marks then rise evenly, from none at the baseline to all at your own result.",
)


@dataclass
class Group:
    """A part's settings by name: a box, a part of its own, or rows of parts."""

    model: type[Part]
    path: str
    items: dict[str, "forms.BoundField | Group | Rows"] = field(default_factory=dict)
    named: Suggestion | None = None

    @property
    def heading(self) -> str:
        return getattr(self.model, "heading", "")

    @property
    def own(self) -> list[Any]:
        """With what it inherits last, and without what every check has."""
        shared = BaseCheck.model_fields if self.heading else {}
        inherited = getattr(self.model.__base__, "model_fields", {})
        names = sorted(self.items, key=lambda name: name in inherited and self._is_tick(name))
        return [self.items[name] for name in names if name not in shared]

    @property
    def common(self) -> list[Any]:
        order = (
            "kind",
            "reference",
            "role",
            "weight",
            "penalty",
            "partial_credit",
            "title",
            "file",
        )
        return [self.items[name] for name in (*order, "scale") if self.heading]

    def _is_tick(self, name: str) -> bool:
        return self.model.model_fields[name].annotation is bool


@dataclass
class Rows:
    model: type[Part]
    path: str
    title: str
    about: str
    is_single: bool
    rows: list[Group]
    unused: list[Suggestion]

    @property
    def kinds(self) -> dict[str, str]:
        """Where its rows are checks: those that can judge what a program wrote."""
        offered = KINDS.items() if self.model is BaseCheck else ()
        return {n: kind.heading for n, kind in offered if not kind.model_construct().needs_a_runner}


class CheckForm(VersionForm):
    """`check` is the settings so far, which may be incomplete."""

    def __init__(self, *args: Any, grader: Grader, check: Mapping[str, Any], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.grader, self.check, self.kind = grader, check, KINDS[check["kind"]]
        self.reference = check.get("reference") or check["file"]
        self.picks = re.findall(r'"pick": "(\w+)"', json.dumps(self.kind.model_json_schema()))
        used = [name for name in _picked(self.kind, check) if name]
        asked = self.kind.model_fields.items()
        sheet = "".join(check.get(n, "") for n, f in asked if _hints(f).get("pick") == "sheet")
        self.names: list[Suggestion] = []
        if "column" in self.picks and grader.variant_names:
            joins = "source" in self.picks
            self.names = grader.read(file_contents.names, self.reference, used, sheet, joins)
        self.initial = {"version": grader.version}
        self.root = self._group(self.kind, "", check, self.names)
        if len(self.fields) >= settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:
            raise Invalid(TOO_MANY)

    def context(self) -> dict[str, Any]:
        """Apart from the form, on which a template would find a setting of the same name first."""
        others = (f"output/{n}" for n in self.grader.files("reference") if n != self.reference)
        has_sheets = "sheet" in self.picks and self.grader.variant_names
        return {
            "form": self,
            "root": self.root,
            "about": self.kind.about,
            "reference": self.reference,
            "names": self.names,
            "sources": [*self.grader.files("input"), *others] * ("source" in self.picks),
            "sheets": self.grader.read(file_contents.sheets, self.reference) if has_sheets else [],
        }

    def rearranged(self) -> "CheckForm":
        """What was typed, unjudged, with the row added or removed that the button asked for."""
        check = self._read(self.root)
        form = CheckForm(grader=self.grader, check=check | self._names(check))
        form.initial["version"] = self.data.get("version", "")
        return form

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return {}
        check = self._read(self.root)
        check |= self._names(check)
        try:
            self.kind.model_validate(check)
        except ValidationError as error:
            for fault in error.errors():
                self._show(fault)
            return {}
        return {"version": self.cleaned_data["version"], "check": check}

    def _names(self, check: Mapping[str, Any]) -> dict[str, str]:
        file = check.get("file") or self.reference
        reference = "" if file == self.reference else self.reference
        return {"kind": self.check["kind"], "file": file, "reference": reference}

    def _show(self, fault: Mapping[str, Any]) -> None:
        """Beside its box, or else at the top, with the row that it is about."""
        message = fault["msg"].removeprefix("Value error, ").removesuffix(".") + "."
        place: Any = self.root
        where = []
        for step in fault["loc"]:
            if isinstance(place, Rows) and isinstance(step, int):
                where.append(f"{place.title}, number {step + 1}")
                place = place.rows[step]
            elif isinstance(place, Group):
                place = place.items.get(step, place)
                if isinstance(place, Rows) and place.is_single:
                    where.append(place.title)
                    place = place.rows[0]
        if isinstance(place, forms.BoundField) and not place.is_hidden:
            self.add_error(place.name, message)
        elif isinstance(place, Rows):
            empty = fault["type"] == "too_short"
            self.add_error(None, f"{place.title}: {'Add at least one.' if empty else message}")
        else:
            self.add_error(None, ": ".join([*where, message]))

    def _read(self, group: Group) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, item in group.items.items():
            if isinstance(item, Group):
                found[name] = self._read(item)
            elif isinstance(item, Rows):
                rows = self._rows_read(item)
                found[name] = next(iter(rows), None) if item.is_single else rows
            else:
                value = item.data
                with suppress(forms.ValidationError):
                    value = item.field.clean(value)
                is_words = group.model.model_fields[name].annotation is str
                found |= {name: value} if value or is_words or value in (0, []) else {}
        return {name: value for name, value in found.items() if value is not None}

    def _rows_read(self, item: Rows) -> list[dict[str, Any]]:
        rows = [self._read(row) for row in item.rows if row.path != self.data.get("remove")]
        path, _, name = self.data.get("add", "").partition(":")
        if path != item.path:
            return rows
        if item.kinds:
            file = rows[-1].get("file", "") if rows else ""
            return rows + [{"kind": name, "file": file}] * (name in item.kinds)
        return [*rows, self._proposed_row(item, name) if name else {}]

    def _proposed_row(self, item: Rows, name: str) -> dict[str, Any]:
        """For one of the reference's names, with the type and tolerance that are proposed."""
        first = next(iter(item.model.model_fields))
        with suppress(Invalid):
            draft = self.grader.read(file_contents.draft, self.check["kind"], self.reference)
            for row in draft.get(item.path, []):
                if isinstance(row, dict) and row.get(first) == name:
                    return row
        return {first: name}

    def _group(
        self, model: type[Part], path: str, values: Mapping[str, Any], names: list[Suggestion]
    ) -> Group:
        group = Group(model, path)
        for name, info in model.model_fields.items():
            key = f"{path}-{name}".lstrip("-")
            inner, is_list, is_optional = _unwrapped(info.annotation)
            value = values.get(name, None if info.is_required() else info.default)
            if isinstance(inner, type) and issubclass(inner, Part):
                if is_list or is_optional:
                    rows = value or [] if is_list else [value] * (value is not None)
                    group.items[name] = self._rows(inner, key, info, rows, names, model)
                else:
                    group.items[name] = self._group(inner, key, dict(value or {}), names)
                continue
            box = self._box(info, value, names)
            is_idle = name == "partial_credit" and not getattr(model, "has_parts", True)
            if name == "passage" and group.heading and not path:
                box = self._passage_box(info, value)
            elif not info.title or is_idle or (name == "passage" and group.heading):
                box.widget, box.required = forms.HiddenInput(), False
            if not is_list and _hints(info).get("pick") == "column" and not group.named:
                typed = self.data.get(key, "") if self.is_bound else value
                group.named = next((each for each in names if each.name == typed), None)
            # An empty box reads better than a tolerance of 0.
            is_blank = isinstance(box, Figure) and value == info.default == 0
            self.fields[key], self.initial[key] = box, None if is_blank else value
            group.items[name] = self[key]
        return group

    def _rows(
        self,
        model: type[Part],
        path: str,
        info: FieldInfo,
        values: list[Any],
        names: list[Suggestion],
        owner: type[Part],
    ) -> Rows:
        if self.is_bound:
            count = self.data.get(path, "")
            values = [{}] * (int(count) if count.isdecimal() and len(count) < 4 else 0)
        rows = []
        for index, value in enumerate(values):
            key, kind = f"{path}-{index}", model
            if model is BaseCheck:
                named = self.data.get(f"{key}-kind") if self.is_bound else value["kind"]
                if named not in KINDS:
                    raise Invalid("The form is incomplete. Open the check again.")
                kind = KINDS[named]
            rows.append(self._group(kind, key, dict(value), [] if model is BaseCheck else names))
            if len(self.fields) >= settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:
                raise Invalid(TOO_MANY)
        title, about = (info.title, info.description or "") if info.title else SCALE
        if not info.title and issubclass(owner, BaseCheck):
            self._set_unit(rows, *owner.scale_unit)
        is_single = not _unwrapped(info.annotation)[1]
        lists_names = _hints(next(iter(model.model_fields.values()))).get("pick") == "column"
        taken = [row.named for row in rows]
        unused = [each for each in names if lists_names and each.name and each not in taken]
        return Rows(model, path, title, about, is_single, rows, unused)

    def _set_unit(self, rows: list[Group], unit: str, percent: bool) -> None:
        for item in (item for row in rows for item in row.items.values()):
            if isinstance(item, forms.BoundField) and isinstance(item.field, Figure):
                item.label, item.field.factor = f"{item.label} ({unit})", 100 if percent else 1

    def _box(self, info: FieldInfo, value: Any, names: list[Suggestion]) -> forms.Field:
        inner, is_list, _ = _unwrapped(info.annotation)
        hints = _hints(info)
        pick, label = hints.get("pick"), info.title or ""
        words: dict[str, Any] = {"label": label, "help_text": info.description or ""}
        if get_origin(inner) is Literal:
            choices = [(each, hints.get("labels", {}).get(each, each)) for each in get_args(inner)]
            is_long = len(choices) < 4 and max(len(text) for _, text in choices) > 20
            widget = forms.RadioSelect if is_long else forms.Select
            return forms.ChoiceField(choices=choices, widget=widget, **words)
        if inner is bool:
            return forms.BooleanField(required=False, **words)
        if inner in (int, float):
            percent = hints.get("percent", False)
            return Figure(percent=percent, required=info.is_required(), **_bounds(info), **words)
        offered = self._offered(pick, names)
        if is_list and offered:
            choices = [(name, name) for name in dict.fromkeys([*(value or []), *offered])]
            ticks = forms.CheckboxSelectMultiple({"class": "picker"} if len(choices) > 8 else {})
            return Several(choices=choices, widget=ticks, required=False, **words)
        if is_list:
            return Lines(**words)
        needs_words = any(getattr(each, "min_length", 0) for each in info.metadata)
        words["required"] = info.is_required() and needs_words
        if pick in ("reference", "input", "folder"):
            files = dict.fromkeys(filter(None, [*offered, value]))
            return forms.ChoiceField(choices=[("", "None"), *((n, n) for n in files)], **words)
        if hints.get("lines"):
            return ProseField(widget=forms.Textarea({"rows": 4, "class": "code"}), **words)
        lists = {"column": "names" * bool(names), "source": "sources", "sheet": "sheets"}
        listed = lists.get(pick or "")
        attrs = {"list": listed, "autocomplete": "off"} if listed else {}
        return forms.CharField(max_length=2000, widget=forms.TextInput(attrs), **words)

    def _offered(self, pick: str | None, names: list[Suggestion]) -> list[str]:
        references = [name for name in self.grader.files("reference") if name != self.reference]
        parts = (name.split("/") for name in references)
        return {
            "reference": references,
            "input": list(self.grader.files("input")),
            "folder": sorted({"/".join(p[:n]) for p in parts for n in range(1, len(p))}),
            "column": [each.name for each in names if each.name and not each.file],
        }.get(pick or "", [])

    def _passage_box(self, info: FieldInfo, kept: str) -> forms.Field:
        passages = sentences(self.grader.task_source.asking)
        if kept and kept not in passages and self.grader.task_source.says(kept):
            passages.insert(0, kept)
        return forms.ChoiceField(
            label=info.title,
            help_text=info.description or "",
            choices=[
                *((text, re.sub(r"`|\*\*", "", text)) for text in passages),
                ("", "None of these"),
            ],
            widget=forms.RadioSelect({"class": "picker"}),
            required=False,
        )


class Several(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        """A stored name that no file offers is kept. The build says if it is wrong."""
        return True


def _unwrapped(annotation: Any) -> tuple[Any, bool, bool]:
    """The type of one value, whether there is a list of them, and whether there may be none."""
    origin, inside = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _unwrapped(inside[0])
    if origin is list:
        return _unwrapped(inside[0])[0], True, False
    if origin in (Union, UnionType):
        return _unwrapped(next(each for each in inside if each is not NoneType))[0], False, True
    return annotation, False, False


def _hints(info: FieldInfo) -> dict[str, Any]:
    extra: Any = info.json_schema_extra or {}
    return extra.get("x-form", {})


def _bounds(info: FieldInfo) -> dict[str, Any]:
    """In the box's own unit, so that a refusal speaks of per cent where the box does."""
    ends = {"ge": "min_value", "gt": "min_value", "le": "max_value", "lt": "max_value"}
    factor = 100 if _hints(info).get("percent") else 1
    found = ((end, getattr(each, key, None)) for each in info.metadata for key, end in ends.items())
    return {end: bound * factor for end, bound in found if bound is not None}


def _picked(model: type[Part], values: Mapping[str, Any]) -> Iterator[str]:
    """The reference's names that the check's lists hold."""
    for name, info in model.model_fields.items():
        inner, is_list, _ = _unwrapped(info.annotation)
        for value in values.get(name) or [] if is_list else ():
            if _hints(info).get("pick") == "column":
                yield value
            elif isinstance(value, Mapping):
                first, about = next(iter(inner.model_fields.items()))
                if _hints(about).get("pick") == "column":
                    yield value.get(first, "")
