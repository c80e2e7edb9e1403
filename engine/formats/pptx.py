"""PowerPoint decks. Hidden slides and shapes, notes, and what lies off a slide are not seen."""

import io
from collections.abc import Iterator
from typing import Any

from engine.shapes import Passage
from engine.shapes.documents import Block, Document
from engine.shapes.folders import ZIP_MAGIC, open_zip, unzipped, zipped

NAME = "a PPTX file"
SUFFIXES = ("pptx",)
SHAPE = Document
LIBRARIES = ("python-pptx",)
INCH = 914_400


def recognises(data: bytes) -> bool:
    return data.startswith(ZIP_MAGIC) and b"ppt/presentation" in data


def read(data: bytes, name: str) -> Document:
    import pptx

    open_zip(data).close()
    deck: Any = pptx.Presentation(io.BytesIO(data))
    blocks: list[Block] = []
    hidden, pages = [], 0
    for slide in deck.slides:
        is_shown = slide.element.get("show") not in ("0", "false")
        pages += is_shown
        for shape in slide.shapes:
            found = list(_blocks(shape, "# " if shape == slide.shapes.title else ""))
            if is_shown and _is_seen(shape, deck):
                blocks += found
            else:
                where = "a hidden shape" if is_shown else "a hidden slide"
                hidden.append(Passage(Document(found).text, concealment=where))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            hidden.append(Passage(notes.text, concealment="the speaker's notes"))
    return Document(blocks, hidden, pages)


def write(shape: Document, like: bytes) -> bytes:
    """A slide for each heading."""
    import pptx

    deck: Any = pptx.Presentation()
    for at, block in enumerate(shape.blocks):
        if not at or "#" in block.marker:
            shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
        box = (INCH, INCH * (1 + len(shapes)) // 2, 8 * INCH, INCH // 2)
        box = (box[0], min(box[1], 6 * INCH), *box[2:])
        if block.rows:
            table = shapes.add_table(len(block.rows), max(map(len, block.rows)), *box).table
            for row, cells in zip(table.rows, block.rows, strict=True):
                for cell, text in zip(row.cells, cells, strict=False):
                    cell.text = text
        else:
            (shapes.title if "#" in block.marker else shapes.add_textbox(*box)).text = block.text
    deck.save(out := io.BytesIO())
    return zipped(unzipped(out.getvalue()))


def _is_seen(shape: Any, deck: Any) -> bool:
    if shape.element.xpath("./*/p:cNvPr[@hidden = '1' or @hidden = 'true']"):
        return False
    if None in (shape.left, shape.top, shape.width, shape.height, deck.slide_width):
        return True
    across = -shape.width <= shape.left < deck.slide_width
    return across and -shape.height <= shape.top < deck.slide_height


def _blocks(shape: Any, marker: str = "") -> Iterator[Block]:
    for member in getattr(shape, "shapes", ()):
        yield from _blocks(member)
    if shape.has_text_frame:
        texts = (each.text.replace("\v", "\n").strip() for each in shape.text_frame.paragraphs)
        yield from (Block(text, marker) for text in texts if text)
    elif getattr(shape, "has_table", False):
        yield Block(rows=[[cell.text.strip() for cell in row.cells] for row in shape.table.rows])
    elif getattr(shape, "has_chart", False):
        for plot in shape.chart.plots:
            rows = [
                [series.name, *(f"{v or 0:.15g}" for v in series.values)] for series in plot.series
            ]
            yield Block(rows=[["", *map(str, plot.categories)], *rows])
