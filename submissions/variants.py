"""Variants' names, and the values that fill the prompt's {{placeholders}}."""

import unicodedata
from collections.abc import Mapping

from django.core.files import File

from core.errors import Invalid
from engine.capped import Cap
from engine.documents.shown import read_shown
from engine.formats import MAX_BYTES
from engine.shapes.tables import heading_key
from experts.models import User
from workflow import drafts
from workflow.models import Task, Variant

NAME_HEADINGS = ["variant", "folder", "name"]
MAX_COLUMNS = 200


def name_from(label: str) -> str:
    """“Zürich office” as a folder's name on any system: Zurich_office."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", label) if not unicodedata.combining(c))
    return "_".join(plain.split())


def read_values(file: File, name: str) -> dict[str, dict[str, str]]:
    """A table with a row for each variant and a column for each placeholder."""
    data = file.read(MAX_BYTES + 1)
    table = Cap(name, len(data)).run(read_shown, data, name, expect=NAME_HEADINGS)
    if len(table.rows) > drafts.MAX_VARIANTS:
        raise Invalid(f"{name} has {len(table.rows):,} rows. {drafts.TOO_MANY_VARIANTS}")
    if len(table.columns) > MAX_COLUMNS:
        raise Invalid(f"{name} has {len(table.columns):,} columns. It may have {MAX_COLUMNS}.")
    if (key := table.column(*NAME_HEADINGS)) is None:
        raise Invalid(f"{name} needs a column “variant” that names each row's subfolder.")
    names = {c: "_".join(c.strip("{} ").lower().split()) for c in table.columns if c != key}
    first: dict[str, str] = {}
    for column, placeholder in names.items():
        if (other := first.setdefault(heading_key(placeholder), column)) != column:
            raise Invalid(f"{name}: “{other}” and “{column}” fill one placeholder. Rename one.")
    seen, totals = set(), table.totals(key)
    values: dict[str, dict[str, str]] = {}
    for number, row in table.numbered():
        # Higher up, or alone, "mean" is more likely the name of a case.
        if number in totals and number == table.row_numbers[-1] and values:
            continue
        variant = name_from(row[key])
        try:
            drafts.check_variant_name(variant)
        except Invalid as error:
            raise Invalid(f"{name}, row {number}: {error}") from error
        if variant.casefold() in seen:
            raise Invalid(f"{name}, row {number}: “{variant}” has a row already. Keep one.")
        seen.add(variant.casefold())
        values[variant] = {placeholder: row[column] for column, placeholder in names.items()}
    return values


def add_variant(task: Task, *, by: User, name: str) -> Variant:
    return drafts.put_variant(task, by=by, name=name_from(name))


def set_values(variant: Variant, *, by: User, values: Mapping[str, str]) -> None:
    """Change some of a variant's values, and keep the rest. An empty one is removed."""
    with drafts.editing(variant.task, by):
        variant.refresh_from_db()
        variant.values = {k: v for k, v in {**variant.values, **values}.items() if v}
        variant.save(update_fields=["values"])
