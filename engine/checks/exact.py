"""The file is the same as the reference: in its text, or byte for byte by its hash."""

import hashlib
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from typing import Any, Literal

from pydantic import Field

from engine.errors import CannotGrade
from engine.formats import read_text, suffix
from engine.grading.work import Outcome, Settings, Work, reference_name
from engine.shapes.decoding import as_text
from engine.shapes.documents import after_label
from engine.shapes.values import folded, quoted
from engine.specs.brief import Brief, question
from engine.specs.settings import MATCH_CASE, BaseCheck, Promise, Proposal, ask
from engine.specs.source import VariantSource
from engine.specs.wording import case

BARE = r"\bnothing else|\b(?:only|just)\b|\balone\b|\b(?:one|single) (?:line|word)|\bon its own"


class ExactCheck(BaseCheck):
    heading = "Exactly the same"
    about = "The same text as yours, or the very same file."
    rank = 60
    answers = ("value", "sha256")
    has_parts = False

    kind: Literal["exact"] = "exact"
    compare: Literal["text", "bytes"] = ask(
        "What must be the same",
        "text",
        labels={"text": "The text, whatever its spacing", "bytes": "Every byte of the file"},
    )
    label: str = ask("The label before it", "", "Leave it empty to compare the whole file.")
    value: str = ask("The answer", "", "Leave it empty to use the text of your file.")
    sha256: str = Field(default="", pattern="^([0-9a-f]{64})?$")
    match_case: bool = ask(MATCH_CASE, False)

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        """Only a few words in a plain file. Anything longer has other right spellings."""
        text = read_text(brief.variant.read(name), name).strip() if suffix(name) == "txt" else ""
        if not 0 < len(text.split()) <= 6 or "\n" in text:
            return None
        proposal = Proposal([cls(file=name)])
        if not brief.says(BARE, name):
            asked = f"Could the answer in {name} be worded another way?"
            proposal.questions.append(question(asked, name, "No, it must be these very words"))
        return proposal

    @classmethod
    def draft(cls, brief: Brief, name: str) -> dict[str, Any]:
        is_text = as_text(brief.variant.read(name)[:4000]) is not None
        return {"file": name, "compare": "text" if is_text else "bytes"}

    def sentences(self) -> Iterator[str]:
        if self.compare == "bytes":
            yield "It must be exactly right, byte for byte."
        elif self.label:
            yield f"One line has `{self.label}:` and then only the answer. {case(self.match_case)}"
        else:
            yield f"It must hold the answer and nothing else. {case(self.match_case)}"

    def secrets(self) -> Iterator[str]:
        if self.value:
            yield f"The answer: {self.value}"

    def promise(self, variant: VariantSource) -> Promise | None:
        if self.compare == "bytes":
            return Promise(frozenset())
        return None if self.label else Promise()


async def grade(check: Settings, work: Work) -> Outcome:
    if check["compare"] == "bytes":
        digest = check.get("sha256") or await work.expected(reference_name(check), _sha256)
        if await work.submitted(check["file"], _sha256) == digest:
            return Outcome(1.0, "It is the same, byte for byte.")
        return Outcome(0.0, "Its bytes differ from those expected.")

    match_case = check.get("match_case", False)
    parse = partial(_lines, match_case=match_case, label=check.get("label", ""))
    if check.get("value"):
        want = _lines(check["value"].encode(), "value", match_case, "")
    elif not (want := await work.expected(reference_name(check), parse)):
        raise CannotGrade(f"The reference file {reference_name(check)} is empty.")
    got = await work.submitted(check["file"], parse)
    for number, (line, wanted) in enumerate(zip_longest(got, want, fillvalue=""), start=1):
        if line != wanted:
            found = quoted(line) if line else "empty"
            should = quoted(wanted) if wanted else "empty"
            return Outcome(0.0, f"Line {number} is {found}, but should be {should}.")
    return Outcome(1.0, "The text is the same.")


def _sha256(data: bytes, name: str) -> str:
    return hashlib.sha256(data).hexdigest()


def _lines(data: bytes, name: str, match_case: bool, label: str) -> list[str]:
    text = read_text(data, name)
    lines = sorted(after_label(text, label)) if label else text.strip().splitlines()
    return [folded(line, match_case) for line in lines]
