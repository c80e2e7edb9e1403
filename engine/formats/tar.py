"""Tar archives."""

import io
import tarfile

from engine.shapes.folders import Folder, require_small

NAME = "a tar archive"
SUFFIXES = ("tar", "tgz")
SHAPE = Folder
MAX_BYTES = 200 * 2**20


def recognises(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def read(data: bytes, name: str) -> Folder:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        members = [member for member in archive if member.isfile()]
        require_small(sum(member.size for member in members))
        opened = ((member.name, archive.extractfile(member)) for member in members)
        return Folder({path.removeprefix("./"): file.read() for path, file in opened if file})


def write(shape: Folder, like: bytes) -> bytes:
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, content in shape.files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()
