"""How far may each number move, and is that what the prompt says?"""

import re
from dataclasses import dataclass
from decimal import ROUND_DOWN, Decimal
from typing import Any

from engine.audit import causes
from engine.audit.outline import COARSE, Address, Field, spread
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe
from engine.audit.probes.fields import reach
from engine.audit.report import Tolerance
from engine.prompts import phrases
from engine.prompts.stated import Bound
from engine.shapes.leaves import far_step, last_place, magnitude, moved, number, shown

MOST_FIELDS = 16
NEAR = Decimal("1.02")
PRECISION = Decimal("1.1")
TOO_WIDE, TOO_NARROW = Decimal("1.15"), Decimal("0.8")
AMOUNTS = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) ?(%|per ?cent)?")


@dataclass
class Measure:
    """The search for one number's bounds."""

    file: OutputFile
    field: Field
    at: Address

    def __post_init__(self) -> None:
        self.cell: Any = self.field.cells[self.at]
        self.value = number(self.cell) or Decimal(0)
        self.place = min(map(last_place, self.field.numbers.values()))
        self.bounds = self.file.bounds(self.field)
        self.stated = sorted(bound.around(self.value) for bound in self.bounds)
        # A count, or a number whose decimals the grader insists on, moves in its last place only.
        self.grid = self.place if not self.field.is_fractional or self._has_fixed_format() else None
        if self.grid and self.stated and 0 < self.stated[0] < 1 <= self.grid and self.file.is_built:
            self.grid = None
        self.below, self.above = self._search(-1), self._search(1)

    def probe(self, step: Decimal) -> Probe:
        changed = moved(self.cell, step)
        action = (
            f"Moving {self.file.describe(self.field)} from {shown(self.cell)} to {shown(changed)}"
        )
        return self.file.edited(action, {self.at: changed})

    def _passes(self, step: Decimal) -> bool:
        return self.file.prober.keeps_marks(self.probe(step))

    def _has_fixed_format(self) -> bool:
        return isinstance(self.cell, str) and not self._passes(Decimal(0) * self.place / 1000)

    def _tidy(self, step: Decimal) -> Decimal:
        unit = self.grid or Decimal(1).scaleb(step.adjusted() - 2)
        return step.quantize(unit, ROUND_DOWN) if step / unit < 10**20 else step

    def _search(self, sign: int) -> Decimal | None:
        """The longest step that keeps full marks, to within a tenth; None if all do."""
        least = self.grid or max(abs(self.value) / 10**9, Decimal("1e-12"))
        most = far_step(self.cell, reach(self.file, self.field))
        hints = [step for bound in self.stated[-1:] for step in (bound / NEAR, bound * NEAR)]
        good, bad = Decimal(0), None
        for step in map(self._tidy, [*hints, least, most]):
            if step > good and (bad is None or step < bad):
                good, bad = (step, bad) if self._passes(sign * step) else (good, step)
        if bad is None:
            return None
        while good and bad / good > PRECISION:
            step = max(self._tidy((good * bad).sqrt()), good + (self.grid or 0))
            if not good < step < bad:
                break
            good, bad = (step, bad) if self._passes(sign * step) else (good, step)
        return good

    @property
    def width(self) -> Decimal:
        """Half of the accepted range. The correct output need not lie in its middle."""
        return ((self.below or 0) + (self.above or Decimal(0))) / 2

    @property
    def widest(self) -> Decimal:
        below, above = self.below or Decimal(0), self.above or Decimal(0)
        return above if above >= below else -below

    @property
    def is_narrow(self) -> bool:
        firm = [bound.around(self.value) for bound in self.bounds if bound.firm]
        if not firm or None in (self.below, self.above):
            return False
        return self.width * PRECISION + (self.grid or 0) < TOO_NARROW * self.stated[0]


def probe_tolerances(file: OutputFile) -> None:
    fields = [f for f in file.graded if f.numbers and not file.excuses(f)]
    fields = [f for f in fields if not f.is_identifier or (file.is_built and reach(file, f))]
    if file.many_answers:
        return
    measures = [
        Measure(file, field, at)
        for field in spread(fields, len(fields) if file.is_built else MOST_FIELDS)
        if not (file.slack and len(field.cells) > 1)
        for at in _cells(file, field)
    ]
    for measure in measures:
        agrees = _judge_width(measure) and _judge_narrowness(measure, measures)
        stated = [b.around(measure.value) for b in measure.bounds if b.own or b.firm]
        if not measure.field.is_fractional and not any(bound.own for bound in measure.bounds):
            stated = stated if measure.width else []
        file.prober.report.tolerances.append(
            Tolerance(
                variant=file.prober.variant.name,
                file=file.name,
                field=measure.field.label,
                value=float(measure.value),
                below=None if measure.below is None else float(measure.below),
                above=None if measure.above is None else float(measure.above),
                stated=float(min(stated, key=lambda s: abs(s - measure.width))) if stated else None,
                agrees=agrees,
            )
        )


