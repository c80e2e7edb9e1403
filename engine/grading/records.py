"""A table's rows as values, less those that only explain it, matched to the reference's."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from itertools import combinations, repeat
from typing import Any, NamedTuple

from engine.errors import Invalid
from engine.formats import format_of, read_table
from engine.grading.work import Outcome, Settings, tally
from engine.shapes.leaves import number
from engine.shapes.tables import Table
from engine.shapes.values import (
    CLOCK,
    NOT_AVAILABLE,
    UNCALCULATED,
    Notation,
    folded,
    mismatch,
    quoted,
    within,
)

TOTAL = re.compile(
    r"(?:[\w-]+ ){0,2}(?:sub-?)?totals?(?:[ :(].{0,25})?|sum|overall|all(?: \w+)?|average|mean",
    re.I,
)
UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|[^\d]{1,14}(?:[23²³]|0{3}s?|100 ?\w{0,3})?(?:/[^\d]{1,6}[23]?)?|0{3}s"
)
UNITS_LABEL = re.compile(
    r"units?:?|[(\[].*[)\]]|[-–—]*|text|id|name|code|date|y{4}\W?m+\W?d+", re.I
)
WITH_UNIT = re.compile(r"[-+]?[\d.,]*\d ?([^\W\d][\w/²³]{0,7}|°[CF]?)")
KEY_NAME = re.compile(r"(^|[\W_])(id|code|key|no|number|ref|sku|name|date|year)$|Id$", re.I)
SAMPLE = 2000
MANY_KEYS = 12


class Record(NamedTuple):
    """A row's cells as typed and as understood. One that cannot be understood holds its error."""

    number: int
    key: Hashable
    texts: dict[str, str]
    values: dict[str, Any]


def records_of(table: Table, name: str, check: Settings) -> list[Record]:
    columns = check["columns"]
    headings = {column["name"]: table.column(column["name"]) for column in columns}
    missing = [wanted for wanted, heading in headings.items() if heading is None]
    if missing and not check.get("standard"):
        raise Invalid(
            f"{name} has no column {', '.join(map(quoted, missing))}. Its headings, in row "
            f"{table.header_row}, are {', '.join(map(quoted, table.columns[:12]))}."
        )
    notation = table.notation(
        h for c in columns if c["type"] != "text" and (h := headings[c["name"]])
    )
    names, texts, values = list(headings), [], []
    for column in columns:
        heading = headings[column["name"]]
        cells = [row[heading] for row in table.rows] if heading else [""] * len(table.rows)
        # Most of an answer's cells are the reference's too, and are read once.
        understood = check.get("understood", {}).setdefault((column["name"], notation), {})
        understood |= {
            t: _value(t, column, notation, check) for t in set(cells) - understood.keys()
        }
        texts.append(cells)
        values.append(list(map(understood.get, cells)))
    if not columns:
        return [Record(number, number, {}, {}) for number in table.row_numbers]
    key_values = [held for column, held in zip(columns, values, strict=True) if column.get("key")]
    keys = zip(*key_values, strict=True) if key_values else range(len(table.rows))

    def by_row(by_column: list[list[Any]]) -> Iterator[dict[str, Any]]:
        return map(dict, map(zip, repeat(names), zip(*by_column, strict=True)))

    typed = table.rows if list(headings.values()) == names == table.columns else by_row(texts)
    return list(map(Record, table.row_numbers, keys, typed, by_row(values)))


def without_units(table: Table) -> Table:
    """Less a first row that gives each column's unit, where the rest of the column is numbers."""
    if len(table.rows) < 2:
        return table
    first, second = table.rows[:2]
    numeric = [column for column in table.columns if _is_number(second[column])]
    units = [first[column] for column in numeric if first[column].casefold() not in NOT_AVAILABLE]
    labels = [first[column] for column in table.columns if column not in numeric]
    are_units = units and all(map(UNIT.fullmatch, units)) and not any(map(_is_number, units))
    if are_units and all(map(UNITS_LABEL.fullmatch, labels[:1])):
        return table._replace(rows=table.rows[1:], row_numbers=table.row_numbers[1:])
    return table


