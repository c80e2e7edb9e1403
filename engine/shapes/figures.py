"""The numbers in running text, by their value: £1.24m, 1,240k and 1240000 are one figure."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from engine.errors import Invalid
from engine.shapes.values import Notation, Tolerance, half_place, within

MONEY = r"[$€£¥₹]|\b(?:USD|EUR|GBP|CHF|JPY|INR|CAD|AUD) ?"
FIGURE = re.compile(
    rf"(?P<sign>(?<![\w.)%])[-−–](?=\S))?(?P<money>{MONEY})? ?(?P<late_sign>(?<=[$€£¥₹])[-−])?"
    r"(?:(?<=USD|EUR|GBP)|(?<![\w.,/:])(?<![^\W\d]-))"
    r"(?P<digits>\d{1,3}(?:[ \xa0\u202f']\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*(?:e[-+]?\d\d?)?"
    r"|\.\d+)(?![\d:]|/(?!10+\b(?!/))\d|[.,]\d)"
    r"(?:(?P<percent> ?(?:%|per ?cent\b))|[ -]?(?P<scale>thousand|million|billion|bn|mn|[kmb])\b)?",
    re.IGNORECASE,
)
DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b|\b\d\d?\.\d\d?\.\d{4}\b")
POWERS = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
# A heading such as "£000" or "in millions" scales the bare numbers beneath it.
HEADINGS = {
    3: r"[$€£] ?(?:'?000s?|k)\b|\bthousands\b",
    6: r"[$€£] ?(?:m|mn|million)\b|\bmillions\b",
}
DOWN = (
    r"\b(?:loss|los[et]|negative|minus|deficit|short|down|fell|fall|de(?:crease|cline)|drop|below"
)
DOWN += r"|lower|less|outflow|cost|adverse|under|reduc|worse|invest|spend|outlay)"


class Figure(NamedTuple):
    text: str
    start: int
    end: int
    readings: tuple[Decimal, ...]
    """The likeliest first. 12% may stand for 0.12 or 12, and 5m for five million or five metres."""
    is_percent: bool = False

    @property
    def value(self) -> Decimal:
        return self.readings[0]

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"(?:19|20)\d\d", self.text))

    def states(self, want: Decimal, tolerance: Tolerance, *, rounded: bool, around: str) -> bool:
        """With `rounded`, any right rounding to three digits or more will do.

        Words `around` it can stand for a minus sign: "a loss of £5".
        """
        signs = (
            (1, -1)
            if re.search(DOWN, around, re.IGNORECASE) or f"({self.text})" in around
            else (1,)
        )
        return any(
            within(sign * got, want, tolerance)
            or (
                rounded
                and len(got.as_tuple().digits) >= 3
                and abs(sign * got - want) <= half_place(got)
            )
            for got in self.readings
            for sign in signs
        )


def figures(text: str, headings: str = "") -> Iterator[Figure]:
    """`headings` is text that may give the unit of bare numbers."""
    found = list(FIGURE.finditer(DATE.sub(lambda date: " " * len(date[0]), text)))
    notation = Notation(Notation.of(match["digits"] for match in found).decimal_mark or ".")
    headed = [power for power, unit in HEADINGS.items() if re.search(unit, headings, re.I)]
    for match in found:
        with suppress(Invalid):  # A version or a section, such as 1.2.3.
            number = notation.number(match["digits"])
            number = -number if match["sign"] or match["late_sign"] else number
            if match["percent"]:
                powers = [-2, 0]
            elif scale := (match["scale"] or "").lower():
                is_sure = match["money"] or len(scale) > 1 or scale == "k"
                powers = [POWERS[scale]] if is_sure else [0, POWERS[scale]]
            else:
                powers = [0, *headed]
            readings = tuple(number.scaleb(power) for power in powers)
            yield Figure(match[0].strip(), *match.span(), readings, bool(match["percent"]))


def rewritten(text: str, change: Callable[[Figure], str]) -> str:
    pieces, end = [], 0
    for found in figures(text):
        start = found.end - len(found.text)
        pieces += [text[end:start], change(found)]
        end = found.end
    return "".join([*pieces, text[end:]])
