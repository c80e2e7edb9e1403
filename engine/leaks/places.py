"""Every place in the solver's files where text can lie: members, git objects, sheets, metadata."""

import base64
import bz2
import gzip
import hashlib
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from engine import formats
from engine.archive import Files, size_of
from engine.capped import Cap, OverCap
from engine.errors import Invalid
from engine.shapes import zips
from engine.shapes.decoding import as_text

CHUNK = 32 * 2**20
MOST_BYTES = 4 * 2**30
MOST_TEXT = 192 * 2**20
MOST_PLACES = 50_000
DEEPEST = 5
COMPRESSED = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8")
BASE64 = re.compile(
    r"(?<![\w+/])(?:[A-Za-z0-9+/]{60,}\r?\n){0,9999}[A-Za-z0-9+/]{16,}={0,2}(?![\w+/])"
)
GIT = "git history"


@dataclass(frozen=True)
class Place:
    file: str
    """The solver's file that holds it."""
    name: str
    """Its own name: the file's, or a member's or a sheet's."""
    concealment: str = ""
    """What keeps it out of plain sight, such as "a hidden sheet"."""
    depth: int = 0
    text: str = ""
    digest: str = ""

    @property
    def where(self) -> str:
        inner = f"{self.name} in {self.file}" if self.name != self.file else self.file
        return f"{inner} ({self.concealment})" if self.concealment else inner

    def inner(self, name: str = "", concealment: str = "") -> "Place":
        concealment = self.concealment or concealment or _concealment(name)
        return Place(self.file, name or self.name, concealment, self.depth + 1)


class TooLarge(Exception):
    pass


class Search:
    """Opens the files as far as they go. `gaps` says what was left unread."""

    def __init__(self, files: Files) -> None:
        self.places: list[Place] = []
        self.gaps: list[str] = []
        self._bytes = self._text = 0
        for name, file in files.items():
            try:
                with file.open("rb") if isinstance(file, Path) else io.BytesIO(file) as stream:
                    self._read(Place(name, name, _concealment(name)), stream)
            except TooLarge:
                self.gaps.append(f"the files from {name} on are too large or too many to search")
                break

    def _read(self, place: Place, stream: IO[bytes]) -> None:
        content = self._take(stream)
        is_whole = len(content) < CHUNK
        if place.depth < DEEPEST:
            try:
                self._open(place, content, io.BytesIO(content) if is_whole else stream)
            except TooLarge:
                raise
            except Invalid as error:
                if "damaged" not in str(error) and "password" not in str(error):
                    self.gaps.append(f"{place.file} is past the limits of what can be searched")
            except Exception:  # The solver cannot open a damaged or locked file either.
                pass
            if not is_whole:
                stream.seek(len(content))
        else:
            self.gaps.append(f"{place.file} holds archives nested too deep to search")
        digest = hashlib.sha256(content)
        texts = [_decode(content)]
        while not is_whole and (more := self._take(stream)):
            digest.update(more)
            if texts[0]:
                texts.append(_decode(more))
            if sum(map(len, texts)) > MOST_TEXT:
                raise TooLarge
        self._add(replace(place, digest=digest.hexdigest()), "".join(texts))

    def _take(self, stream: IO[bytes]) -> bytes:
        content = stream.read(CHUNK)
        self._bytes += len(content)
        if self._bytes > MOST_BYTES:
            raise TooLarge
        return content

    def _add(self, place: Place, text: str) -> None:
        self._text += len(text)
        if self._text > MOST_TEXT or len(self.places) > MOST_PLACES:
            raise TooLarge
        self.places.append(replace(place, text=text))
        if place.depth < DEEPEST - 2 and len(text) < 2**20:
            for encoded in BASE64.findall(text)[:50]:
                digits = "".join(encoded.split()).rstrip("=")
                if len(digits) % 4 != 1:
                    decoded = base64.b64decode(digits + "==")
                    if _decode(decoded) or decoded.startswith((b"PK", *COMPRESSED, *IMAGES)):
                        self._read(place.inner(concealment="in base64"), io.BytesIO(decoded))

    def _open(self, place: Place, head: bytes, stream: IO[bytes]) -> None:
        stream.seek(0)
        for magic, opener in COMPRESSED.items():
            if head.startswith(magic):
                self._read(place.inner(place.name.rpartition(".")[0]), opener(stream))  # type: ignore[operator]
        if head[257:262] == b"ustar":
            with tarfile.open(fileobj=stream, mode="r:") as tar:
                for entry in tar:
                    if entry.isfile() and (member := tar.extractfile(entry)):
                        self._read(place.inner(entry.name), member)
        elif head.startswith(b"PK"):
            self._open_zip(place, stream)
        elif head.startswith((b"PACK", b"# v2 git bundle", b"# v3 git bundle")):
            if len(head) == CHUNK:
                self.gaps.append(f"the git history in {place.file} is too large to search whole")
            for content in _packed_objects(head):
                self._read(place.inner("an object", GIT), io.BytesIO(content))
        elif re.search(r"objects/\w\w/\w{38,}$", place.name):
            from dulwich.objects import ShaFile

            content = ShaFile.from_file(io.BytesIO(head), max_size=CHUNK).as_raw_string()
            self._read(place.inner("an object", GIT), io.BytesIO(content))
        elif len(head) < CHUNK:
            self._add_shape(place, head)

    def _add_shape(self, place: Place, content: bytes) -> None:
        """The text of a binary format. A text format's own bytes show all that it holds."""
        if hasattr(formats.format_of(place.name, content), "recognises"):
            for text, name, concealment in formats.read(content, place.name).passages():
                self._add(place.inner(name, concealment), text)

    def _read_member(self, place: Place, member: IO[bytes]) -> None:
        if member.seekable():
            self._read(place, member)
            return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(iter(lambda: self._take(member), b""))
            copy.seek(0)
            self._read(place, copy)

    def _open_zip(self, place: Place, stream: IO[bytes]) -> None:
        with zipfile.ZipFile(stream) as archive:
            names = archive.namelist()
            if "[Content_Types].xml" not in names:
                self._add(
                    place.inner(concealment="the archive's comment"), _decode(archive.comment)
                )
                for name, entry in zips.named(archive):
                    with zips.opened(archive, entry) as member:
                        self._read_member(place.inner(name), member)
                return
            if sum(member.file_size for member in archive.infolist()) > MOST_TEXT:
                raise TooLarge
            for name in names:
                if re.search(r"comments|docProps", name) and name.endswith(".xml"):
                    text = _untagged(archive.read(name))
                    self._add(place.inner(concealment="a comment or property"), text)
                elif re.search(r"/(?:media|embeddings)/", name):
                    self._read(place.inner(name), io.BytesIO(archive.read(name)))
        stream.seek(0)
        self._add_shape(place, stream.read())


