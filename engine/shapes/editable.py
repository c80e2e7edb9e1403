"""A file as a tree of lists, dicts and values that the audit can edit and save again.

Any shape has such a view. A format may give its own, which keeps the file's style, so that a probe
differs from the correct output in one way only.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from engine.shapes.leaves import number

Kind = Literal[
    "table", "workbook", "database", "records", "json", "data", "array", "pairs", "lines", "value",
    "archive",
]  # fmt: skip
Named = Callable[[str], bool]
"""Whether the prompt uses a name. That tells a header from data, and a field from a sentence."""
Cells = list[Any]


class Editable(NamedTuple):
    kind: Kind
    """Of "records", the format itself names the fields."""
    tree: Any
    write: Callable[[Any], bytes]
    parts: bool = False
    """The tree's top level holds sheets, tables or members of an archive."""
    styles: Mapping[str, Callable[[], bytes]] = {}
    """The same content in another layout, by what was done to it."""
    rest: Sequence[str] = ()
    """The lines that the tree leaves out, such as the prose around a table."""


class Grid(NamedTuple):
    """Rows split into what stands above the header, the header, and the records."""

    above: list[Cells]
    header: list[str]
    records: list[Any]

    @classmethod
    def of(cls, rows: list[Cells], named: Named, *, expect_header: bool = True) -> "Grid":
        width = max(map(_filled, rows), default=0)
        start = next((i for i, row in enumerate(rows) if _filled(row) == width), 0)
        first = rows[start] if rows and start < 6 else []
        body = [row for row in rows[start + 1 :] if _filled(row)]
        if first and _is_header(first, body, named, expect_header):
            return cls(rows[:start], first, [dict(zip(first, row, strict=False)) for row in body])
        return cls([], [], rows)

    @classmethod
    def asked_for(cls, rows: Sequence[Sequence[str]], named: Named) -> "Grid | None":
        """A table in a report, if the prompt names most of its headings."""
        header, *body = map(list, rows)
        is_regular = {len(row) for row in body} == {len(header)} == {len(set(header))}
        if is_regular and 2 * sum(map(named, header)) > len(header):
            return cls([], header, [dict(zip(header, row, strict=True)) for row in body])
        return None

    def rows(self, records: list[Any]) -> list[Cells]:
        if not self.header:
            return records
        header = list(records[0]) if records else self.header
        return [*self.above, header, *([row.get(name) for name in header] for row in records)]


def _filled(row: Cells) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in row)


def _is_header(row: Cells, body: list[Cells], named: Named, expected: bool) -> bool:
    if not all(isinstance(cell, str) for cell in row) or len(set(row)) < len(row):
        return False
    words = [cell for cell in row if number(cell) is None]
    if len(words) == len(row) and all(named(cell) for cell in row if cell):
        return True
    if len(words) < len(row):  # A row of data, unless it heads a table by year or the like.
        return bool(words) and named(row[0]) and not any(named(str(r[0])) for r in body[:3])
    heads_numbers = any(number(cell) is not None for cell in (body[0] if body else []))
    return heads_numbers or any(map(named, row)) or (expected and len(row) > 1)
