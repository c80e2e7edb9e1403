"""What a memo or a deck tells its reader: figures by their value, and one choice among options."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import repeat
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.grading.advice import advised, mentions, sentences_of
from engine.grading.work import Outcome, Settings, Work, tally
from engine.prompts import limits
from engine.shapes.documents import Document
from engine.shapes.figures import Figure, figures
from engine.shapes.values import folded, quoted
from engine.specs import tolerances
from engine.specs.alter import with_figures, with_text
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, Part, Proposal, Sample, Tolerance, Words, ask
from engine.specs.source import VariantSource

# Past this many different figures, a text is a list of guesses.
MOST_FIGURES = 500
MOST_PROPOSED = 12
# In such a sentence, a figure may belong to an option that it does not name.
COMPARES = re.compile(
    r"(?i)\b(?:than|against|versus|vs|compared|over|beats?|ahead|behind|its?|this)\b"
)


class Fact(Part):
    value: Words = ask("Figure", about="Such as £1,240,000, 12.5% or a variant's {{total}}.")
    name: str = ask("What it is", "", "For the feedback.")
    of: str = ask("The option that it belongs to", "", "It does not count if given to another.")
    tolerance: Tolerance = Tolerance()

    @model_validator(mode="after")
    def _is_a_figure(self) -> Self:
        if "{{" not in self.value and len(list(figures(self.value))) != 1:
            raise ValueError(f"'{self.value}' is not one figure.")
        return self


class FactsCheck(BaseCheck):
    heading = "Figures and advice in a document"
    about = "Figures count by their value, as “£1.24m” does for 1,240,000. Hidden text does not."
    shapes = (Document,)
    rank = 70
    answers = ("figures", "choice")

    kind: Literal["facts"] = "facts"
    figures: list[Fact] = ask(
        "Figures that it must state", [], "With no tolerance, one may be rounded to three digits."
    )
    options: list[Words] = ask(
        "The options that it chooses among", [], "One on each line. For two names: Lease | rent"
    )
    choice: str = ask("The option that it must recommend", "", "Denying it, or hedging, fails.")
    most_pages: int = ask("Most slides or pages", 0, "For PPTX and PDF. 0 is no limit.", ge=0)
    most_words: int = ask("Most words", 0, "0 is no limit.", ge=0)

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not (self.figures or self.choice):
            raise ValueError("Give a figure that it must state, or an option that it must choose.")
        names = {folded(name) for option in self.options for name in [option, *option.split("|")]}
        for name in filter(None, [self.choice, *(fact.of for fact in self.figures)]):
            if "{{" not in name and (len(self.options) < 2 or folded(name) not in names):
                raise ValueError(f"List '{name}' among two or more options.")
        return self

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        if formats.shape_of(name) is not Document:
            return None
        document = formats.read(brief.variant.read(name), name)
        options, choice = [], ""
        for offered in brief.option_lists():
            if len(urged := advised(document, offered)) == 1:
                options, choice = offered, urged.pop()
                break
        facts: dict[Decimal, Fact] = {}
        for said in statements(document, options):
            found, size = said.figure, abs(said.figure.value)
            is_small = found.text.isdigit() and size <= 31
            is_given = size in brief.prompt_figures or (
                size in brief.input_figures and not found.text.endswith(".0")
            )
            if not (found.is_year or is_small or is_given):
                tolerance = tolerances.of_figure(brief, name, found)
                of = said.about[0] if len(said.about) == 1 else ""
                facts.setdefault(
                    size, Fact(value=found.text, name=said.label[:80], of=of, tolerance=tolerance)
                )
        # Beside a table of the figures that were asked for, prose tends to work out more.
        tabled = {
            abs(f.value) for b in document.blocks if b.rows for f in figures(b.plain, document.text)
        }
        facts = {size: fact for size, fact in facts.items() if size in tabled} or facts
        asked = f"Which facts must {name} state?"
        if not (facts or choice):
            return Proposal(questions=[question(f"{asked} Add a check for them.", name)])
        check = cls(
            file=name,
            figures=list(facts.values())[:MOST_PROPOSED],
            options=options,
            choice=choice,
            most_pages=limits.most(brief.about(name), "slides|pages") if document.pages else 0,
            most_words=limits.most(brief.about(name), "words"),
        )
        asked += (
            " These are taken from your own. Remove any that the task does not ask for, and add "
            "what is missing."
        )
        return Proposal([check], [question(asked, name, "These are the facts")])

    def sentences(self) -> Iterator[str]:
        yield "Only what a reader sees counts: no hidden slides, hidden text or speaker's notes."
        if self.figures:
            yield "The figures that the task asks for are found by their value, however written."
        if self.choice:
            yield "Recommend one option plainly and by its name, as in “We recommend …”."
        for most, things in ((self.most_pages, "slides or pages"), (self.most_words, "words")):
            if most:
                yield f"It may have at most {most} {things}."

    def secrets(self) -> Iterator[str]:
        for fact in self.figures:
            yield (
                f"Must state {fact.value} ({fact.name or 'a figure'}), "
                f"{fact.tolerance or 'rounded or not'}"
            )
        if self.choice:
            yield f"Must recommend {self.choice}, among: {', '.join(self.options)}"

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        data = variant.read(name := self.reference_file)
        stated = [said.figure for said in statements(formats.read(data, name), [])]
        for at, fact in enumerate([] if self.scale else self.figures[:8], start=1):
            want, allowed = _value(variant.fill(fact.value)), fact.tolerance.model_dump()
            step = Decimal(f"{fact.tolerance.around(float(want)):.9g}")
            found = [f for f in stated if f.states(want, allowed, rounded=not step, around="loss")]
            steps = {"past": step * 12 / 10 or abs(want) / 10 + 1} | (
                {"within": step * 9 / 10} if step else {}
            )
            for label, moved in steps.items():
                changes = {
                    r: want + moved
                    for f in found
                    for r in [min(f.readings, key=lambda r: abs(abs(r) - abs(want)))]
                }
                yield Sample(
                    f"figure {at} {label} its tolerance",
                    label == "within",
                    with_figures(data, name, changes),
                )
        if self.choice and not self.scale:
            right = _option(self.options, variant.fill(self.choice))
            rival = next(option for option in self.options if option != right).partition("|")[0]
            opposite = with_text(data, name, lambda text: mentions(right).sub(rival.strip(), text))
            yield Sample("the opposite advice", False, opposite)


class Statement(NamedTuple):
    figure: Figure
    label: str
    """Its row and column, or its sentence."""
    about: list[str]
    """The options that it may be said of."""


async def grade(check: Settings, work: Work) -> Outcome:
    document = await work.submitted(check["file"], _read)
    options, facts = check.get("options", []), check.get("figures", [])
    said = list(statements(document, options))
    if len({each.figure.value for each in said}) > MOST_FIGURES:
        raise Invalid(f"{check['file']} has more than {MOST_FIGURES} different figures.")
    for most, count, things in [
        (check.get("most_pages"), document.pages, "slides or pages"),
        (check.get("most_words"), len(re.findall(r"\S*\w\S*", document.text)), "words"),
    ]:
        if most and count > most:
            raise Invalid(f"{check['file']} has {count} {things}, and {most} are allowed.")
    faults = [fault for fact in facts if (fault := _fault(fact, said, options))]
    if check.get("choice"):
        right, found = _option(options, check["choice"]), advised(document, options)
        if found != {right}:
            gives = (
                f"recommends {' and '.join(map(quoted, sorted(found)))}"
                if found
                else "plainly recommends no option"
            )
            faults.insert(0, f"it {gives}, but should recommend {quoted(right)}")
    total = len(facts) + bool(check.get("choice"))
    return tally(check, total - len(faults), total, "facts", faults)


def statements(document: Document, options: list[str]) -> Iterator[Statement]:
    def named(text: str) -> list[str]:
        return [option for option in options if mentions(option).search(text)]

    units = document.text
    for block in document.blocks:
        for row in block.rows:
            for heading, cell in zip([*block.rows[0], *[""] * len(row)], row, strict=False):
                label = f"{row[0]}, {heading}"
                yield from (Statement(found, label, named(label)) for found in figures(cell, units))
        for sentence in sentences_of(block.text):
            stated, about = list(figures(sentence, units)), named(sentence)
            owners = _in_turn(sentence, stated, about) or [about] * len(stated)
            yield from map(Statement, stated, repeat(sentence), owners)


def _in_turn(sentence: str, stated: list[Figure], options: list[str]) -> list[list[str]]:
    """Each figure's own option, where they alternate: "Lease costs £5, and Buy £7"."""
    places = sorted(
        (m.start(), option) for option in options for m in mentions(option).finditer(sentence)
    )
    if len(places) != len(stated):
        return []
    starts = [
        at for (place, _), found in zip(places, stated, strict=True) for at in (place, found.start)
    ]
    return [[option] for _, option in places] if starts == sorted(starts) else []


def _read(data: bytes, name: str) -> Document:
    return formats.read_as(Document, data, name, "text")


def _value(text: str) -> Decimal:
    for found in figures(text):
        return found.value
    raise CannotGrade(f"'{text}' is not a figure.")


def _option(options: list[str], name: str) -> str:
    for option in options:
        if folded(name) in map(folded, [option, *option.split("|")]):
            return option
    raise CannotGrade(f"'{name}' is not one of the options.")


def _fault(fact: Settings, said: list[Statement], options: list[str]) -> str:
    want, tolerance = _value(fact["value"]), fact.get("tolerance", {})
    found = [
        s for s in said if s.figure.states(want, tolerance, rounded=not tolerance, around=s.label)
    ]
    what = f"{fact['value']} ({fact['name']})" if fact.get("name") else fact["value"]
    if not found:
        return f"it does not state {what}"
    if fact.get("of") and all(
        s.about and _option(options, fact["of"]) not in s.about and not COMPARES.search(s.label)
        for s in found
    ):
        return f"it gives {what} to {quoted(found[0].about[0])}"
    return ""
