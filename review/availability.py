"""Who can review, how much, and when."""

from collections import defaultdict
from datetime import date, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from experts.models import User
from review.models import Absence, ReviewerProfile, ReviewPolicy
from workflow.models import Seat


def panel() -> QuerySet[User]:
    """Everyone who may review or chair."""
    people = User.objects.filter(Q(is_reviewer=True) | Q(is_admin=True), is_active=True)
    return people.select_related("reviewer_profile")


def load_of(user: User, policy: ReviewPolicy) -> int:
    own = ReviewerProfile.of(user).max_open
    return policy.max_open if own is None else own


def their_time(user: User) -> timezone.override:
    """Inside this, mail and exports give times in the person's own zone."""
    return timezone.override(ReviewerProfile.of(user).zone)


def away(policy: ReviewPolicy) -> set[int]:
    """Those who are away today, or for more than half of the days that a review may take."""
    today = timezone.localdate()
    days = [today + timedelta(days=n) for n in range(policy.review_days)]
    missed: dict[int, set[date]] = defaultdict(set)
    for absence in Absence.objects.filter(first_day__lte=days[-1], last_day__gte=today):
        missed[absence.user_id] |= {d for d in days if absence.first_day <= d <= absence.last_day}
    return {user for user, lost in missed.items() if today in lost or 2 * len(lost) > len(days)}


def absence_from(seat: Seat) -> Absence | None:
    """The first that takes days from an open seat, between today and when it is due."""
    if seat.user is None or seat.ended_at:
        return None
    today = timezone.localdate()
    until = max(today, timezone.localdate(seat.due_at)) if seat.due_at else today
    ahead = (each for each in seat.user.absences.all() if each.last_day >= today)
    return next((each for each in ahead if each.first_day <= until), None)