def total_rows(table: Table) -> list[int]:
    """The rows that are called totals, and a last one with no name that sums a column."""
    found = [
        index
        for index, row in enumerate(table.rows)
        if (index == len(table.rows) - 1 or len(table.rows) < SAMPLE)
        and any(map(_is_total, [cell for cell in row.values() if cell][:2]))
    ]
    if len(table.rows) > 2 and not table.rows[-1][table.columns[0]]:
        notation = table.notation(table.columns)
        for column in table.columns[1:]:
            with suppress(Invalid):
                *parts, last = (notation.number(row[column]) for row in table.rows)
                if last and within(sum(parts, Decimal(0)), last, {"relative": 0.001}):
                    return [*found, len(table.rows) - 1]
    return found


def without(table: Table, indices: Sequence[int]) -> Table:
    if not indices:
        return table
    kept = sorted(set(range(len(table.rows))) - set(indices))
    return table._replace(
        rows=[table.rows[at] for at in kept], row_numbers=[table.row_numbers[at] for at in kept]
    )


def marked(check: Settings, got: list[Record], want: dict[Hashable, Record]) -> Outcome:
    """Each submitted row is held against the expected one that has its key."""
    graded = [column for column in check["columns"] if not column.get("key")]
    faults: list[str] = []
    credit: dict[Hashable, float] = {}
    for record in got:
        expected_row = None if record.key in credit else want.get(record.key)
        if expected_row and expected_row.values == record.values:
            credit[record.key] = 1
            continue
        row = f"row {record.number}" + (f" ({_label(record, check)})" if _key_names(check) else "")
        if record.key in credit:
            # Otherwise, listing every candidate for a row would earn its marks.
            credit[record.key] = 0
            faults.append(f"{row} repeats an earlier row's key")
        elif record.key not in want:
            errors = [record.values[name] for name in _key_names(check)]
            cause = next((f": {error}" for error in errors if isinstance(error, Invalid)), "")
            faults.append(f"{row} should not be there{cause}")
        else:
            wrong = [found for c in graded if (found := fault(c, record, want[record.key]))]
            by_cell = check.get("credit_by") == "cell" and graded
            credit[record.key] = 1 - len(wrong) / len(graded) if by_cell else float(not wrong)
            faults += [f"{row}: {each}" for each in wrong]
    surplus = len(got) - len(credit)
    faults += [
        f"the row for {_label(record, check)} is missing"
        for key, record in want.items()
        if key not in credit
    ]
    if check.get("ordered"):
        for key in _out_of_order(list(credit), want, check.get("order_by", [])):
            credit[key] = 0
            faults.append(f"the row for {_label(want[key], check)} is out of order")
    return tally(check, sum(credit.values()), len(want) + surplus, "rows", faults)


def expected(data: bytes, name: str, check: Settings) -> tuple[Settings, dict[Hashable, Record]]:
    """The check, with what the reference settles of it, and the rows that are expected."""
    names = [column["name"] for column in check.get("columns", [])]
    table = without_units(read_table(data, name, expect=names, sheet=check.get("sheet", "")))
    if check.get("totals_optional"):
        table = without(table, total_rows(table))
    for tolerance in [] if names else check["all_columns"]:
        columns = described(table)
        loose = [c for c in columns if c["type"] == "number" and not c.get("key")]
        check = {
            **check,
            "columns": [c | {"tolerance": tolerance} if c in loose else c for c in columns],
        }
    check = {**check, "understood": {}}
    found, keys = _keyed(records_of(table, name, check), check), _key_names(check)
    records: dict[Hashable, Record] = {}
    for record in found:
        is_sound = Invalid not in map(type, record.values.values())
        for column, value in () if is_sound else record.values.items():
            if type(value) is not Invalid:
                continue
            text = record.texts[column]
            # A mark such as n/a among numbers is an answer too, and is compared as text.
            is_mark = text != UNCALCULATED and not any(map(str.isdigit, text))
            if not is_mark or (column in keys and not TOTAL.fullmatch(text)):
                raise Invalid(f"{name}, row {record.number}: {column} {value}.")
        if earlier := records.get(record.key):
            raise Invalid(
                f"{name}, rows {earlier.number} and {record.number}: both have the key "
                f"{_label(record, check)}. Add a key column that tells them apart."
            )
        records[record.key] = record
    return {**check, "standard": hasattr(format_of(name), "KEYS")}, records


