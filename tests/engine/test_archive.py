import io
import random
import stat
import struct
import tarfile
import zipfile
import zlib

import inflate64
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import formats
from engine.archive import (
    MB,
    ArchiveLimits,
    check_paths,
    extract,
    list_files,
    safe_path,
    unwrap,
    write_zip,
)
from engine.errors import Invalid
from engine.leaks.places import Search


def zip_of(*entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return file


def tar_of(*entries, mode="w:gz"):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=mode) as archive:
        for name, content in entries:
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return file


def contents(folder):
    return {name: path.read_bytes() for name, path in list_files(folder).items()}


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_an_archive_as_people_make_it_unpacks(pack, tmp_path):
    archive = pack(
        ("./work\\in\\a.csv", b"1"),
        ("work/Cafe\u0301.txt", b"2"),
        ("work/.DS_Store", b""),
        ("work/._a.csv", b""),
        ("__MACOSX/work/a.csv", b""),
    )

    extract(archive, tmp_path)

    assert contents(unwrap(tmp_path)) == {"Caf\u00e9.txt": b"2", "in/a.csv": b"1"}


def test_a_utf8_name_without_its_flag_is_read_as_utf8(tmp_path):
    packed = zip_of(("XX.txt", b"1")).getvalue().replace(b"XX", "é".encode())

    extract(io.BytesIO(packed), tmp_path)

    assert contents(tmp_path) == {"é.txt": b"1"}


@pytest.mark.parametrize("pack", [zip_of, tar_of])
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("../x", "could escape"),
        ("a\\..\\..\\x", "could escape"),
        ("/x", "absolute"),
        ("C:\\x", "absolute"),
        ("a\nb", "control character"),
        ("x" * 256, "too long"),
        ("FIRST.txt", "collides with 'first.txt'"),
        ("./first.txt", "appears twice"),
        ("First.txt/x", "both a file and the folder"),
    ],
)
def test_a_bad_path_refuses_the_archive_before_anything_is_written(pack, name, reason, tmp_path):
    with pytest.raises(Invalid, match=reason):
        extract(pack(("first.txt", b"1"), (name, b"2")), tmp_path / "deep" / "into")

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("kind", "reason"),
    [(tarfile.SYMTYPE, "a link"), (tarfile.LNKTYPE, "a link"), (tarfile.FIFOTYPE, "a device")],
)
def test_a_tar_with_a_link_or_pipe_is_refused(kind, reason, tmp_path):
    entry = tarfile.TarInfo("odd")
    entry.type, entry.linkname = kind, "other"

    with pytest.raises(Invalid, match=f"'odd' is {reason}"):
        extract(io.BytesIO(entry.tobuf() + bytes(1024)), tmp_path)


def test_a_zip_with_a_link_is_refused(tmp_path):
    entry = zipfile.ZipInfo("odd")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16

    with pytest.raises(Invalid, match="'odd' is a link"):
        extract(zip_of((entry, b"other")), tmp_path)


@pytest.mark.parametrize("pack", [zip_of, tar_of])
@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        (ArchiveLimits(files=1), "more than 1 files"),
        (ArchiveLimits(size_mb=1), "more than 1 MB"),
        (ArchiveLimits(ratio_from_mb=1), "200 times its own size"),
    ],
)
def test_an_absurd_archive_is_refused(pack, limits, reason, tmp_path):
    with pytest.raises(Invalid, match=reason):
        extract(pack(("a", bytes(MB)), ("b", bytes(MB))), tmp_path, limits=limits)

    assert list(tmp_path.iterdir()) == []


def test_a_zip_that_declares_millions_of_files_is_refused_unlisted(tmp_path):
    trailer = b"PK\x06\x06" + bytes(28) + struct.pack("<Q", 5_000_000) + bytes(58)

    with pytest.raises(Invalid, match="more than 100,000 files"):
        extract(io.BytesIO(b"PK\x03\x04" + trailer), tmp_path)


def test_a_tar_header_of_gigabytes_is_refused_unread(tmp_path):
    entry = tarfile.TarInfo("header")
    entry.type, entry.size = tarfile.XHDTYPE, 4096 * MB

    with pytest.raises(Invalid, match="header of an absurd size"):
        extract(io.BytesIO(entry.tobuf()), tmp_path)


