"""Single values of an output, and wrong values of the same type and look."""

import datetime
import math
import re
import string
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

PLAIN_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d{0,17})(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?")
NUMERAL = re.compile(
    rf"(?P<before>\s*[$€£]?)(?P<digits>-?[1-9]\d{{0,2}}(?:,\d{{3}})+(?:\.\d+)?"
    rf"|{PLAIN_NUMBER.pattern})"
    r"(?P<after>\s*%?| [A-Za-zµ°][\w/²³]{0,7})"
)
DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
FILE_NAME = re.compile(r"([\w/-]+)(\.[a-z][a-z\d]{1,4})")
SHIFTED = str.maketrans(
    string.ascii_lowercase + string.ascii_uppercase + string.digits,
    "hijklmnopqrstuvwxyzabcdefg" + "HIJKLMNOPQRSTUVWXYZABCDEFG" + "7456892131",
)
OPPOSITES = {"true": "false", "yes": "no", "y": "n", "pass": "fail", "on": "off"}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}


def is_leaf(node: Any) -> bool:
    return not isinstance(node, dict | list)


def leaves(node: Any) -> Iterator[Any]:
    if is_leaf(node):
        yield node
    else:
        for child in node.values() if isinstance(node, dict) else node:
            yield from leaves(child)


def is_prose(value: Any) -> bool:
    return isinstance(value, str) and len(value.split()) > 5


def is_blank(value: Any) -> bool:
    return value is None or value == ""


def number(value: Any) -> Decimal | None:
    """The finite number that a value is or spells, such as 3, "12.50", "$1,200" or "4.2 kg"."""
    if isinstance(value, str):
        match = NUMERAL.fullmatch(value)
        return Decimal(match["digits"].replace(",", "")) if match else None
    if type(value) is int or (isinstance(value, float) and math.isfinite(value)):
        return Decimal(str(value))
    return None


def magnitude(value: Any) -> Decimal:
    return abs(number(value) or Decimal(0))


def last_place(value: Any) -> Decimal:
    """One unit in the last digit that the number is written with."""
    parsed = number(value)
    return Decimal(1).scaleb(0 if parsed is None else int(parsed.as_tuple().exponent))


def moved(value: Any, step: Decimal) -> Any:
    """A number plus `step`, in the type and with the signs and unit that it had."""
    result = (number(value) or 0) + step
    if isinstance(value, str) and (match := NUMERAL.fullmatch(value)):
        result = Decimal(match["digits"].replace(",", "")) + step
        digits = f"{result:,f}" if "," in match["digits"] else f"{result:f}"
        return match["before"] + digits + match["after"]
    return int(result) if isinstance(value, int) and result == int(result) else float(result)


def far_step(value: Any, beyond: Decimal = Decimal(0)) -> Decimal:
    """A distance that no tolerance covers, in whole units so that the format stays."""
    return Decimal(math.ceil(3 * magnitude(value) + 3 * beyond + 7))


def far(value: Any, beyond: Decimal = Decimal(0)) -> Any:
    """A plainly wrong value that still looks like its kind."""
    if isinstance(value, bool):
        return not value
    if number(value) is not None:
        return moved(value, far_step(value, beyond))
    if isinstance(value, datetime.date):
        return value + datetime.timedelta(days=1000)
    if not isinstance(value, str) or not value.strip():
        return 777.0 if isinstance(value, float) else "wrong"
    if opposite := OPPOSITES.get(value.lower()):
        return (
            opposite
            if value.islower()
            else opposite.upper()
            if value.isupper()
            else opposite.title()
        )
    if DATE.search(value):
        return DATE.sub(lambda date: f"{int(date[1]) + 4}-{date[2]}-{date[3]}", value)
    stem, ending = _split_ending(value)
    shifted = stem.translate(SHIFTED) + ending
    return shifted if shifted != value else "wrong"


def near(value: Any) -> Any:
    """A near miss of a label, code or date: the next day, or one character more."""
    if isinstance(value, datetime.date):
        return value + datetime.timedelta(days=1)
    if date := DATE.search(value):
        day = int(date[3])
        return f"{value[: date.start(3)]}{day + 1 if day < 28 else day - 1:02}{value[date.end() :]}"
    stem, ending = _split_ending(value)
    return stem + ("7" if stem[-1].isdigit() else "q") + ending


def _split_ending(value: str) -> tuple[str, str]:
    """A file's name with another ending would not be taken for an answer at all."""
    found = FILE_NAME.fullmatch(value)
    return (found[1], found[2]) if found else (value, "")


def placeholder(value: Any, sign: int = 1) -> Any:
    """A stand-in of the same type that is right only by a miracle."""
    if isinstance(value, bool):
        return not value
    if number(value) is None:
        return "TODO"
    filler = sign * (10 ** (len(str(int(magnitude(value)))) + 5) - 1)
    return str(filler) if isinstance(value, str) else type(value)(filler)


def shown(value: Any) -> str:
    text = "null" if value is None else str(value)
    return f"`{text[:40]}…`" if len(text) > 40 else f"`{text}`" if text else "a blank"
