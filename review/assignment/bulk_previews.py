"""A bulk assignment as an admin reads it."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import QuerySet

from experts.models import User
from review.models import Batch, Offer, Round
from review.visibility import chaired_rounds
from workflow.models import Seat


@dataclass(frozen=True)
class Place:
    person: User
    kind: str
    # Out of 100.
    affinity: int
    held: bool


@dataclass(frozen=True)
class Planned:
    round: Round
    places: list[Place]
    # The seats that nobody could be found for.
    empty: int


def batches(user: User) -> QuerySet[Batch]:
    """Only their own: another admin's may cover tasks with which they are in conflict."""
    return Batch.objects.filter(made_by=user).select_related("job")


def planned(batch: Batch) -> list[Planned]:
    """The rounds with empty seats first."""
    rounds = (
        chaired_rounds(batch.made_by).filter(pk__in=batch.plan).select_related("task__subfield")
    )
    people = User.objects.in_bulk({offer[0] for each in batch.plan.values() for offer in each})
    held = set(batch.seats.held().values_list("task", "user", "kind"))
    others = Seat.objects.held().filter(
        task__in=rounds.values("task"), kind__in=[Seat.Kind.REVIEWER, Seat.Kind.CHAIR]
    )
    before = Counter(others.exclude(batches=batch).values_list("task", "round"))
    found = []
    for round_ in rounds.defer("task__search_text"):
        offers = [Offer(*offer) for offer in batch.plan[str(round_.pk)]]
        places = [
            Place(people[user], kind, round(points / 10), (round_.task_id, user, kind) in held)
            for user, kind, points in offers
        ]
        wanted = round_.quorum + 1 - before[round_.task_id, round_.number]
        found.append(Planned(round_, places, max(0, wanted - len(places))))
    return sorted(found, key=lambda each: -each.empty)
