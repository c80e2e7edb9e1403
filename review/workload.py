"""Reviewers' load, turnaround and agreement, over the tasks of which the reader is independent."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median

from django.utils import timezone

from experts.models import Role, User
from review.agreement import ordinal_alpha
from review.availability import away, load_of, panel
from review.models import CRITERIA, Review, ReviewPolicy, Verdict
from review.visibility import chaired_rounds
from workflow.models import Seat

DAY = 24 * 3600


@dataclass
class Workload:
    person: User
    load: int
    away: bool
    open: int = 0
    overdue: int = 0
    declined: int = 0
    chairing: int = 0
    days: list[float] = field(default_factory=list)

    @property
    def done(self) -> int:
        return len(self.days)

    @property
    def median_days(self) -> float | None:
        return round(median(self.days), 1) if self.days else None


@dataclass(frozen=True)
class Agreement:
    measure: str
    alpha: float | None
    rounds: int


def workloads(reader: User) -> list[Workload]:
    reader.require(Role.ADMIN)
    policy, now = ReviewPolicy.load(), timezone.now()
    absent = away(policy)
    table = {
        person.pk: Workload(person, load_of(person, policy), person.pk in absent)
        for person in panel()
    }
    seats = Seat.objects.filter(
        task__in=chaired_rounds(reader).values("task"),
        kind__in=[Seat.Kind.REVIEWER, Seat.Kind.CHAIR],
        user__in=table,
    )
    columns = ["user", "kind", "created_at", "ended_at", "due_at"]
    for user, kind, seated, ended, due, submitted, declined in seats.values_list(
        *columns, "review__submitted_at", "excusal__declined"
    ):
        row = table[user]
        row.declined += bool(declined)
        if submitted:
            row.days.append((submitted - seated).total_seconds() / DAY)
        elif ended is None:
            row.overdue += bool(due and due < now)
            row.open += kind == Seat.Kind.REVIEWER
            row.chairing += kind == Seat.Kind.CHAIR
    return list(table.values())


def agreement(reader: User) -> list[Agreement]:
    reader.require(Role.ADMIN)
    reviews = Review.objects.counted().filter(round__in=chaired_rounds(reader))
    ranks = {verdict.value: verdict.rank for verdict in Verdict}
    by_round = defaultdict(list)
    for round_, first, last, *scores in reviews.values_list(
        "round", "first_vote", "vote", *CRITERIA
    ):
        by_round[round_].append((ranks[first], ranks[last], *scores))
    units = [each for each in by_round.values() if len(each) > 1]
    return [
        Agreement(measure, ordinal_alpha([row[n] for row in unit] for unit in units), len(units))
        for n, measure in enumerate(["first vote", "final vote", *CRITERIA])
    ]
