"""The engineer's moves."""

import re

from django.db import transaction
from django.utils import timezone

from core.errors import Forbidden, Refused, Stale
from experts.models import Role, User
from implementation import gate, packages
from implementation.models import Run
from workflow import seats
from workflow.access import require_independent
from workflow.history import record
from workflow.lifecycle import Seen, lock, move
from workflow.models import Seat, Stage, Task

# What Markdown would take for a link or for emphasis, outside a span of code.
MARKUP = re.compile(r"(`[^`]+`)|([\\`*\[]|\b_)")


@transaction.atomic
def claim(task: Task, *, by: User, seen: Seen) -> None:
    by.require(Role.ENGINEER)
    task = lock(task, seen, at=Stage.IMPLEMENTATION)
    require_independent(by, task)
    vacancy = task.seats.open().filter(kind=Seat.Kind.ENGINEER, user=None)
    if not vacancy.update(user=by, waiting_since=timezone.now()):
        raise Stale("An engineer has already claimed this task.")
    record(task, "claimed the task", by=by, actor_kind=Seat.Kind.ENGINEER)


@transaction.atomic
def hand_back(task: Task, *, by: User, seen: Seen) -> None:
    """Offer the task to the other engineers. An admin can do this for one who has gone quiet."""
    task = lock(task, seen, at=Stage.IMPLEMENTATION)
    claimed = task.seats.open().filter(kind=Seat.Kind.ENGINEER).exclude(user=None)
    if not (by.is_admin or claimed.filter(user=by).exists()):
        raise Forbidden("Only the task's engineer, or an admin, can hand it back.")
    if not claimed.exists():
        raise Refused("Nobody has claimed this task.")
    record(task, "offered the task to the other engineers", by=by)
    seats.revoke(claimed)


@transaction.atomic
def report_gap(task: Task, *, by: User, seen: Seen, gap: str) -> None:
    """Send the task back to its authors, with what the package's last run found."""
    task = packages.lock_for_engineer(task, by, seen)
    package = packages.current(task)
    run = package.evidence().exclude(job__ended_at=None).first() if package else None
    move(
        task,
        Stage.CHANGES,
        "found a gap in the spec",
        by=by,
        actor_kind=Seat.Kind.ENGINEER,
        note=gap + (_quote_findings(run) if run else ""),
        link=run.get_absolute_url() if run else "",
    )


@transaction.atomic
def hand_over(task: Task, *, by: User, seen: Seen, package: str) -> None:
    """`package` is the hash of the package that the engineer saw."""
    task = packages.lock_for_engineer(task, by, seen)
    current = packages.current(task)
    if current and current.hash != package:
        raise Stale("The package changed after you opened this page. Reload, and check it again.")
    if (blockers := gate.blockers(current)) or current is None:
        raise Refused(f"The package is not ready for QC. {' '.join(dict.fromkeys(blockers))}")
    task.handovers.create(package=current, engineer=by)
    move(task, Stage.QC, f"sent {current} to QC", by=by, actor_kind=Seat.Kind.ENGINEER)


def _quote_findings(run: Run) -> str:
    """Each that blocks, whole. The log is for programmers, and stays behind the entry's link."""
    waived, lines = gate.waivers(run.package), []
    for found in run.report.blocking if run.report else ():
        if found.key not in waived:
            where = f" (variant “{found.variant}”)" if found.variant else ""
            text = " ".join(f"{found.title}{where}. {found.message}".split())
            lines.append("- " + MARKUP.sub(lambda match: match[1] or f"\\{match[2]}", text))
    return "\n\nThe last run found:\n\n" + "\n".join(lines) if lines else ""
