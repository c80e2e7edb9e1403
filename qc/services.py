"""A committee member's moves."""

from collections.abc import Collection

from django.db import transaction

from core.errors import Invalid, Refused, Stale
from experts.models import User
from implementation import packages, runs
from implementation.models import Run
from qc import committee, gate
from qc.models import Check, Signoff
from workflow import seats
from workflow.history import record
from workflow.lifecycle import Seen, lock, move
from workflow.models import Seat, Stage, Task

BACK_TO = {"engineer": Stage.IMPLEMENTATION, "expert": Stage.CHANGES}


@transaction.atomic
def sign(
    task: Task,
    *,
    by: User,
    seen: Seen,
    package: str,
    checks: Collection[str],
    caveats: Collection[int] = (),
    note: str = "",
) -> Signoff:
    """`package` is the hash that the member saw, and `caveats` the ids that they countersign."""
    task = lock(task, seen, at=Stage.QC)
    seat = seats.require_seat(task, by, Seat.Kind.QC)
    if seat.round == committee.WATCH:
        raise Refused("Your seat is for ruling on what is still open. It signs nothing.")
    judged = packages.current(task)
    if judged is None or not gate.is_proven(task):
        raise Refused(gate.UNPROVEN)
    if judged.hash != package:
        raise Stale("Another package came to QC after you opened this page. Check that one.")
    if waiting := gate.solve_blockers(task):
        raise Refused(" ".join(waiting))
    if unsigned := [f"“{check.label}”" for check in Check if check not in checks]:
        raise Invalid(f"Sign all four checks, or send the task back. Left: {', '.join(unsigned)}.")
    if left := judged.all_caveats().exclude(pk__in=caveats).first():
        raise Invalid(f"Countersign each caveat, or send the task back. Left: {left.text}")
    signoff = Signoff.objects.create(seat=seat, package=judged, note=note)
    signoff.caveats.set(judged.all_caveats())
    seats.end(task.seats.filter(pk=seat.pk))
    record(task, f"signed the four checks for {judged}", by=by, actor_kind=seat.kind, note=note)
    gate.advance(task)
    return signoff


@transaction.atomic
def send_back(task: Task, *, by: User, seen: Seen, to: str, reason: str) -> None:
    """One member's no is enough. `to` is "engineer" or "expert"."""
    task = lock(task, seen, at=Stage.QC)
    seat = seats.require_seat(task, by, Seat.Kind.QC)
    text = f"sent the task back to the {to}"
    move(task, BACK_TO[to], text, by=by, actor_kind=seat.kind, note=reason)


@transaction.atomic
def rerun(task: Task, *, by: User) -> Run:
    """Audit the package again, rather than take the engineer's run on trust."""
    task = lock(task, at=Stage.QC)
    committee.require_ruler(task, by)
    if (package := packages.current(task)) is None:
        raise Refused(gate.UNPROVEN)
    if package.evidence().filter(job__ended_at=None).exists():
        raise Refused("This package is already being run. Wait for that run.")
    return runs.queue(package, by=by)