def _cells(file: OutputFile, field: Field) -> list[Address]:
    """The largest number, and a far smaller one that tells relative bounds from absolute."""
    cells = field.numbers
    if field.is_fractional:
        cells = {at: value for at, value in cells.items() if last_place(value) < 1}
    sizes = {at: size for at, value in cells.items() if (size := magnitude(value))}
    if not sizes:
        return list(cells)[:1]
    largest, smallest = max(sizes, key=sizes.__getitem__), min(sizes, key=sizes.__getitem__)
    is_worth_it = file.bounds(field) and sizes[largest] > 3 * sizes[smallest]
    return [largest, smallest] if is_worth_it else [largest]


def _quote(bounds: list[Bound], value: Decimal) -> str:
    widest = max(bounds, key=lambda bound: bound.around(value))
    allowed = f"The prompt allows {float(widest.around(value)):.4g}"
    return f"{allowed}: “{widest.sentence}”" if widest.sentence else f"{allowed}."


def _judge_width(measure: Measure) -> bool:
    """Report a grader that accepts more than it should. Returns whether all is well."""
    file, field, value = measure.file, measure.field, abs(measure.value)
    subject = f"{file.subject(field)}:tolerance"
    one_sided = not file.is_built and any(
        phrases.ONE_SIDED.search(sentence.text) and (not field.name or field.name in sentence.text)
        for sentence in file.prompt.about(file.name)
        if not any(sentence.text == bound.sentence for bound in measure.bounds)
    )
    is_coarse = len(field.cells) > COARSE and measure.below is None and measure.above is None
    if None in (measure.below, measure.above):
        step = far_step(measure.cell, reach(file, field)) * (-1 if measure.below is None else 1)
        why = "No limit was found on that side."
        blocking = not one_sided and not is_coarse
        is_unread = measure.below == measure.above and len(field.cells) > 1
        cause, probe = causes.PART if is_unread else causes.LOOSE, measure.probe(step)
        return file.prober.must_lose(cause, subject, probe, blocking=blocking, why=why)
    if measure.stated and measure.width <= measure.stated[-1] * NEAR:
        return True
    if any(bound.firm or bound.own for bound in measure.bounds):
        stated = measure.stated[-1]
        # A grader that rounds before it compares gains half a unit in the last place.
        slack = 0 if measure.grid else min(measure.place, stated or measure.place) / 2
        if measure.width <= stated * NEAR + slack:
            return True
        blocking = measure.width > stated * TOO_WIDE + slack and not one_sided
        why = _quote(measure.bounds, measure.value)
    else:
        share = measure.width / value if value else Decimal(0)
        is_count = not field.is_fractional and value < 10_000
        if measure.width < (1 if is_count else 5 * measure.place) or share < (
            0 if is_count else 0.015
        ):
            return True
        is_rounded = bool(file.says(phrases.ROUNDED))
        # A tolerance that is stated for another field is no sign that this one has any.
        others = {term.sentence for term in file.reading.terms if term.kind == "tolerance"}
        is_estimate = one_sided or file.says(phrases.ESTIMATE) not in ("", *others)
        if is_count:
            blocking = not is_estimate and (not is_rounded or measure.width > 1)
        else:
            blocking = not is_estimate and share > (0.03 if is_rounded else 0.11)
        why = "The prompt states no tolerance."
        if said := _mention(measure):
            blocking, why = False, f"That may be what this means: “{said}”"
    return file.prober.must_lose(
        causes.LOOSE, subject, measure.probe(measure.widest), blocking=blocking, why=why
    )


def _mention(measure: Measure) -> str:
    """A sentence with the measured tolerance in it, which may state it in words unknown to us."""
    for sentence in measure.file.prompt.about(measure.file.name):
        for amount, per_cent in AMOUNTS.findall(sentence.text):
            size = Decimal(amount) * (abs(measure.value) / 100 if per_cent else 1)
            if size / PRECISION <= measure.width <= size * NEAR and phrases.FORGIVES.search(
                sentence.text
            ):
                return sentence.text
    return ""


def _judge_narrowness(measure: Measure, measures: list[Measure]) -> bool:
    """Report a grader that refuses what the prompt allows. Returns whether all is well."""
    own = any(bound.own and bound.firm for bound in measure.bounds)
    terms = measure.file.reading.of("tolerance", measure.field.label)
    named = any(term.source == "engineer" or measure.field.name in term.sentence for term in terms)
    if not measure.is_narrow or not (measure.field.is_fractional or (own and named)):
        return True
    # A tolerance that names no field may be meant for another one that does keep to it.
    sentences = {bound.sentence for bound in measure.bounds}
    is_met_elsewhere = any(
        not other.is_narrow and other.field is not measure.field and other.field.is_fractional
        for other in measures
        if sentences & {bound.sentence for bound in other.bounds}
        and (other.place != measure.place or measure.width > measure.place / 10)
    )
    step = measure.stated[0] * TOO_NARROW
    step = step.quantize(measure.grid or Decimal(1).scaleb(step.adjusted() - 2), ROUND_DOWN)
    sign = 1 if (measure.above or 0) <= (measure.below or 0) else -1
    narrowest = min(measure.bounds, key=lambda bound: bound.around(measure.value))
    return not step or measure.file.prober.must_keep(
        causes.NARROW,
        f"{measure.file.subject(measure.field)}:tolerance",
        measure.probe(sign * step),
        blocking=own or not is_met_elsewhere,
        why=_quote([narrowest], measure.value),
    )
