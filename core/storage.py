"""The file store. Every write goes through `keep`."""

import hashlib
import os
import tempfile
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from core.errors import Unconfirmed

CHUNK = 1024 * 1024


def keep(name: str, file: IO[bytes] | File, sha256: str) -> None:
    """Returns only once the store has given this very content back under the name."""
    if holds(name, sha256):
        return
    file.seek(0)
    default_storage.save(name, File(file))
    if not holds(name, sha256):
        raise Unconfirmed(f"The file store took {name}, but does not give it back as it was sent.")


def holds(name: str, sha256: str) -> bool:
    try:
        with default_storage.open(name) as stored:
            return digest_of(stored) == sha256
    except FileNotFoundError:
        return False


def digest_of(file: IO[bytes] | File) -> str:
    digest = hashlib.sha256()
    while piece := file.read(CHUNK):
        digest.update(piece)
    return digest.hexdigest()


class DurableStorage(FileSystemStorage):
    """A local folder in which a file appears whole and synced to disk, or not at all."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File) -> str:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=target.parent, suffix=".partial")
        try:
            with os.fdopen(descriptor, "wb") as out:
                out.writelines(content.chunks())
                out.flush()
                os.fsync(descriptor)
            Path(partial).replace(target)
        finally:
            Path(partial).unlink(missing_ok=True)
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return name
