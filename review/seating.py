"""Review's part in seating: who is fit, who may change a seat, and what follows."""

from functools import partial

from django.db import transaction

from core.errors import Refused
from experts.models import Role, User
from review.availability import their_time
from review.models import Excusal, ReviewPolicy, Round
from review.rounds import lock_round, reseat, settle
from review.visibility import Standing
from workflow import committees, seats
from workflow.access import Access
from workflow.lifecycle import Seen
from workflow.models import Seat, Task

Kind = Seat.Kind
KINDS = [(kind.value, kind.label) for kind in (Kind.REVIEWER, Kind.CHAIR)]


def take_seat(round_: Round, person: User, kind: Seat.Kind, policy: ReviewPolicy) -> Seat:
    """A reviewer's turn starts now; a chair's, when the reviews are in."""
    if not (person.is_reviewer or person.is_admin):
        raise Refused(f"{person} is not a reviewer. Give them that role first.")
    if round_.seats(kind).filter(user=person).exists():
        raise Refused(f"{person} already has that seat.")
    reviews = kind == Kind.REVIEWER
    days = policy.review_days if reviews else None
    with their_time(person):
        return seats.fill(
            round_.task, person, kind, round=round_.number, days=days, waiting=reviews
        )


@transaction.atomic
def appoint(task: Task, *, by: User, seen: Seen, person: User, kind: str) -> None:
    by.require(Role.ADMIN)
    round_ = _lock_for_chair(task, by, seen)
    if kind == Kind.CHAIR:
        seats.revoke(round_.seats(Kind.CHAIR).exclude(user=person))
    take = partial(take_seat, round_, person, Kind(kind), ReviewPolicy.load())
    committees.appoint(round_.task, person, take, by=by)
    settle(round_)


def replace(task: Task, *, by: User, seat: int, only_if_spare: bool = False) -> None:
    """Take a seat away, and let assignment find someone else."""
    from review.assignment.planning import plan  # NumPy and OR-Tools load before the lock is held

    with transaction.atomic():
        task = _lock_for_chair(task, by).task
        taken = committees.take_away(task, dict(KINDS), seat, by=by)
        _excuse(task, taken, declined=False)
        round_, kind = lock_round(task), Kind(taken[0].kind)
        needed = round_.quorum if kind == Kind.REVIEWER else 1
        if not only_if_spare or round_.seats(kind).count() >= needed:
            return
        if round_.held or not ReviewPolicy.load().automatic:
            raise committees.NobodyToSpare(
                f"This task's seats are not filled automatically. If you take {taken[0].user}'s "
                "away, it stays empty until an admin seats someone."
            )
        if all(offer.kind != kind for offer in plan(task.rounds.filter(pk=round_.pk))[round_.pk]):
            raise committees.nobody_for(taken[0])


@transaction.atomic
def decline(task: Task, *, by: User, seen: Seen, reason: str, conflict: bool = False) -> None:
    task = lock_round(task, seen).task
    mine = committees.decline(task, dict(KINDS), by=by, reason=reason, conflict=conflict)
    _excuse(task, mine, declined=True)


def _lock_for_chair(task: Task, user: User, seen: Seen | None = None) -> Round:
    round_ = lock_round(task, seen)
    Standing(Access(round_.task, user), round_).require_chair()
    return round_


def _excuse(task: Task, given_up: list[Seat], *, declined: bool) -> None:
    Excusal.objects.bulk_create(Excusal(seat=each, declined=declined) for each in given_up)
    reseat(task)
