"""What a check is given, and what it gives back."""

import posixpath
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.shapes.folders import Folder

Settings = Mapping[str, Any]
T = TypeVar("T")


class Outcome(NamedTuple):
    """`measure` is what a scale applies to, where that is not the score: an error, a distance."""

    score: float
    message: str
    measure: float | None = None


Grader = Callable[[Settings, "Work"], Awaitable[Outcome]]


class Work(NamedTuple):
    """One variant's files, read through the session.

    A check reads what it expects before what was submitted, so that a missing reference raises
    even when the output is missing too.
    """

    session: Any
    input_dir: str
    output_dir: str
    reference_dir: str
    # Output names to read from the reference instead, to measure a baseline or the expert's work.
    stand_ins: Mapping[str, str] = {}
    kinds: Mapping[str, Grader] = {}

    async def expected(self, name: str, parse: Callable[[bytes, str], T]) -> T:
        """A reference file, parsed. Any fault in it stops the grading."""
        return await self._trusted(self.reference_dir, name, parse, "reference")

    async def given(self, name: str, parse: Callable[[bytes, str], T]) -> T:
        """An input file, parsed."""
        return await self._trusted(self.input_dir, name, parse, "input")

    async def submitted(self, name: str, parse: Callable[[bytes, str], T]) -> T:
        """An output file, parsed. Any fault in it is Invalid, which costs the check its marks."""
        if name in self.stand_ins:
            return await self.expected(self.stand_ins[name], parse)
        try:
            if (data := await self._read(self.output_dir, name)) is None:
                raise Invalid(f"{name} is missing.")
            return parse(data, name)
        except MemoryError:
            raise Invalid(f"{name} is too large to read.") from None
        except (RuntimeError, PermissionError) as error:
            # Any other failure is the session's, and must not become a score.
            if "Permission denied" not in str(error):
                raise
            raise Invalid(f"{name} has no read permission.") from None

    async def matching(self, folder: str, pattern: str) -> list[str]:
        """The names in one of the three folders that fit a pattern such as masks/*.png."""
        archive, member = in_archive(pattern)
        if member:
            data = await self._read(folder, archive)
            names = [f"{archive}/{name}" for name in members(data, archive, member)] if data else []
        else:
            path = posixpath.join(folder, parent := posixpath.dirname(pattern)).rstrip("/")
            exists = await self.session.directory_exists(path)
            names = (
                [posixpath.join(parent, n) for n in await self.session.list_dir(path)]
                if exists
                else []
            )
        return fitting(names, pattern)

    async def _read(self, folder: str, name: str) -> bytes | None:
        archive, member = in_archive(name)
        if not await self.session.file_exists(f"{folder}/{archive}"):
            return None
        data = await self.session.read_bytes(f"{folder}/{archive}")
        return members(data, archive, member).get(member) if member else data

    async def _trusted(
        self, folder: str, name: str, parse: Callable[[bytes, str], T], what: str
    ) -> T:
        try:
            if (data := await self._read(folder, name)) is None:
                raise CannotGrade(f"The {what} file {name} is missing.")
            return parse(data, name)
        except Invalid as error:
            raise CannotGrade(f"The {what} cannot be used: {error}") from None


class Files(NamedTuple):
    """As much of a session as reading takes, over files that are at hand."""

    held: Mapping[str, Path | bytes]

    @classmethod
    def work(cls, **folders: Mapping[str, Path | bytes]) -> Work:
        """From the folders `input`, `output` and `reference`."""
        held = {f"{top}/{name}": file for top in folders for name, file in folders[top].items()}
        return Work(cls(held), "input", "output", "reference")

    async def file_exists(self, path: str) -> bool:
        return path in self.held

    async def directory_exists(self, path: str) -> bool:
        return bool(await self.list_dir(path))

    async def list_dir(self, path: str) -> list[str]:
        below = (name[len(path) + 1 :] for name in self.held if name.startswith(f"{path}/"))
        return list(dict.fromkeys(name.partition("/")[0] for name in below))

    async def read_bytes(self, path: str) -> bytes:
        file = self.held[path]
        return file if isinstance(file, bytes) else file.read_bytes()


def in_archive(name: str) -> tuple[str, str]:
    """work.zip/fees.csv as the archive and its member. Any other name has no member."""
    parts = name.split("/")
    for end in range(1, len(parts)):
        if formats.shape_of(parts[end - 1]) is Folder:
            return "/".join(parts[:end]), "/".join(parts[end:])
    return name, ""


def members(data: bytes, name: str, wanted: str = "") -> Mapping[str, bytes]:
    """An archive's files. People often pack the folder that holds them, which is then left out."""
    files = formats.read_as(Folder, data, name).files
    while len(tops := {path.partition("/")[:2] for path in files}) == 1:
        if not (top := "".join(tops.pop())).endswith("/") or wanted.startswith(top):
            break
        files = {path.removeprefix(top): content for path, content in files.items()}
    return files


def fitting(names: Iterable[str], pattern: str) -> list[str]:
    found = (name for name in names if fnmatchcase(name, pattern.replace("[", "[[]")))
    return sorted(
        name for name in found if name.count("/") == pattern.count("/") and "/." not in f"/{name}"
    )


def raw(data: bytes, name: str) -> bytes:
    return data


def reference_name(check: Settings) -> str:
    return check.get("reference") or check["file"]


def listing(faults: Sequence[str]) -> str:
    found = "; ".join(faults[:3]) + (f"; and {len(faults) - 3} more" if len(faults) > 3 else "")
    return f"{found[:1].upper()}{found[1:]}."


def tally(check: Settings, right: float, total: int, things: str, faults: Sequence[str]) -> Outcome:
    """Credit for the share that is right, and a sentence that names the first faults."""
    if not faults:
        return Outcome(1.0, f"All {total} {things} are right." if total > 1 else "It is right.")
    score = right / total if check.get("partial_credit", True) else 0.0
    summary = f"{right:g} of {total} {things} are right. " if total > 1 else ""
    return Outcome(score, summary + listing(faults))
