"""Plain text. It may have a form of its own: one value, a list, `name: value` lines or a table."""

import configparser
import io
import re
from contextlib import suppress
from typing import Any

from engine.errors import Invalid
from engine.formats import delimited, json
from engine.shapes.decoding import as_text, decode, line_end
from engine.shapes.documents import Block, Document
from engine.shapes.editable import Editable, Named
from engine.shapes.leaves import is_prose, number

NAME = "a text file"
SUFFIXES = ("", "txt", "out", "dat", "log", "ini", "cfg", "conf", "env", "lst")
SHAPE = Document
PAIR = re.compile(
    r"(?P<lead>[\s*#>-]*)(?P<name>[A-Za-z][\w ()/%.-]{0,48}?)(?P<sign>\**\s*[:=]\**\s*)"
    r"(?P<value>[^\s/\\].*?)(?P<end>\s*)"
)
SECTION = re.compile(r"^\[[^\]\n]+\]\s*$", re.MULTILINE)


def read(data: bytes, name: str) -> Document:
    if data.startswith(b"{\\rtf"):
        raise Invalid("It is in Rich Text Format. Save it as .docx or PDF.")
    text = decode(data, name)
    return Document([Block(part) for part in re.split(r"\n\s*\n", text)], source=text)


def write(shape: Document, like: bytes) -> bytes:
    return "\n\n".join(block.plain for block in shape.blocks).encode()


def editable(data: bytes, named: Named) -> list[Editable]:
    text = as_text(data)
    if text is None or not text.strip():
        return []
    if text.lstrip()[0] in "[{":
        try:
            return json.editable(data, named)
        except ValueError:
            pass
    if SECTION.search(text):
        with suppress(configparser.Error):
            return [_read_sections(text)]
    lines = [line for line in text.splitlines() if line.strip()]
    pairs = [match for line in lines if (match := PAIR.fullmatch(line))]
    names = [pair["name"] for pair in pairs]
    if len(pairs) == len(lines) == len(set(names)) or any(map(named, names)):
        return [_read_pairs(text, named, len(pairs) == len(lines))]
    if any(line.startswith(("# ", "## ", "<")) for line in lines):
        return []
    if len(lines) == 1:
        return _read_one_line(text)
    if separator := _columns_apart(lines):
        return delimited.editable(data, named, separator)
    if any(map(is_prose, lines)):
        return []
    end = line_end(text)
    return [Editable("lines", lines, lambda items: _join(items, end, end))]


def _columns_apart(lines: list[str]) -> str:
    for separator in "\t,;| ":
        rows = [line.split(separator) for line in lines]
        cells = [cell for row in rows for cell in row]
        if len({len(row) for row in rows}) > 1 or len(rows[0]) == 1 or any(map(is_prose, cells)):
            continue
        # "Ada Byron" and "Byron, Ada" are one item each.
        spaced = separator == " " or f"{separator} " in lines[-1]
        if not spaced or any(number(cell) is not None for cell in rows[-1]):
            return separator
    return ""


def _read_one_line(text: str) -> list[Editable]:
    line, ending = text.strip(), text[len(text.rstrip()) :]
    separator = ", " if ", " in line else ","
    items = line.split(separator)
    if len(items) > 2 and number(line) is None and all(len(item.split()) < 3 for item in items):
        return [Editable("lines", items, lambda items: _join(items, separator, ending))]
    if is_prose(line):
        return []
    return [Editable("value", line, lambda value: _join([value], "", ending))]


def _join(items: list[Any], separator: str, ending: str) -> bytes:
    return (separator.join(str(item or "") for item in items) + ending).encode()


class _Ini(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _read_sections(text: str) -> Editable:
    def save(tree: dict[str, dict[str, Any]]) -> bytes:
        (edited := _Ini(default_section="")).read_dict(
            {name: {k: v or "" for k, v in section.items()} for name, section in tree.items()}
        )
        edited.write(out := io.StringIO())
        return (out.getvalue().rstrip("\n") + "\n").encode()

    (ini := _Ini(default_section="")).read_string(text)
    return Editable("data", {name: dict(ini[name]) for name in ini.sections()}, save)


def _read_pairs(text: str, named: Named, every_line: bool) -> Editable:
    lines = text.splitlines(keepends=True)
    found: dict[str, tuple[int, re.Match[str]]] = {}
    for index, line in enumerate(lines):
        if (pair := PAIR.fullmatch(line)) and (every_line or named(pair["name"])):
            found.setdefault(pair["name"], (index, pair))

    def save(tree: dict[str, Any]) -> bytes:
        edited = list(lines)
        renamed = iter(name for name in tree if name not in found)
        for old, (index, pair) in found.items():
            name = old if old in tree else next(renamed, None)
            if name is None:
                edited[index] = ""
            else:
                edited[index] = f"{pair['lead']}{name}{pair['sign']}{tree[name] or ''}{pair['end']}"
        return "".join(edited).encode()

    values = {name: pair["value"] for name, (_, pair) in found.items()}
    taken = {index for index, _ in found.values()}
    rest = [line for index, line in enumerate(text.splitlines()) if index not in taken]
    return Editable("pairs", values, save, rest=rest)
