"""A task's grader as one person sees it: the draft's while they write, else the revision's."""

from dataclasses import dataclass
from functools import cached_property

from core.blobs import Manifest
from core.errors import Forbidden, Invalid, Refused
from core.models import Blob
from engine.builder import GraderSpec, TaskSource, parse_spec
from engine.formats import MAX_BYTES
from engine.hashing import hash_json
from implementation.builder import sources
from implementation.builder.models import Build
from submissions.access import Access
from submissions.models import Draft, Seat, Stage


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
        names = (name for c in checks for name in [c.file, *getattr(c, "other_files", [])])
        return list(dict.fromkeys(names))

    def files(self, kind: str) -> Manifest:
        """The first variant's input or reference files, which stand for all of them."""
        variants = self.source["variants"]
        return sources.files_in(variants[0]["files"], kind) if variants else {}

    def read_reference(self, name: str) -> bytes:
        if name not in (references := self.files("reference")):
            raise Invalid(f"There is no reference file {name}. Upload it, or remove this check.")
        # One byte over is enough for a reader to refuse the file as too large.
        return Blob.objects.get(pk=references[name]).read(MAX_BYTES + 1)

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
