"""Where a solver's files differ from the correct output, field by field.

Layout is no difference: the order of rows, columns and keys, or how a number or date is spelt.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

from engine.capped import Cap, OverCap
from engine.errors import Invalid
from engine.formats import read_as, read_table, read_tree
from engine.shapes.decoding import decode, storable
from engine.shapes.tables import Sheets, Table
from engine.shapes.trees import value_text
from engine.shapes.values import Notation

EXAMPLES = 20
FIELDS = 40
CHARACTERS = 300
LINES = 2000  # Matching lines is quadratic at worst; longer texts are compared line for line.
YEAR = re.compile(r"\b\d{4}\b")
WHOLE = "The whole file"
OTHERS = "Other fields"

# A field's name, a place in it, the correct value and the solver's. None: there is no such value.
Cell = tuple[str, str, str | None, str | None]


@dataclass
class Field:
    name: str
    count: int = 0
    examples: list[dict[str, str | None]] = field(default_factory=list)


def compare(name: str, expected: bytes, got: bytes) -> list[Field]:
    try:
        return Cap(name, len(expected) + len(got)).run(_compare, name, expected, got)
    except OverCap as error:
        return [whole_file(f"{len(expected):,} bytes", f"{len(got):,} other bytes. {error}")]


def _compare(name: str, expected: bytes, got: bytes) -> list[Field]:
    fields: dict[str, Field] = {}
    for label, place, want, have in [] if expected == got else _cells(name, expected, got):
        if label not in fields and len(fields) >= FIELDS:
            label, place = OTHERS, f"{label} {place}".strip()
        found = fields.setdefault(label, Field(_short(label) or ""))
        found.count += 1
        if found.count <= EXAMPLES:
            values = map(_short, (place, want, have))
            found.examples.append(dict(zip(("place", "expected", "got"), values, strict=True)))
    return list(fields.values())


def whole_file(expected: str | None, got: str | None) -> Field:
    return Field(WHOLE, 1, [{"place": "", "expected": expected, "got": got}])


def _cells(name: str, expected: bytes, got: bytes) -> list[Cell]:
    suffix = PurePosixPath(name).suffix.lower()
    read = {
        **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm"), _tables),
        **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json),
    }.get(suffix, _lines)
    try:
        return list(read(name, expected, got))
    except Invalid as error:
        problem = "" if read is _lines else f". {error}"
        return [(WHOLE, "", f"{len(expected):,} bytes", f"{len(got):,} other bytes{problem}")]


def _tables(name: str, expected: bytes, got: bytes) -> Iterator[Cell]:
    sheets = list(read_as(Sheets, expected, name, "delimited").sheets)
    for sheet in sheets if len(sheets) > 1 else [""]:
        prefix = f"{sheet}: " if sheet else ""
        try:
            want = read_table(expected, name, sheet=sheet)
        except Invalid:
            if sheet:
                continue  # A cover or an empty sheet holds no fields.
            raise
        try:
            have = read_table(got, name, expect=want.columns, sheet=sheet)
        except Invalid as error:
            yield f"{prefix}The whole table", "", "A table", str(error)
        else:
            yield from ((prefix + cell[0], *cell[1:]) for cell in _table(want, have))


def _table(want: Table, have: Table) -> Iterator[Cell]:
    shared = {column: found for column in want.columns if (found := have.column(column))}
    yield from (("Columns", "", column, None) for column in want.columns if column not in shared)
    yield from (("Columns", "", None, c) for c in have.columns if c not in shared.values())
    if not shared:
        return
    ours, theirs = _values(want, list(shared)), _values(have, list(shared.values()))
    # Equal rows pair up first, wherever they stand. The rest pair by key or else in order.
    left, right = _without(ours, theirs), _without(theirs, ours)
    width = _key_width(ours)
    pairs = _by_key(left, right, ours, theirs, width) if width else zip_longest(left, right)
    for mine, other in pairs:
        row = want.rows[mine] if mine is not None else None
        given = have.rows[other] if other is not None else None
        if row is None or given is None:
            texts = [each and ", ".join(each.values()) for each in (row, given)]
            yield "Rows", "", texts[0] or None, texts[1] or None
            continue
        keys = [f"{column} {row[column]}" for column in list(shared)[:width]]
        place = ", ".join(keys) or f"row {want.row_numbers[mine]}"
        for index, (column, heading) in enumerate(shared.items()):
            if ours[mine][index] != theirs[other][index]:
                yield column, place, row[column], given[heading]


def _values(table: Table, columns: list[str]) -> list[tuple[Decimal | str, ...]]:
    notations = {column: Notation.of(row[column] for row in table.rows) for column in columns}
    return [tuple(_value(row[c], notations[c]) for c in columns) for row in table.rows]


def _value(text: str, notation: Notation) -> Decimal | str:
    if text[:1] == "0" and text.isdigit() and len(text) > 1:
        return text  # A code, such as 02134.
    with suppress(Invalid):
        return notation.number(text)
    if YEAR.search(text):
        with suppress(Invalid):
            return notation.date(text).isoformat()
    return text


def _without(rows: list[Any], others: list[Any]) -> list[int]:
    spare, kept = Counter(others), []
    for index, row in enumerate(rows):
        spare[row] -= 1
        if spare[row] < 0:
            kept.append(index)
    return kept


def _key_width(rows: list[Any]) -> int:
    """How many leading columns tell the rows apart and measure nothing; 0 if none do."""
    for width in range(1, min(len(rows[0]), 4) if rows else 0):
        if any(isinstance(v := row[width - 1], Decimal) and v != v.to_integral() for row in rows):
            break
        if len({row[:width] for row in rows}) == len(rows):
            return width
    return 0


def _by_key(
    left: list[int], right: list[int], ours: list[Any], theirs: list[Any], width: int
) -> Iterator[tuple[Any, Any]]:
    keyed = {theirs[index][:width]: index for index in reversed(right)}
    matched = {index: keyed.get(ours[index][:width]) for index in left}
    yield from matched.items()
    yield from ((None, index) for index in sorted(set(right) - set(matched.values())))


def _json(name: str, expected: bytes, got: bytes) -> Iterator[Cell]:
    want, have = (dict(_leaves(read_tree(data, name), "", "")) for data in (expected, got))
    for label, place in want | have:
        values = [side.get((label, place)) for side in (want, have)]
        if values[0] != values[1]:
            yield label or "The answer", place if place != label else "", values[0], values[1]


def _leaves(value: Any, label: str, place: str) -> Iterator[tuple[tuple[str, str], str]]:
    if value and isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{label}.{key}".lstrip("."), f"{place}.{key}".lstrip("."))
    elif value and isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _leaves(inner, f"{label}[]", f"{place}[{index}]")
    else:
        yield (label, place), f'"{value}"' if isinstance(value, str) else value_text(value)


def _lines(name: str, expected: bytes, got: bytes) -> Iterator[Cell]:
    want, have = (
        [line.rstrip() for line in decode(data, name).rstrip().split("\n")]
        for data in (expected, got)
    )
    blocks: list[Any] = [("replace", 0, len(want), 0, len(have))]
    if max(len(want), len(have)) <= LINES:
        blocks = SequenceMatcher(None, want, have).get_opcodes()
    for _, a, b, c, d in blocks:
        for number, (mine, other) in enumerate(zip_longest(want[a:b], have[c:d]), a + 1):
            if mine != other:
                yield "Text", f"line {number}", mine, other


def _short(text: str | None) -> str | None:
    """PostgreSQL stores neither NUL nor lone surrogates, and JSON may hold both."""
    if text is None:
        return None
    clean = storable(text[:CHARACTERS])
    return clean + "…" * (len(text) > CHARACTERS)
