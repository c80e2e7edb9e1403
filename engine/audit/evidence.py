"""Shows how a probe's file differs from the correct one."""

import codecs
import difflib
import json
import re
from collections.abc import Iterator
from typing import Any

from engine import formats
from engine.audit.editing import LARGEST, editables
from engine.audit.outline import entries
from engine.errors import CannotGrade, Invalid
from engine.shapes.decoding import as_text
from engine.shapes.leaves import is_leaf

WINDOW = 1500  # lines; difflib takes quadratic time
LONGEST = 200_000


def diff(name: str, correct: bytes | None, probe: bytes | None) -> str:
    """A unified diff. Workbooks and other binary documents are compared by their values."""
    labels = (
        "/dev/null" if correct is None else f"correct/{name}",
        "/dev/null" if probe is None else f"probe/{name}",
    )
    before, after = _lines(name, correct or b""), _lines(name, probe or b"")
    if before is None or after is None or before == after:
        sizes = f"{len(correct or b''):,} and {len(probe or b''):,} bytes"
        return f"Files {labels[0]} and {labels[1]} differ ({sizes})\n"
    pairs = enumerate(zip(before, after, strict=False))
    same = next((index for index, (a, b) in pairs if a != b), min(len(before), len(after)))
    start = max(same - 3, 0)
    window = slice(start, start + WINDOW)
    lines = difflib.unified_diff(before[window], after[window], *labels)
    text = "".join(_ended(_renumbered(line, start)) for line in lines)
    if len(text) > LONGEST or max(len(before), len(after)) > window.stop:
        return text[:LONGEST].rpartition("\n")[0] + "\n(Only the start of the change is shown.)\n"
    return text


def _renumbered(line: str, offset: int) -> str:
    if not line.startswith("@@"):
        return line
    return re.sub(r"(?<=[-+])\d+", lambda first: str(int(first[0]) + offset), line)


def _ended(line: str) -> str:
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(name: str, content: bytes) -> list[str] | None:
    if len(content) > LARGEST:
        return None
    if (text := as_text(content)) is None:
        if documents := editables(name, content, lambda name: False):
            return list(_outline(documents[0].tree))
        try:
            text = "\n".join(passage.text for passage in formats.read(content, name).passages())
        except (Invalid, CannotGrade):
            return None
    return re.findall(r"[^\n]*\n|[^\n]+", "\ufeff" * content.startswith(codecs.BOM_UTF8) + text)


def _outline(node: Any) -> Iterator[str]:
    if is_leaf(node) or all(is_leaf(value) for _, value in entries(node)):
        yield json.dumps(node, default=str, ensure_ascii=False) + "\n"
        return
    for step, value in entries(node):
        if isinstance(node, dict):
            yield f"[{step}]\n"
        yield from _outline(value)
