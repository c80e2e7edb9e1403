"""Phrases that must, or must not, appear in a document."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator

from engine.errors import CannotGrade, Invalid
from engine.formats import read_text
from engine.grading.work import Outcome, Settings, Work, listing
from engine.shapes.documents import Document
from engine.shapes.figures import rewritten
from engine.shapes.tables import Sheets
from engine.shapes.values import folded, quoted
from engine.specs.settings import MATCH_CASE, BaseCheck, FileName, ask
from engine.specs.wording import case

WORD = re.compile(
    r"(?P<number>(?:(?<![\w.)%])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
    # Scripts that put no spaces between words are matched character by character.
    r"|[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+"
    r"|[%<>=≤≥+]"
)


def _phrase(phrase: str) -> str:
    if not re.search(r"[^\W_]", phrase):
        raise ValueError(f"'{phrase}' has no letter or digit to look for.")
    return phrase


Phrase = Annotated[str, AfterValidator(_phrase)]


class TextCheck(BaseCheck):
    """`a | b` accepts either. `required_file` is a reference file with a phrase on each line."""

    heading = "Phrases in a document"
    about = "Words and figures that must, or must not, appear. 1,250.00 and 1250 count as the same."
    shapes = (Document, Sheets)
    rank = 75
    answers = ("required", "forbidden")
    compares = False

    kind: Literal["text"] = "text"
    required: list[Phrase] = ask(
        "Must appear", [], "One on each line. To accept either of two: VAT | sales tax"
    )
    state_required: bool = ask(
        "Tell the agent these phrases", False, "Right for headings; not for answers."
    )
    required_file: FileName = ask(
        "More phrases that must appear, from a reference file",
        "",
        "One on each line. Each variant can have its own.",
        pick="reference",
    )
    forbidden: list[Phrase] = ask("Must not appear", [], "One on each line.")
    state_forbidden: bool = ask("Tell the agent the phrases that must not appear", True)
    match_case: bool = ask(MATCH_CASE, False)

    @model_validator(mode="after")
    def _has_phrases(self) -> Self:
        if not (self.required or self.required_file or self.forbidden):
            raise ValueError("Give at least one phrase that must, or must not, appear.")
        return self

    @property
    def only_forbids(self) -> bool:
        return bool(self.forbidden) and not (self.required or self.required_file)

    @property
    def aids(self) -> list[str]:
        return super().aids + [self.required_file] * bool(self.required_file)

    def compiled(self) -> dict[str, Any]:
        return {
            key: value for key, value in super().compiled().items() if not key.startswith("state_")
        }

    def sentences(self) -> Iterator[str]:
        def listed(phrases: list[str]) -> str:
            forms = ([f"“{form.strip()}”" for form in phrase.split("|")] for phrase in phrases)
            return "; ".join(" or ".join(alternatives) for alternatives in forms)

        if self.required and self.state_required:
            yield f"It must contain: {listed(self.required)}."
        if self.required_file or (self.required and not self.state_required):
            yield "Its text is searched for the facts and figures that the task asks for."
        if self.forbidden and self.state_forbidden:
            yield f"It must not contain: {listed(self.forbidden)}."
        elif self.forbidden:
            yield "Naming a wrong answer, even beside the right one, loses marks."
        yield case(self.match_case)

    def secrets(self) -> Iterator[str]:
        yield from (f"Must appear: {each}" for each in self.required if not self.state_required)
        yield from (
            f"Must not appear: {each}" for each in self.forbidden if not self.state_forbidden
        )


async def grade(check: Settings, work: Work) -> Outcome:
    required, forbidden = list(check.get("required", [])), check.get("forbidden", [])
    if check.get("required_file"):
        lines = await work.expected(check["required_file"], read_text)
        if not lines.strip():
            raise CannotGrade(f"The reference file {check['required_file']} is empty.")
        required += filter(str.strip, lines.splitlines())
    match_case = check.get("match_case", False)
    written = await work.submitted(check["file"], read_text)
    texts = [words(written, match_case), words(_spelled_out(written), match_case)]
    if not texts[0].strip():
        raise Invalid(f"{check['file']} has no text.")

    def appears(phrase: str) -> bool:
        forms = [words(x, match_case) for x in f"{phrase}|{_spelled_out(phrase)}".split("|")]
        return any(form in text for form in forms if form.strip() for text in texts)

    absent = [phrase for phrase in required if not appears(phrase)]
    present = [phrase for phrase in forbidden if appears(phrase)]
    faults = [f"{quoted(phrase)} does not appear" for phrase in absent]
    faults += [f"{quoted(phrase)} must not appear" for phrase in present]
    if not faults:
        return Outcome(1.0, "It says all that it must, and nothing that it must not.")
    # Leaving out a forbidden phrase earns nothing by itself.
    score = (1 - len(absent) / (len(required) or 1)) * (1 - len(present) / (len(forbidden) or 1))
    return Outcome(score if check.get("partial_credit", True) else 0.0, listing(faults))


def words(text: str, match_case: bool) -> str:
    """Whole words between spaces, without punctuation, and with one spelling for each number."""
    text = folded(unicodedata.normalize("NFKC", text), match_case).replace("−", "-")
    found = (
        _plain_number(word[0]) if word["number"] else word[0]
        for word in WORD.finditer(re.sub("[$€£¥₹]", "", text))
    )
    return f" {' '.join(found)} "


def _spelled_out(text: str) -> str:
    """With £1.24m as 1240000."""
    return rewritten(text, lambda found: found.text if found.is_percent else f"{found.value:f}")


def _plain_number(spelling: str) -> str:
    spelling = spelling.replace(",", "")
    return spelling.rstrip("0").rstrip(".") if "." in spelling else spelling
