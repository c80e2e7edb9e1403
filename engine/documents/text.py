"""The text of any file that Fivegate can read. The content decides the format, not the name."""

from contextlib import suppress
from typing import IO

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.shapes.decoding import decode, storable
from engine.shapes.documents import Document
from engine.shapes.folders import Folder
from engine.shapes.pictures import Picture

LARGEST = 200 * 2**20


def read_text(file: IO[bytes], name: str, *, limit: int = 1_000_000, hidden: bool = False) -> str:
    """Up to `limit` characters. A document's headings, lists and tables come out as Markdown.

    With `hidden`, also what a reader does not see: hidden sheets and slides, notes, members.
    """
    file.seek(0)
    head = file.read(2048)
    is_binary = b"\0" in head or head.startswith(
        (b"%PDF-", b"\x1f\x8b", b"{\\rtf", formats.OLE_MAGIC)
    )
    if not is_binary or head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return read_plain(file, name, 4 * limit + 4)[:limit].rstrip()
    data = head + file.read(LARGEST)
    try:
        text = _text_of(data, name, hidden)
    except CannotGrade as error:
        raise Invalid(str(error)) from None
    if not text.strip() and data.startswith(b"%PDF-"):
        raise Invalid(f"{name} holds no text; it may be a scan. Paste the words instead.")
    return storable(text)[:limit].rstrip()


def _text_of(data: bytes, name: str, hidden: bool) -> str:
    shape = formats.read(data, name)
    if isinstance(shape, Folder | Picture) and not hidden:
        raise Invalid(f"{name} is not a document, a table or a plain text file.")
    if isinstance(shape, Folder):
        texts = []
        for member, content in shape.files.items():
            with suppress(Invalid):
                is_nested = formats.shape_of(member) is Folder
                texts += [] if is_nested else [f"# {member}", _text_of(content, member, hidden)]
        return "\n".join(texts)
    passages = [each for each in shape.passages() if hidden or not each.concealment]
    if isinstance(shape, Document):
        return "\n".join([shape.markdown, *(each.text for each in passages[1:])])
    return "\n".join(f"# {each.name}\n{each.text}" if each.name else each.text for each in passages)


def read_plain(file: IO[bytes], name: str, size: int) -> str:
    """The first `size` bytes of a text file, less a character that the cut divides."""
    file.seek(0)
    data = file.read(size)
    for dropped in range(3 if file.read(1) else 0):
        with suppress(Invalid):
            return decode(data[: size - dropped], name)
    return decode(data[: size - 3] if file.tell() > size else data, name)
