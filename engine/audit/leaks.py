"""Looks for the answer, by content, in all that the solver sees.

An answer's values often occur in the input for good reason: a task may pick, sort or convert them.
So a place gives the answer away only if it is a copy of it, or states values that the task's own
sources do not.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from engine.archive import list_files
from engine.audit.editing import LARGEST
from engine.audit.facts import Facts, Text, facts_of
from engine.audit.output_file import OutputFile
from engine.audit.places import GIT, Place
from engine.audit.prober import Prober, content_of, size_of
from engine.audit.sight import Sight, is_instructions
from engine.shapes.decoding import as_text

TELLING = re.compile(
    r"(?i)answer|solution|expected|golden|ground.?truth|(?<![a-z])(?:key|ref|truth|gold)(?![a-z])"
    r"|reference|correct|spoiler"
)
LEFTOVER = re.compile(
    r"(?i)\.(?:bak|orig|old|swp)$|~$|backup|cache|(?<![a-z])te?mp(?![a-z])|output|result"
)
SCRATCH = re.compile(r"(?i)(?<![a-z])(?:tmp|bak|backup|cache|draft|scratch)(?![a-z])")
ASKS_FOR_COPY = re.compile(r"(?i)\bcopy\b|\bunchanged\b|\brecover|\brestore|\bas (?:it )?is\b")
ASKS_FOR_HISTORY = re.compile(
    r"(?i)\b(?:git|commit|repository'?s?) (?:history|log)|\b(?:earlier|previous|old|which"
    r"|past) commits?\b"
)
MOSTLY = 0.9


@dataclass
class Scan:
    prober: Prober
    sight: Sight

    @cached_property
    def texts(self) -> dict[Place, Text]:
        return {place: Text(place.text) for place in self.sight.search.places if place.text}

    def is_named(self, place: Place) -> bool:
        """Whether the prompt points the solver at it, which makes it a source of the task."""
        prompt = self.sight.prompt
        if place.concealment == GIT or (
            place.concealment and place.name == place.file and place.depth
        ):
            return False
        if place.name != place.file and re.search(r"(?i)\.(?:xlsx|db|sqlite3?|gz)$", place.file):
            is_odd = TELLING.search(place.name) or SCRATCH.search(place.name)
            is_plain = not place.concealment and not is_odd
            is_plain = is_plain and not re.search(r"\.t(?:ar\.)?gz$", place.file)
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

    def report(self, place: Place, what: str, *, blocking: bool = True) -> None:
        if place.concealment == GIT and ASKS_FOR_HISTORY.search(self.sight.description):
            blocking = False
        subject = place.file.partition("/.git/")[0]
        message = f"The solver can see {what} in {place.where}."
        self.prober.find("answer_leak", subject, message, blocking=blocking, file=place.file)


def _names_sheet(prompt: str, name: str) -> bool:
    name = re.escape(name)
    return bool(
        re.search(
            rf"(?i)[`'\"]{name}[`'\"]|{name} (?:sheet|table|tab)|(?:sheet|table|tab) {name}", prompt
        )
    )


def scan_for_leaks(prober: Prober, sight: Sight, files: list[OutputFile]) -> None:
    scan = Scan(prober, sight)
    for gap in sight.search.gaps[:3]:
        prober.leave_unchecked(f"{gap} for the answer.")
    graded = [file for file in files if file.is_graded]
    for file in graded:
        if size_of(file.source) <= 4 * LARGEST:
            _find_copies(scan, f"the correct {file.name}", file.content, file)
    for name, content in _hidden_files(prober):
        _find_copies(scan, name, content, None)
    facts = {file.name: facts_of(file) for file in graded[:50]}
    for name, found in facts.items():
        _find_values(scan, name, found)
    _find_in_prompt(scan, [fact for found in facts.values() for fact in found])


def _hidden_files(prober: Prober) -> Iterator[tuple[str, bytes]]:
    package = prober.runner.package
    for name, path in list(list_files(package.data(prober.variant.name) / "reference").items())[
        :200
    ]:
        if size_of(path) <= LARGEST:
            yield f"reference/{name}", content_of(path)
    if script := package.solution("correct"):
        yield "the solution script", script.read_bytes()


def _find_copies(scan: Scan, what: str, content: bytes, output: OutputFile | None) -> None:
    digest = hashlib.sha256(content).hexdigest()
    needle = Text(as_text(content) or "").squeezed
    if len(content.strip()) < 3:
        return
    places = scan.sight.search.places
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
            or what.removeprefix("reference/") in scan.sight.outputs
        ]
    if len(needle) >= 24 and not copies:
        sources = [place for place in scan.texts if needle in scan.texts[place].squeezed]
        if all(scan.is_suspect(place) for place in sources):
            copies = sources
        if output and needle in Text(scan.sight.description).squeezed:
            copies = [Place("the prompt", "the prompt")]
    is_asked = output is not None and any(
        output.name in sentence.files and ASKS_FOR_COPY.search(sentence.text)
        for sentence in scan.sight.prompt.sentences
    )
    for place in copies[:5]:
        scan.report(place, what, blocking=not (is_asked and not scan.is_suspect(place)))


def _has_plain_twin(scan: Scan, copies: list[Place]) -> bool:
    return any(not scan.is_suspect(place) for place in copies)


def _find_values(scan: Scan, name: str, fields: list[Facts]) -> None:
    """The answer's values, in any format, in a place that is not a source of the task."""
    named = [text for place, text in scan.texts.items() if scan.is_named(place)]
    plain = {place: text for place, text in scan.texts.items() if not scan.is_suspect(place)}
    unnamed = [facts for facts in fields if facts.share_in(named) < 0.5]
    secret = [facts for facts in unnamed if facts.share_in(list(plain.values())) < 0.5]
    for place, text in scan.texts.items():
        is_suspect = place not in plain
        if scan.is_named(place):
            _find_column(scan, place, name, fields)
            continue
        wanted = secret if is_suspect else unnamed
        stated = [facts for facts in wanted if facts.share_in([text]) >= MOSTLY]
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
                scan.report(place, what, blocking=share >= 1 / 3)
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
            scan.report(place, f"the answer to {name}")


def _holds_little_else(text: Text, fields: list[Facts]) -> bool:
    """Whether it states the whole answer, and few other values of the kind."""
    if any(facts.share_in([text]) < MOSTLY for facts in fields):
        return False
    size = sum(facts.size for facts in fields)
    return len(text.figures) <= 1.25 * size + 1 and len(text.words) <= 4 * size + 30


def _find_column(scan: Scan, place: Place, name: str, fields: list[Facts]) -> None:
    """A column of a named input that the prompt never mentions, and that holds the answer."""
    prompt = scan.sight.prompt
    for source, column in scan.sight.columns:
        if source != place.file or not TELLING.search(column.name) or prompt.names(column.name):
            continue
        values = [Text(str(value)).words for value in column.cells.values()]
        for facts in fields:
            if facts.size > 2 and facts.size == len(values) and facts.equals(values):
                scan.report(place, f"`{facts.label}` of {name}, as `{column.name}`,")


def _find_in_prompt(scan: Scan, fields: list[Facts]) -> None:
    """An example in the prompt that is the real answer."""
    plain = [text for place, text in scan.texts.items() if not scan.is_suspect(place)]
    text = Text(scan.sight.description)
    secret = [facts for facts in fields if facts.is_numeric and facts.share_in(plain) < 0.5]
    is_stated = all(facts.share_in([text]) >= MOSTLY for facts in secret)
    if secret and is_stated and text.rules_out_chance(secret):
        scan.report(Place("the prompt", "the prompt"), "the answer's figures")
