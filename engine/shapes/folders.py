"""The files in an archive, and the zips that other formats are made of."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

from engine.errors import Invalid
from engine.shapes import Passage

MAX_UNPACKED_BYTES = 200 * 2**20
ZIP_MAGIC = b"PK\x03\x04"


class Folder(NamedTuple):
    files: Mapping[str, bytes]

    def passages(self) -> Iterator[Passage]:
        yield Passage("\n".join(self.files))


def open_zip(data: bytes | IO[bytes]) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data) if isinstance(data, bytes) else data)
    # zipfile never inflates past a member's declared size, so the sum is a true bound.
    require_small(sum(member.file_size for member in archive.infolist()))
    return archive


def require_small(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise Invalid(f"It unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB.")


def unzipped(data: bytes) -> dict[str, bytes]:
    with open_zip(data) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same bytes for the same files, whenever it is made."""
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()
