"""Read archives that nobody has vouched for, and write ones that are the same each time."""

import errno
import io
import lzma
import re
import shutil
import stat
import struct
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from engine.capped import Cap
from engine.errors import Invalid
from engine.shapes import zips

Files = Mapping[str, bytes | Path]
Content = Path | bytes | Callable[[], IO[bytes]]

MB = 1024 * 1024
CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db"}
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError)


@dataclass(frozen=True)
class ArchiveLimits:
    files: int = 100_000
    size_mb: int = 50 * 1024
    ratio: int = 200
    # A small file of one repeated value is honest, and packs far tighter than `ratio`.
    ratio_from_mb: int = 256


DEFAULT_LIMITS = ArchiveLimits()


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_folder: bool
    open: Callable[[], IO[bytes] | None]


def content_of(file: bytes | Path) -> bytes:
    return file if isinstance(file, bytes) else file.read_bytes()


def size_of(file: bytes | Path) -> int:
    return len(file) if isinstance(file, bytes) else file.stat().st_size


def safe_path(name: str) -> str:
    """The name as a relative POSIX path that stays inside whichever folder it is joined to."""
    path = unicodedata.normalize("NFC", name).replace("\\", "/")
    shown = repr(name[:120])
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or (parts and re.fullmatch("[A-Za-z]:", parts[0])):
        raise Invalid(f"{shown} is an absolute path. Use a path inside the folder.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in path):
        raise Invalid(f"{shown} has a control character, or is not UTF-8. Rename it.")
    if ".." in parts:
        raise Invalid(f"{shown} has '..' in it, which could escape its folder.")
    if not parts:
        raise Invalid(f"{shown} is not a file name.")
    if len(path.encode()) > 1024 or any(len(part.encode()) > 255 for part in parts):
        raise Invalid(f"{shown} is too long: a name may have 255 bytes, and a path 1,024.")
    return "/".join(parts)


def check_paths(names: Iterable[str]) -> None:
    """Refuse file names that could not all exist on Linux, macOS and Windows alike."""
    files: dict[str, str] = {}
    folders: dict[str, str] = {}
    for name in names:
        key = safe_path(name).lower()
        if (other := files.get(key)) is not None:
            why = "appears twice" if other == name else f"collides with {other!r}"
            raise Invalid(f"{name!r} {why}. Rename or remove one of them.")
        files[key] = name
        while (key := key.rpartition("/")[0]) and key not in folders:
            folders[key] = name
    if clash := min(files.keys() & folders.keys(), default=None):
        raise Invalid(f"{files[clash]!r} is both a file and the folder of {folders[clash]!r}.")


def is_clutter(path: str) -> bool:
    """Whether a file manager left this file, and not the person."""
    parts = path.split("/")
    return parts[-1].startswith("._") or not CLUTTER.isdisjoint(parts)


def extract(
    archive: Path | IO[bytes], into: Path, *, limits: ArchiveLimits = DEFAULT_LIMITS
) -> None:
    """Unpack a zip or tar into an empty folder. Every entry is checked before any is written."""
    if isinstance(archive, Path):
        cap = Cap("the archive", archive.stat().st_size)
        cap.run(_extract, archive.absolute(), into.absolute(), limits)
    else:
        with tempfile.NamedTemporaryFile() as saved:
            archive.seek(0)
            shutil.copyfileobj(archive, saved, MB)
            saved.flush()
            extract(Path(saved.name), into, limits=limits)


def _extract(archive: Path, into: Path, limits: ArchiveLimits) -> None:
    with ExitStack() as stack:
        file = stack.enter_context(archive.open("rb"))
        packed = file.seek(0, io.SEEK_END)
        try:
            members = _admit(_members(file, stack, limits), packed, limits)
            into.mkdir(parents=True, exist_ok=True)
            if sum(member.size for _, member in members) > shutil.disk_usage(into).free:
                raise Invalid("There is not enough free disk space to unpack the archive.")
            for path, member in members:
                _write(member, into / path)
        except NotImplementedError as error:
            raise Invalid(f"The archive cannot be read: {error}. Save it as a plain zip.") from None
        except (*DAMAGE, OSError) as error:
            # The gzip and bzip2 readers report bad data as an OSError that has no number,
            # and a bad offset in a zip is a seek to before the start of the file.
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise
            raise Invalid(f"The archive is damaged or cut short: {error}") from None


def unwrap(folder: Path) -> Path:
    """Step down through folders that hold one folder and nothing else."""
    while len(entries := list(folder.iterdir())) == 1 and entries[0].is_dir():
        folder = entries[0]
    return folder


def _members(file: IO[bytes], stack: ExitStack, limits: ArchiveLimits) -> Iterator[_Member]:
    file.seek(0)
    starts_as_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    if starts_as_zip:
        _check_count(_zip64_count(file), limits)
        return _zip_members(stack.enter_context(zipfile.ZipFile(file)))
    file.seek(0)
    try:
        tar = tarfile.open(fileobj=file, tarinfo=_TarHeader)  # noqa: SIM115
    except tarfile.ReadError:
        raise Invalid("This is not a zip or tar archive.") from None
    return _tar_members(stack.enter_context(tar))


def _zip64_count(file: IO[bytes]) -> int:
    """The count in the trailer. Listing millions of entries to count them would take minutes."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 98))
    trailer = file.read()
    return struct.unpack_from("<Q", trailer, 32)[0] if trailer[:4] == b"PK\x06\x06" else 0


def _zip_members(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for name, entry in zips.named(archive):
        if entry.flag_bits & 0x1:
            raise Invalid(f"{name!r} needs a password. Make the archive without one.")
        kind = stat.S_IFMT(entry.external_attr >> 16)
        if kind not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise not_a_file(name, is_link=kind == stat.S_IFLNK)
        is_folder = kind == stat.S_IFDIR or name.endswith(("/", "\\"))
        yield _Member(name, entry.file_size, is_folder, partial(zips.opened, archive, entry))


class _TarHeader(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads an extended header whole, before a caller can see how large it is.
        if self.size < 0 or (self.type in b"xXgLK" and self.size > MB):
            raise Invalid("The archive has a header of an absurd size.")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(archive: tarfile.TarFile) -> Iterator[_Member]:
    for entry in archive:
        if not (entry.isfile() or entry.isdir()):
            raise not_a_file(entry.name, is_link=entry.issym() or entry.islnk())
        yield _Member(entry.name, entry.size, entry.isdir(), partial(archive.extractfile, entry))


def not_a_file(name: str, *, is_link: bool) -> Invalid:
    kind = "a link" if is_link else "a device or pipe"
    return Invalid(f"{name!r} is {kind}. Only plain files and folders are taken: put a copy there.")


def _check_count(count: int, limits: ArchiveLimits) -> None:
    if count > limits.files:
        raise Invalid(f"The archive has more than {limits.files:,} files. Split it up.")


def _admit(
    members: Iterable[_Member], packed: int, limits: ArchiveLimits
) -> list[tuple[str, _Member]]:
    admitted, size = [], 0
    for count, member in enumerate(members, start=1):
        _check_count(count, limits)
        size += member.size
        if size > limits.size_mb * MB:
            raise Invalid(f"The archive unpacks to more than {limits.size_mb:,} MB. Split it up.")
        if size > max(limits.ratio_from_mb * MB, limits.ratio * packed):
            raise Invalid(
                f"The archive unpacks to more than {limits.ratio} times its own size. "
                "If that is meant, make it again without compression."
            )
        if member.is_folder and not member.name.strip("./\\"):
            continue
        path = safe_path(member.name)
        if not member.is_folder and not is_clutter(path):
            admitted.append((path, member))
    check_paths(path for path, _ in admitted)
    return admitted


def _write(member: _Member, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with cast(IO[bytes], member.open()) as source, target.open("xb") as file:
        shutil.copyfileobj(source, file, MB)


def open_content(content: Content) -> IO[bytes]:
    if isinstance(content, bytes):
        return io.BytesIO(content)
    return content.open("rb") if isinstance(content, Path) else content()


def _is_program(start: bytes) -> bool:
    # Manifests keep no modes, so the content decides.
    return start.startswith((b"#!", b"\x7fELF"))


class _Forward:
    """Hides `seek`: zipfile lays out other bytes for a file than for a stream."""

    def __init__(self, out: IO[bytes]) -> None:
        self.write = out.write
        self.flush = out.flush


def write_zip(entries: Mapping[str, Content], out: IO[bytes]) -> None:
    """Stream a zip whose bytes depend on nothing but the entries' names and content."""
    check_paths(entries)
    with zipfile.ZipFile(cast(Any, _Forward(out)), "w") as archive:
        for name in sorted(entries):
            with open_content(entries[name]) as source:
                start = source.read(MB)
                entry = zipfile.ZipInfo(safe_path(name), date_time=(1980, 1, 1, 0, 0, 0))
                entry.create_system = 3
                entry.compress_type = zipfile.ZIP_DEFLATED
                entry.external_attr = (0o100755 if _is_program(start) else 0o100644) << 16
                with archive.open(entry, "w", force_zip64=len(start) == MB) as file:
                    file.write(start)
                    shutil.copyfileobj(source, file, MB)


def write_folder(entries: Mapping[str, Content], into: Path) -> None:
    """Write the same files, with the same modes, as `write_zip` would hold."""
    check_paths(entries)
    for name, content in entries.items():
        target = into / safe_path(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        with open_content(content) as source, target.open("wb") as file:
            file.write(start := source.read(MB))
            shutil.copyfileobj(source, file, MB)
        target.chmod(0o755 if _is_program(start) else 0o644)


def list_files(folder: Path, *, skip: Container[str] = ()) -> dict[str, Path]:
    """Each file under a folder, by relative path, under the same rules as an archive's."""
    found: dict[str, Path] = {}
    unread = [folder] if folder.is_dir() else []
    while unread:
        for path in unread.pop().iterdir():
            if path.name in skip or is_clutter(path.name):
                continue
            name, mode = path.relative_to(folder).as_posix(), path.lstat().st_mode
            if stat.S_ISDIR(mode):
                unread.append(path)
            elif stat.S_ISREG(mode):
                found[name] = path
            else:
                raise not_a_file(f"{folder.name}/{name}", is_link=stat.S_ISLNK(mode))
    return dict(sorted(found.items()))
