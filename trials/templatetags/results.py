"""Figures of trials as people read them. What was not measured is a dash, never a zero."""

from django import template

from core import figures

register = template.Library()


@register.filter
def score(value: float | None) -> str:
    return "—" if value is None else figures.score(value)


@register.filter
def percent(value: float | None) -> str:
    return "—" if value is None else figures.percent(value)


@register.filter
def dollars(value: float | None) -> str:
    if value is None:
        return "—"
    return "<$0.01" if 0 < value < 0.005 else f"${value:,.2f}"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "—"
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds >= size * 1.5:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.{0 if seconds >= 10 else 2}f} s"
