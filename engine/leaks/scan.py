"""Looks for the answer, by content, in all that the solver sees.

An answer's values often occur in the input for good reason: a task may pick, sort or convert them.
So a place gives the answer away only if it is a copy of it, or states values that the task's own
sources do not.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from engine import formats
from engine.leaks.facts import Facts, Text
from engine.leaks.places import GIT, Place
from engine.prompts import phrases
from engine.prompts.prompt import Prompt, is_instructions
from engine.shapes.decoding import as_text
from engine.shapes.folders import Folder

TELLING = re.compile(
    r"(?i)answer|solution|expected|golden|ground.?truth|(?<![a-z])(?:key|ref|truth|gold)(?![a-z])"
    r"|reference|correct|spoiler"
)
LEFTOVER = re.compile(
    r"(?i)\.(?:bak|orig|old|swp)$|~$|backup|cache|(?<![a-z])te?mp(?![a-z])|output|result"
)
SCRATCH = re.compile(r"(?i)(?<![a-z])(?:tmp|bak|backup|cache|draft|scratch)(?![a-z])")
MOSTLY = 0.9
PROMPT = Place("the prompt", "the prompt")


class Leak(NamedTuple):
    place: Place
    what: str
    is_sure: bool = True


@dataclass
class Scan:
    places: list[Place]
    prompt: Prompt
    """With the input files that carry on its instructions."""
    description: str
    columns: Sequence[tuple[str, str, Collection[Any]]]
    """The file, name and values of each field of the input's tables and trees."""
    programs: Collection[str] = ()
    """The outputs that are code, whose text no source of a task has cause to hold."""

    def find(
        self,
        *,
        outputs: Iterable[tuple[str, bytes]],
        hidden: Iterable[tuple[str, bytes]],
        facts: Mapping[str, list[Facts]],
    ) -> list[Leak]:
        """Copies of the correct outputs and of hidden files, and the facts of each output."""
        leaks: list[Leak] = []
        for name, content in outputs:
            leaks += _find_copies(self, f"the correct {name}", content, name)
        for name, content in hidden:
            leaks += _find_copies(self, name, content, None)
        for name, found in facts.items():
            leaks += _find_values(self, name, found)
        leaks += _find_in_prompt(self, [fact for found in facts.values() for fact in found])
        is_asked = phrases.ASKS_FOR_HISTORY.search(self.description)
        return [
            leak._replace(is_sure=False) if is_asked and leak.place.concealment == GIT else leak
            for leak in leaks
        ]

    @cached_property
    def texts(self) -> dict[Place, Text]:
        return {place: Text(place.text) for place in self.places if place.text}

    def is_named(self, place: Place) -> bool:
        """Whether the prompt points the solver at it, which makes it a source of the task."""
        prompt = self.prompt
        if place.concealment == GIT or (
            place.concealment and place.name == place.file and place.depth
        ):
            return False
        if place.name != place.file and formats.shape_of(place.file) not in (Folder, None):
            is_odd = TELLING.search(place.name) or SCRATCH.search(place.name)
            is_plain = not place.concealment and not is_odd
            if is_plain and prompt.names_file(place.file):
                return True
            if "." not in place.name:
                return place.concealment != "hidden rows or columns" and _names_sheet(
                    prompt.text, place.name
                )
        return prompt.names_file(place.name) and not is_instructions(place.name)

    def is_suspect(self, place: Place) -> bool:
        name = place.name.removeprefix("input/")
        is_odd = any(odd.search(name) for odd in (TELLING, LEFTOVER, SCRATCH))
        return not self.is_named(place) and bool(
            place.concealment or is_odd or is_instructions(name)
        )


def _names_sheet(prompt: str, name: str) -> bool:
    name = re.escape(name)
    return bool(
        re.search(
            rf"(?i)[`'\"]{name}[`'\"]|{name} (?:sheet|table|tab)|(?:sheet|table|tab) {name}", prompt
        )
    )


