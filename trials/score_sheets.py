"""A CSV or XLSX of scores, one row for each trial."""

from collections.abc import Callable
from datetime import UTC
from typing import Any

from core.errors import Invalid
from engine.capped import Cap
from engine.formats import read_table
from engine.grading.records import total_rows, without, without_units
from engine.shapes.tables import Table
from engine.shapes.values import Notation, seconds_of
from trials.attempts import Attempt

HEADINGS = {
    "task": ("task", "task_id", "task_path"),
    "variant": ("variant", "variant_name"),
    "variant_index": ("variant_index",),
    "harness": ("harness", "agent"),
    "model": ("model",),
    "score": ("score", "reward"),
    "error": ("error",),
    "cost_usd": ("cost_usd", "cost"),
    "input_tokens": ("input_tokens",),
    "output_tokens": ("output_tokens",),
    "seconds": ("seconds", "duration_s"),
    "ran_at": ("ran_at", "date"),
    "run_id": ("run_id",),
    "package": ("package",),
}
REQUIRED = ("task", "harness", "score")
FRACTIONS = ("score", "cost_usd", "seconds")
COUNTS = ("input_tokens", "output_tokens", "variant_index")
BLANKS = {"", "-", "—", "n/a", "na", "nan", "none", "null"}


def read_scores(data: bytes, name: str, log: Callable[[str], None]) -> list[Attempt]:
    table = Cap(name, len(data)).run(
        read_table, data, name, expect=[h for names in HEADINGS.values() for h in names]
    )
    columns = {key: found for key, names in HEADINGS.items() if (found := table.column(*names))}
    if missing := [key for key in REQUIRED if key not in columns]:
        raise Invalid(
            f"{name} has no column “{missing[0]}”. It needs {', '.join(REQUIRED)}, and has "
            f"{', '.join(table.columns)}."
        )
    rows = dict(table.numbered())
    for number in _remarks(table, columns["task"], columns["harness"]):
        log(f"Row {number} gives totals or units, so it is no trial.")
        del rows[number]
    if not rows:
        raise Invalid(f"{name} has headings, but no trials.")
    mark = "," if table.separator == ";" else "."
    notations = {
        key: Notation.of((row[column] for row in rows.values()), mark)
        for key, column in columns.items()
    }
    attempts = []
    for number, row in rows.items():
        fields: dict[str, Any] = {}
        for key, column in columns.items():
            try:
                fields[key] = _value(key, row[column], notations[key])
            except Invalid as error:
                raise Invalid(f"Row {number}, {column}: {error}. Nothing was imported.") from None
        if (index := fields.pop("variant_index", None)) is not None and not fields.get("variant"):
            fields["variant"] = index
        if fields["score"] is None and not fields.get("error"):
            fields["error"] = "No score was reported."
        attempts.append(Attempt(f"Row {number}", **fields))
    return attempts


def _remarks(table: Table, task: str, harness: str) -> list[int]:
    """The rows of totals and units. One that names a task, as legal/fees, needs a plain label."""
    body = without_units(table)
    kept = set(without(body, total_rows(body)).row_numbers)
    unnamed = (n for n, row in table.numbered() if n not in kept and "/" not in row[task])
    return sorted({*table.totals(task, harness), *unnamed})


def _value(key: str, text: str, notation: Notation) -> Any:
    if key not in (*FRACTIONS, *COUNTS, "ran_at"):
        return "" if key == "error" and text.lower() in BLANKS else text
    if text.lower() in BLANKS:
        return None
    if key == "ran_at":
        return notation.date(text).replace(tzinfo=UTC)
    if key == "seconds" and (seconds := seconds_of(text)) is not None:
        return seconds
    number = notation.number(text)
    if key in FRACTIONS:
        return float(number)
    if not 0 <= number < 10**15 or number != int(number):
        raise Invalid(f"“{text}” is not a count")
    return int(number)
