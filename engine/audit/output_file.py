"""One file of the correct output, with what the prompt says of it and what probes have shown."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from engine.audit.editing import editables
from engine.audit.prober import Probe, Prober, content_of, size_of
from engine.audit.shape import Address, Field, Shape, edit
from engine.audit.sight import Sight
from engine.prompts.permissions import Change, Stance, stance
from engine.prompts.prompt import MANY_ANSWERS, THRESHOLD, Prompt
from engine.prompts.stated import Bound, stated_bounds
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
    def shape(self) -> Shape | None:
        return Shape(self.documents[0], self.prompt.names) if self.documents else None

    @property
    def tree(self) -> Any:
        return self.shape.document.tree if self.shape else None

    @property
    def kind(self) -> str:
        return self.shape.document.kind if self.shape else ""

    @property
    def fields(self) -> list[Field]:
        return self.shape.fields if self.shape else []

    @cached_property
    def field_names(self) -> list[str]:
        return list(dict.fromkeys(name for found in self.fields[:300] for name in found.names))

    @property
    def declared(self) -> bool:
        """Whether a built grader's card speaks for it, so that the prose need not be read."""
        return self.name in self.prober.declared.equivalences

    @property
    def is_approximate(self) -> bool:
        return self.name in self.prober.declared.approximate

    @cached_property
    def threshold(self) -> str:
        """The sentence that gives full marks to an answer that is only mostly right, if any."""
        return "" if self.declared else self.prompt.says(THRESHOLD, self.name)

    @cached_property
    def many_answers(self) -> str:
        return "" if self.declared else self.prompt.says(MANY_ANSWERS, self.name)

    @property
    def is_excused(self) -> bool:
        if self.prober.declared.equivalences:
            return self.prober.declared.leaves_out_file(self.name)
        return self.prompt.excuses_file(self.name, self.field_names)

    @property
    def is_graded_to_its_end(self) -> bool:
        assert self.shape
        has_prose = any(map(is_prose, self.shape.document.rest))
        return self.graded[-1:] == self.fields[-1:] and self.kind != "value" and not has_prose

    @property
    def is_remarks(self) -> bool:
        return bool(REMARKS.search(PurePosixPath(self.name).stem)) or self.name.endswith(".log")

    def excuses(self, found: Field) -> bool:
        if self.declared:
            return self.prober.declared.leaves_out(self.name, found)
        return any(
            self.prompt.excuses_field(self.name, name, self.field_names) for name in found.names
        )

    def bounds(self, found: Field) -> list[Bound]:
        if self.declared:
            return self.prober.declared.bounds(self.name, found)
        return stated_bounds(self.prompt, self.name, found.names, self.field_names)

    def permission(self, change: Change, name: str = "") -> Stance | None:
        """None where a built grader's spec rules the change out."""
        if not self.declared:
            return stance(self.prompt, change, self.name, name)
        is_allowed = self.prober.declared.equivalences[self.name].get(change)
        return Stance(allows="the spec") if is_allowed else None

    def subject(self, found: Field) -> str:
        return f"{self.name}:{found.label}"

    def describe(self, found: Field) -> str:
        return f"`{found.label}` in {self.name}" if found.label else f"the answer in {self.name}"

    def save(self, tree: Any) -> bytes:
        assert self.shape
        try:
            return self.shape.document.write(tree)
        except Exception as error:  # Each format's library refuses in its own way.
            raise CannotSave(f"{self.name} could not be saved with changes: {error}") from error

    def holding(self, action: str, content: bytes | None) -> Probe:
        return Probe(action, {self.name: content})

    def edited(self, action: str, changes: Mapping[Address, Any]) -> Probe:
        return self.holding(action, self.save(edit(self.tree, changes)))
