"""The database's rows as lines of JSON, which are the same on SQLite and on PostgreSQL."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models
from django.utils.duration import duration_iso_string

Table = type[models.Model]
Tables = dict[str, Table]

# What `migrate` makes anew, and what holds only with one secret key or file store.
LEFT_OUT = {"auth", "contenttypes", "sessions", "operations.installation", "core.receipt"}
BATCH = 500


def tables(registry: Apps = apps) -> Tables:
    return {
        model._meta.db_table: model
        for model in registry.get_models(include_auto_created=True)
        if model._meta.managed
        and not model._meta.proxy
        and not {model._meta.app_label, model._meta.label_lower} & LEFT_OUT
    }


def columns(table: Table) -> list[str]:
    return [field.attname for field in _fields(table)]


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads in here see one moment, and hold no writer up. On SQLite, `atomic` would."""
    sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def read(table: Table) -> Iterator[bytes]:
    for row in table._base_manager.order_by("pk").values_list(*columns(table)).iterator(BATCH):
        yield json.dumps(row, default=_text, separators=(",", ":")).encode() + b"\n"


def digest(lines: Iterable[bytes]) -> str:
    """Blind to what the databases do differently: the order of rows, and of keys."""
    hashes = []
    for line in lines:
        row = json.loads(line, parse_float=_number)
        hashes.append(hashlib.sha256(json.dumps(row, sort_keys=True).encode()).digest())
    return hashlib.sha256(b"".join(sorted(hashes))).hexdigest()


def empty(these: Tables) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(these)))


def write(table: Table, lines: Iterator[bytes]) -> None:
    """In SQL, since saving a model would stamp it with today's date, or set off its signals."""
    fields, quote = _fields(table), connection.ops.quote_name
    names = ", ".join(quote(str(field.column)) for field in fields)
    marks = ", ".join(["%s"] * len(fields))
    insert = f"INSERT INTO {quote(table._meta.db_table)} ({names}) VALUES ({marks})"
    with connection.cursor() as cursor:
        while batch := list(islice(lines, BATCH)):
            cursor.executemany(insert, [list(map(_stored, fields, json.loads(b))) for b in batch])
        for statement in connection.ops.sequence_reset_sql(no_style(), [table]):
            cursor.execute(statement)


def _fields(table: Table) -> list[Any]:
    fields: Iterable[Any] = table._meta.local_concrete_fields
    return sorted((field for field in fields if not field.generated), key=lambda f: f.attname)


def _text(value: Any) -> str:
    match value:
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration_iso_string(value)
    return str(value)


def _number(text: str) -> int | float:
    """PostgreSQL gives a JSON 1e22 back as a whole number, written out."""
    exact = Decimal(text)
    return int(exact) if exact == exact.to_integral_value() else float(text)


def _stored(field: Any, value: Any) -> Any:
    if isinstance(field, models.JSONField) and not field.null:
        return field.get_db_prep_value(value, connection)  # None is then JSON's null
    return field.get_db_prep_save(field.to_python(value), connection)