def capped_search(files: Files) -> Search:
    """Outside the worker's own process. Past its cap it finds nothing, and a gap says so."""
    files = {name: f.absolute() if isinstance(f, Path) else f for name, f in files.items()}
    try:
        return Cap("the files", sum(map(size_of, files.values()))).run(Search, files)
    except OverCap:
        search = Search({})
        search.gaps.append("the files take too much time or memory to search")
        return search


def _concealment(name: str) -> str:
    if re.search(r"(?:^|/)\.git/", name):
        return GIT
    return "a hidden file" if re.search(r"(?:^|/)\.[^./]", name) else ""


def _decode(content: bytes) -> str:
    """Text with a stray byte in it is still text to a solver, so this refuses nothing."""
    if (text := as_text(content)) is None:
        text = content.decode(errors="replace")
    sample = text[:4096]
    return "" if "\0" in sample or sample.count("\ufffd") > len(sample) / 10 else text


def _untagged(xml: bytes) -> str:
    text = re.sub(r"</(?:w:p|a:p|comment|dc:\w+|cp:\w+)>", "\n", xml.decode(errors="replace"))
    return re.sub(r"<[^>]*>", "", text)


def _packed_objects(pack: bytes) -> Iterator[bytes]:
    """A delta comes unresolved, which still shows all the text that it adds to its base."""
    from dulwich.object_format import SHA1
    from dulwich.pack import PackData

    with PackData.from_file(io.BytesIO(pack[pack.index(b"PACK\0\0\0") :]), SHA1) as objects:
        for found in objects.iter_unpacked():
            content = b"".join(found.decomp_chunks)
            yield re.sub(rb"[^\t\n -~]+", b" ", content) if found.delta_base else content
