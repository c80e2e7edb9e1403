"""What zipfile cannot read of the zips that Windows makes: local names, and Deflate64."""

import copy
import io
import re
import struct
import zipfile
import zlib
from contextlib import suppress
from typing import IO, Any

IS_UTF8, UNICODE_PATH, DEFLATE64 = 0x800, 0x7075, 9
# Windows writes names in the code page of its language, and does not say which that is.
CODE_PAGES = ["cp850", "cp866", "gb18030", "big5hkscs", "cp932", "cp949"]
WESTERN = re.compile(r"(?:[\x00-\x7f]|[À-ÿ°ºª§£]{1,2}(?![^\x00-\x7f]))*")
TWO_SCRIPTS = re.compile(r"[A-Za-z][^\x00-\xff]|[^\x00-\xff][A-Za-z]")


def named(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    """Each entry, with the name that its maker saw."""
    names = [(_name(entry), entry) for entry in archive.infolist()]
    local = b"\n".join(name for name, _ in names if isinstance(name, bytes))
    page = _code_page(local) if local else ""
    return [(n.decode(page, "replace") if isinstance(n, bytes) else n, entry) for n, entry in names]


def opened(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.compress_type != DEFLATE64:
        return archive.open(entry)
    packed = copy.copy(entry)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
    del packed.CRC  # It is that of the unpacked bytes.
    return io.BufferedReader(_Inflating(archive.open(packed), entry))


def _name(entry: zipfile.ZipInfo) -> str | bytes:
    if entry.flag_bits & IS_UTF8:
        return entry.filename
    raw, extra = entry.orig_filename.encode("cp437"), entry.extra
    while len(extra) >= 4:
        tag, size = struct.unpack_from("<HH", extra)
        if tag == UNICODE_PATH and extra[5:9] == struct.pack("<I", zlib.crc32(raw)):
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    # macOS and Info-ZIP write UTF-8 names without setting the flag that says so.
    with suppress(UnicodeError):
        return raw.decode()
    return raw


def _code_page(names: bytes) -> str:
    import chardet

    page = chardet.detect(names, include_encodings=CODE_PAGES)["encoding"] or "cp850"
    # Given as little as café.txt, chardet may take the é for a Russian letter.
    is_odd = TWO_SCRIPTS.search(names.decode(page, "replace"))
    return "cp850" if is_odd and WESTERN.fullmatch(names.decode("cp850")) else page


class _Inflating(io.RawIOBase):
    def __init__(self, packed: IO[bytes], entry: zipfile.ZipInfo) -> None:
        from inflate64 import Inflater

        self.packed, self.entry, self.inflater = packed, entry, Inflater()
        self.ready, self.size, self.crc = io.BytesIO(), 0, 0
        # Small, as inflate64 cannot limit its output and 1 kB can hold 30 MB. Used again and
        # again, as inflate64 never frees what it is given.
        self.chunk = bytearray(1024)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self.ready.readinto(buffer)):
            if is_full := len(given := self.packed.read(len(self.chunk))) == len(self.chunk):
                self.chunk[:] = given
            data = self.inflater.inflate(self.chunk if is_full else given)
            self.ready = io.BytesIO(data)
            self.size, self.crc = self.size + len(data), zlib.crc32(data, self.crc)
            is_end = not (given or data)
            if is_end and (self.size, self.crc) == (self.entry.file_size, self.entry.CRC):
                break
            if is_end or self.size > self.entry.file_size:
                raise zipfile.BadZipFile(f"Bad CRC-32 or size for file {self.entry.filename!r}")
        return count
