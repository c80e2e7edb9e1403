"""SQLite databases."""

import sqlite3
from contextlib import closing
from itertools import chain
from typing import Any

from engine.shapes.editable import Editable, Named
from engine.shapes.tables import Sheets

NAME = "an SQLite database"
SUFFIXES = ("sqlite", "sqlite3", "db")
SHAPE = Sheets
MAX_BYTES = 200 * 2**20


def recognises(data: bytes) -> bool:
    return data.startswith(b"SQLite format 3\0") and data[68:70] != b"GP"


def read(data: bytes, name: str) -> Sheets:
    with connect(data) as database:
        found = {
            name: database.execute(f"SELECT * FROM {quote(name)}") for name in _tables(database)
        }
        return Sheets.of(
            {name: chain([[c[0] for c in rows.description]], rows) for name, rows in found.items()}
        )


def write(shape: Sheets, like: bytes) -> bytes:
    """Into the tables of `like`, whose columns turn text back into numbers."""
    with connect(like) as database:
        for name, ((_, header), *rows) in shape.sheets.items():
            database.execute(f"CREATE TEMP TABLE typed AS SELECT * FROM {quote(name)} LIMIT 0")
            database.execute(f"DROP TABLE {quote(name)}")
            database.execute(f"CREATE TABLE {quote(name)} AS SELECT * FROM temp.typed")
            database.execute("DROP TABLE temp.typed")
            columns, marks = ",".join(map(quote, header)), ",".join("?" * len(header))
            database.executemany(
                f"INSERT INTO {quote(name)} ({columns}) VALUES ({marks})",
                ([cell or None for cell in cells] for _, cells in rows),
            )
        database.commit()
        return database.serialize()


def editable(data: bytes, named: Named) -> list[Editable]:
    with connect(data) as database:
        original = {
            name: [dict(row) for row in database.execute(f"SELECT * FROM {quote(name)}")]
            for name in _tables(database)
        }

    def save(tree: dict[str, list[Any]]) -> bytes:
        with connect(data) as database:
            for name, records in original.items():
                if not records or tree.get(name) is records:
                    continue
                # Made anew, since the old table's constraints and triggers would refuse damage.
                database.execute(f"DROP TABLE {quote(name)}")
                columns = list((tree.get(name) or records)[0])
                database.execute(f"CREATE TABLE {quote(name)} ({','.join(map(quote, columns))})")
                database.executemany(
                    f"INSERT INTO {quote(name)} VALUES ({','.join('?' * len(columns))})",
                    ([row.get(column) for column in columns] for row in tree.get(name, [])),
                )
            database.commit()
            return database.serialize()

    return [Editable("database", original, save, parts=True)]


def connect(data: bytes) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(":memory:")
    # Bytes 18 and 19 mark a write-ahead log, which a database in memory cannot have.
    database.deserialize(data[:18] + b"\1\1" + data[20:])
    database.row_factory = sqlite3.Row
    return closing(database)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _tables(database: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'"
    return [name for (name,) in database.execute(query) if not name.startswith("sqlite_")]
