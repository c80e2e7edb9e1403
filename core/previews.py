"""A look inside a user's file. It leaves as escaped text or fresh pixels, never as itself.

Check access and record the exposure first; then include `components/preview.html`.
"""

import base64
import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from core.errors import Invalid
from engine import formats
from engine.capped import Cap
from engine.documents.pictures import draw
from engine.documents.text import read_plain
from engine.errors import CannotGrade
from engine.shapes.documents import Document
from engine.shapes.geometry import Features
from engine.shapes.pictures import Picture
from engine.shapes.tables import Sheets, Table

if TYPE_CHECKING:
    from core.models import Blob

SECONDS = 30
MAX_MB = 50
MAX_WORKBOOK_MB = 10
TEXT_BYTES = 200_000
ROWS = 100
COLUMNS = 50
WORKBOOKS = (".xlsx", ".xlsm")


@dataclass(frozen=True)
class Preview:
    """At most one of `text`, `columns` and `image` is set; with none, `note` says why."""

    name: str
    note: str = ""
    text: str = ""
    is_markdown: bool = False
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    image: str = ""
    # A page of a PDF, a frame of an image or a sheet of a workbook.
    page: int = 1
    pages: int = 1
    sheets: list[str] = field(default_factory=list)


def page_asked(query: Mapping[str, object]) -> int:
    value = str(query.get("page", ""))
    return max(1, int(value)) if value.isascii() and value.isdigit() and len(value) < 7 else 1


def preview(blob: "Blob", name: str, page: int = 1) -> Preview:
    is_workbook = name.lower().endswith(WORKBOOKS)
    if not blob.size:
        return Preview(name, "This file is empty.")
    if blob.size > (limit := MAX_WORKBOOK_MB if is_workbook else MAX_MB) * 2**20:
        return Preview(name, f"This file is over {limit} MB, too large to show. Download it.")
    data = blob.read()
    try:
        return Cap(name, len(data), SECONDS).run(_look_inside, data, name, page)
    except Invalid as error:
        return Preview(name, f"No preview: {error}")


def _look_inside(data: bytes, name: str, page: int) -> Preview:
    """By the file's shape. A text format is shown as it is written, unless it holds a table."""
    form = formats.format_of(name, data)
    if form and (form.SHAPE is Picture or form is formats.FORMATS["pdf"]):
        picture = draw(data, name, page)
        image = "data:image/webp;base64," + base64.b64encode(picture.webp).decode()
        return Preview(name, image=image, page=picture.page, pages=picture.pages)
    if not (hasattr(form, "recognises") or name.lower().endswith(".gz")):
        return _text(data, name)
    try:
        shape = formats.read(data, name)
    except CannotGrade as error:
        raise Invalid(str(error)) from None
    if isinstance(shape, Sheets):
        return _sheets(shape, name, page)
    if isinstance(shape, Features):
        return _table(shape.table(), name)
    if isinstance(shape, Document):
        text = shape.markdown[:TEXT_BYTES].rstrip()
        return Preview(name, "Text only, without layout.", text=text, is_markdown=True)
    text = "\n\n".join(f"{each.name}\n{each.text}".strip() for each in shape.passages())
    return Preview(
        name, "Only the start is shown." * (len(text) > TEXT_BYTES), text=text[:TEXT_BYTES]
    )


def _text(data: bytes, name: str) -> Preview:
    text = read_plain(io.BytesIO(data), name, TEXT_BYTES)
    whole = len(data) <= TEXT_BYTES
    if formats.shape_of(name) is Sheets:
        # What does not parse as a table is still worth seeing as text.
        with suppress(Invalid):
            lines = text if whole else text.rpartition("\n")[0]
            return _table(formats.read_table(lines.encode(), name), name, whole=whole)
    note = "" if whole else "Only the start is shown."
    return Preview(name, note, text=text, is_markdown=formats.suffix(name) == "md")


def _sheets(book: Sheets, name: str, page: int) -> Preview:
    sheets = list(book.sheets) or [""]
    page = min(page, len(sheets))
    try:
        shown = _table(book.table(name, sheet=sheets[page - 1]), name)
    except Invalid as error:
        shown = Preview(name, f"No preview of this sheet: {error}")
    return replace(shown, page=page, pages=len(sheets), sheets=sheets * any(sheets))


def _table(table: Table, name: str, *, whole: bool = True) -> Preview:
    columns = table.columns[:COLUMNS]
    rows = [[row[column] for column in columns] for row in table.rows[:ROWS]]
    notes = []
    if table.header_row > 1:
        notes.append(f"The headings are in row {table.header_row}; what is above is not shown.")
    if not whole:
        notes.append(f"The first {len(rows)} rows.")
    elif len(table.rows) > ROWS:
        notes.append(f"The first {ROWS} of {len(table.rows):,} rows.")
    if len(table.columns) > COLUMNS:
        notes.append(f"The first {COLUMNS} of {len(table.columns):,} columns.")
    return Preview(name, " ".join(notes), columns=columns, rows=rows)