def submitted(
    data: bytes, name: str, check: Settings, want: dict[Hashable, Record]
) -> list[Record]:
    names = [column["name"] for column in check["columns"]]
    table = without_units(read_table(data, name, expect=names, sheet=check.get("sheet", "")))
    if check.get("any_headings"):
        table = _headed_as(table, names, list(want.values())[:SAMPLE])
    records = _keyed(records_of(table, name, check), check)
    totals = {table.row_numbers[index] for index in total_rows(table)}
    if not _key_names(check) and len(records) > len(want):
        return _keyed([record for record in records if record.number not in totals], check)
    return [
        record
        for record in records
        if record.key in want or not (check.get("allow_extra") or record.number in totals)
    ]


def fault(column: Settings, got: Record, want: Record) -> str:
    """What is wrong with one cell, or ""."""
    name, tolerance = column["name"], column.get("tolerance", {})
    value, wanted = got.values[name], want.values[name]
    if value == wanted:
        return ""
    if isinstance(value, Decimal) and isinstance(wanted, Decimal):
        if column.get("unit") == "%":  # Under such a heading, 19 and 19% are the same.
            value = value.scaleb(2 * (("%" in got.texts[name]) - ("%" in want.texts[name])))
        right = within(value, wanted, tolerance) or (
            "%" in want.texts[name] and within(got.values[name], wanted, tolerance)
        )
        return "" if right else f"{name} {mismatch(value, wanted, tolerance)}"
    if isinstance(wanted, Invalid):
        value, wanted = folded(got.texts[name]), folded(want.texts[name])
    if isinstance(value, Invalid):
        return f"{name} {value}"
    if value == wanted:
        return ""
    found, should = (quoted(r.texts[name]) if r.texts[name] else "empty" for r in (got, want))
    return f"{name} is {found}, but should be {should}"


