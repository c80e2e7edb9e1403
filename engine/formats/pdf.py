"""The text of a PDF."""

import io
import re
from typing import Any

from engine.errors import Invalid
from engine.shapes import Passage
from engine.shapes.documents import Block, Document

NAME = "a PDF"
SUFFIXES = ("pdf",)
SHAPE = Document
LIBRARIES = ("pypdf",)
MAX_PAGES = 2000
LINES = 60


def recognises(data: bytes) -> bool:
    return data.startswith(b"%PDF-")


def read(data: bytes, name: str) -> Document:
    reader = open_pdf(data)
    if len(reader.pages) > MAX_PAGES:
        raise Invalid(f"It has more than {MAX_PAGES} pages.")
    blocks = [Block(page.extract_text().strip()) for page in reader.pages]
    about = "\n".join(map(str, (reader.metadata or {}).values()))
    return Document(blocks, [Passage(about, concealment="its properties")], len(blocks))


def write(shape: Document, like: bytes) -> bytes:
    """Plain lines of Helvetica."""
    from pypdf import PdfWriter
    from pypdf.generic import ContentStream, DictionaryObject, NameObject

    def dictionary(**items: Any) -> DictionaryObject:
        named = {key: NameObject(v) if isinstance(v, str) else v for key, v in items.items()}
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in named.items()})

    font = dictionary(
        Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding"
    )
    writer, lines = PdfWriter(), shape.text.replace("\t", "  ").splitlines() or [""]
    for start in range(0, len(lines), LINES):
        escaped = (re.sub(r"[()\\]", r"\\\g<0>", line) for line in lines[start : start + LINES])
        shown = " ".join(f"({line}) Tj T*" for line in escaped)
        stream = ContentStream(None, None)
        stream.set_data(f"BT /F 9 Tf 12 TL 40 800 Td {shown} ET".encode("cp1252", "replace"))
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        page.replace_contents(stream)
    writer.write(out := io.BytesIO())
    return out.getvalue()


def open_pdf(data: bytes) -> Any:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Invalid("It has a password. Save a copy without one.")
    return reader
