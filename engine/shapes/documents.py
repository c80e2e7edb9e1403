"""Prose and slides, as a reader sees them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.shapes import Passage
from engine.shapes.values import folded


class Block(NamedTuple):
    """A paragraph, or a table."""

    text: str = ""
    marker: str = ""
    """As in Markdown: "## " for a heading, and "- " for an item of a list."""
    rows: Sequence[Sequence[str]] = ()

    @property
    def plain(self) -> str:
        return "\n".join("\t".join(row) for row in self.rows) or self.text

    @property
    def markdown(self) -> str:
        if not self.rows:
            return f"{self.marker}{self.text}\n"
        lines = [f"| {' | '.join(' '.join(cell.split()) for cell in row)} |" for row in self.rows]
        lines.insert(1, "|" + " --- |" * len(self.rows[0]))
        return "\n".join(lines) + "\n"


class Document(NamedTuple):
    blocks: Sequence[Block]
    hidden: Sequence[Passage] = ()
    pages: int = 0
    """Its pages or shown slides, where the file itself says."""
    source: str = ""
    """The text itself, where that is what a reader sees."""

    @property
    def text(self) -> str:
        return self.source or "\n".join(block.plain for block in self.blocks)

    @property
    def markdown(self) -> str:
        return self.source or "\n".join(block.markdown for block in self.blocks)

    def passages(self) -> Iterator[Passage]:
        yield Passage(self.text)
        yield from (passage for passage in self.hidden if passage.text.strip())


def after_label(text: str, label: str) -> set[str]:
    """What follows the label on each line that starts with it."""
    start = re.compile(rf"[#>\-|\"\s]*{re.escape(folded(label, True))}[\"\s]*[:=|,;\s]", re.I)
    lines = (folded(line, True) for line in text.replace("*", "").splitlines())
    found = ((line, start.match(line)) for line in lines)
    return {line[match.end() :].strip(' |"').removesuffix(".") for line, match in found if match}
