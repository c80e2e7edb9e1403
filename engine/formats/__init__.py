"""The registry of file formats. Each module here is one, and has:

NAME         What a message calls such a file: "a VCF file"
SUFFIXES     The ends of its files' names
SHAPE        The class of `engine.shapes` that it is read into
read         (data, name) -> shape. Invalid's message may call the file "It"
write        (shape, like) -> bytes, always the same. `like` is a file whose style it may keep
LIBRARIES    Optional: what it imports, by pip's names. Import them inside the functions
KEYS         For records whose fields the format itself names: those that tell them apart
CORE         With KEYS: the other fields that count even where a prompt does not name them
MAX_BYTES    Optional: its own limit
recognises   For a binary format: (data) -> bool. The content then tells it, whatever the name
editable     Optional: (data, named) -> views for the audit that keep the file's own style
"""

import gzip
import io
import pkgutil
import re
from collections.abc import Callable, Collection
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from engine.errors import CannotGrade, Invalid
from engine.shapes.decoding import as_text, decode
from engine.shapes.documents import Document
from engine.shapes.folders import MAX_UNPACKED_BYTES, require_small
from engine.shapes.tables import Sheets, Table
from engine.shapes.trees import Tree

MAX_BYTES = 50 * 2**20
OLE_MAGIC = b"\xd0\xcf\x11\xe0"
FORMATS = {
    module.name: import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
}
BY_SUFFIX = {suffix: form for form in FORMATS.values() for suffix in form.SUFFIXES}
S = TypeVar("S")


def suffix(name: str) -> str:
    """In lower case, and of calls.vcf.gz it is "vcf"."""
    stem, _, end = name.rpartition("/")[2].lower().removesuffix(".gz").rpartition(".")
    return end if stem else ""


def format_of(name: str, data: bytes = b"") -> ModuleType | None:
    """By the name, unless the content is plainly of another format."""
    named = BY_SUFFIX.get(suffix(name))
    for form in filter(None, [named, *FORMATS.values()]):
        if hasattr(form, "recognises") and form.recognises(data):
            return form
    return named


def shape_of(name: str) -> type | None:
    return form.SHAPE if (form := format_of(name)) else None


def libraries(name: str) -> tuple[str, ...]:
    return getattr(format_of(name), "LIBRARIES", ())


def read(data: bytes, name: str) -> Any:
    """A file's shape, or Invalid with the cause. What has no known format is read as text."""
    data = unpacked(data, name)
    form = format_of(name, data) or FORMATS["text"]
    return guarded(form, form.read, data, name)


def read_as(shape: type[S], data: bytes, name: str, otherwise: str = "", **options: Any) -> S:
    """In the format that gives this shape: the file's own, or else the one named `otherwise`."""
    data = unpacked(data, name)
    form = format_of(name, data)
    is_misnamed = otherwise and form and hasattr(form, "recognises") and not form.recognises(data)
    if not form or form.SHAPE is not shape or (is_misnamed and as_text(data[:1000])):
        if not otherwise:
            raise Invalid(f"{name} is not in a format that this check can read.")
        form = FORMATS[otherwise]
    reader = partial(form.read, **options) if form is FORMATS.get(otherwise) else form.read
    return guarded(form, reader, data, name)


def read_table(data: bytes, name: str, *, expect: Collection[str] = (), sheet: str = "") -> Table:
    """The one reader of people's tables. See `Sheets.table`."""
    sheets = read_as(Sheets, data, name, "delimited", expect=expect)
    return sheets.table(name, expect=expect, sheet=sheet)


def read_tree(data: bytes, name: str) -> Any:
    return read_as(Tree, data, name, "json").value


def read_text(data: bytes, name: str) -> str:
    """The words that a reader sees: a text file's own, or those of the shape of any other."""
    data = unpacked(data, name)
    form = format_of(name, data)
    if form and (hasattr(form, "recognises") or form.SHAPE is Document):
        passages = guarded(form, form.read, data, name).passages()
        return "\n".join(passage.text for passage in passages if not passage.concealment)
    _require_readable(data, name, MAX_BYTES, "a text file")
    return decode(data, name)


def write(shape: Any, name: str, like: bytes, otherwise: str = "text") -> bytes:
    like = unpacked(like, name)
    form = format_of(name, like)
    if not form or form.SHAPE is not type(shape):
        form = FORMATS[otherwise]
    return packed(form.write(shape, like), name)


def unpacked(data: bytes, name: str) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
        require_small(len(data))
    except Exception as error:
        raise _refusal(error, name, "a gzip file") from None
    return data


def packed(data: bytes, name: str) -> bytes:
    return gzip.compress(data, mtime=0) if name.lower().endswith((".gz", ".tgz")) else data


def guarded(form: ModuleType, reader: Callable[[bytes, str], S], data: bytes, name: str) -> S:
    """Call one of a format's readers within its limit. Any fault of the file becomes Invalid."""
    _require_readable(data, name, getattr(form, "MAX_BYTES", MAX_BYTES), form.NAME)
    try:
        return reader(data, name)
    except (ImportError, MemoryError, CannotGrade):
        raise
    except BaseException as error:  # A damaged file can raise nearly anything in a library.
        # That includes Rust's panic, which is no Exception and cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise _refusal(error, name, form.NAME) from None


def _require_readable(data: bytes, name: str, limit: int, kind: str) -> None:
    if len(data) > limit:
        raise Invalid(f"{name} is larger than {limit >> 20} MB, the limit for {kind}.")
    if data.startswith(OLE_MAGIC):
        raise Invalid(
            f"{name} has a password, or is in an older Office format. "
            "Save it as .docx, .xlsx or .pptx with no password."
        )


def _refusal(error: BaseException, name: str, kind: str) -> Invalid:
    if not isinstance(error, Invalid):
        return Invalid(f"{name} is damaged, or is not {kind}. Save it again.")
    message = str(error)
    return Invalid(re.sub(r"^It(s)?\b", lambda it: name + "'s" * bool(it[1]), message))
