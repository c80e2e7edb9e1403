from django.db import transaction
from django.urls import reverse

from core.errors import Invalid, Refused, Stale
from experts.models import User
from implementation import gate, packages
from implementation.audits.queries import finding_of, unchecked_item
from implementation.models import Caveat, Run
from workflow.history import record
from workflow.models import Entry, Seat, Task


@transaction.atomic
def waive(run: Run, finding_id: str, *, by: User, reason: str) -> Caveat:
    """Let the package pass gate 4 in spite of one finding. QC has to countersign the reason."""
    task = packages.lock_for_engineer(run.package.task, by)
    finding, package = finding_of(run, finding_id), packages.current(task)
    if package is None or package.hash != run.package.hash:
        raise Stale("This run is of an earlier package. Dry-run the current one.")
    if not finding.blocking:
        raise Refused("This is a warning, and blocks nothing.")
    if not gate.can_waive(finding):
        raise Refused("This cannot be waived: until it is fixed, the grader cannot be audited.")
    if finding.key in gate.waivers(package):
        raise Refused("This finding has already been waived.")
    waiver = package.caveats.create(
        kind=Caveat.Kind.WAIVER,
        key=finding.key,
        text=f"{finding.title}. {finding.message}",
        reason=_given(reason),
        made_by=by,
    )
    record(
        task,
        f"waived a finding of {package}: {finding.title.lower()}",
        by=by,
        actor_kind=Seat.Kind.ENGINEER,
        note=waiver.reason,
        link=f"{run.get_absolute_url()}#{finding.id}",
        audience=Entry.Audience.INSIDERS,
    )
    return waiver


@transaction.atomic
def settle(task: Task, *, by: User, package: str, item_id: str, reason: str) -> Caveat:
    """Answer for one thing that was not checked. `package` is the hash that the engineer saw."""
    task = packages.lock_for_engineer(task, by)
    current = packages.current(task)
    if current is None or current.hash != package:
        raise Stale("That is an earlier package. Dry-run the current one.")
    item = unchecked_item(current, item_id)
    if item.caveat:
        raise Refused("This has already been settled.")
    caveat = current.caveats.create(
        kind=Caveat.Kind.UNCHECKED,
        key=f"reason:{item.id}",
        text=item.text,
        reason=_given(reason),
        made_by=by,
    )
    record(
        task,
        f"settled a part of {current} that was not checked",
        by=by,
        actor_kind=Seat.Kind.ENGINEER,
        note=caveat.reason,
        link=reverse("implementation:task", args=[task.pk]),
        audience=Entry.Audience.INSIDERS,
    )
    return caveat


def _given(reason: str) -> str:
    if not reason.strip():
        raise Invalid("Give a reason that QC can check.")
    return reason.strip()
