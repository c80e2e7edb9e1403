"""Markdown. Its comments are not seen."""

import re
from itertools import groupby, takewhile
from typing import Any

from engine.formats import text as plain
from engine.shapes import Passage
from engine.shapes.decoding import as_text, decode, line_end
from engine.shapes.documents import Block, Document
from engine.shapes.editable import Editable, Grid, Named

NAME = "a text file"
SUFFIXES = ("md", "markdown")
SHAPE = Document
RULE = re.compile(r"\s*\|?(?: *:?-+:? *\|)+(?: *:?-+:? *)?\s*")
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
MARKER = re.compile(r"(#+ |\s*(?:[-*+]|\d+[.)]) )?(.*)", re.DOTALL)
BLOCK_END = re.compile(r"\n\s*\n|\n(?=#+ | *(?:[-*+]|\d+[.)]) )|(?m:^(#+ .*)\n)")


def read(data: bytes, name: str) -> Document:
    whole = decode(data, name)
    text, blocks = COMMENT.sub("", whole), []
    for part in filter(None, BLOCK_END.split(text)):
        for is_table, lines in groupby(part.splitlines(), lambda line: "|" in line):
            if is_table:
                blocks.append(Block(rows=[_cells(x) for x in lines if not RULE.fullmatch(x)]))
            elif found := MARKER.fullmatch(" ".join(lines)):
                blocks.append(Block(found[2], found[1] or ""))
    comments = Passage("\n".join(COMMENT.findall(whole)), concealment="a comment")
    return Document(blocks, [comments], source=text)


def write(shape: Document, like: bytes) -> bytes:
    return shape._replace(source="").markdown.encode()


def editable(data: bytes, named: Named) -> list[Editable]:
    """Its table, where the prompt asks for one by its headings."""
    text = as_text(data) or ""
    lines = text.splitlines(keepends=True)
    for at in range(1, len(lines)) if named("table") else ():
        if not RULE.fullmatch(lines[at]):
            continue
        rows = [_cells(line) for line in takewhile(lambda line: "|" in line, lines[at + 1 :])]
        if grid := Grid.asked_for([_cells(lines[at - 1]), *rows], named):
            before, after = lines[: at - 1], lines[at + 1 + len(rows) :]
            return [_table(grid, "".join(before), "".join(after), line_end(text))]
    return plain.editable(data, named)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]


def _table(grid: Grid, before: str, after: str, end: str) -> Editable:
    def save(records: list[dict[str, Any]]) -> bytes:
        rows = [[str(value or "") for value in row] for row in grid.rows(records)]
        return (before + Block(rows=rows).markdown.replace("\n", end) + after).encode()

    return Editable("data", grid.records, save, rest=(before + after).splitlines())
