"""A folder on the host's disk that holds one variant's data, for a sandbox to mount."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.errors import Invalid


@dataclass
class Shelf:
    """Its files are the sandbox user's own, so that a run can change them in its overlay."""

    folder: Path
    owner: tuple[int, int]
    may_link: bool  # Whether the sources are copies, whose owner and mode do not matter.
    variant: str | None = None

    def __post_init__(self) -> None:
        os.chown(self.folder, *self.owner)

    def put(self, variant: str, folders: Iterable[str], files: Mapping[str, Path]) -> None:
        if variant == self.variant:
            return
        self.variant = None
        for old in self.folder.iterdir():
            shutil.rmtree(old)
        for name in folders:
            (self.folder / name).mkdir()
        for name, source in files.items():
            try:
                self._place(source, self.folder / name)
            except OSError as error:
                raise Invalid(f"{name} cannot be staged: {error.strerror}.") from None
        for path in self.folder.rglob("*"):
            os.chown(path, *self.owner)
            path.chmod(0o755)  # Packages keep no file modes, and software/ holds programs.
        self.variant = variant

    def _place(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        if self.may_link:
            with suppress(OSError):  # Not every file system has links.
                target.hardlink_to(source)
                return
        shutil.copyfile(source, target)
