"""The writable folders of one run, and the moving of files into and out of them."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import linux
from .wire import MB

HOME = Path("/home/user")
# The supervisor keeps what the host sends under /mnt. It comes last, to cover that and the scratch.
STORE = Path("/mnt")
WRITABLE = (*map(Path, ("/dev/shm", "/home", "/media", "/run", "/tmp", "/var/tmp")), STORE)
COPY_UP_TO_BYTES, COPY_UP_TO_FILES = 8 * MB, 200
BYTES_FOR_EACH_FILE = 8192


def hold(folder: Path) -> Path:
    """A path that still leads this process to the folder once it has been mounted over."""
    return Path(f"/proc/self/fd/{os.open(folder, os.O_PATH)}")


def make_store() -> None:
    """An empty store, but for the data that the host has mounted in its place."""
    data = STORE / "data"
    mounted = hold(data) if data.is_dir() else None
    linux.mount("tmpfs", STORE, "tmpfs", linux.NO_SUID_OR_DEVICES, "size=100%")
    if mounted:
        data.mkdir()
        linux.bind(mounted, data)
        os.close(int(mounted.name))


def hold_store() -> Path:
    linux.bind(STORE, STORE, read_only=True)
    return hold(STORE)


def make_fresh(disk: int) -> Path:
    """Make every writable folder an empty one, all within one size limit. Returns their parent."""
    options = f"size={disk},nr_inodes={disk // BYTES_FOR_EACH_FILE + 100}"
    linux.mount("tmpfs", STORE, "tmpfs", linux.NO_SUID_OR_DEVICES, options)
    scratch = hold(STORE)
    for number, folder in enumerate(WRITABLE):
        (scratch / str(number)).mkdir()
        linux.mount(scratch / str(number), folder, flags=linux.BIND)
    HOME.mkdir()
    os.chdir(HOME)
    return scratch


def stage(source: Path, target: Path, scratch: Path) -> None:
    """Give the run a copy of the source that it may change. A large one is copied only on write."""
    if not source.is_dir():
        return
    target.mkdir(parents=True, exist_ok=True)
    if _is_large(source) and not any(target.iterdir()):
        overlay(source, target, scratch)
    else:
        copy_into(source, target)


def overlay(source: Path, target: Path, scratch: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    upper, work = (scratch / Path(tempfile.mkdtemp(dir=scratch)).name for _ in range(2))
    layers = f"lowerdir={source},upperdir={upper},workdir={work},userxattr"
    try:
        linux.mount("overlay", target, "overlay", linux.NO_SUID_OR_DEVICES, layers)
    except OSError:  # Not every kernel has overlays.
        copy_into(source, target)


def copy_into(source: Path, target: Path) -> None:
    """Copy a folder over another, replacing whatever is in the way and following no link."""
    if target.is_symlink() or not target.is_dir():
        remove(target)
        target.mkdir(parents=True)
    for entry in source.iterdir():
        if entry.is_dir():
            copy_into(entry, target / entry.name)
        else:
            remove(target / entry.name)
            shutil.copyfile(entry, target / entry.name)
            # Packages keep no file modes, and software/ holds programs.
            (target / entry.name).chmod(0o755)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def walk(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Everything under the folder but its subfolders. Links are listed and not followed."""
    waiting = [folder]
    while waiting:
        for path in sorted(waiting.pop().iterdir()):
            if stat.S_ISDIR((status := path.lstat()).st_mode):
                waiting.append(path)
            else:
                yield path, status


def _is_large(folder: Path) -> bool:
    size = 0
    for count, (_, status) in enumerate(walk(folder)):
        size += status.st_size
        if size > COPY_UP_TO_BYTES or count > COPY_UP_TO_FILES:
            return True
    return False
