from typing import Any

from django import template

from review.availability import absence_from
from workflow.models import Seat

register = template.Library()


@register.inclusion_tag("review/_away.html")
def away(seat: Seat) -> dict[str, Any]:
    return {"absence": absence_from(seat)}
