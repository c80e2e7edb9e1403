"""Fault reports, quarantine and repair. Where `by` is None, the portal itself is acting."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from core.errors import Invalid, Refused
from experts.models import User
from experts.services import notify
from implementation import packages
from qc import committee, gate, queries
from qc.models import Fault
from qc.services import BACK_TO
from review.rounds import lock_round, settle
from workflow.access import Access
from workflow.history import record
from workflow.lifecycle import Seen, lift_quarantine, lock, move
from workflow.models import Entry, Stage, Task, Variant
from workflow.outlet.rules import is_taken_down

State = Fault.State
OPEN_FROM_VISITORS = 5
VISITORS_TEXT = 5000


def can_report(task: Task) -> bool:
    return task.stage not in queries.CLOSED


def shown_to(access: Access) -> QuerySet[Fault]:
    """A report may quote answers, so those who may not see the reference read only their own."""
    faults = access.task.faults.select_related("variant", "reporter").order_by("-id")
    return faults if access.sees_hidden else faults.filter(reporter=access.user)


@transaction.atomic
def report(task: Task, *, by: User, text: str, variant: Variant | None = None) -> Fault:
    """For anyone who can see the task: the caller has made sure of that."""
    task = lock(task)
    if not can_report(task):
        raise Refused(f"This task is “{task.get_stage_display()}”, so it takes no fault reports.")
    return _open(task, by, text, variant)


def public_task(slug: str) -> Task:
    """One that was admitted here, and has been public. Any other answers 404."""
    released = Variant.objects.filter(ever_public=True, admissions__isnull=False)
    return get_object_or_404(Task, slug=slug, pk__in=released.values("task"))


@transaction.atomic
def report_as_visitor(task: Task, *, text: str) -> None:
    """Visitors need no account, so only a few of their reports can wait at once."""
    task = lock(task)
    if not can_report(task):
        raise Refused("This task is no longer kept up, so it takes no fault reports.")
    if task.faults.filter(key=Fault.VISITOR, state=State.OPEN).count() >= OPEN_FROM_VISITORS:
        raise Refused("Several reports on this task are waiting to be read. Try again in a week.")
    _open(task, None, text, None, key=Fault.VISITOR)


@transaction.atomic
def raise_alarm(task: Task, *, key: str, text: str, variant: Variant | None = None) -> Fault | None:
    """None if this alarm has been raised for this package before, however it was ruled on."""
    task = lock(task)
    package = packages.current(task)
    same = task.faults.filter(key=key, variant=variant, package=package)
    if same.exists() or not can_report(task):
        return None
    return _open(task, None, text, variant, key=key)


def awaiting_ruling(task: Task) -> QuerySet[Fault]:
    """The open reports, and upheld ones that have come back to QC with nothing changed."""
    unmended = [fault.pk for fault in queries.unmended(task)] if task.stage == Stage.QC else []
    return task.faults.filter(Q(state=State.OPEN) | Q(pk__in=unmended))


@transaction.atomic
def dismiss(task: Task, *, by: User, fault: int, reason: str) -> None:
    found = _lock_for_ruling(task, by, fault)
    _close(found, State.DISMISSED, "dismissed a fault report", by, reason)


@transaction.atomic
def mark_repaired(task: Task, *, by: User, fault: int, reason: str) -> None:
    """For a true fault that was mended while its report stood open."""
    found = _lock_for_ruling(task, by, fault)
    if not queries.has_changed_since(found):
        raise Refused("The task has not changed since this report, so nothing has repaired it.")
    _close(found, State.REPAIRED, "found a reported fault to be repaired", by, reason)


@transaction.atomic
def quarantine(
    task: Task,
    *,
    by: User | None = None,
    reason: str,
    variant: Variant | None = None,
    seen: Seen | None = None,
    fault: int | None = None,
) -> None:
    """Take the task, or one variant, out of the pool.

    Any admin may do this, even its author: it admits nothing and publishes nothing. From someone
    who may rule, it upholds the open reports on it, or only the one that `fault` names.
    """
    task = lock(task, seen)
    if by and not by.is_admin:
        committee.require_ruler(task, by)
    if variant is None:
        entry = move(task, Stage.QUARANTINED, "quarantined the task", by=by, note=reason)
    else:
        _require_live(task, variant)
        if task.stage != Stage.ADMITTED:
            raise Refused("A variant is quarantined alone only while its task is admitted.")
        if not task.variants.filter(pk=variant.pk, quarantined=False).update(quarantined=True):
            raise Refused(f"The variant “{variant}” is already quarantined.")
        entry = record(task, f"quarantined the variant “{variant}”", by=by, note=reason)
        notify(task.authors, "qc/fault", task=task, news=f"Its variant “{variant}” is quarantined")
    about = task.faults.filter(variant=variant) if variant else task.faults.all()
    about = about.filter(pk=fault) if fault else about
    upheld = {"state": State.UPHELD, "quarantine": entry}
    if not (by and committee.may_rule(task, by) and _rule(about, ruling=reason, **upheld)):
        _write(task, entry, reason, variant, key=Fault.QUARANTINE, **upheld)
    gate.advance(task)


@transaction.atomic
def repair(task: Task, *, by: User, seen: Seen, to: str, reason: str) -> None:
    """Send an admitted or quarantined task to the "engineer" or the "expert".

    What the expert then changes decides whether review sees it again. QC always does.
    """
    task = lock(task, seen)
    if not (by.is_admin or Access(task, by).is_author):
        committee.require_ruler(task, by)
    if task.stage not in (Stage.ADMITTED, Stage.QUARANTINED):
        raise Refused("Only an admitted or a quarantined task is sent for repair.")
    move(task, BACK_TO[to], f"sent the task to the {to} for repair", by=by, note=reason)
    # Only a ruling closes a report: one that is left open comes before the next committee.
    if committee.may_rule(task, by):
        _rule(task.faults.all(), state=State.UPHELD, ruling=reason)


@transaction.atomic
def lift(task: Task, *, by: User, seen: Seen, reason: str, variant: Variant | None = None) -> None:
    """Undo one quarantine, and nothing else. A report that it upheld is open again."""
    task = lock(task, seen, at=Stage.ADMITTED if variant else Stage.QUARANTINED)
    committee.require_ruler(task, by)
    if is_taken_down(task, task.revision):
        raise Refused("This task was taken down, and comes back only in a new revision.")
    upheld = task.faults.filter(state=State.UPHELD)
    if variant:
        if not task.variants.filter(pk=variant.pk, quarantined=True).update(quarantined=False):
            raise Refused(f"The variant “{variant}” is not quarantined.")
        record(task, f"lifted the quarantine of the variant “{variant}”", by=by, note=reason)
        upheld = upheld.filter(variant=variant, quarantine__to_stage="")
    else:
        upheld = upheld.filter(quarantine=lift_quarantine(task, by=by, reason=reason))
    upheld.filter(key=Fault.QUARANTINE).update(state=State.DISMISSED, ruling=reason)
    upheld.update(state=State.OPEN, ruling="", quarantine=None)
    if task.stage == Stage.REVIEW:
        settle(lock_round(task))
    gate.advance(task)


def _lock_for_ruling(task: Task, by: User, fault: int) -> Fault:
    task = lock(task)
    committee.require_ruler(task, by)
    if (found := awaiting_ruling(task).filter(pk=fault).first()) is None:
        raise Refused("That report is not open. Someone may have ruled on it first.")
    return found


def _close(fault: Fault, state: Fault.State, text: str, by: User, reason: str) -> None:
    fault.state, fault.ruling = state, reason
    fault.save(update_fields=["state", "ruling"])
    record(fault.task, text, by=by, note=reason, link=_link(fault.task))
    gate.advance(fault.task)


def _open(task: Task, by: User | None, text: str, variant: Variant | None, key: str = "") -> Fault:
    if variant:
        _require_live(task, variant)
    unattended = "took a visitor's fault report" if key == Fault.VISITOR else "raised an alarm"
    entry = record(
        task, "reported a fault" if by else unattended, by=by, note=text, link=_link(task)
    )
    fault = _write(task, entry, text, variant, key=key)
    gate.advance(task)
    admins = committee.impartial(task).filter(is_admin=True)
    seated = User.objects.filter(seats__in=task.seats.open())
    told = {*admins, *(person for person in seated if Access(task, person).sees_hidden)} - {by}
    notify(filter(None, told), "qc/fault", task=task, news="A fault has been reported")
    return fault


def _write(task: Task, entry: Entry, text: str, variant: Variant | None, **fields: Any) -> Fault:
    return task.faults.create(
        variant=variant,
        package=packages.current(task),
        reporter=entry.actor,
        reporter_kind=entry.actor_kind,
        text=text,
        **fields,
    )


def _rule(faults: QuerySet[Fault], **ruling: Any) -> int:
    return faults.filter(state=State.OPEN).update(**ruling)


def _require_live(task: Task, variant: Variant) -> None:
    if not queries.live_variants(task).filter(pk=variant.pk).exists():
        raise Invalid(f"“{variant}” is not a variant of the task's current revision.")


def _link(task: Task) -> str:
    return reverse("qc:task", args=[task.pk]) + "#faults"
