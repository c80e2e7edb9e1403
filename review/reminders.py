"""Mail that time sends: reminders of due dates, and the daily digest."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet

from experts.models import User
from experts.services import notify
from review.availability import their_time
from review.models import Reminder, ReviewerProfile, Round
from review.visibility import chaired_rounds
from workflow.models import Seat
from workflow.seats import Turn

WARNING = timedelta(days=2)
REPEAT = timedelta(days=3)
DIGEST_HOUR = 8


def _waiting() -> QuerySet[Seat]:
    seats = Seat.objects.waiting().exclude(kind=Seat.Kind.AUTHOR)
    return seats.select_related("task", "user__reviewer_profile").order_by("due_at", "pk")


def remind(now: datetime) -> None:
    """Shortly before a due date in review or QC, and every few days from then on."""
    due = _waiting().filter(due_at__lte=now + WARNING).exclude(reminder__sent_at__gt=now - REPEAT)
    for seat in due:
        with transaction.atomic():
            reminder, first = Reminder.objects.get_or_create(seat=seat, defaults={"sent_at": now})
            unsent = Reminder.objects.filter(pk=reminder.pk, sent_at__lte=now - REPEAT)
            if seat.user and (first or unsent.update(sent_at=now)):
                with their_time(seat.user):
                    notify([seat.user], "review/reminder", seat=seat, turn=Turn.of(seat), now=now)


def send_digests(now: datetime) -> None:
    """Once a day, in the reader's morning, and only if something waits for them."""
    seats = _waiting().filter(kind__in=[Seat.Kind.REVIEWER, Seat.Kind.CHAIR])
    readers = User.objects.filter(Q(pk__in=seats.values("user")) | Q(is_admin=True))
    for reader in readers.select_related("reviewer_profile"):
        profile = ReviewerProfile.of(reader)
        morning = now.astimezone(profile.zone).replace(
            hour=DIGEST_HOUR, minute=0, second=0, microsecond=0
        )
        sent = profile.digest_sent_at
        if not profile.wants_digest or now < morning or (sent and sent >= morning):
            continue
        rounds = chaired_rounds(reader).open()
        news = {
            "seats": list(seats.filter(user=reader)),
            "overdue": rounds.filter(due_at__lt=now).count(),
            "unseated": rounds.filter(state=Round.State.UNSEATED).count(),
        }
        with transaction.atomic(), their_time(reader):
            ReviewerProfile.objects.get_or_create(user=reader)
            unsent = ReviewerProfile.objects.filter(user=reader, digest_sent_at=sent)
            if unsent.update(digest_sent_at=now) and any(news.values()):
                notify([reader], "review/digest", now=now, **news)
