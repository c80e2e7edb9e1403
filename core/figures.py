"""Scores and shares, as rules compare them and as people read them."""

from decimal import ROUND_HALF_UP, Decimal

# Graders add up floats, so full marks may come out a hair under 1.
FULL_MARKS = 1 - 1e-6


def exact(value: float) -> float:
    """Without the noise of adding floats: the mean of six times 0.2 is 0.2."""
    return round(value, 9)


def percent(share: float) -> str:
    return f"{(_thousandths(share) * 100).normalize():f}%"


def score(value: float) -> str:
    return f"{_thousandths(value):f}".removesuffix("0")


def _thousandths(value: float) -> Decimal:
    """A half goes up. Only full marks read as full, and only nothing as nothing."""
    step, size = Decimal("0.001"), abs(value)
    rounded = Decimal(str(exact(size))).quantize(step, ROUND_HALF_UP)
    if 1 - FULL_MARKS < size < FULL_MARKS:
        rounded = min(max(rounded, step), 1 - step)
    return -rounded if value < 0 else rounded
