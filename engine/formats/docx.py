"""Word documents, with tracked changes accepted. Hidden, white and tiny text is not seen."""

import io
import re
from collections.abc import Iterator
from typing import Any

from engine.shapes import Passage
from engine.shapes.documents import Block, Document
from engine.shapes.editable import Editable, Grid, Named
from engine.shapes.folders import ZIP_MAGIC, open_zip, unzipped, zipped
from engine.shapes.values import HYPHENS

NAME = "a DOCX file"
SUFFIXES = ("docx",)
SHAPE = Document
LIBRARIES = ("python-docx",)
# Templates wrap their fields in content controls, which python-docx does not look into.
TOP_LEVEL = ".//*[self::w:p or self::w:tbl][not(ancestor::w:p or ancestor::w:tbl)]"
RUNS = ".//w:r[not(ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])]"
UNSEEN = (
    "ancestor::w:del or w:rPr/w:vanish[not(@w:val = '0' or @w:val = 'false')]"
    " or w:rPr/w:sz[@w:val < 6] or (w:rPr/w:color[translate(@w:val, 'f', 'F') = 'FFFFFF']"
    " and not(ancestor::w:tbl or ancestor::w:txbxContent or w:rPr/w:shd or ../w:pPr/w:shd))"
)
MARGINS = re.compile(r"word/(?:footnotes|endnotes|header\d*|footer\d*)\.xml")


def recognises(data: bytes) -> bool:
    return data.startswith(ZIP_MAGIC) and b"word/document" in data


def read(data: bytes, name: str) -> Document:
    import docx
    from docx.oxml import parse_xml
    from docx.oxml.ns import qn

    with open_zip(data) as archive:
        margins = [
            parse_xml(archive.read(n)) for n in filter(MARGINS.fullmatch, archive.namelist())
        ]
    paper = docx.Document(io.BytesIO(data))
    body = paper.element.body
    paragraphs = (each for part in margins for each in part.iterfind(f".//{qn('w:p')}"))
    notes = [each for each in paragraphs if not each.xpath("ancestor::w:p")]
    blocks = [*_blocks(paper), *(Block(text) for note in notes if (text := _seen(note)))]
    unseen = " ".join(
        run.text for part in [body, *notes] for run in part.xpath(f".//w:r[{UNSEEN}]")
    )
    return Document(blocks, [Passage(unseen, concealment="hidden text")])


def write(shape: Document, like: bytes) -> bytes:
    import docx

    paper = docx.Document()
    for block in shape.blocks:
        if block.rows:
            _add_rows(paper.add_table(0, max(map(len, block.rows))), block.rows)
        else:
            paper.add_paragraph(block.text, "Heading 1" if "#" in block.marker else None)
    return _saved(paper)


def editable(data: bytes, named: Named) -> list[Editable]:
    """Its one table, where the prompt asks for that by its headings."""
    import docx

    blocks = read(data, "").blocks
    tables = [block.rows for block in blocks if block.rows]
    if len(tables) != 1 or not named("table") or not (grid := Grid.asked_for(tables[0], named)):
        return []

    def save(records: list[dict[str, Any]]) -> bytes:
        (table,) = (edited := docx.Document(io.BytesIO(data))).tables
        for row in list(table.rows):
            table._tbl.remove(row._tr)
        _add_rows(table, grid.rows(records))
        return _saved(edited)

    return [Editable("data", grid.records, save, rest=[block.text for block in blocks])]


def _blocks(paper: Any) -> Iterator[Block]:
    from docx.table import Table
    from docx.text.paragraph import Paragraph

    for element in paper.element.body.xpath(TOP_LEVEL):
        if element.tag.endswith("}tbl"):
            rows = (row.cells for row in Table(element, paper).rows)
            yield Block(rows=[[" ".join(_cell_texts(cell)) for cell in row] for row in rows])
        elif text := _seen(element):
            yield Block(text, _marker(Paragraph(element, paper)))


def _cell_texts(cell: Any) -> Iterator[str]:
    return map(_seen, cell._tc.xpath(".//w:p[not(ancestor::w:p)]"))


def _seen(paragraph: Any) -> str:
    runs = paragraph.xpath(f"{RUNS}[not({UNSEEN})]")
    return "".join(run.text for run in runs).translate(HYPHENS).strip()


def _marker(paragraph: Any) -> str:
    style = (paragraph.style.name if paragraph.style else None) or ""
    if heading := re.fullmatch(r"Heading (\d)|Title", style):
        return "#" * int(heading[1] or 1) + " "
    return "- " if style.startswith("List") or paragraph._p.xpath("w:pPr/w:numPr") else ""


def _add_rows(table: Any, rows: Any) -> None:
    for values in rows:
        for cell, value in zip(table.add_row().cells, values, strict=False):
            cell.text = str(value or "")


def _saved(paper: Any) -> bytes:
    paper.save(out := io.BytesIO())
    return zipped(unzipped(out.getvalue()))
