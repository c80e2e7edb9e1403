"""Figures and names as a prompt spells them."""

from collections.abc import Iterable
from decimal import Decimal


def figure(number: float) -> str:
    """0.00001 and not 1e-05."""
    return f"{Decimal(f'{number:.12g}'):f}"


def percent(share: float) -> str:
    return f"{figure(round(share * 100, 1))}%"


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def case(match_case: bool) -> str:
    return "Letter case counts." if match_case else "Letter case does not matter."
