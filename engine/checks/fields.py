"""Named fields of a JSON, YAML, TOML or XML file, numbers within their tolerances."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any, Literal, Self

from pydantic import model_validator

from engine.errors import Invalid
from engine.formats import format_of, read_tree, shape_of
from engine.grading.records import KEY_NAME
from engine.grading.work import Outcome, Settings, Work, reference_name, tally
from engine.shapes.trees import (
    ANY_ITEM,
    ANY_KEY,
    Tree,
    graded_paths,
    joined,
    steps,
    value_text,
    values_at,
)
from engine.shapes.values import Notation, folded, mismatch, quoted, same_moment, within
from engine.specs.brief import Brief, question
from engine.specs.settings import (
    MATCH_CASE,
    TEXTUAL,
    BaseCheck,
    Part,
    Promise,
    Proposal,
    Tolerance,
    ask,
)
from engine.specs.source import VariantSource
from engine.specs.tolerances import Numbers
from engine.specs.wording import case, code

ABSENT: Any = object()
MANY_KEYS = 36


class JsonField(Part):
    """A path such as `items[].price`. `*` is any key, and a path covers all that lies below it."""

    path: str = ask("Field", pick="column")
    tolerance: Tolerance = Tolerance()


class JsonCheck(BaseCheck):
    heading = "Fields of a JSON, YAML or XML file"
    about = "Named fields are compared, and numbers may be a little off."
    shapes = (Tree,)

    kind: Literal["json"] = "json"
    fields: list[JsonField] = ask("Fields")
    match_by: str = ask(
        "Match the entries of a list by this field",
        "",
        "Such as id, or for several lists: id, code. Those entries may then be in any order.",
    )
    any_order: bool = ask("Other lists may be in any order", False)
    match_case: bool = ask(MATCH_CASE, False)

    @model_validator(mode="after")
    def _has_fields(self) -> Self:
        if not self.fields:
            raise ValueError("Choose at least one field to check.")
        return self

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal:
        document = read_tree(brief.variant.read(name), name)
        found: dict[str, list[Any]] = {}
        for path, value in _paths(document, "", brief):
            found.setdefault(path, []).append(value)
        found = {
            p: v
            for p, v in found.items()
            if not any(o.startswith((f"{p}.", f"{p}[]")) for o in found)
        }
        names = {
            p: [s.lstrip("@") for s in steps(p) if s not in (ANY_ITEM, ANY_KEY)][-1:] for p in found
        }
        others = [each for last in names.values() for each in last]
        proposal, fields = Proposal(), []
        for path, values in found.items():
            if brief.leaves_out(name, "".join(names[path]), values, others):
                continue
            numbers = [value for value in values if type(value) is Decimal]
            field = Numbers(brief, name, "".join(names[path]), numbers, others)
            fields.append(
                JsonField(path=path, tolerance=field.tolerance() if numbers else Tolerance())
            )
            if word := brief.unknown_word(value for value in values if isinstance(value, str)):
                asked = (
                    f"Must `{path}` in {name} be worded as yours is? The task never has “{word}”."
                )
                proposal.questions.append(question(asked, name))
        if brief.text and others and not any(map(brief.is_given, others)):
            asked = f"Must {name} have the same fields as yours? The task names none of them."
            proposal.questions.append(question(asked, name, "Yes, tell the agent these fields"))
        lists = list(_lists(document))
        ordered = bool(brief.order(name))
        keys = [] if ordered else filter(None, map(_list_key, lists))
        is_series = any(isinstance(item, Decimal | list) for items in lists for item in items[:1])
        is_free = brief.says(r"\b(?:any|whatever) order|\border\b.*(?:not|n't) matter", name)
        check = cls(
            file=name,
            fields=fields or [JsonField(path=path) for path in found],
            match_by=", ".join(dict.fromkeys(keys)),
            match_case=brief.case_counts(name),
            any_order=bool(lists) and not ordered and bool(is_free or not is_series),
        )
        proposal.checks.append(check)
        return proposal

    def sentences(self) -> Iterator[str]:
        form = format_of(self.file)
        kind = form.NAME if form and shape_of(self.file) is Tree else "JSON"
        listed = ", read as a list," if kind == "JSON Lines" else ""
        yield f"{kind}{listed} with these fields. Others are ignored, and so is the order of keys."
        for field in self.fields:
            yield f"{f'`{field.path}`' if field.path else 'All of it'}: {field.tolerance}."
        paths = "".join(field.path for field in self.fields)
        if "[]" in paths or "*" in paths:
            yield "`[]` stands for each item of a list, and `*` for each key of an object."
        if kind == "XML":
            yield "Paths start below the root element, and `@` marks an attribute."
        if self.match_by:
            keys = code(map(str.strip, self.match_by.split(",")))
            yield f"Objects in a list are matched by {keys}, and may be in any order."
        order = "may be in any order" if self.any_order else "must be in the right order"
        yield f"{'Other lists' if self.match_by else 'Lists'} {order}. {case(self.match_case)}"

    def promise(self, variant: VariantSource) -> Promise:
        allowed = TEXTUAL | {"column_order", "number_spelling", "layout"}
        allowed |= {"row_order"} if self.any_order else set()
        if all(ANY_KEY not in field.path and field.path for field in self.fields):
            allowed |= {"extra_fields"}
        document = read_tree(variant.read(self.reference_file), self.reference_file)
        promise = Promise(allowed)
        for path, at, is_number in graded_paths(document, [field.path for field in self.fields]):
            tolerance = self.fields[at].tolerance if at is not None and is_number else None
            promise.fields.append((path, at is not None, tolerance))
        return promise


def _paths(value: Any, path: str, brief: Brief) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        # Keys that are data, such as invoice numbers, are part of the answer and no field names.
        is_data = len(value) > MANY_KEYS or (
            not all(map(brief.prompt.names, value))
            and (all(re.search(r"\d\d", key) for key in value) or _are_data(value, path, brief))
        )
        for key, item in value.items():
            yield from _paths(item, joined(path, ANY_KEY if is_data else key), brief)
    elif isinstance(value, list) and value:
        for item in value:
            yield from _paths(item, path + ANY_ITEM, brief)
    else:
        yield path, value


def _are_data(value: dict[str, Any], path: str, brief: Brief) -> bool:
    """Like values, under keys that come from the input or that the prompt cannot have meant."""
    is_even = len(value) > 1 and len({type(item) for item in value.values()}) == 1
    is_unnamed = bool(brief.text) and not any(map(brief.prompt.names, value))
    is_map = is_even and is_unnamed and not path.endswith(ANY_ITEM)
    return brief.are_input_values(value) or (
        is_map and (bool(path) or all(map(brief.is_given, value)))
    )


def _lists(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list) and len(value) > 1:
        yield value
    for child in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from _lists(child)


def _list_key(items: list[Any]) -> str:
    if not all(isinstance(item, dict) for item in items):
        return ""
    texts = [key for key, value in items[0].items() if isinstance(value, str)][:1]
    for key in [*filter(KEY_NAME.search, items[0]), *texts]:
        if len({str(item.get(key)) for item in items if key in item}) == len(items):
            return key
    return ""


async def grade(check: Settings, work: Work) -> Outcome:
    want = await work.expected(reference_name(check), partial(_read_reference, check=check))
    got = await work.submitted(check["file"], read_tree)
    right = 0.0
    faults: list[str] = []
    # Each field counts the same, however many values a list gives it.
    for field in check["fields"]:
        comparison = _Comparison(check, field.get("tolerance", {}))
        verdicts = list(comparison.walk(got, want, steps(field["path"]), ""))
        right += verdicts.count("") / len(verdicts) if verdicts else 1
        faults += filter(None, verdicts)
    return tally(check, right, len(check["fields"]), "fields", list(dict.fromkeys(faults)))


def _read_reference(data: bytes, name: str, check: Settings) -> Any:
    document = read_tree(data, name)
    for field in check["fields"]:
        path = steps(field["path"])
        # A list may rightly be empty in one variant, but it must be there.
        stem = path[: path.index(ANY_ITEM)] if ANY_ITEM in path else path
        empty_list = list(values_at(document, stem)) == [[]]
        if not empty_list and next(values_at(document, path), ABSENT) is ABSENT:
            raise Invalid(f"{name} has no field {quoted(field['path'])}.")
    return document


class _Comparison:
    def __init__(self, check: Settings, tolerance: Settings) -> None:
        self.tolerance = tolerance
        self.match_by = check.get("match_by", "")
        self.any_order = check.get("any_order", False)
        self.match_case = check.get("match_case", False)

    def walk(self, got: Any, want: Any, path: list[str], where: str) -> Iterator[str]:
        """For each value under the path, what is wrong with it, or '' if nothing is."""
        step, rest = (path[0], path[1:]) if path else (None, path)
        place = f"`{where}`" if where else "the file's content"
        if want is ABSENT:
            if got is not ABSENT:
                yield f"{place} should not be there"
        elif isinstance(want, list) and step in (None, ANY_ITEM):
            if not isinstance(got, list):
                yield f"{place} is missing" if got is ABSENT else f"{place} should be a list"
                return
            for label, item, wanted in self._pairs(got, want):
                yield from self._child(item, wanted, rest, f"{where}[{label}]")
        elif isinstance(want, dict) and step != ANY_ITEM:
            if not isinstance(got, dict):
                yield f"{place} is missing" if got is ABSENT else f"{place} should be an object"
                return
            for key in {**want, **got} if step in (None, ANY_KEY) else [step]:
                child = f"{where}.{key[:60]}" if where else key[:60]
                yield from self._child(got.get(key, ABSENT), want.get(key, ABSENT), rest, child)
        elif got is ABSENT:
            yield f"{place} is missing"
        else:
            fault = self._fault(got, want)
            yield fault and f"{place} {fault}"

    def _child(self, got: Any, want: Any, path: list[str], where: str) -> Iterator[str]:
        """As `walk`, but what is missing costs as many values as it should have held."""
        verdicts = list(self.walk(got, want, path, where))
        if len(verdicts) == 1 and verdicts[0] and isinstance(want, list | dict):
            verdicts *= max(1, len(list(self.walk(want, want, path, where))))
        yield from verdicts

    def _pairs(self, got: list[Any], want: list[Any]) -> Iterator[tuple[Any, Any, Any]]:
        names = [self.match_by, *map(str.strip, self.match_by.split(","))] if want else []
        keys = [n for n in names if all(isinstance(item, dict) and n in item for item in want)]
        if keys:
            wanted, found = self._by_key(want, keys[0]), self._by_key(got, keys[0])
        else:
            if self.any_order:
                got, want = sorted(got, key=self._rank), sorted(want, key=self._rank)
            wanted, found = dict(enumerate(want)), dict(enumerate(got))
        for label in {**wanted, **found}:
            yield label, found.get(label, ABSENT), wanted.get(label, ABSENT)

    def _by_key(self, items: list[Any], name: str) -> dict[Any, Any]:
        found: dict[Any, Any] = {}
        for index, item in enumerate(items):
            key = item.get(name) if isinstance(item, dict) else None
            label = folded(value_text(key), self.match_case)
            found[f"{label}, again at {index}" if label in found else label] = item
        return found

    def _rank(self, item: Any) -> tuple[Decimal, str]:
        if isinstance(item, Decimal):
            return item, ""
        return Decimal(0), folded(value_text(item), self.match_case)

    def _fault(self, got: Any, want: Any) -> str:
        if isinstance(want, Decimal) and isinstance(got, str):
            try:
                got = Notation().number(got)
            except Invalid as error:
                return str(error)
        if isinstance(want, Decimal) and isinstance(got, Decimal):
            return "" if within(got, want, self.tolerance) else mismatch(got, want, self.tolerance)
        if isinstance(want, str) and isinstance(got, str):
            if folded(got, self.match_case) == folded(want, self.match_case):
                return ""
            if same_moment(got, want):
                return ""
        elif got is want:
            return ""
        return f"is {self._shown(got)}, but should be {self._shown(want)}"

    @staticmethod
    def _shown(value: Any) -> str:
        return quoted(value) if isinstance(value, str) else value_text(value)[:60]
