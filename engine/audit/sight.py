"""All that the solver sees of a variant: the prompt and the files."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from engine.archive import Files, content_of, size_of
from engine.audit.editing import editables, over_cap
from engine.audit.outline import Field, Outline
from engine.leaks.places import Place, Search
from engine.prompts.prompt import Prompt, is_instructions, name_pattern
from engine.shapes.decoding import as_text

SMALL = 2 * 2**20
MOST_RIVALS = 50_000
CELL_BREAK = re.compile(r'"?[\t,;|]"?')


@dataclass
class Sight:
    description: str
    files: Files
    outputs: Collection[str]
    notes: str

    @cached_property
    def prompt(self) -> Prompt:
        """The description, with the input files that carry on its instructions."""
        documents = [
            as_text(content_of(file)) or ""
            for name, file in self.files.items()
            if is_instructions(name) and size_of(file) < 64_000
        ]
        return Prompt("\n\n".join([self.description, *documents[:10]]), self.outputs, self.notes)

    @cached_property
    def search(self) -> Search:
        return Search(self.files)

    @cached_property
    def open_places(self) -> list[Place]:
        return [place for place in self.search.places if not place.concealment]

    def shows(self, name: str) -> bool:
        """Whether a name occurs in the prompt, in a file's name or in a file."""
        pattern = name_pattern(name)
        return self.prompt.names(name) or any(
            pattern.search(PurePosixPath(place.name).stem) or pattern.search(place.text[:SMALL])
            for place in self.open_places
        )

    @cached_property
    def columns(self) -> list[tuple[str, Field]]:
        """The fields of the input's tables and trees, each with its file."""
        return list(self._columns())

    def _columns(self) -> Iterator[tuple[str, Field]]:
        small = [name for name, file in self.files.items() if size_of(file) < SMALL]
        for name in [name for name in small[:30] if not over_cap(name, self.files[name])]:
            for document in editables(name, content_of(self.files[name]), self.prompt.names)[:1]:
                yield from ((name, field) for field in Outline(document, self.prompt.names).fields)

    def rivals(self, values: Collection[str]) -> list[str]:
        """The other candidates that the input offers: the rest of a list that holds `values`."""
        wanted = set(values)
        for offered in map(dict.fromkeys, self._lists(next(iter(values), ""))):
            if 5 * len(wanted & offered.keys()) >= 4 * len(wanted) and offered.keys() - wanted:
                return [value for value in offered if value and value not in wanted][:MOST_RIVALS]
        return []

    def offers_just(self, values: Collection[str]) -> bool:
        """Whether a list of the input holds these values and no others."""
        wanted = set(values)
        return any(set(offered) - {""} == wanted for offered in self._lists(next(iter(values), "")))

    def _lists(self, value: str) -> Iterator[Iterable[str]]:
        """Columns, files' names, and what stands in a text beside, below or like one value."""
        for _, field in self.columns:
            yield map(str, field.filled.values())
        paths = [PurePosixPath(name) for name in self.files]
        for part in (lambda p: p.name, lambda p: p.stem, lambda p: p.parent.name):
            for twin in [path for path in paths if part(path) == value][:1]:
                yield (part(p) for p in paths if (p.suffix, len(p.parts)) == _kind(twin))
        texts = [place.text for place in self.open_places if value and value in place.text]
        for text in texts[:5]:
            lines = text.splitlines()
            cells = CELL_BREAK.split(next((line for line in lines if value in line), ""))
            if value in cells and value in lines[0] and len(cells) > 2:
                yield cells[1:]
            elif value in cells:
                at = cells.index(value)
                rows = (CELL_BREAK.split(line, at + 1) for line in lines[len(cells) > 1 :])
                yield (row[at] for row in rows if len(row) > at)
        if re.search(r"\d", value) and re.search(r"[A-Za-z]", value):
            alike = re.sub(r"\d+", r"\\d+", re.escape(value))
            yield (
                found
                for place in self.open_places
                for found in re.findall(rf"(?<!\w){alike}(?!\w)", place.text[:SMALL])
            )


def _kind(path: PurePosixPath) -> tuple[str, int]:
    return path.suffix, len(path.parts)
