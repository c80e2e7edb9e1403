"""What the signed-in pages read."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from core import blobs
from qc.queries import live_variants
from releases import eligibility, publishing
from releases.models import Move, Proposal, Recheck, Release, Sweep
from releases.pools import pool
from releases.withheld_files import is_reference
from workflow.access import Access
from workflow.models import Seat, Task
from workflow.outlet.rules import is_taken_down


@dataclass(frozen=True)
class File:
    path: str
    size: int
    sha256: str
    is_reference: bool = False


def files(proposal: Proposal) -> list[File]:
    """Exactly what the bundle holds."""
    references = {
        path
        for part in publishing.parts_of(proposal)
        for path in part.manifest
        if is_reference(part.slug, path)
    }
    stored = blobs.load(proposal.contents.get("manifest", {}))
    return [File(path, blob.size, blob.hash, path in references) for path, blob in stored.items()]


def candidates(proposal: Proposal, words: str = "") -> QuerySet[Task]:
    """The tasks that could be pinned in."""
    included = proposal.moves.filter(action__in=Move.INCLUDED).values("task")
    tasks = Task.objects.filter(pk__in=eligibility.releasable().values("variant__task"))
    for word in words.split():
        tasks = tasks.filter(Q(title__icontains=word) | Q(subfield__name__icontains=word))
    tasks = tasks.exclude(pk__in=included).annotate(variant_count=Count("revision__variants"))
    return tasks.select_related("subfield").order_by("title", "pk")


def has_standing(access: Access) -> bool:
    """Whether to offer the task's Pool tab."""
    if access.user.is_admin or access.holds(Seat.Kind.ENGINEER):
        return True
    return access.task.variants.filter(admissions__isnull=False).exists()


def standing(access: Access) -> dict[str, Any]:
    task = access.task
    listed = task.listings.shown().values("release")
    return {
        "variants": live_variants(task).annotate(pool=pool()),
        "releases": Release.objects.filter(pk__in=listed),
        "takedowns": task.takedowns.all(),
        "is_down": is_taken_down(task, task.revision),
        "can_erase": task.takedowns.filter(erases=False).exists(),
        "can_pin": access.user.is_admin
        and Proposal.objects.exists()
        and bool(eligibility.admissions_of([task.pk])),
    }


def sweeps() -> QuerySet[Sweep]:
    outcome = Recheck.Outcome
    return Sweep.objects.annotate(
        tasks=Count("rechecks"),
        passed=Count("rechecks", filter=Q(rechecks__outcome=outcome.PASSED)),
        quarantined=Count("rechecks", filter=Q(rechecks__outcome=outcome.QUARANTINED)),
        left=Count("rechecks", filter=Q(rechecks__job__ended_at=None)),
    ).order_by("-id")


def rechecks(sweep: Sweep) -> QuerySet[Recheck]:
    """What needs a look comes first."""
    rows = sweep.rechecks.select_related("package__task", "job").defer("package__manifest")
    return rows.alias(calm=Q(outcome__in=["", Recheck.Outcome.PASSED])).order_by("calm", "id")
