"""Names that a file carries out of sight, which would give an author away in a blind review."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from typing import IO

from engine.formats import MAX_BYTES, pdf
from engine.shapes.decoding import storable
from engine.shapes.folders import ZIP_MAGIC, open_zip

# The part of an Office or OpenDocument file, what users call the field, and where its value is.
# python-docx, python-pptx and openpyxl give the first two, and few of the rest.
OFFICE_FIELDS = [
    (r"docProps/core\.xml|meta\.xml", "author", r"<(?:dc:|meta:initial-)creator\b[^>]*>([^<]+)"),
    (r"docProps/core\.xml", "last saved by", r"<(?:\w+:)?lastModifiedBy\b[^>]*>([^<]+)"),
    (r"docProps/app\.xml", "company", r"<Company>([^<]+)"),
    (r"docProps/app\.xml", "manager", r"<Manager>([^<]+)"),
    (r"word/[^/]+\.xml", "comments or tracked changes", r'\bw:author="([^"]+)"'),
    (r"xl/.*comments?\d*\.xml", "comments", r"<author>(?!tc=)([^<]+)"),
    (r"xl/persons/.*\.xml", "comments", r'\bdisplayName="([^"]+)"'),
    (r"ppt/(?:commentA|a)uthors\.xml", "comments", r'\bname="([^"]+)"'),
    (r"xl/workbook\.xml", "folder it was saved in", r'absPath [^>]*url="[^"]*Users[\\/]([^\\/"]+)'),
]
EXIF_FIELDS = {0x013B: "artist", 0x8298: "copyright", 0x9C9D: "author"}
NOBODY = {"author", "microsoft office user", "openpyxl", "python-docx", "unknown", "user"}


@dataclass(frozen=True)
class Name:
    field: str
    value: str


def names_in_metadata(file: IO[bytes], name: str) -> list[Name]:
    """Empty for a file that has none, or whose format is unknown or damaged."""
    file.seek(0)
    head = file.read(8)
    file.seek(0)
    if pdf.recognises(head):
        fields = _pdf(file)
    elif head.startswith(ZIP_MAGIC):
        fields = _office(file)
    else:
        fields = _image(file)
    found = []
    # Any file may be uploaded, so one that no parser can read is ordinary, not an error.
    with suppress(Exception):
        for field, value in fields:
            if (value := storable(value).strip()) and value.casefold() not in NOBODY:
                found.append(Name(field, value))
    return list(dict.fromkeys(found))


def _office(file: IO[bytes]) -> Iterator[tuple[str, str]]:
    container = open_zip(file)
    for part, field, pattern in OFFICE_FIELDS:
        for member in container.namelist():
            if re.fullmatch(part, member):
                xml = container.read(member).decode(errors="replace")
                yield from ((field, unescape(value)) for value in re.findall(pattern, xml))


def _pdf(file: IO[bytes]) -> Iterator[tuple[str, str]]:
    reader = pdf.open_pdf(file.read(MAX_BYTES))
    if reader.metadata and reader.metadata.author:
        yield "author", str(reader.metadata.author)
    if reader.xmp_metadata:
        yield from (("author", creator) for creator in reader.xmp_metadata.dc_creator or [])


def _image(file: IO[bytes]) -> Iterator[tuple[str, str]]:
    from PIL import Image

    image = Image.open(file, formats=["JPEG", "PNG", "TIFF", "WEBP"])
    for key in ("Author", "Copyright"):
        if key in image.info:
            yield key.lower(), str(image.info[key])
    exif = image.getexif()
    for tag, field in EXIF_FIELDS.items():
        if value := exif.get(tag):
            yield field, value.decode("utf-16-le") if isinstance(value, bytes) else str(value)
