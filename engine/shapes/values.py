"""Numbers, dates and text as people write them, and when two of them are the same."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from engine.errors import Invalid

PLAIN = re.compile(r"[-+]?(\d{1,320}\.?\d{0,320}|\.\d{1,320})(e[-+]?\d{1,3})?", re.I | re.A)
GROUPED = re.compile(r"[1-9]\d{0,2}([,' ])(\d{2,3}\1)*\d{3}(\.\d*)?", re.A)
EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
SIGNS = str.maketrans("−–\u2010’", "---'", "$€£¥₹")
HYPHENS = str.maketrans("\u2010\u2011", "--", "\xad")
SWAP_MARKS = str.maketrans(",.", ".,")
SLASH_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4})\b(.*)", re.A)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?", re.A)
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# dateutil alone would take "May", "1.5" and "1.2.3" for dates, and "UTC+3" for three hours behind.
WHOLE_DATE = re.compile(
    r"(?:\d{4}[/.-]\d\d?[/.-]\d\d?|\d\d?([/.-])\d\d?\1\d{4}"
    rf"|(?:\d\d?[ -]{MONTH}|{MONTH} \d\d?,)[ -]\d{{4}})"
    r"(?:[T ]\d\d?:[\d:.]+ ?(?:[AP]M|Z|[-+][\d:]+)?)?",
    re.A | re.I,
)
CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")
DURATION = re.compile(r"(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)", re.A)
# Fractions pass through binary floats and spreadsheets, which keep 15 digits.
FLOAT_NOISE = Decimal("1e-14")

# What a formula reads as when it was saved without its result, and cannot be worked out here.
UNCALCULATED = "#UNCALCULATED!"
NOT_AVAILABLE = {"", "n/a", "na", "nan", "none", "null", "-", "–", "—", "*", "**", "#", "#n/a"}
# Excel counts days from here. Five digits reach from 1927 to 2173.
SERIAL_DATE, DAY_ZERO = re.compile(r"[1-9]\d{4}(\.\d+)?", re.A), datetime(1899, 12, 30)

Tolerance = Mapping[str, float]


class Notation(NamedTuple):
    """How one file or column writes numbers and dates. None means that nothing in it tells."""

    decimal_mark: str | None = "."
    day_first: bool | None = None

    @classmethod
    def of(cls, cells: Iterable[str], default_mark: str | None = ".") -> "Notation":
        marks, orders = set(), set()
        for cell in set(cells):
            if "." in marks and PLAIN.fullmatch(cell):
                continue  # It can tell nothing new, and most cells are like it.
            if found := SLASH_DATE.match(cell):
                if int(found[1]) > 12 or found[2] == ".":
                    orders.add(True)
                elif int(found[3]) > 12:
                    orders.add(False)
                continue
            digits = _unsigned(cell)[0]
            with_point, with_comma = _read(digits), _read(digits.translate(SWAP_MARKS))
            if (with_point is None) != (with_comma is None):
                marks.add("," if with_point is None else ".")
        mark = default_mark if not marks else marks.pop() if len(marks) == 1 else None
        return cls(mark, orders.pop() if len(orders) == 1 else None)

    def number(self, text: str) -> Decimal:
        """Reads 1234.5, 1.2345e3, $1,234.50, 1.234,50, (12) and 12.5%, which is 0.125."""
        if self.decimal_mark != "," and PLAIN.fullmatch(text):
            return Decimal(text)
        digits, factor = _unsigned(text)
        readings = [_read(digits), _read(digits.translate(SWAP_MARKS))]
        if self.decimal_mark == ",":
            readings.reverse()
        elif self.decimal_mark is None and "," in digits and EITHER_WAY.fullmatch(digits):
            raise Invalid(
                f"{quoted(text)} could have a decimal comma or a thousands comma; "
                "write it with a decimal point and no separators"
            )
        for reading in readings:
            if reading is not None:
                return reading if factor == 1 else reading * factor
        raise Invalid(_not_a("number", text))

    def date(self, text: str) -> datetime:
        if SERIAL_DATE.fullmatch(text):
            return DAY_ZERO + timedelta(seconds=round(float(text) * 86400))
        if found := SLASH_DATE.fullmatch(text):
            day, month = int(found[1]), int(found[3])
            if self.day_first is None and day != month and max(day, month) <= 12:
                raise Invalid(f"{quoted(text)} could be day or month first; write YYYY-MM-DD")
        with suppress(ValueError, OverflowError):
            moment = _moment(text, day_first=bool(found and self.day_first))
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        raise Invalid(_not_a("date such as 2024-03-31", text))


def cell_text(value: Any) -> str:
    """A value from a typed format, as a person would write it in a table."""
    match value:
        case None:
            return ""
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            # A spreadsheet keeps 15 digits. Any more are binary noise, as in 0.30000000000000004.
            whole = value.is_integer() and abs(value) < 2**53
            return "" if value != value else str(int(value)) if whole else f"{value:.15g}"
        case datetime():
            moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            moment = (moment + timedelta(milliseconds=500)).replace(microsecond=0)
            return moment.isoformat(" ").removesuffix(" 00:00:00")
        case date() | time():
            return value.isoformat()
        case timedelta():
            # As a time of day is written, so that [mm]:ss and mm:ss read alike.
            hours, rest = divmod(abs(value), timedelta(hours=1))
            return f"{'-' * (value.days < 0)}{hours:02}{(DAY_ZERO + rest).time().isoformat()[2:]}"
        case bytes():
            return value.hex()
    return str(value)


def seconds_of(text: str) -> float | None:
    """Of a duration such as 1:15:30. With two parts, it could be hours or minutes."""
    found = DURATION.fullmatch(text)
    return int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3]) if found else None


def same_moment(one: str, other: str) -> bool:
    """Whether both spell one date and time, as 2024-03-01T09:00Z and 2024-03-01 09:00 do."""
    with suppress(Invalid):
        is_dated = all(re.match(r"\d{4}[/.-]", text) for text in (one, other))
        return is_dated and Notation().date(one) == Notation().date(other)
    return False


def half_place(number: Decimal) -> Decimal:
    """How far from the true value a number may be, if it is that value rounded as it is shown."""
    return Decimal(5).scaleb(int(number.as_tuple().exponent) - 1)


def within(got: Decimal, want: Decimal, tolerance: Tolerance) -> bool:
    whole = got == got.to_integral_value() and want == want.to_integral_value()
    noise = 0 if whole else FLOAT_NOISE * abs(want)
    if abs(got - want) <= allowance(want, tolerance) + noise:
        return True
    places = max(-int(got.as_tuple().exponent), 2, 2 - want.adjusted())
    return (
        bool(tolerance.get("rounded")) and abs(got - want) <= Decimal(5).scaleb(-places - 1) + noise
    )


def allowance(want: Decimal, tolerance: Tolerance) -> Decimal:
    """The larger of the absolute and the relative tolerance."""
    absolute, relative = (Decimal(str(tolerance.get(key, 0))) for key in ("absolute", "relative"))
    return max(absolute, relative * abs(want))


def mismatch(got: Decimal, want: Decimal, tolerance: Tolerance) -> str:
    allowed = allowance(want, tolerance)
    margin = f" ± {float(allowed):.6g}" if allowed else ""
    places = 2 - allowed.adjusted() if allowed else 300
    shown = [f"{round(float(number), places):.15g}" for number in (got, want)]
    return f"is {shown[0]}, but should be {shown[1]}{margin}"


def folded(text: str, match_case: bool = False) -> str:
    """Text with the differences that nobody can see taken out, and letter case unless it counts."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    text = text if text.isascii() else text.translate(HYPHENS)
    return text if match_case else text.casefold()


