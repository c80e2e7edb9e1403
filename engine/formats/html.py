"""Web pages. Scripts, comments and what is styled out of sight are not seen."""

import re
from html import escape

from engine.shapes import Passage
from engine.shapes.decoding import decode
from engine.shapes.documents import Block, Document

NAME = "a web page"
SUFFIXES = ("html", "htm")
SHAPE = Document
LIBRARIES = ("beautifulsoup4",)
UNSEEN = re.compile(r"display: *none|visibility: *hidden|(?:font-size|opacity): *0(?![.\d])", re.I)
BLOCKS = ("p", "div", "li", "br", "tr", "section", "h1", "h2", "h3", "h4", "h5", "h6")
BREAK = "\x01"


def read(data: bytes, name: str) -> Document:
    from bs4 import BeautifulSoup, Comment

    page = BeautifulSoup(decode(data, name), "html.parser")
    unseen = [*page.select("script, style, template, [hidden]"), *page.find_all(style=UNSEEN)]
    hidden = [str(each) for each in page.find_all(string=lambda s: isinstance(s, Comment))]
    hidden += [str(each.extract()) for each in unseen]
    tables = {}
    for number, table in enumerate(page.select("table:not(table table)")):
        rows = (row.find_all(["td", "th"]) for row in table.find_all("tr"))
        tables[f"\x02{number}"] = [[cell.get_text(" ", strip=True) for cell in row] for row in rows]
        table.replace_with(f"{BREAK}\x02{number}{BREAK}")
    for block in page.find_all(BLOCKS):
        block.insert_before(BREAK)
        block.insert_after(BREAK)
    texts = filter(None, (part.strip() for part in page.get_text().split(BREAK)))
    blocks = [Block(rows=tables[text]) if text in tables else Block(text) for text in texts]
    return Document(blocks, [Passage("\n".join(hidden), concealment="hidden text")])


def write(shape: Document, like: bytes) -> bytes:
    def markup(block: Block) -> str:
        rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in block.rows)
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table>{table}</table>\n" if table else f"<p>{escape(block.text)}</p>\n"

    return "".join(map(markup, shape.blocks)).encode()
