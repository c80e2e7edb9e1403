"""A task's grader as one person sees it: the draft's while they write, else the revision's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from core.blobs import Manifest
from core.errors import Forbidden, Invalid, Refused
from engine.builder import GraderSpec, TaskSource, parse_spec
from engine.hashing import hash_json
from implementation.builder import sources
from implementation.builder.models import Build
from submissions.access import Access
from submissions.models import Draft, Seat, Stage

T = TypeVar("T")


@dataclass
class Grader:
    access: Access

    def __post_init__(self) -> None:
        self.access.require_hidden()
        self.task, self.text = self.access.task, self.access.spec
        self.source = sources.source_of(self.task, self.text)
        self.stored = self.source["spec"]

    @property
    def is_draft(self) -> bool:
        return isinstance(self.text, Draft)

    @property
    def is_adjusted(self) -> bool:
        return self.stored != self.text.grader_spec

    @property
    def version(self) -> str:
        """What an edit names, so that it cannot undo another that it never saw."""
        return hash_json(self.stored and self.spec and self.spec.model_dump(mode="json"))

    @cached_property
    def spec(self) -> GraderSpec | None:
        """None if there is none yet, or if what is stored is not a sound spec."""
        try:
            return parse_spec(self.stored) if self.stored else None
        except Invalid:
            return None

    @cached_property
    def build(self) -> Build | None:
        builds = self.task.grader_builds.select_related("job", "package")
        return builds.filter(hash=hash_json(self.source)).first()

    @cached_property
    def task_source(self) -> TaskSource:
        return sources.task_source(self.source)

    @property
    def variant_names(self) -> list[str]:
        return [variant["name"] for variant in self.source["variants"]]

    @property
    def outputs(self) -> list[str]:
        checks = self.spec.checks if self.spec else []
        return list(dict.fromkeys(name for check in checks for name in check.outputs))

    def files(self, kind: str) -> Manifest:
        """The first variant's input or reference files, which stand for all of them."""
        variants = self.source["variants"]
        return sources.files_in(variants[0]["files"], kind) if variants else {}

    def read(self, function: Callable[..., T], *args: Any) -> T:
        """One of `reading`'s functions, on the first variant's files."""
        with sources.opened(self.source | {"variants": self.source["variants"][:1]}) as (task, cap):
            return cap.run(function, task, *args)

    @property
    def can_build(self) -> bool:
        at_gate = self.task.stage == Stage.IMPLEMENTATION
        return at_gate and self.access.open_seat(Seat.Kind.ENGINEER) is not None

    @property
    def can_edit(self) -> bool:
        return self.can_build or (self.task.is_editable and self.access.can_edit)

    def require_editable(self) -> None:
        if self.can_edit:
            return
        if self.access.can_edit:
            stage = self.task.get_stage_display()
            raise Refused(f"This task is “{stage}”, so its checks cannot be edited now.")
        raise Forbidden("Checks are edited by a draft's authors, and at gate 4 by its engineer.")