def _find_copies(scan: Scan, what: str, content: bytes, output: str | None) -> Iterator[Leak]:
    digest = hashlib.sha256(content).hexdigest()
    needle = Text(as_text(content) or "").squeezed
    if len(content.strip()) < 3:
        return
    places = scan.places
    copies = [
        place
        for place in places
        if place.digest == digest
        or (needle and place.text and scan.texts[place].squeezed == needle)
    ]
    if output is None:
        # A reference may hold a copy of an input, for the grader's own use.
        if any(scan.is_named(place) for place in copies):
            return
        copies = [
            place
            for place in copies
            if (
                scan.is_suspect(place)
                and not is_instructions(place.name)
                and not _has_plain_twin(scan, copies)
            )
            or TELLING.search(PurePosixPath(what).name)
            or what.removeprefix("reference/") in scan.prompt.outputs
        ]
    if len(needle) >= 24 and not copies:
        sources = [place for place in scan.texts if needle in scan.texts[place].squeezed]
        is_record = needle.startswith("{") and not any(map(scan.is_named, sources))
        if (
            output in scan.programs
            or (output and is_record)
            or all(scan.is_suspect(place) for place in sources)
        ):
            copies = sources
        if output and needle in Text(scan.description).squeezed:
            copies = [PROMPT]
    is_asked = output is not None and any(
        output in sentence.files and phrases.ASKS_FOR_COPY.search(sentence.text)
        for sentence in scan.prompt.sentences
    )
    for place in copies[:5]:
        if not (is_asked and scan.is_named(place)):
            yield Leak(place, what, is_sure=not (is_asked and not scan.is_suspect(place)))


def _has_plain_twin(scan: Scan, copies: list[Place]) -> bool:
    return any(not scan.is_suspect(place) for place in copies)


def _find_values(scan: Scan, name: str, fields: list[Facts]) -> Iterator[Leak]:
    """The answer's values, in any format, in a place that is not a source of the task."""
    named = [text for place, text in scan.texts.items() if scan.is_named(place)]
    plain = {place: text for place, text in scan.texts.items() if not scan.is_suspect(place)}
    unnamed = [facts for facts in fields if facts.share_in(named) < 0.5]
    secret = [facts for facts in unnamed if facts.share_in(list(plain.values())) < 0.5]
    for place, text in scan.texts.items():
        is_suspect = place not in plain
        if scan.is_named(place):
            yield from _find_column(scan, place, name, fields)
            continue
        wanted = secret if is_suspect else unnamed
        stated = [facts for facts in wanted if facts.share_in([text]) >= MOSTLY]
        stated = [] if all(facts.is_vocabulary or facts.is_key for facts in stated) else stated
        is_bare = bool(fields) and _holds_little_else(text, fields)
        has_source = any(
            other.file != place.file or other.name != place.name
            for other in plain
            if scan.is_named(other) or len(other.text) > len(place.text)
        )
        if stated and text.rules_out_chance(stated) and has_source:
            values = ", ".join(f"`{facts.label}`" for facts in stated[:4] if facts.label)
            what = f"the values of {values} in {name}" if values else f"the answer to {name}"
            if is_suspect or (is_bare and len(stated) == len(wanted)):
                share = sum(f.size for f in stated) / sum(f.size for f in wanted)
                # Instructions rightly state settings, which the answer repeats.
                are_settings = is_instructions(place.name) and all(f.digits < 4 for f in stated)
                yield Leak(place, what, is_sure=share >= (MOSTLY if are_settings else 1 / 3))
        elif (
            is_suspect and is_bare and has_source and TELLING.search(place.name + place.text[:400])
        ) or (
            (
                is_bare
                and has_source
                and place.concealment
                and sum(len(f.values) for f in fields) > 2
            )
            and not any(_holds_little_else(source, fields) for source in plain.values())
        ):
            yield Leak(place, f"the answer to {name}")


def _holds_little_else(text: Text, fields: list[Facts]) -> bool:
    """Whether it states the whole answer, and few other values of the kind."""
    if any(facts.share_in([text]) < MOSTLY for facts in fields):
        return False
    size = sum(facts.size for facts in fields)
    return len(text.figures) <= 1.25 * size + 1 and len(text.words) <= 4 * size + 30


def _find_column(scan: Scan, place: Place, name: str, fields: list[Facts]) -> Iterator[Leak]:
    """A column of a named input that the prompt never mentions, and that holds the answer."""
    prompt = scan.prompt
    for source, column, cells in scan.columns:
        if source != place.file or not TELLING.search(column) or prompt.names(column):
            continue
        values = [Text(str(value)).words for value in cells]
        for facts in fields:
            if facts.size > 2 and facts.size == len(values) and facts.equals(values):
                yield Leak(place, f"`{facts.label}` of {name}, as `{column}`,")


def _find_in_prompt(scan: Scan, fields: list[Facts]) -> Iterator[Leak]:
    """An example in the prompt that is the real answer."""
    plain = [text for place, text in scan.texts.items() if not scan.is_suspect(place)]
    text = Text(scan.description)
    secret = [facts for facts in fields if facts.is_numeric and facts.share_in(plain) < 0.5]
    is_stated = all(facts.share_in([text]) >= MOSTLY for facts in secret)
    if secret and is_stated and text.rules_out_chance(secret):
        yield Leak(PROMPT, "the answer's figures")
