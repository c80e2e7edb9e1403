"""Which of a package's files may go out while its references are withheld."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from core import blobs
from core.blobs import Manifest
from engine.environments.declaration import FILES as DECLARATIONS
from engine.package import CARD
from implementation.models import Package
from workflow.outlet.models import Concern, Ruling
from workflow.outlet.parcels import Question

SOLVER_FOLDERS = ("input", "software")
# Where the package format puts answers. No ruling sends these out.
ANSWER_FOLDER = re.compile(r"(?i)(?:^|/)(?:solutions?|references?|fixtures?|output_test\w*)/")
NO_TASK_RUNS_WITHOUT = ("main.py", CARD, "requirements.txt", *DECLARATIONS.values())
EMPTY = hashlib.sha256().hexdigest()
LONGEST_CODE = 4 * 2**20


def is_reference(slug: str, path: str) -> bool:
    """Of a variant's data, whatever the solver is not handed; of the code, answers' folders."""
    if path.startswith("data/"):
        inner = path.removeprefix(f"data/{slug}/").split("/")
        return len(inner) < 3 or inner[1] not in SOLVER_FOLDERS
    return bool(ANSWER_FOLDER.search(path.removeprefix(f"tasks/{slug}/")))


@dataclass
class Secrecy:
    package: Package

    @cached_property
    def questions(self) -> list[Question]:
        """Each file that is known neither to be an answer nor to be safe."""
        slug, home = self.package.slug, f"tasks/{self.package.slug}/"
        safe = {home + name for name in NO_TASK_RUNS_WITHOUT}
        built = Package.objects.filter(task=self.package.task_id, source=Package.Source.BUILT)
        written = {pair for each in built for pair in each.manifest.items()}
        doubtful = {
            path: hash_
            for path, hash_ in sorted(self.package.manifest.items())
            if path.startswith("tasks/")
            and not (path in safe or hash_ == EMPTY or (path, hash_) in written)
            and not is_reference(slug, path)
        }
        ruled = list(Ruling.objects.filter(concern=Concern.ANSWER, hash__in=doubtful.values()))
        # A module that tasks share is ruled on once, for all that have no ruling of their own.
        shared = {ruling.hash: ruling for ruling in ruled}
        own = {ruling.hash: ruling for ruling in ruled if ruling.task_id == self.package.task_id}
        return [
            Question(
                Concern.ANSWER,
                path,
                hash_,
                "",
                own.get(hash_) or (None if path.startswith(home) else shared.get(hash_)),
            )
            for path, hash_ in doubtful.items()
        ]

    @cached_property
    def withheld(self) -> Manifest:
        unsafe = {question.path for question in self.questions if not question.goes_out}
        return {
            path: hash_
            for path, hash_ in self.package.manifest.items()
            if path in unsafe or is_reference(self.package.slug, path)
        }

    def undecided(self) -> list[str]:
        """The files on which nobody has ruled, though the code that goes out seems to use them."""
        if not (unruled := [each.path for each in self.questions if each.ruling is None]):
            return []
        going = {
            path: hash_
            for path, hash_ in self.package.manifest.items()
            if path.startswith("tasks/") and path.endswith(".py") and path not in self.withheld
        }
        sources = [blob.read(LONGEST_CODE) for blob in blobs.load(going).values()]
        code = b"\n".join(sources).decode(errors="replace")
        return [path for path in unruled if self._is_named(path, code)]

    def _is_named(self, path: str, code: str) -> bool:
        """In an import, or as a step of a quoted path."""
        inner = PurePosixPath(path.removeprefix(f"tasks/{self.package.slug}/"))
        step = inner.parts[0] if path.startswith(f"tasks/{self.package.slug}/") else inner.name
        if re.search(rf"""["'/]{re.escape(step)}["'/]""", code):
            return True
        module = re.escape(inner.parent.name if inner.stem == "__init__" else inner.stem)
        imported = rf"(?m)^\s*(?:from|import)\b(?:[^\n(]*\([^)]*|[^\n]*)\b{module}\b"
        return inner.suffix == ".py" and bool(re.search(imported, code))
