"""One number within a tolerance: alone in its file, in a sentence, after a label, or in a cell."""

import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any, Literal, Self

from pydantic import model_validator

from engine.checks.exact import ExactCheck
from engine.errors import Invalid
from engine.formats import read_as, read_text, shape_of, suffix
from engine.grading.work import Outcome, Settings, Work, reference_name
from engine.shapes import leaves
from engine.shapes.documents import Document, after_label
from engine.shapes.figures import Figure, figures
from engine.shapes.tables import Sheets, position
from engine.shapes.values import Notation, mismatch, quoted, within
from engine.specs.alter import with_figures
from engine.specs.brief import Brief, question
from engine.specs.settings import TEXTUAL, BaseCheck, Promise, Proposal, Sample, Tolerance, ask
from engine.specs.source import VariantSource
from engine.specs.tolerances import Numbers

LABELLED = re.compile(r"[-*#\s]*([^\W\d][^:=\t]{0,60}?)\**\s*[:=\t]\**\s*(\S.*)")
DENIAL = re.compile(r"(?:\bnot|n't|\brather than|\binstead of)\s*$", re.IGNORECASE)
HEDGE = re.compile(r"(?:\s*[^\W\d]+)?[\s,]*\b(?:or|to)(?: (?:maybe|perhaps|possibly))?\s*", re.I)
SEVERAL = (
    r"(?i)\band (?:also )?(?:how many|the (?:number|count)|what|which)|\bboth\b|\b(?:two"
    r"|three) (?:numbers|figures|things)|\bhow many\b.*\band\b"
)
CONCLUDES = re.compile(
    r"(?i)\b(?:answer|therefore|so|thus|final|result|order|need|corrected|actually)\b|\*\*"
)
ASIDE = re.compile(
    r"(?i)\(|\b(?:net|before|without|excl\w+|not|if|would|than|versus|compared|last|round\w*|plus)\b"
)
MOST_RIVALS = 3
MOST_WORDS = 60


