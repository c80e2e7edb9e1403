"""The names that a check's settings may point to, read from the expert's files by their shape."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.shapes.arrays import Arrays
from engine.shapes.geometry import Features
from engine.shapes.tables import Sheets, Table
from engine.shapes.trees import ANY_ITEM, Tree, joined, value_text
from engine.shapes.values import Notation
from engine.specs.brief import Brief

MOST = 300
SAMPLES = 3
SAMPLED_ROWS = 200


@dataclass(frozen=True)
class Suggestion:
    """A column, field, array or label. `figure` is the first of its samples that is a number."""

    name: str
    samples: list[str]
    figure: str = ""
    file: str = ""

    @classmethod
    def of(cls, name: str, values: Iterable[str], file: str = "") -> "Suggestion":
        samples = [value[:60] for value in dict.fromkeys(filter(None, values))][:SAMPLES]
        for sample in samples:
            with suppress(Invalid):
                return cls(name, samples, str(Notation.of(samples).number(sample)), file)
        return cls(name, samples, "", file)


def in_reference(brief: Brief, name: str, used: list[str], sheet: str = "") -> list[Suggestion]:
    """`used` are the names so far, which tell a sheet's headings from its labels."""
    with suppress(Invalid, CannotGrade):
        name = next(iter(brief.variant.matching(name)), name) if "*" in name else name
        if formats.shape_of(name):
            shape = formats.read(brief.variant.read(name), name)
            return list(_names(shape, name, used, sheet))[:MOST]
    return []


def sheets(brief: Brief, name: str) -> list[str]:
    with suppress(Invalid, CannotGrade):
        if formats.shape_of(name) is Sheets:
            return list(filter(None, formats.read(brief.variant.read(name), name).sheets))
    return []


def in_inputs(brief: Brief) -> list[Suggestion]:
    tables = brief.input_tables.items()
    return [each for file, table in tables for each in _columns(table, file)][:MOST]


def _names(shape: Any, name: str, used: list[str], sheet: str) -> Iterable[Suggestion]:
    if isinstance(shape, Sheets):
        found = [list({each.name: each for each in _labels(shape)}.values())]
        with suppress(Invalid):
            found.insert(0, _columns(shape.table(name, expect=used, sheet=sheet)))
        return max(found, key=lambda names: sum(each.name in used for each in names))
    if isinstance(shape, Features):
        return _columns(shape.table())
    if isinstance(shape, Arrays):
        held = shape.arrays.items()
        return [Suggestion.of(key, map(str, array.flat[:SAMPLED_ROWS])) for key, array in held]
    fields: dict[str, list[str]] = {}
    for path, value in _leaves(shape.value, "") if isinstance(shape, Tree) else ():
        fields.setdefault(path, []).append(value_text(value))
    return [Suggestion.of(path, values) for path, values in fields.items()]


def _columns(table: Table, file: str = "") -> list[Suggestion]:
    rows = table.rows[:SAMPLED_ROWS]
    return [Suggestion.of(name, (row[name] for row in rows), file) for name in table.columns]


def _labels(book: Sheets) -> Iterator[Suggestion]:
    """Words that start a row, with a number or a formula that was never worked out beside them."""
    for rows in book.sheets.values():
        for _, cells in rows[:SAMPLED_ROWS]:
            filled = [cell for cell in cells if cell] or [""]
            found = Suggestion.of(filled[0], filled[1:2])
            if found.name[:1].isalpha() and (found.figure or not found.samples):
                yield found


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, joined(path, key))
    elif isinstance(value, list):
        for inner in value[:SAMPLED_ROWS]:
            yield from _leaves(inner, path + ANY_ITEM * isinstance(inner, dict))
    else:
        yield path, value
