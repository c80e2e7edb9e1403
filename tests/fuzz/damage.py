"""Valid files, damaged at random: in their bytes, or inside their zip, JSON or text."""

import io
import json
import os
import re
import zipfile

from hypothesis import settings
from hypothesis import strategies as st

# Above 1, the tests of bad input and of accessibility search that many times as long.
EFFORT = int(os.environ.get("FIVEGATE_TEST_EFFORT", "1"))
fuzzing = settings(max_examples=60 * EFFORT)

WORDS = [
    *(b"", b"0", b"-1", b"4294967296", b"9" * 5000, b"1e999", b"1e-999", b"nan", b"-inf", b"1_0"),
    *(b"\0", b"\xff\xfe", b"\xed\xa0\x80", b"\r", b"\n", b"\t", b'"', b",", b";", b"\\", b"../"),
    *(b"x" * 300, b"[" * 3000, b"<a>" * 3000, b"&#0;", "²½İß\u202e\u2028".encode()),
]
VALUES = [
    *(None, True, 0, -1, 1.5, 10**400, float("nan"), float("inf"), [], {}, [[]], [None], {"": {}}),
    *("", " ", "\0", "\ud800", "../..", "x" * 300, "0001-01-01T00:00:00+23:59", "²"),
    json.loads("[" * 600 + "]" * 600),
]


def damaged(*originals):
    """A strategy for one of these files, with up to three faults."""
    chances = st.randoms(use_true_random=True)
    return chances.map(lambda random: damage(random.choice(originals), random))


def damage(data, random):
    for _ in range(random.choice([1, 1, 2, 3])):
        data = _damage(data, random)
    return data


def zip_of(files, compression=zipfile.ZIP_STORED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return out.getvalue()


def _damage(data, random):
    # Checksums and parsers stop most damage to bytes at the door, so most of it goes inside.
    if random.random() < 0.75:
        for inside in (_in_zip, _in_json, _in_words):
            try:
                return inside(data, random)
            except Exception:  # not of this kind, or no longer
                continue
    return _in_bytes(data, random)


def _in_zip(data, random):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    content = files.pop(name := random.choice(sorted(files)))
    match random.randrange(8):
        case 0:
            pass
        case 1:
            files[_in_words(name.encode(), random).decode(errors="replace")[:2000]] = content
        case 2:
            files[f"{name}/inner"] = content
        case _:
            files[name] = _damage(content, random)
    return zip_of(files)


def _in_json(data, random):
    top = [json.loads(data)]
    places = [(top, 0)]
    for parent, key in places:
        if isinstance(inner := parent[key], dict | list):
            places += [
                (inner, k) for k in (inner if isinstance(inner, dict) else range(len(inner)))
            ]
    parent, key = random.choice(places)
    if random.random() < 0.15:
        del parent[key]
    else:
        parent[key] = random.choice(VALUES)
    return json.dumps(top[0]).encode()


def _in_words(data, random):
    words = list(re.finditer(random.choice([rb"\w+", rb"\d+", rb'(?<==")[^"]*', rb".+"]), data))
    word = random.choice(words)
    new = random.choice([*WORDS, word[0] * 2, random.choice(words)[0]])
    return data[: word.start()] + new + data[word.end() :]


def _in_bytes(data, random):
    # Formats keep their sizes and offsets near one end or the other.
    near = random.randrange(min(len(data), 120) + 1)
    at = random.choice([near, len(data) - near, random.randrange(len(data) + 1)])
    match random.randrange(6):
        case 0:
            return data[:at]
        case 1:
            return data[:at] + random.choice(WORDS) + data[at:]
        case 2:
            return data[:at] + data[at + random.randint(1, 40) :]
        case _:
            size = random.choice([1, 1, 2, 4])
            patch = random.choice([random.randbytes(size), b"\xff" * size, bytes(size)])
            return data[:at] + patch + data[at + size :]