class NumberCheck(BaseCheck):
    heading = "One number"
    about = "Alone in its file, in a sentence, after a label such as “Total:”, or in one cell."
    shapes = (Document, Sheets)
    rank = 52
    has_parts = False
    perfect = 0
    scale_unit = ("how far off it is", False)

    kind: Literal["number"] = "number"
    label: str = ask("The label before it", "", "Leave it empty if the number has none.")
    cell: str = ask("Or its cell, in a workbook", "", "Such as B7, or Summary!B7.")
    in_words: bool = ask("Words may stand around it", False)
    position: int = ask("Which number of your own text it is", 1, "Counting from 1.", ge=1)
    unit: str = ask("Its unit", "", "Such as kg. The agent is told, and may write it or not.")
    tolerance: Tolerance = Tolerance()

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.cell:
            position(self.cell.rpartition("!")[2])
            if {suffix(self.file), suffix(self.reference_file)} - {"xlsx", "xlsm"}:
                raise ValueError(f"{self.file} must end in one of: xlsx, xlsm.")
        if self.cell and self.label:
            raise ValueError("Find the number by its label or by its cell, and not by both.")
        return self

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        if suffix(name) not in ("txt", "md", "out", "dat"):
            return None
        text = read_text(brief.variant.read(name), name).strip()
        lines = [LABELLED.fullmatch(line.strip()) for line in text.splitlines() if line.strip()]
        pairs = {line[1]: line[2] for line in lines if line}
        if len(pairs) == len(lines) <= 30 and (
            len(pairs) > 1
            or brief.text == ""
            or brief.says(rf"{re.escape(next(iter(pairs), ''))}`?\s*[:=]", name)
        ):
            return cls.for_labels(brief, name, pairs) if pairs else None
        found = list(figures(text))
        if (
            not found
            or len(text.split()) > MOST_WORDS
            or (len(lines) > 1 and len(text.split()) <= 3 * len(lines))
        ):
            return None
        own = [f for f in found if not f.is_year and abs(_as_meant(f)) not in brief.prompt_figures]
        # Beside the answer, a sentence often counts what it was worked out from.
        if len({f.value for f in own}) > 1 and not brief.says(SEVERAL, name):
            own = [f for f in own if not f.text.isdigit()] or own
            own = [f for f in own if abs(f.value) not in brief.input_figures] or own
        best = max(own or found, key=lambda each: len(each.value.as_tuple().digits))
        is_code = len(text.split()) <= 2 and text[0].isalpha() and not pairs  # "Clause 14(b)"
        is_memo = suffix(name) == "md" and len({each.value for each in own}) > 1
        if is_code or is_memo or (len(text.split()) > 2 and not own):
            return None
        proposal = Proposal([cls._proposed(brief, name, best, [], position=found.index(best) + 1)])
        if len({each.value for each in own}) > 1 or (
            len(text.split()) > 2 and brief.names_an_input_value(text)
        ):
            asked = f"Is {best.text} all that {name} must state? Add a check for anything else."
            proposal.questions.append(question(asked, name, "Yes, that is the answer"))
        return proposal

    @classmethod
    def for_labels(cls, brief: Brief, name: str, pairs: dict[str, str]) -> Proposal:
        proposal = Proposal()
        for label, rest in pairs.items():
            found = list(figures(rest))
            if found and not rest[0].isalpha():
                one = cls._proposed(brief, name, found[0], list(pairs), label=label, title=label)
                proposal.checks.append(one)
            elif not brief.leaves_out(name, label, [rest], list(pairs)):
                proposal.checks.append(ExactCheck(file=name, label=label, title=label))
        if brief.text and not all(map(brief.prompt.names, pairs)):
            asked = f"Must {name} use your labels? The task does not name them all."
            proposal.questions.append(question(asked, name, "Yes, tell the agent these labels"))
        return proposal

    @classmethod
    def _proposed(
        cls, brief: Brief, name: str, found: Figure, others: list[str], **settings: Any
    ) -> Self:
        label = settings.get("label", "")
        numbers = Numbers(
            brief, name, label, [_as_meant(found)], others, in_hundreds=found.is_percent
        )
        return cls(file=name, in_words=True, tolerance=numbers.tolerance(), **settings)

    def sentences(self) -> Iterator[str]:
        number = f"a number in {self.unit}" if self.unit else "a number"
        only = "" if self.in_words else "only "
        if self.cell:
            yield f"Cell `{self.cell}` holds {number}."
        elif self.label and shape_of(self.file) is Sheets:
            yield f"One row has `{self.label}` in its first cell, and {only}{number} after it."
        elif self.label:
            yield f"One line has `{self.label}:` and then {only}{number}."
        elif self.in_words:
            yield f"It states one answer, {number}, alone or in a sentence."
        else:
            yield f"It holds {number} and nothing else."
        yield f"The number must be {self.tolerance}. Use a decimal point."

    def promise(self, variant: VariantSource) -> Promise | None:
        text = read_text(variant.read(self.reference_file), self.reference_file).strip()
        if self.label or self.cell or leaves.number(text) is None:
            return None
        return Promise(TEXTUAL | {"number_spelling"}, [("", True, self.tolerance)])

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        data = variant.read(name := self.reference_file)
        want = read_number(data, name, self.compiled())
        allowed = Decimal(str(self.tolerance.around(float(want))))
        steps = {
            "within the tolerance": allowed * 9 / 10,
            "past the tolerance": Decimal(str(self.tolerance.past(float(want)))),
        }
        for label, step in list(steps.items())[not allowed : 1 if self.scale else 2]:
            content = with_figures(data, name, {want: want + step})
            yield Sample(f"{self.label or 'the number'} {label}", step <= allowed, content)


