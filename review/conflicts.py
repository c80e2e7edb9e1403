"""Declaring a conflict, and lifting one."""

from django.db import transaction

from core.errors import Forbidden, Refused
from core.jobs import enqueue
from experts.models import User
from review.models import LiftedConflict
from review.rounds import lock_round, settle
from workflow import seats
from workflow.access import Access
from workflow.history import record
from workflow.lifecycle import lock
from workflow.models import Conflict, Entry, Seat, Stage, Task


@transaction.atomic
def declare(task: Task, *, by: User, reason: str, email: str = "") -> None:
    """One's own conflict or, by their address, someone else's.

    An unknown address is answered like a known one, so that authors cannot list the reviewers.
    """
    task = lock(task)
    access = Access(task, by)
    if access.is_author:
        if not task.is_editable:
            raise Refused("Authors name conflicts before they submit, or between rounds.")
        reason = f"Named by an author: {reason}"
    elif email and not (by.is_admin and access.is_independent):
        raise Forbidden("Only authors and independent admins can declare someone else's conflict.")
    person = User.objects.filter(email=email.lower()).first() if email else by
    if person is None and not access.is_author:
        raise Refused(f"Nobody here has the address {email}.")
    if person is None or task.seats.filter(user=person, kind=Seat.Kind.AUTHOR).exists():
        return
    _log(task, "declared a conflict", by)
    seats.add_conflict(task, person, reason=reason[:200])
    _reseat(task)


@transaction.atomic
def lift(conflict: Conflict, *, by: User) -> None:
    task = lock(conflict.task)
    if not (by.is_admin and Access(task, by).is_independent):
        raise Forbidden("Only an independent admin can lift a conflict.")
    LiftedConflict.objects.get_or_create(task=task, user=conflict.user)
    _log(task, "lifted a conflict", by)
    conflict.delete()
    _reseat(task)


def _log(task: Task, text: str, by: User) -> None:
    # Not whose, or why: from that, the chair could tell who the authors are.
    record(task, text, by=by, audience=Entry.Audience.COMMITTEE)


def _reseat(task: Task) -> None:
    if task.stage == Stage.REVIEW:
        settle(lock_round(task))
        enqueue("review.assign", task_id=task.pk)
