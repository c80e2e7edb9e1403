"""Zip archives."""

from engine.shapes.folders import ZIP_MAGIC, Folder, open_zip, zipped
from engine.shapes.zips import named, opened

NAME = "a zip archive"
SUFFIXES = ("zip", "kmz", "qgz", "mbz", "jar")
SHAPE = Folder
LIBRARIES = ("inflate64",)
MAX_BYTES = 200 * 2**20


def recognises(data: bytes) -> bool:
    return data.startswith(ZIP_MAGIC) and not _is_office(data)


def read(data: bytes, name: str) -> Folder:
    with open_zip(data) as archive:
        # Windows PowerShell writes its paths with backslashes.
        entries = {path.replace("\\", "/"): entry for path, entry in named(archive)}
        return Folder(
            {
                path: opened(archive, entry).read()
                for path, entry in entries.items()
                if not path.endswith("/") and not path.startswith("__MACOSX/")
            }
        )


def write(shape: Folder, like: bytes) -> bytes:
    return zipped(shape.files)


def _is_office(data: bytes) -> bool:
    try:
        return "[Content_Types].xml" in open_zip(data).namelist()
    except Exception:  # Cut short, it is whatever its name says.
        return True
