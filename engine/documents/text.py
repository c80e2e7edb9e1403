"""The text of any file that Fivegate can read. The content decides the format, not the name."""

import io
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.shapes import Passage
from engine.shapes.decoding import as_text, decode, storable
from engine.shapes.documents import Document
from engine.shapes.folders import Folder
from engine.shapes.geometry import Mesh
from engine.shapes.pictures import Picture

LARGEST = 200 * 2**20
DEEPEST = 2


def read_text(file: IO[bytes], name: str, *, limit: int = 1_000_000) -> str:
    """Up to `limit` characters of what a reader sees. Headings, lists and tables are Markdown."""
    shape = _shape(file, name, limit)
    if isinstance(shape, Folder | Picture | Mesh):
        raise Invalid(f"{name} is not a document, a table or a plain text file.")
    if isinstance(shape, Document):
        text = shape.markdown
        if shape.pages and not text.strip():
            raise Invalid(f"{name} holds no text; it may be a scan. Paste the words instead.")
    else:
        text = _joined(each for each in shape.passages() if not each.concealment)
    return storable(text)[:limit].rstrip()


def all_text(file: IO[bytes], name: str, limit: int, depth: int = 0) -> tuple[str, bool]:
    """With hidden slides and sheets, notes and an archive's files; and whether that is all."""
    shape = _shape(file, name, limit)
    texts = [_joined(shape.passages())]
    is_scan = isinstance(shape, Document) and shape.pages and not shape.text.strip()
    is_whole = not (is_scan or isinstance(shape, Picture | Mesh))
    for member, content in shape.files.items() if isinstance(shape, Folder) else ():
        text, is_read = "", False
        if depth < DEEPEST and sum(map(len, texts)) < limit:
            with suppress(Invalid):
                text, is_read = all_text(io.BytesIO(content), member, limit, depth + 1)
        texts.append(text)
        is_whole &= is_read
    return storable("\n".join(texts))[:limit], is_whole


def _shape(file: IO[bytes], name: str, limit: int) -> Any:
    """Of a text file, only the start is read, and as it is written."""
    file.seek(0)
    head = file.read(2048)
    is_binary = as_text(head[:-4]) is None and b"\0" in head
    if not (is_binary or head.startswith((b"%PDF-", b"{\\rtf", b"PK\3\4", formats.OLE_MAGIC))):
        return Document([], source=read_plain(file, name, 4 * limit + 4))
    try:
        return formats.read(head + file.read(LARGEST), name)
    except CannotGrade as error:
        raise Invalid(str(error)) from None


def _joined(passages: Iterable[Passage]) -> str:
    return "\n".join(f"# {each.name}\n{each.text}" if each.name else each.text for each in passages)


def read_plain(file: IO[bytes], name: str, size: int) -> str:
    """The first `size` bytes of a text file, less a character that the cut divides."""
    file.seek(0)
    data = file.read(size)
    for dropped in range(3 if file.read(1) else 0):
        with suppress(Invalid):
            return decode(data[: size - dropped], name)
    return decode(data[: size - 3] if file.tell() > size else data, name)
