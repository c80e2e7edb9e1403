"""One seat at a time: declining it, taking it away, filling it by hand."""

from django.db import transaction

from core.errors import Forbidden, Refused
from experts.models import User
from experts.services import notify
from qc import committee, gate, queries
from qc.models import BlindSolve
from review.detection import record_ties, tied_to
from workflow import seats
from workflow.access import Access
from workflow.history import record
from workflow.lifecycle import Seen, lock
from workflow.models import Entry, Seat, Stage, Task

Kind = Seat.Kind
KINDS = [(kind.value, kind.label) for kind in (Kind.QC, Kind.SOLVER)]


def may_seat(access: Access) -> bool:
    return access.user.is_admin and committee.may_rule(access.task, access.user)


@transaction.atomic
def decline(task: Task, *, by: User, seen: Seen, reason: str, conflict: bool = False) -> None:
    task = lock(task, seen)
    mine = task.seats.open().filter(user=by, kind__in=dict(KINDS))
    if not mine.exists():
        raise Forbidden("You have no open seat in this task's QC.")
    _log(task, "declined their seat", by, "In conflict." if conflict else reason)
    seats.revoke(mine)
    if conflict:
        seats.add_conflict(task, by, reason=reason[:200])
    gate.advance(task)


@transaction.atomic
def replace(task: Task, *, by: User, seat: int) -> None:
    """Take a seat from someone who has gone quiet, and seat the next best person."""
    task = _lock_for_admin(task, by)
    found = task.seats.open().filter(pk=seat, kind__in=dict(KINDS))
    if not (holders := list(User.objects.filter(seats__in=found))):
        raise Refused("That seat has ended: its work is in, or it was already given up.")
    _log(task, "took a seat in QC away", by, about=holders[0])
    notify(holders, "qc/released", task=task)
    seats.revoke(found)
    gate.advance(task)


@transaction.atomic
def appoint(task: Task, *, by: User, seen: Seen, email: str, kind: str) -> None:
    """An admin's choice may pass subfields, absences and the quorum, but never independence."""
    task = _lock_for_admin(lock(task, seen, at=Stage.QC), by)
    if (person := User.objects.filter(email=email.lower()).first()) is None:
        raise Refused(f"Nobody here has the address {email}.")
    record_ties(task, tied_to([task.pk])[task.pk])
    if kind == Kind.SOLVER:
        _appoint_solver(task, person)
    elif person in committee.candidates(task):
        committee.take_seat(task, person, Kind.QC)
    else:
        raise Refused(
            f"{person} cannot sit on this committee. A member has the QC role, has had no seat in "
            "this round, has no conflict, and neither wrote, built nor solved the task."
        )
    _log(task, f"seated a {dict(KINDS)[kind]}", by, about=person)
    gate.advance(task)


def _appoint_solver(task: Task, person: User) -> None:
    solve = queries.standing_solves(task).filter(state=BlindSolve.State.SOLVING).last()
    if solve is None:
        raise Refused("No blind solve is ready for a solver. Ask for one first.")
    if person not in committee.blind(task):
        raise Refused(
            f"{person} is in conflict, gave this task up, or may have seen its reference."
        )
    if solve.seat and solve.is_with_solver and solve.seat.user != person:
        notify(User.objects.filter(seats=solve.seat), "qc/released", task=task)
        seats.revoke(task.seats.filter(pk=solve.seat.pk))
    solve.seat = committee.take_seat(task, person, Kind.SOLVER)
    solve.save(update_fields=["seat"])


def _lock_for_admin(task: Task, user: User) -> Task:
    task = lock(task)
    if not may_seat(Access(task, user)):
        raise Forbidden("Only an admin who neither wrote nor built the task can change its seats.")
    return task


def _log(task: Task, text: str, by: User, note: str = "", about: User | None = None) -> None:
    record(task, text, by=by, note=note, about=about, audience=Entry.Audience.COMMITTEE)
