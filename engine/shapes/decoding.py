"""Text from bytes, in the encodings that editors and spreadsheets save."""

import codecs
import re

from engine.errors import Invalid

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x82][\x80-\xbf]")
# Western words never look like this. Cyrillic, Asian or Mac text read as Windows-1252 does.
NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0]{4}|[a-z][ŽŠŸƒ†‡ˆ‰˜][a-z]")
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
UNSTORABLE = r"u0000|ud[89a-f][0-9a-f]{2}"
JSON_ESCAPE = re.compile(rf"\\(?:ud[89ab]..\\ud[c-f]..|({UNSTORABLE})|.)", re.IGNORECASE)
UNKNOWN = "the encoding is not UTF-8, UTF-16 or Windows-1252"


def decode(data: bytes, name: str) -> str:
    """The file's text, with no byte-order mark and with LF line ends."""
    text = _decode(data, name).replace("\ufeff", "").rstrip("\x00\x1a")
    if CONTROL.search(text):
        raise Invalid(f"{name} is not a text file.")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def as_text(data: bytes) -> str | None:
    """The text as it was saved, line ends and all, or None if the bytes are not text."""
    try:
        text = _decode(data, "").removeprefix("\ufeff")
    except Invalid:
        return None
    return None if "\0" in text else text


def encoding_of(data: bytes) -> str:
    """UTF-8 where chardet names none: for binary data, or a short text full of control codes."""
    # chardet takes 0.2 s to load, which each probe of an audit would spend again.
    if b"\0" not in data and data.decode(errors="ignore").encode() == data:
        return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    # charset-normalizer, held to the same encodings, reads "Zürich" in Windows-1252 as Chinese.
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
    return codecs.lookup(found or "utf-8").name


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def storable(text: str) -> str:
    """A file can spell a NUL or half a character, which no database stores."""
    return text.replace("\0", "").encode(errors="replace").decode()


def unfenced(text: str) -> str:
    """Data without the Markdown fence that it keeps when it is copied from a chat."""
    lines = text.strip().split("\n") if text.lstrip().startswith("```") else []
    return "\n".join(["", *lines[1:-1]]) if lines[1:] and lines[-1] == "```" else text


def storable_json(text: str) -> str:
    """JSON can spell a NUL or half a character, which no database stores. Each becomes U+FFFD."""
    if not re.search(UNSTORABLE, text, re.IGNORECASE):
        return text
    return JSON_ESCAPE.sub(lambda escape: "\\ufffd" if escape[1] else escape[0], text)


def _decode(data: bytes, name: str) -> str:
    try:
        text = data.decode(encoding := encoding_of(data))
    except UnicodeDecodeError as error:
        if CONTROL.search(data.decode("latin-1")):
            raise Invalid(f"{name} is not a text file.") from None
        raise _refusal(name, data[: error.start].count(b"\n"), UNKNOWN) from None
    # Nearly any bytes are valid in Windows-1252, so a wrong reading shows only in the words.
    if encoding == "cp1252" and not text.isascii():
        if UTF8_LETTER.search(data):
            escaped = data.decode(errors="surrogateescape")
            line = re.split("[\udc80-\udcff]", escaped, maxsplit=1)[0].count("\n")
            raise _refusal(name, line, "the file mixes two encodings")
        if odd := NOT_WESTERN.search(text):
            raise _refusal(name, text.count("\n", 0, odd.start()), UNKNOWN)
    return text


def _refusal(name: str, lines_above: int, cause: str) -> Invalid:
    return Invalid(f"{name}, line {lines_above + 1}: {cause}. Save it as UTF-8.")