def described(table: Table, free: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Each column's name, type and unit. The fewest that tell the rows apart are keys."""
    sample = table._replace(rows=table.rows[:: len(table.rows) // SAMPLE + 1])
    notation, columns = sample.notation(table.columns), []
    for name in table.columns:
        cells = {row[name] for row in sample.rows if row[name].casefold() not in NOT_AVAILABLE}
        columns.append({"name": name, **_type(cells - {UNCALCULATED}, notation)})
    for column in _keys(table, [column for column in columns if column["name"] not in free]):
        column["key"] = True
    return columns


def _type(cells: set[str], notation: Notation) -> dict[str, str]:
    if not cells or any(re.fullmatch(r"0\d+|\+\d{7,}", cell) for cell in cells):
        return {"type": "text"}
    # 1950.1 beside 1950.10 is a code.
    dotted = [cell for cell in cells if re.fullmatch(r"\d+\.\d*[1-9]0*", cell)]
    if len(dotted) == len(cells) > len({cell.rstrip("0") for cell in dotted}):
        return {"type": "text"}
    units = {found[1] if (found := WITH_UNIT.fullmatch(cell)) else "" for cell in cells}
    unit = units.pop() if len(units) == 1 and any(" " in c or "." in c for c in cells) else ""
    with suppress(Invalid):
        for cell in cells:
            notation.number(cell.removesuffix(unit).strip())
        return {"type": "number", "unit": unit}
    with suppress(Invalid):
        list(map(notation.date, cells))
        return {"type": "date"}
    return {"type": "text"}


def _keys(table: Table, columns: list[dict[str, Any]]) -> Sequence[dict[str, Any]]:
    @cache
    def cells(name: str) -> list[str]:
        return [row[name].casefold() for row in table.rows]

    def could_be_key(column: dict[str, Any]) -> bool:
        held = set(cells(column["name"]))
        if column["type"] == "number":
            is_named = KEY_NAME.search(column["name"]) or column is columns[0]
            return bool(is_named) and all(cell.lstrip("-").isdigit() for cell in held)
        return column["type"] == "text" or not NOT_AVAILABLE & held

    def is_id(keys: Sequence[dict[str, Any]]) -> bool:
        return len(keys) == 1 and bool(re.search(r"(^|[\W_])id$", keys[0]["name"], re.I))

    candidates = [column for column in columns[:MANY_KEYS] if could_be_key(column)]
    # Keys stand on the left, and a column further right that happens to be unique is an answer.
    choices = [keys for size in (1, 2, 3) for keys in combinations(candidates, size)]
    choices.sort(key=lambda keys: (not is_id(keys), columns.index(keys[-1]), len(keys)))
    for keys in choices:
        if len(set(zip(*(cells(key["name"]) for key in keys), strict=True))) == len(table.rows):
            return keys
    return []


def _keyed(records: list[Record], check: Settings) -> list[Record]:
    if keys := _key_names(check):
        # The word "Total" in a column of years or dates is a key like any other.
        return [
            record._replace(key=tuple(folded(record.texts[name]) for name in keys))
            if Invalid in map(type, record.key)  # type: ignore[call-overload]
            else record
            for record in records
        ]
    if check.get("any_order"):
        return list(_keyed_by_content(records, check["columns"]))
    return [record._replace(key=index) for index, record in enumerate(records)]


def _headed_as(table: Table, names: list[str], want: list[Record]) -> Table:
    """Each missing heading is given to the spare column that holds the most of its values."""

    def rough(text: str) -> str:
        return folded(text) if (value := number(text)) is None else f"{float(value):.2g}"

    spare = [column for column in table.columns if column not in map(table.column, names)]
    renamed = {}
    for name in [name for name in names if table.column(name) is None][: len(spare)]:
        wanted = {rough(record.texts[name]) for record in want}
        best = max(spare, key=lambda c: len(wanted & {rough(r[c]) for r in table.rows[:SAMPLE]}))
        renamed[best] = name
        spare.remove(best)
    return table._replace(
        columns=[renamed.get(column, column) for column in table.columns],
        rows=[{renamed.get(key, key): cell for key, cell in row.items()} for row in table.rows],
    )


def _key_names(check: Settings) -> list[str]:
    return [column["name"] for column in check["columns"] if column.get("key")]


def _label(record: Record, check: Settings) -> str:
    label = ", ".join(record.texts[name][:40] or "blank" for name in _key_names(check))
    return label or f"the reference's row {record.number}"


def _out_of_order(
    keys: list[Hashable], want: dict[Hashable, Record], by: list[str]
) -> list[Hashable]:
    """The fewest rows that must move: all but a longest run that is in the reference's order."""
    ranks, rank, last = {}, 0, None
    for key, record in want.items():
        tie = [record.values[name] for name in by] or [key]
        ranks[key] = rank = rank + (tie != last)
        last = tie
    ends: list[int] = []
    lengths = []
    for key in keys:
        place = bisect_right(ends, ranks[key])
        ends[place : place + 1] = [ranks[key]]
        lengths.append(place + 1)
    moved, needed = [], len(ends)
    for key, length in zip(reversed(keys), reversed(lengths), strict=True):
        if length == needed:
            needed -= 1
        else:
            moved.append(key)
    return moved[::-1]


def _keyed_by_content(records: list[Record], columns: Sequence[Settings]) -> Iterator[Record]:
    """For rows with no key: the nth of those that agree in all but their inexact numbers."""
    loose = [column["name"] for column in columns if column.get("tolerance")]
    seen: Counter[Hashable] = Counter()

    def size(record: Record) -> list[Any]:
        return [v if isinstance(v := record.values[name], Decimal) else 0 for name in loose]

    for record in sorted(records, key=size):
        exact = tuple(value for name, value in record.values.items() if name not in loose)
        seen[exact] += 1
        yield record._replace(key=(exact, seen[exact]))


def _value(text: str, column: Settings, notation: Notation, check: Settings) -> Any:
    try:
        if text == UNCALCULATED or (text and column["type"] == "number"):
            unit = column.get("unit", "").strip("%")
            return notation.number(text.removesuffix(unit).strip() if unit else text)
        if text and column["type"] == "date":
            return notation.date(text)
    except Invalid as error:
        return error.with_traceback(None)
    if clock := ":" in text and CLOCK.fullmatch(text):
        return f"{clock[1]:0>2}:{clock[2]}:{clock[3] or '00'}"
    return folded(text, check.get("match_case", False))


def _is_total(cell: str) -> bool:
    return cell[0] > "9" and bool(TOTAL.fullmatch(cell))


def _is_number(cell: str) -> bool:
    with suppress(Invalid):
        return Notation().number(cell).is_finite()
    return False
