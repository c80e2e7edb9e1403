"""Users' files as tables that SQL can read, and queries that can reach nothing else."""

import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from engine import formats
from engine.errors import Invalid
from engine.shapes.documents import Document
from engine.shapes.geometry import Features
from engine.shapes.tables import Sheets, Table
from engine.shapes.trees import Tree, steps, value_text, values_at
from engine.shapes.values import CLOCK, NOT_AVAILABLE, Notation, folded


def identifier(name: str) -> str:
    """`Unit price (£)` as unit_price."""
    return re.sub(r"\W+", "_", folded(name)).strip("_") or "_"


def table_name(file: str) -> str:
    """A sheet of a workbook, or a table of a database, is written `book.xlsx!Sheet`."""
    file, _, sheet = file.partition("!")
    return identifier(sheet or file.rpartition("/")[2].partition(".")[0])


def rows_of(data: bytes, name: str, expect: tuple[str, ...] = (), sheet: str = "") -> Table:
    """Whatever holds records, as a table. A file of plain lines has one column, `item`."""
    shape = formats.shape_of(name)
    if shape is Features:
        return formats.read(data, name).table()
    if shape is Tree:
        tree = formats.read_tree(data, name)
        fields = {path: list(values_at(tree, steps(path))) for path in expect}
        if expect and all(len(found) == 1 for found in fields.values()):
            records = [{path: _field_text(found[0]) for path, found in fields.items()}]
        else:
            records = list(_records(tree, {}, "item"))
    elif shape is Document:
        records = [
            {"item": line} for line in formats.read_text(data, name).splitlines() if line.strip()
        ]
    else:
        return formats.read_table(data, name, expect=expect, sheet=sheet)
    columns = list(dict.fromkeys(column for record in records for column in record)) or ["item"]
    rows: list[Any] = [columns, *([record.get(column) for column in columns] for record in records)]
    return Sheets.of({"": rows}).table(name)._replace(row_numbers=list(range(1, len(rows))))


def _field_text(value: Any) -> str:
    """Where a tree's named fields make one row, a list stands for its length."""
    return str(len(value)) if isinstance(value, list | dict) else value_text(value)


def _records(node: Any, above: dict[str, str], name: str) -> Iterator[dict[str, str]]:
    """A row for each innermost item, with the plain values of all that it lies in."""
    if isinstance(node, list):
        for position, item in enumerate(node, start=1):
            place = (
                {}
                if isinstance(item, dict)
                else {"position" + "_" * ("position" in above): str(position)}
            )
            yield from _records(item, above | place, name)
    elif not isinstance(node, dict):
        yield above | {name: value_text(node)}
    elif len(node) > 1 and not above and len({type(value) for value in node.values()}) == 1:
        for key, value in node.items():
            yield from _records(value, {"key": key}, "value")
    else:
        nested = {key: value for key, value in node.items() if isinstance(value, dict | list)}
        above = above | {key: value_text(v) for key, v in node.items() if key not in nested}
        if nested:
            key = max(nested, key=lambda key: len(nested[key]))
            yield from _records(nested[key], above, key)
        else:
            yield above


def typed(text: str, notation: Notation) -> Any:
    """A number, or text. Times of day count minutes from midnight, and dates minutes from 1970."""
    if folded(text) in NOT_AVAILABLE - {"none", "na"}:
        return None
    if clock := CLOCK.fullmatch(text):
        return int(clock[1]) * 60 + int(clock[2]) + int(clock[3] or 0) / 60
    with suppress(Invalid):
        return float(notation.number(text))
    with suppress(Invalid):
        return (notation.date(text) - datetime(1970, 1, 1)).total_seconds() / 60
    return folded(text)


def database(tables: Mapping[str, Table], *, as_written: bool = False) -> sqlite3.Connection:
    """Each `rowid` is the row's number. `as_written` leaves text and dates be."""
    connection = sqlite3.connect(":memory:")
    for name, table in tables.items():
        notation = table.notation(table.columns)
        columns = {identifier(column): column for column in table.columns}
        types = ", ".join(f"`{column}` NUMERIC" for column in columns)
        connection.execute(f"CREATE TABLE `{name}` ({types})")
        connection.executemany(
            f"INSERT INTO `{name}` (rowid, `{'`, `'.join(columns)}`) VALUES "
            f"(?{', ?' * len(columns)})",
            (
                [
                    number,
                    *(
                        row[c] or None if as_written else typed(row[c], notation)
                        for c in columns.values()
                    ),
                ]
                for number, row in table.numbered()
            ),
        )
    return connection


def confine(connection: sqlite3.Connection, seconds: float) -> None:
    """From now on it can open no file, and a statement that runs past the time is interrupted."""
    deadline = time.monotonic() + seconds
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2**26)
