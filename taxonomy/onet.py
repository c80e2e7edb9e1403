"""Reads an O*NET database release, as published: a zip or a folder, in text or Excel."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from engine.archive import DAMAGE
from engine.errors import Invalid
from engine.formats import MAX_BYTES, read_table
from engine.shapes.decoding import decode

CODE = re.compile(r"\d\d-\d{4}\.\d\d")
CODE_COLUMN = "O*NET-SOC Code"
MAX_TITLE = 200
WHERE_FROM = "Use the Text or Excel download from onetcenter.org/database.html."


@dataclass(frozen=True)
class OccupationEntry:
    code: str
    title: str
    description: str = ""
    tasks: list[str] = field(default_factory=list)
    technologies: list[str] = field(default_factory=list)
    reported_titles: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Release:
    version: str
    occupations: list[OccupationEntry]


@dataclass(frozen=True)
class Table:
    """One of the release's tables, under each name that O*NET has given it and its columns."""

    names: tuple[str, ...]
    columns: tuple[tuple[str, ...], ...]
    required: bool = True


OCCUPATIONS = Table(("Occupation Data",), (("Title",), ("Description",)))
TASKS = Table(("Task Statements",), (("Task",),))
TECHNOLOGIES = Table(("Technology Skills", "Software Skills"), (("Example", "Workplace Example"),))
TITLES = Table(("Sample of Reported Titles",), (("Reported Job Title",),), required=False)
TABLES = (OCCUPATIONS, TASKS, TECHNOLOGIES, TITLES)

Files = Mapping[str, Path | zipfile.Path]


def read_release(source: Path | IO[bytes]) -> Release:
    with _open(source) as files:
        occupations: dict[str, OccupationEntry] = {}
        for place, code, (title, description) in _rows(files, OCCUPATIONS):
            if code in occupations:
                raise Invalid(f"{place}: {code} is listed twice.")
            if len(title) > MAX_TITLE:
                raise Invalid(f"{place}: the title is longer than {MAX_TITLE} characters.")
            occupations[code] = OccupationEntry(code, title, description)
        for table, part in [
            (TASKS, "tasks"),
            (TECHNOLOGIES, "technologies"),
            (TITLES, "reported_titles"),
        ]:
            for place, code, (value,) in _rows(files, table):
                if code not in occupations:
                    raise Invalid(
                        f"{place}: {code} is not in Occupation Data. "
                        "Are the files from the same release?"
                    )
                getattr(occupations[code], part).append(value)
        return Release(_version(files), [occupations[code] for code in sorted(occupations)])


@contextmanager
def _open(source: Path | IO[bytes]) -> Iterator[Files]:
    if isinstance(source, Path) and source.is_dir():
        yield _by_name(path for path in (*source.glob("*"), *source.glob("*/*")) if path.is_file())
        return
    try:
        archive = zipfile.ZipFile(source)
    except (*DAMAGE, NotImplementedError):
        raise Invalid(f"This is not a zip file, or it is cut short. {WHERE_FROM}") from None
    except OSError as error:
        raise Invalid(f"{source} cannot be read: {error.strerror}.") from None
    with archive:
        names = [
            name for name in archive.namelist() if PurePosixPath(name).name and name[-1] != "/"
        ]
        yield _by_name(zipfile.Path(archive, name) for name in names)


def _by_name(paths: Iterable[Path | zipfile.Path]) -> Files:
    wanted = {_key(name) for table in TABLES for name in table.names} | {"read me"}
    files: dict[str, Path | zipfile.Path] = {}
    for path in paths:
        name = _key(path.name)
        if name.rpartition(".")[0] in wanted and files.setdefault(name, path) is not path:
            raise Invalid(f"There are two files named {path.name}. Give one release at a time.")
    return files


def _key(name: str) -> str:
    return name.casefold().replace("_", " ")


def _read(path: Path | zipfile.Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (*DAMAGE, OSError, RuntimeError) as error:
        raise Invalid(f"{path.name} cannot be read: {error}") from None
    if len(data) > MAX_BYTES:
        raise Invalid(f"{path.name} is larger than {MAX_BYTES >> 20} MB, as no O*NET table is.")
    return data


def _version(files: Files) -> str:
    notes = _read(files["read me.txt"]) if "read me.txt" in files else b""
    found = re.search(rb"O\*NET\S* (\d{1,3}\.\d{1,3})", notes)
    return found[1].decode() if found else ""


def _rows(files: Files, table: Table) -> Iterator[tuple[str, str, list[str]]]:
    """Each row's place, for messages, its occupation code and its values."""
    names = [_key(name) + suffix for name in table.names for suffix in (".txt", ".xlsx", ".csv")]
    path = next((files[name] for name in names if name in files), None)
    if path is None:
        if table.required:
            raise Invalid(f"There is no {table.names[0]}.txt or .xlsx here. {WHERE_FROM}")
        return
    data = _read(path)
    if path.name.casefold().endswith(".txt"):
        data = _quoted(decode(data, path.name))
    content = read_table(data, path.name, expect=[CODE_COLUMN])
    headings = []
    for choices in [(CODE_COLUMN,), *table.columns]:
        if (heading := content.column(*choices)) is None:
            raise Invalid(f"{path.name} has no '{choices[0]}' column.")
        headings.append(heading)
    if not content.rows:
        raise Invalid(f"{path.name} has no rows.")
    for number, row in content.numbered():
        place = f"{path.name}, row {number}"
        code, *values = (row[heading] for heading in headings)
        if not CODE.fullmatch(code):
            raise Invalid(f"{place}: '{code[:40]}' is not an O*NET-SOC code, such as 13-2011.00.")
        if not all(values):
            raise Invalid(f"{place}: '{headings[1 + values.index('')]}' is empty.")
        yield place, code, values


def _quoted(text: str) -> bytes:
    """O*NET's text files quote nothing, so a quotation mark in one is part of the value."""
    if text.startswith('"') or "\t" not in text:  # saved again by a spreadsheet
        return text.encode()
    out = io.StringIO()
    csv.writer(out, delimiter="\t").writerows(line.split("\t") for line in text.split("\n"))
    return out.getvalue().encode()
