"""A synthetic pool of tasks in review, and a check of the assignment that is planned for it.

It is hard on purpose: tasks crowd into subfields that few reviewers know, half of the authors also
review, and loads and absences leave about 10% of room to spare.
"""

import random
import time
from collections import Counter
from dataclasses import dataclass
from itertools import product

from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from experts.models import User
from review.assignment.planning import plan
from review.models import Absence, ReviewerProfile, ReviewPolicy, Round
from taxonomy.models import Subfield
from workflow.models import Conflict, Revision, Seat, Stage, Task

REVIEWS, LOAD = 3, 17


@dataclass
class Truth:
    """What the seed planted, kept apart from the code that must find it again."""

    employer: dict[int, int]
    absent: set[int]
    # By round.
    authors: dict[int, list[int]]
    declared: dict[int, int]


def measure(size: int) -> dict[str, object]:
    """The clock covers reading the database, affinity, finding conflicts, and the flows."""
    truth = _seed(size, random.Random(0))
    start = time.perf_counter()
    offers = plan(Round.objects.open())
    seconds = time.perf_counter() - start

    together = {pair for team in truth.authors.values() for pair in product(team, team)}
    seats = [(pk, offer) for pk, each in offers.items() for offer in each]
    unfit = sum(
        user in truth.absent
        or user == truth.declared[pk]
        or any(
            truth.employer[author] == truth.employer[user] or (author, user) in together
            for author in truth.authors[pk]
        )
        for pk, (user, _, _) in seats
    )
    overloaded = sum(n > LOAD for n in Counter(offer[:2] for _, offer in seats).values())
    short = sum(len({offer.user_id for offer in offers[pk]}) != REVIEWS + 1 for pk in truth.authors)
    reviews = [offer.affinity for _, offer in seats if offer.kind == Seat.Kind.REVIEWER]
    return {
        "tasks": size,
        "reviewers": len(truth.employer) // 2,
        "seconds": round(seconds, 2),
        "violations": unfit + overloaded + short,
        "reviews": len(reviews),
        "mean_affinity": round(sum(reviews) / len(reviews)),
    }


@transaction.atomic
def _seed(size: int, rng: random.Random) -> Truth:
    subfields = list(Subfield.objects.current().prefetch_related("occupations"))
    ReviewPolicy.objects.create(quorum=REVIEWS, max_open=LOAD)
    panel = max(20, round(size * 300 / 1490))
    firms = [rng.randrange(60) for _ in range(2 * panel)]
    people = User.objects.bulk_create(
        User(name=f"Sample {n}", email=f"p{n}@firm{firm}.example", is_reviewer=n < panel)
        for n, firm in enumerate(firms)
    )
    reviewers = people[:panel]
    for reviewer in reviewers:
        reviewer.subfields.set(known := rng.sample(subfields, 3))
        ReviewerProfile.objects.create(user=reviewer, expertise=_text(rng, known, 60))
    today, absent = timezone.localdate(), rng.sample(reviewers, panel // 30)
    Absence.objects.bulk_create(Absence(user=u, first_day=today, last_day=today) for u in absent)

    fields = rng.choices(subfields, [1 / (rank + 5) for rank in range(len(subfields))], k=size)
    tasks = Task.objects.bulk_create(
        Task(stage=Stage.REVIEW, subfield=field, search_text=_text(rng, [field], 300))
        for field in fields
    )
    revisions = Revision.objects.bulk_create(Revision(task=task, number=1) for task in tasks)
    Task.objects.update(
        revision=Subquery(Revision.objects.filter(task=OuterRef("pk")).values("pk"))
    )
    tags = Revision.occupations.through
    tags.objects.bulk_create(
        tags(revision=revision, occupation=rng.choice(field.occupations.all()))
        for revision, field in zip(revisions, fields, strict=True)
    )
    rounds = Round.objects.bulk_create(
        Round(task=r.task, revision=r, number=1, quorum=REVIEWS) for r in revisions
    )
    authors = {r.pk: [p.pk for p in rng.sample(people, rng.choice([1, 1, 2]))] for r in rounds}
    Seat.objects.bulk_create(
        Seat(task=r.task, user_id=user, kind=Seat.Kind.AUTHOR)
        for r in rounds
        for user in authors[r.pk]
    )
    declared = {r.pk: rng.choice(reviewers).pk for r in rounds}
    Conflict.objects.bulk_create(Conflict(task=r.task, user_id=declared[r.pk]) for r in rounds)
    employer = {person.pk: firm for person, firm in zip(people, firms, strict=True)}
    return Truth(employer, {person.pk for person in absent}, authors, declared)


def _text(rng: random.Random, subfields: list[Subfield], length: int) -> str:
    jargon = " ".join(f"{s.description} {' '.join(s.software)}" for s in subfields).split()
    common = (f"word{int(rng.paretovariate(0.4))}" for _ in range(length * 2 // 3))
    return " ".join([*common, *rng.choices(jargon, k=length // 3)])
