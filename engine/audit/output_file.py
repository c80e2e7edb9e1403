"""One file of the correct output, with what the prompt says of it and what probes have shown."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from engine.archive import content_of, size_of
from engine.audit.editing import editables
from engine.audit.outline import Address, Field, Outline, edit
from engine.audit.prober import Probe, Prober
from engine.audit.sight import Sight
from engine.prompts import phrases
from engine.prompts.permissions import Change, Stance
from engine.prompts.phrases import Phrase
from engine.prompts.prompt import Prompt
from engine.prompts.reading import Reading, read
from engine.prompts.stated import Bound
from engine.shapes.editable import Editable
from engine.shapes.leaves import is_prose

REMARKS = re.compile(
    r"(?i)(?:^|[\W_])(?:notes?|comments?|remarks?|readme|log|rationale|explanation|reasoning"
    r"|justification|commentary|timestamp|generated(?:_\w+)?|created(?:_\w+)?|run_?time"
    r"|elapsed(?:_\w+)?)$"
)


class CannotSave(Exception):
    """An edited tree does not fit the file's format."""


@dataclass
class OutputFile:
    name: str
    source: bytes | Path
    prober: Prober
    sight: Sight
    is_graded: bool = True
    is_damaged_whole: bool = False
    """It is an array that was too large to damage value by value."""
    graded: list[Field] = field(default_factory=list)
    """The fields that the grader has been seen to check."""

    @property
    def prompt(self) -> Prompt:
        return self.sight.prompt

    @property
    def content(self) -> bytes:
        return content_of(self.source)

    @cached_property
    def documents(self) -> list[Editable]:
        if size_of(self.source) > 64 * 2**20:
            return []
        return editables(self.name, self.content, self.prompt.names)

    @cached_property
    def outline(self) -> Outline | None:
        return Outline(self.documents[0], self.prompt.names) if self.documents else None

    @cached_property
    def reading(self) -> Reading:
        """What the task's words say of it. A built grader's card speaks for its prose."""
        declared = self.prober.declared
        corrections = [each for each in declared.corrections if each.file == self.name]
        if declared.is_built:
            return Reading(declared.terms(self.name, self.fields), corrections)
        lists = [rows.name for rows in self.outline.collections] if self.outline else []
        names = {found.label: found.names for found in self.fields}
        numeric = {found.label for found in self.fields if found.numbers}
        return Reading(read(self.prompt, self.name, names, numeric, lists), corrections)

    def read_as(self, document: Editable | None) -> None:
        self.outline = document and Outline(document, self.prompt.names)
        vars(self).pop("reading", None)

    @property
    def tree(self) -> Any:
        return self.outline.document.tree if self.outline else None

    @property
    def kind(self) -> str:
        return self.outline.document.kind if self.outline else ""

    @property
    def fields(self) -> list[Field]:
        return self.outline.fields if self.outline else []

    @cached_property
    def field_names(self) -> list[str]:
        return list(dict.fromkeys(name for found in self.fields[:300] for name in found.names))

    @property
    def is_built(self) -> bool:
        return self.prober.declared.is_built

    @property
    def is_approximate(self) -> bool:
        return self.name in self.prober.declared.approximate

    def says(self, phrase: Phrase) -> str:
        return self.reading.says(phrase)

    @property
    def slack(self) -> str:
        return self.says(phrases.SLACK)

    @property
    def many_answers(self) -> str:
        return self.says(phrases.MANY_ANSWERS)

    @property
    def is_excused(self) -> bool:
        return bool(self.reading.says("ungraded"))

    @property
    def is_graded_to_its_end(self) -> bool:
        assert self.outline
        has_prose = any(map(is_prose, self.outline.document.rest))
        return self.graded[-1:] == self.fields[-1:] and self.kind != "value" and not has_prose

    @property
    def is_remarks(self) -> bool:
        return bool(REMARKS.search(PurePosixPath(self.name).stem)) or self.name.endswith(".log")

    def excuses(self, found: Field) -> bool:
        return bool(self.reading.says("ungraded", found.label))

    def bounds(self, found: Field) -> list[Bound]:
        return self.reading.bounds(found.label)

    def permission(self, change: Change, name: str = "") -> Stance | None:
        """None where a spec or an engineer rules the change out."""
        return self.reading.stance(change, "" if self.is_built else name)

    def subject(self, found: Field) -> str:
        return f"{self.name}:{found.label}"

    def describe(self, found: Field) -> str:
        return f"`{found.label}` in {self.name}" if found.label else f"the answer in {self.name}"

    def save(self, tree: Any) -> bytes:
        assert self.outline
        try:
            return self.outline.document.write(tree)
        except Exception as error:  # Each format's library refuses in its own way.
            raise CannotSave(f"{self.name} could not be saved with changes: {error}") from error

    def holding(self, action: str, content: bytes | None) -> Probe:
        return Probe(action, {self.name: content})

    def edited(self, action: str, changes: Mapping[Address, Any]) -> Probe:
        return self.holding(action, self.save(edit(self.tree, changes)))