def quoted(text: str) -> str:
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"


def _moment(text: str, day_first: bool) -> datetime:
    if ISO_DATE.fullmatch(text):  # 20 times as fast, which a long time series needs.
        return datetime.fromisoformat(text)
    if not WHOLE_DATE.fullmatch(text):
        raise ValueError(text)
    from dateutil.parser import parse

    return parse(text, dayfirst=day_first)


def _not_a(kind: str, text: str) -> str:
    if text == UNCALCULATED:
        return "is a formula that was saved without its result; recalculate and save the workbook"
    return f"{quoted(text)} is not a {kind}" if text else "is empty"


def _unsigned(text: str) -> tuple[str, Decimal]:
    """The digits, and what the sign, brackets and per cent sign around them multiply them by."""
    text = unicodedata.normalize("NFKC", text).translate(SIGNS).strip()
    factor = Decimal(1)
    if text.startswith("(") and text.endswith(")"):
        text, factor = text[1:-1], -factor
    elif text.startswith("-"):
        text, factor = text[1:], -factor
    elif text.endswith("-"):
        text, factor = text[:-1], -factor
    else:
        text = text.removeprefix("+")
    if text.endswith("%"):
        text, factor = text[:-1], factor / 100
    return text.strip(), factor


def _read(digits: str) -> Decimal | None:
    if grouped := GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
    return Decimal(digits) if PLAIN.fullmatch(digits) and digits[0] not in "+-" else None
