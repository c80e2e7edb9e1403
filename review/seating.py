"""One seat at a time: filling it by hand, declining it, taking it away."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.errors import Forbidden, Refused
from core.jobs import enqueue
from experts.models import Role, User
from experts.services import notify
from review.availability import their_time
from review.detection import tied_to
from review.models import Excusal, ReviewPolicy, Round
from review.rounds import lock_round, settle
from review.visibility import Standing
from workflow import seats
from workflow.access import Access
from workflow.history import record
from workflow.lifecycle import Seen
from workflow.models import Entry, Seat, Task

Kind = Seat.Kind
KINDS = [(kind.value, kind.label) for kind in (Kind.REVIEWER, Kind.CHAIR)]


def take_seat(round_: Round, person: User, kind: Seat.Kind, policy: ReviewPolicy) -> Seat:
    """A reviewer's turn starts now; a chair's, when the reviews are in."""
    if not (person.is_reviewer or person.is_admin):
        raise Refused(f"{person} is not a reviewer. Give them that role first.")
    if round_.seats(kind).filter(user=person).exists():
        raise Refused(f"{person} already has that seat.")
    reviews = kind == Kind.REVIEWER
    due_at = timezone.now() + timedelta(days=policy.review_days) if reviews else None
    with their_time(person):
        return seats.fill(
            round_.task, person, kind, round=round_.number, due_at=due_at, waiting=reviews
        )


@transaction.atomic
def appoint(task: Task, *, by: User, seen: Seen, person: User, kind: str) -> None:
    """An admin's choice may pass loads, absences and the quorum, but never a conflict."""
    by.require(Role.ADMIN)
    round_ = lock_round(task, seen)
    Standing(Access(round_.task, by), round_).require_chair()
    if tie := tied_to([task.pk])[task.pk].get(person.pk):
        raise Refused(f"{person} is in conflict. {tie}.")
    if kind == Kind.CHAIR:
        seats.revoke(round_.seats(Kind.CHAIR).exclude(user=person))
    take_seat(round_, person, Kind(kind), ReviewPolicy.load())
    _log(round_, f"seated a {kind}", by, about=person)
    settle(round_)


@transaction.atomic
def replace(task: Task, *, by: User, seat: int) -> None:
    """Take a seat away, and let assignment find someone else."""
    round_ = lock_round(task)
    Standing(Access(round_.task, by), round_).require_chair()
    if not (found := list(_open_seats(round_).filter(pk=seat))):
        raise Refused("That seat has ended: its review is in, or it was already given up.")
    _log(round_, f"took a {found[0].kind}'s seat away", by, about=found[0].user)
    notify(User.objects.filter(seats=seat), "review/released", task=round_.task)
    _excuse(round_, found, declined=False)


@transaction.atomic
def decline(task: Task, *, by: User, seen: Seen, reason: str, conflict: bool = False) -> None:
    round_ = lock_round(task, seen)
    if not (mine := list(_open_seats(round_).filter(user=by))):
        raise Forbidden("You have no open seat in this round.")
    _log(round_, "declined their seat", by, "In conflict." if conflict else reason)
    if conflict:
        seats.add_conflict(round_.task, by, reason=reason[:200])
    _excuse(round_, mine, declined=True)


def _open_seats(round_: Round) -> QuerySet[Seat]:
    return round_.task.seats.open().filter(kind__in=dict(KINDS))


def _excuse(round_: Round, given_up: list[Seat], *, declined: bool) -> None:
    seats.revoke(Seat.objects.filter(pk__in=[each.pk for each in given_up]))
    Excusal.objects.bulk_create(Excusal(seat=each, declined=declined) for each in given_up)
    settle(round_)
    enqueue("review.assign", task_id=round_.task_id)


def _log(round_: Round, text: str, by: User, note: str = "", about: User | None = None) -> None:
    record(round_.task, text, by=by, note=note, about=about, audience=Entry.Audience.COMMITTEE)
