"""A look inside a user's file. It leaves as escaped text or fresh pixels, never as itself.

Check access and record the exposure first; then include `components/preview.html`.
"""

import base64
import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from core.errors import Invalid
from engine.capped import Cap
from engine.documents.pictures import draw
from engine.documents.text import read_plain, read_text
from engine.grading.tables import read_table
from engine.grading.workbooks import sheet_names

if TYPE_CHECKING:
    from core.models import Blob

SECONDS = 30
MAX_MB = 50
MAX_WORKBOOK_MB = 10
TEXT_BYTES = 200_000
ROWS = 100
COLUMNS = 50
WORKBOOKS = (".xlsx", ".xlsm")
PICTURES = {".bmp", ".gif", ".jpeg", ".jpg", ".pdf", ".png", ".tif", ".tiff", ".webp"}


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
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in PICTURES:
        picture = draw(data, name, page)
        image = "data:image/webp;base64," + base64.b64encode(picture.webp).decode()
        return Preview(name, image=image, page=picture.page, pages=picture.pages)
    if suffix in WORKBOOKS:
        return _workbook(data, name, page)
    if suffix == ".docx":
        text = read_text(io.BytesIO(data), name, limit=TEXT_BYTES)
        return Preview(name, "Text only, without layout.", text=text, is_markdown=True)
    return _text(data, name, suffix)


def _text(data: bytes, name: str, suffix: str) -> Preview:
    text = read_plain(io.BytesIO(data), name, TEXT_BYTES)
    whole = len(data) <= TEXT_BYTES
    if suffix in (".csv", ".tsv"):
        # What does not parse as a table is still worth seeing as text.
        with suppress(Invalid):
            lines = text if whole else text.rpartition("\n")[0]
            return _table(lines.encode(), name, whole=whole)
    note = "" if whole else "Only the start is shown."
    return Preview(name, note, text=text, is_markdown=suffix == ".md")


def _workbook(data: bytes, name: str, page: int) -> Preview:
    sheets = sheet_names(data, name) or [""]
    page = min(page, len(sheets))
    try:
        shown = _table(data, name, sheet=sheets[page - 1])
    except Invalid as error:
        shown = Preview(name, f"No preview of this sheet: {error}")
    return replace(shown, page=page, pages=len(sheets), sheets=sheets)


def _table(data: bytes, name: str, *, sheet: str = "", whole: bool = True) -> Preview:
    table = read_table(data, name, sheet=sheet)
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
