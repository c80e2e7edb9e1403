"""Variants by their task's origin and latest verdict, and by the pool that they are in."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import F, QuerySet

from releases.pools import Pool, pools_of
from review.models import Decision, Verdict
from workflow.models import RevisionVariant, Stage, Task, Variant

CLOSED = "closed"
PLACES = {
    **{pool.value: pool.label for pool in (Pool.PUBLIC, Pool.PRIVATE, Pool.RETIRED, Pool.PENDING)},
    CLOSED: "Rejected or withdrawn",
}


@dataclass(frozen=True)
class Row:
    origin: str
    verdict: str  # Empty where there has been none.
    tasks: int
    variants: dict[str, int]

    @property
    def label(self) -> str:
        return Verdict(self.verdict).label if self.verdict else "No verdict"

    @property
    def origin_label(self) -> str:
        return Task.Origin(self.origin).label

    @property
    def total(self) -> int:
        return sum(self.variants.values())


def rows(tasks: QuerySet[Task]) -> list[Row]:
    """Only what has been submitted counts: each task's current revision."""
    ids = tasks.values("pk")
    decisions = Decision.objects.filter(round__task__in=ids).order_by("pk")
    latest = dict(decisions.values_list("round__task", "verdict"))
    frozen = RevisionVariant.objects.filter(revision__task__revision=F("revision"))
    variants = Variant.objects.filter(task__in=ids, pk__in=frozen.values("variant"))
    pools = pools_of(variants)
    members: dict[tuple[str, str], set[int]] = defaultdict(set)
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for pk, task, origin, stage in variants.values_list(
        "pk", "task", "task__origin", "task__stage"
    ):
        key, pool = (origin, latest.get(task, "")), pools.get(pk, Pool.PENDING)
        closed = pool == Pool.PENDING and stage in (Stage.REJECTED, Stage.WITHDRAWN)
        members[key].add(task)
        counts[key][CLOSED if closed else pool.value] += 1
    return [
        Row(*key, len(members[key]), {place: counts[key][place] for place in PLACES})
        for origin in Task.Origin.values
        for verdict in [*Verdict.values, ""]
        if (key := (origin, verdict)) in members
    ]
