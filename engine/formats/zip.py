"""Zip archives."""

from engine.shapes.folders import ZIP_MAGIC, Folder, open_zip, unzipped, zipped

NAME = "a zip archive"
SUFFIXES = ("zip", "kmz", "qgz", "mbz", "jar")
SHAPE = Folder
MAX_BYTES = 200 * 2**20


def recognises(data: bytes) -> bool:
    return data.startswith(ZIP_MAGIC) and not _is_office(data)


def read(data: bytes, name: str) -> Folder:
    return Folder({n: held for n, held in unzipped(data).items() if not n.startswith("__MACOSX/")})


def write(shape: Folder, like: bytes) -> bytes:
    return zipped(shape.files)


def _is_office(data: bytes) -> bool:
    try:
        return "[Content_Types].xml" in open_zip(data).namelist()
    except Exception:  # Cut short, it is whatever its name says.
        return True
