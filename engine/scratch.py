"""Each process keeps its temporary files in one locked folder, so that what a killed one leaves
is known for what it is, and removed by the next."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "fivegate-process-"


@contextmanager
def own_folder() -> Iterator[None]:
    """Inside the block, whatever `tempfile` makes lies in this process's folder."""
    before = tempfile.tempdir
    sweep()
    # Locked before it has the name that a sweep looks for.
    unnamed = Path(tempfile.mkdtemp(dir=_parent()))
    with _locked(unnamed):
        unnamed.chmod(0o711)  # A sandbox's user passes through it, to the data that it mounts.
        folder = unnamed.rename(unnamed.with_name(PREFIX + unnamed.name))
        tempfile.tempdir, maker = str(folder), os.getpid()
        try:
            yield
        finally:
            tempfile.tempdir = before
            if os.getpid() == maker:  # A fork may exit through its parent's stack.
                shutil.rmtree(folder, ignore_errors=True)


def sweep() -> None:
    for folder in _parent().glob(f"{PREFIX}*"):
        with suppress(OSError), _locked(folder):
            shutil.rmtree(folder)


def _parent() -> Path:
    folder = Path(tempfile.gettempdir())
    return folder.parent if folder.name.startswith(PREFIX) else folder


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
