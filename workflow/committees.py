"""Changing a committee by hand, in the same way at every gate. Call these with the task locked.

The gate says who may do it and who is fit for a seat, and fills whatever is left empty.
"""

from collections.abc import Callable, Collection

from core.errors import Forbidden, Refused
from experts.models import User
from workflow import conflicts, seats
from workflow.history import record_for_committee
from workflow.models import Seat, Task


class NobodyToSpare(Refused):
    """The seat would stay empty. Raising this undoes the change, so the person can be asked."""


def appoint(task: Task, person: User, take_seat: Callable[[], Seat], *, by: User) -> None:
    """An admin's choice may pass loads, absences, subfields and the quorum, but no conflict."""
    if tie := conflicts.tied_to([task.pk])[task.pk].get(person.pk):
        raise Refused(f"{person} is in conflict. {tie}.")
    record_for_committee(task, f"seated a {_holder(take_seat())}", by, about=person)


def take_away(task: Task, kinds: Collection[str], seat: int, *, by: User) -> list[Seat]:
    found = task.seats.open().filter(pk=seat, kind__in=kinds)
    if not (taken := list(found)):
        raise Refused("That seat has ended: its work is in, or it was already given up.")
    record_for_committee(task, f"took a {_holder(taken[0])}'s seat away", by, about=taken[0].user)
    seats.tell_released(task, found)
    seats.revoke(found)
    return taken


def nobody_for(seat: Seat) -> NobodyToSpare:
    return NobodyToSpare(
        f"Nobody is free to take over from {seat.user} as {_holder(seat)}. If you take the seat "
        "away, it stays empty until somebody is, or an admin seats someone."
    )


def decline(
    task: Task, kinds: Collection[str], *, by: User, reason: str, conflict: bool
) -> list[Seat]:
    mine = task.seats.open().filter(user=by, kind__in=kinds)
    if not (declined := list(mine)):
        raise Forbidden("You have no open seat on this committee.")
    record_for_committee(
        task, "declined their seat", by, note="In conflict." if conflict else reason
    )
    seats.revoke(mine)
    if conflict:
        conflicts.add(task, by, reason=reason)
    return declined


def _holder(seat: Seat) -> str:
    return seat.get_kind_display().lower().replace("qc", "QC")