async def grade(check: Settings, work: Work) -> Outcome:
    tolerance = check.get("tolerance", {})
    want = await work.expected(reference_name(check), partial(read_number, check=check))
    got = await work.submitted(check["file"], partial(read_number, check=check, want=want))
    if within(got, want, tolerance):
        return Outcome(1.0, f"{float(got):.15g} is right.", measure=0.0)
    error = min(float(abs(got - want)), sys.float_info.max)
    return Outcome(0.0, f"The number {mismatch(got, want, tolerance)}.", measure=error)


def read_number(data: bytes, name: str, check: Settings, want: Decimal | None = None) -> Decimal:
    """Without `want`, the file is the reference."""
    if check.get("cell"):
        where, text = f"{name}, cell {check['cell']}", _cell(data, name, check["cell"])
    elif check.get("label"):
        where, text = f"{name}, {quoted(check['label'])}", _labelled(data, name, check)
    else:
        where, text = name, read_text(data, name).strip()
    if check.get("in_words") and (found := list(figures(text))):
        if want is not None:
            return _among(found, text, want, check.get("tolerance", {}), where)
        if (position := check.get("position", 1)) <= len(found):
            return _as_meant(found[position - 1])
    if unit := check.get("unit"):
        text = text.removesuffix(unit).strip()
    try:
        return Notation().number(text)
    except Invalid as error:
        raise Invalid(f"{where}: {str(error).replace('is empty', 'there is no number')}.") from None


def _as_meant(found: Figure) -> Decimal:
    """12% is 12, as it is where the sign is left off."""
    return found.readings[-1] if found.is_percent else found.value


def _among(
    found: list[Figure], text: str, want: Decimal, tolerance: Settings, where: str
) -> Decimal:
    """A sentence may hold other numbers, but not offer several answers or deny the right one."""
    right = [each for each in found if each.states(want, tolerance, rounded=False, around="")]
    right = [each for each in right if not DENIAL.search(text[: each.start][-30:])]
    others = [each for each in found if each not in right and not each.is_year]
    if not right:
        got = min((_as_meant(each) for each in others or found), key=lambda got: abs(got - want))
        if within(got, want, tolerance):
            raise Invalid(f"{where} denies the right answer.")
        return got
    rivals = [each for each in others if abs(_as_meant(each) - want) <= abs(want) / 2]
    gaps = (text[min(a.end, b.end) : max(a.start, b.start)] for a in right for b in others)
    if len({each.value for each in rivals}) > MOST_RIVALS or any(map(HEDGE.fullmatch, gaps)):
        raise Invalid(f"{where} offers more than one answer.")
    # The right figure may be only a step towards another, which the last sentence concludes with.
    *earlier, last = re.split(r"(?<=[.!?])\s+|\n", text)
    is_concluded = (
        CONCLUDES.search(last)
        and not ASIDE.search(last)
        and not any(map(CONCLUDES.search, earlier))
    )
    if is_concluded and right[-1].end <= len(text) - len(last) and found[-1] in rivals:
        return _as_meant(found[-1])
    return min(right[0].readings, key=lambda got: abs(got - want))


def _cell(data: bytes, name: str, address: str) -> str:
    title, _, cell = address.rpartition("!")
    row, column = position(cell)
    book = read_as(Sheets, data, name)
    title = book.title(title.strip("'") or next(iter(book.sheets), ""), name)
    cells = dict(book.sheets[title]).get(row, [])
    return cells[column] if column < len(cells) else ""


def _labelled(data: bytes, name: str, check: Settings) -> str:
    """What follows the label on its line. Two different answers under one label are no answer."""
    label = check["label"]
    # "Total tax: 5" is another line than "Total: 5".
    answers = {rest for rest in after_label(read_text(data, name), label) if not rest[:1].isalpha()}
    if not answers:
        raise Invalid(f"{name} has no line that gives {quoted(label)} and a number.")
    if len(answers) > 1:
        raise Invalid(f"{name} gives {quoted(label)} {len(answers)} different values.")
    return answers.pop()
