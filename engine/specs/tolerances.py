"""How far a number may be off: as the prompt says, or else no further than its last place."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from engine.prompts import precision
from engine.prompts.prompt import name_pattern
from engine.prompts.stated import Bound, stated_bounds
from engine.shapes.figures import Figure
from engine.shapes.geometry import METRES_IN_A_DEGREE
from engine.shapes.values import folded
from engine.specs.brief import Brief
from engine.specs.settings import Tolerance


def _word(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|[\W_])(?:{'|'.join(words)})(?:$|[\W_])", re.IGNORECASE)


COORDINATE = _word("(lat|latitude)", "lon", "lng", "long", "longitude")
LENGTH = _word("[mck]?m", "[xyz]", r"\w*met(?:re|er)s?", r"\w+ing", "coordinates")
COUNT = _word(
    *("count", "n", "no", "num", "number", "qty", "quantity", "units", "id", "rank", "year"),
    *("days", "pos", "start", "end", "cents", "pence", "length", "bytes", "port"),
)
PERCENT = re.compile(r"(?i)%|pct|per ?cent|_pc\b")
# A figure with more places than these was not rounded by anyone.
ROUNDED_PLACES = 6


@dataclass
class Numbers:
    """One field of the expert's answer. `others` names all the fields of its file."""

    brief: Brief
    file: str
    name: str = ""
    values: Sequence[Decimal] = ()
    others: Collection[str] = ()
    as_percent: bool = False
    """0.19 was written 19%."""
    in_hundreds: bool = False
    """19 was."""
    may_be_count: bool = True

    def __post_init__(self) -> None:
        self.values = [value for value in self.values if value.is_finite()]
        self.rivals = [other for other in self.others if other != self.name]
        sizes = sorted(map(abs, self.values)) or [Decimal(10**9)]
        self.usual, self.largest = sizes[len(sizes) // 2] or sizes[-1], sizes[-1]
        self.shift = 2 * self.as_percent
        self.is_whole = self.may_be_count and all(
            not v.scaleb(self.shift) % 1 for v in self.values if abs(v) < 1e20
        )
        self.places = max((-int(value.as_tuple().exponent) for value in self.values), default=0)

    @cached_property
    def is_copied(self) -> bool:
        given = self.brief.input_figures
        return self.may_be_count and all(abs(value) in given for value in self.values[:200])

    def tolerance(self) -> Tolerance:
        if (said := self.stated() or self.by_rounding()) is not None:
            return said
        if self.is_copied or (self.is_whole and (self.usual < 100 or COUNT.search(self.name))):
            return Tolerance()
        # Nothing is said, so the expert's rounding is a habit, and a right answer may have another.
        half = _half(max(self.places, 0)) if self.places <= ROUNDED_PLACES else 0
        may_round = not self.is_whole and not COORDINATE.search(self.name)
        return Tolerance(absolute=half, relative=0 if half else 1e-6, rounded=may_round)

    def by_rounding(self) -> Tolerance | None:
        """Half of the last place that the prompt asks for."""
        said = precision.roundings(self.brief.about(self.file), self.name, self.rivals)
        own = [found for found in said if found.is_own]
        digits = [found.digits for found in own or said if found.digits]
        if digits and not self.is_whole and (own or len(digits) == len(said)):
            return Tolerance(relative=float(f"5e-{min(digits)}"))
        asked = sorted(found.places + self.shift for found in said if not found.digits)
        mine = [found.places + self.shift for found in own if not found.digits]
        is_floor = any(found.is_floor for found in own or said)
        if self.is_whole:
            fitting = [
                p for p in mine or asked if all(not v % Decimal(10) ** -p for v in self.values)
            ]
            fitting = [p for p in fitting if mine or (p <= self.shift and not self.is_copied)]
            return Tolerance(absolute=_half(fitting[0])) if fitting else None
        needed = max((-int(v.normalize().as_tuple().exponent) for v in self.values), default=0)
        if (shown := [p for p in (self.places, needed) if p in asked]) and not is_floor:
            place = shown[0]
        elif mine:
            place = mine[0]
        elif finer := [place for place in asked if place > self.places]:
            # One number may end in a zero that was dropped. A whole column does not.
            may_have_dropped = len(self.values) < 5 and (
                finer[0] == self.places + 1 or not is_floor
            )
            place = finer[0] if may_have_dropped else self.places
        elif asked and (is_floor or len(self.rivals) < 2 or self.places > ROUNDED_PLACES):
            place = asked[-1]
        else:
            return None
        extra = _half(self.places) if place < needed and self.places < place + 4 else 0
        return Tolerance(absolute=float(f"{_half(place) + extra:.6g}"))

    def stated(self) -> Tolerance | None:
        bounds = list(self.bounds())
        # A count is exact, unless the words are about it or about nothing else.
        is_count = self.is_whole and self.values and self.usual < 1000 and self.rivals
        if is_count and not any(bound.own for bound in bounds):
            return None
        absolute, relative = [], []
        for bound in bounds:
            metres = precision.metres(bound.sentence)
            if (axis := COORDINATE.search(self.name)) and metres and self.largest <= 180:
                absolute.append(metres / METRES_IN_A_DEGREE * (1 if axis[1] else math.sqrt(2)))
            elif metres and self.name and not bound.own and not LENGTH.search(self.name):
                continue
            elif bound.relative:
                relative.append(float(bound.relative))
            elif bound.firm or bound.absolute <= self.usual / 10:
                absolute.append(float(bound.absolute))
        # "Half a point" has two readings, a hundred apart, and the field's own unit settles it.
        is_one_statement = len({bound.sentence for bound in bounds}) == 1
        if (
            is_one_statement
            and len(absolute) == 2
            and math.isclose(max(absolute), 100 * min(absolute))
        ):
            is_hundredfold = self.in_hundreds or PERCENT.search(self.name) or self.largest > 1
            absolute = [max(absolute) if is_hundredfold and not self.as_percent else min(absolute)]
        elif self.as_percent and not relative:
            absolute = [each / 100 if each >= self.usual / 4 else each for each in absolute]
        if (
            not bounds
            and 0
            < (loose := precision.loosely_stated(self.brief.about(self.file)))
            <= self.usual / 10
        ):
            absolute = [loose]
        if not (absolute or relative) or min(relative, default=0) >= 1:
            return None
        tight = [float(f"{min(found, default=0):.6g}") for found in (absolute, relative)]
        return Tolerance(absolute=tight[0], relative=tight[1])

    def bounds(self) -> Iterator[Bound]:
        """Those that are meant for this field, by its name or by a word of it such as "fee"."""
        prompt, names, rivals = self.brief.prompt, [self.name] * bool(self.name), list(self.rivals)

        def words(name: str) -> set[str]:
            return set(filter(prompt.names, re.findall(r"[a-z]{3,}", folded(name))))

        about = (
            text for text in self.brief.about(self.file) if name_pattern(self.name).search(text)
        )
        if not any(map(precision.SLACK.search, about)):
            shared = {word for other in rivals for word in words(other)}
            names += sorted(words(self.name) - shared)
            rivals += sorted(shared - words(self.name))
        for bound in stated_bounds(prompt, self.file, tuple(names), rivals):
            named = [each for each in names + rivals if name_pattern(each).search(bound.sentence)]
            is_foreign = not bound.own and bool(set(named) & set(rivals))
            if bound.firm or not (is_foreign or precision.is_condition(bound.sentence)):
                yield bound


def stated(brief: Brief, file: str) -> Tolerance | None:
    """What the prompt allows the numbers of a file as a whole."""
    return Numbers(brief, file).stated()


def of_figure(brief: Brief, file: str, figure: Figure) -> Tolerance:
    """For a figure in prose: a stated tolerance that suits its size, or else a stated rounding."""
    numbers = Numbers(brief, file, values=[figure.value], as_percent=figure.is_percent)
    size = float(abs(figure.value))
    for found in (numbers.stated(), numbers.by_rounding()):
        if found and found.absolute <= size / 10:
            return found
    return Tolerance()


def _half(places: int) -> float:
    return float(Decimal(5).scaleb(-places - 1))