@pytest.mark.parametrize(
    ("packed", "reason"),
    [
        (b"", "not a zip or tar"),
        (b"a,b\n1,2\n", "not a zip or tar"),
        (zip_of(("a", b"1")).getvalue()[:-30], "damaged or cut short"),
        (tar_of(("a", bytes(5000)), mode="w").getvalue()[:2000], "damaged or cut short"),
    ],
    ids=["empty", "csv", "cut zip", "cut tar"],
)
def test_what_is_no_whole_archive_is_refused(packed, reason, tmp_path):
    with pytest.raises(Invalid, match=reason):
        extract(io.BytesIO(packed), tmp_path)


@given(st.text(alphabet="ab./\\:C", max_size=12))
def test_a_safe_path_stays_inside_and_is_stable(name):
    try:
        path = safe_path(name)
    except Invalid:
        return
    assert not {"", ".", ".."} & set(path.split("/"))
    assert safe_path(path) == path


def test_names_that_only_look_alike_do_not_collide():
    assert check_paths(["a", "a.b/c", "ab/c", "ab/d"]) is None


def test_a_written_zip_depends_only_on_names_and_content(tmp_path):
    big = bytes(range(256)) * 5000
    (tmp_path / "big").write_bytes(big)
    first, second = io.BytesIO(), io.BytesIO()

    write_zip({"run.sh": b"#!/bin/sh\n", "d/big": tmp_path / "big"}, first)
    write_zip({"d/big": lambda: io.BytesIO(big), "run.sh": b"#!/bin/sh\n"}, second)
    extract(first, tmp_path / "again")

    assert first.getvalue() == second.getvalue()
    assert contents(tmp_path / "again") == {"d/big": big, "run.sh": b"#!/bin/sh\n"}
    assert [(e.date_time[0], e.external_attr >> 16) for e in zipfile.ZipFile(first).infolist()] == [
        (1980, 0o100644),
        (1980, 0o100755),
    ]


def as_windows_packs(name, content, *, extra=b"", size=None):
    """One file in Deflate64, under a name in bytes that nothing declares the code page of."""
    deflater, entry = inflate64.Deflater(), zipfile.ZipInfo("x" * len(name))
    packed, entry.extra = deflater.deflate(content) + deflater.flush(), extra
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(entry, packed)
        entry.compress_type, entry.CRC, entry.file_size = (
            9,
            zlib.crc32(content),
            size or len(content),
        )
    return file.getvalue().replace(entry.filename.encode(), name)


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("数据/销售.csv", "gbk"),
        ("данные/Отчёт.docx", "cp866"),
        ("データ.csv", "cp932"),
        ("café.txt", "cp850"),
        ("São João/Größe.txt", "cp850"),
    ],
)
def test_windows_own_zips_unpack_with_their_names(name, page, tmp_path):
    content = random.Random(0).randbytes(40_000) * 3  # Further apart than plain Deflate can see.
    data = as_windows_packs(name.encode(page), content)

    extract(io.BytesIO(data), tmp_path)

    assert contents(tmp_path) == formats.read(data, "a.zip").files == {name: content}


def test_a_name_that_is_also_given_in_unicode_is_not_guessed():
    field = struct.pack("<BI", 1, zlib.crc32(local := "Ωμέγα.txt".encode("cp737")))
    field += "Ωμέγα.txt".encode()
    data = as_windows_packs(local, b"1", extra=struct.pack("<HH", 0x7075, len(field)) + field)

    assert formats.read(data, "a.zip").files == {"Ωμέγα.txt": b"1"}


@pytest.mark.parametrize("size", [10, 10**6])
def test_deflate64_that_belies_its_size_is_damage(size, tmp_path):
    with pytest.raises(Invalid, match="damaged"):
        extract(io.BytesIO(as_windows_packs(b"a.bin", bytes(100_000), size=size)), tmp_path)


def test_the_leak_scan_reads_deflate64():
    search = Search({"input/old.zip": as_windows_packs(b"key.txt", b"The total is 41.")})

    assert ("key.txt", "The total is 41.") in [(place.name, place.text) for place in search.places]
