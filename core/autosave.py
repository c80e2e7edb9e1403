"""The server's side of static/js/autosave.js: telling an edit from a clash, field by field."""

from dataclasses import dataclass, field
from typing import Literal

from core.forms import tidy

# A field's value as a browser holds it: no strings if it is empty, several for several ticks.
Value = list[str]


@dataclass(frozen=True)
class Edit:
    """`base` is what the browser last knew the server to hold."""

    base: Value
    value: Value


@dataclass(frozen=True)
class Outcome:
    """`behind`: only someone else changed the field. `clash`: both did, and nothing was saved."""

    state: Literal["saved", "behind", "clash", "invalid"]
    value: Value = field(default_factory=list)
    text: str = ""


def settle(edit: Edit, stored: Value, shown: str) -> Outcome | None:
    """None if the edit should now be written. `shown` is the stored value in words."""
    base, value, stored = plain(edit.base), plain(edit.value), plain(stored)
    if value == stored:
        return Outcome("saved")
    if value == base:
        return Outcome("behind", stored)
    # A field of one line is stored without the indent that it was typed with.
    unchanged = stored in (base, [item.lstrip() for item in base])
    return None if unchanged else Outcome("clash", stored, shown)


def plain(value: Value) -> Value:
    """As a form would store it, so that a trailing space is not taken for an edit."""
    return sorted(filter(None, map(tidy, value)))
