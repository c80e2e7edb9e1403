"""What changed between two texts, word by word. Show it with `components/diff.html`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from itertools import groupby
from typing import Literal

from engine.capped import Cap, OverCap

SHORT = 500  # Texts up to this long are cheap, whatever they hold.
SECONDS = 0.7
# Matching is quadratic at worst, so past this many pairs a block is shown as replaced whole.
MAX_PAIRS = 4_000_000


@dataclass(frozen=True)
class Span:
    kind: Literal["same", "removed", "added"]
    text: str


def diff_words(old: str, new: str) -> list[Span]:
    """Without the added spans this spells `old`; without the removed ones, `new`."""
    if old == new or len(old + new) <= SHORT:
        return _diff(old, new)
    try:
        return Cap("the text", len(old + new), most_seconds=SECONDS).run(_diff, old, new)
    except OverCap:
        return _replaced(old, new)


def diff_lines(old: str, new: str) -> str:
    """For code: a unified diff with no heading. Empty if that would take too long."""
    try:
        return Cap("the text", len(old + new), most_seconds=SECONDS).run(_unified, old, new)
    except OverCap:
        return ""


def _unified(old: str, new: str) -> str:
    return "\n".join(list(unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:])


def _diff(old: str, new: str) -> list[Span]:
    spans: list[Span] = []
    for before, after in _blocks(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        for was, now in _blocks(_words(before), _words(after)):
            spans += [Span("same", was)] if was == now else _replaced(was, now)
    return [
        Span(kind, "".join(span.text for span in run))
        for kind, run in groupby(spans, lambda span: span.kind)
    ]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+(?:[.,]\d+)* ?|\W ?", text)


def _replaced(was: str, now: str) -> list[Span]:
    return [span for span in (Span("removed", was), Span("added", now)) if span.text]


def _blocks(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    if old == new or len(old) * len(new) > MAX_PAIRS:
        yield "".join(old), "".join(new)
        return
    for _, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[a:b]), "".join(new[c:d])
