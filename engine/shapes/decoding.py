"""Text from bytes, in the encodings that editors and spreadsheets save."""

import codecs
import re

from engine.errors import Invalid

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x82][\x80-\xbf]")
# Western words never look like this. Cyrillic, Asian or Mac text read as Windows-1252 does.
NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0]{4}|\ufffd|[a-z][ŽŠŸƒ†‡ˆ‰˜][a-z]")
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
UNSTORABLE = r"u0000|ud[89a-f][0-9a-f]{2}"
JSON_ESCAPE = re.compile(rf"\\(?:ud[89ab]..\\ud[c-f]..|({UNSTORABLE})|.)", re.IGNORECASE)
SAVE_AS_UTF8 = "Save it as UTF-8."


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
    """The encoding in which to save this file's text again."""
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    is_utf8 = data.decode(errors="ignore").encode() == data
    return _declared_encoding(data) or ("utf-8" if is_utf8 else "cp1252")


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
    encoding = _declared_encoding(data)
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        if encoding:
            raise Invalid(
                f"{name}, line {line}: this is not {encoding.upper()} text, as the start of the "
                f"file is. {SAVE_AS_UTF8}"
            ) from None
    text = data.decode("cp1252", errors="replace")
    if CONTROL.search(text):
        return text
    if UTF8_LETTER.search(data):
        raise Invalid(f"{name}, line {line}: the file mixes two encodings. {SAVE_AS_UTF8}")
    if odd := NOT_WESTERN.search(text):
        line = text.count("\n", 0, odd.start()) + 1
        raise Invalid(
            f"{name}, line {line}: the encoding is not UTF-8, UTF-16 or Windows-1252. "
            + SAVE_AS_UTF8
        )
    return text


def _declared_encoding(data: bytes) -> str | None:
    for mark, encoding in MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 with no mark shows itself by the zero in every other byte of Latin text.
    even, odd = data[0:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 2 and not even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and not odd.count(0):
        return "utf-16-be"
    return None
