"""All that the solver sees of a variant: the prompt and the files."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from engine.audit.editing import editables, suffix
from engine.audit.places import Place, Search
from engine.audit.prober import Files, content_of, size_of
from engine.audit.shape import Field, Shape
from engine.prompts.prompt import Prompt, name_pattern
from engine.shapes.decoding import as_text

INSTRUCTIONS = re.compile(
    r"(?i)read_?me|instruction|(?<![a-z])spec(?![a-hj-z]|ie|im)|task|format|schema|requirement"
    r"|rubric|brief"
    r"|guide|template|output_contract|deliverable|submission"
)
SMALL = 2 * 2**20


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
        for name in small[:30]:
            for document in editables(name, content_of(self.files[name]), self.prompt.names)[:1]:
                yield from ((name, field) for field in Shape(document, self.prompt.names).fields)

    def rivals(self, values: Collection[str]) -> list[str]:
        """The other candidates that the input offers: the rest of a column that holds `values`."""
        for _, field in self.columns:
            offered = dict.fromkeys(str(value) for value in field.filled.values())
            if offered.keys() > set(values):
                return [value for value in offered if value not in values][:500]
        first = next(iter(values), "")
        if not (re.search(r"\d", first) and re.search(r"[A-Za-z]", first)):
            return []
        alike = re.sub(r"\d+", r"\\d+", re.escape(first))
        found = (
            match
            for place in self.open_places
            for match in re.findall(rf"(?<!\w){alike}(?!\w)", place.text[:SMALL])
        )
        return [value for value in dict.fromkeys(found) if value not in values][:500]


def is_instructions(name: str) -> bool:
    stem = PurePosixPath(name).stem
    if re.search(r"(?i)schema|template|output_contract", stem):
        return True
    return suffix(name) in ("", ".md", ".txt", ".rst") and bool(INSTRUCTIONS.search(stem))
