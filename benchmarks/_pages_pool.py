"""The pool for `scripts/bench pages`. Its small vocabulary makes every task match the search."""

import random

from django.db import connection, transaction
from django.db.models import OuterRef, Subquery
from django.urls import reverse
from django.utils import timezone

from core.errors import Invalid
from experts.models import User
from review.models import Review, Round, Verdict
from taxonomy.models import Subfield
from workflow.models import Draft, Revision, Seat, Stage, Task

WORDS = [
    "bridge",
    "claim",
    "crop",
    "dose",
    "fleet",
    "flux",
    "hull",
    "loan",
    "score",
    "turbine",
    "yield",
]


def pages(task: Task) -> dict[str, str]:
    return {
        "review_dashboard": reverse("review:table"),
        "task_list": reverse("workflow:tasks"),
        "search": reverse("workflow:tasks") + "?q=turbine",
        "review_page": reverse("review:task", args=[task.pk]),
        "overview": reverse("home"),
    }


def seed(size: int) -> tuple[User, Task]:
    if User.objects.exists():
        raise Invalid("This benchmark fills its database, so DATABASE_URL must name an empty one.")
    with transaction.atomic():
        chair = User.objects.create(email="chair@example.org", name="Sample Chair", is_admin=True)
        tasks = add_tasks(size)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    return chair, tasks[0]


def add_tasks(size: int) -> list[Task]:
    rng, now, subfields = random.Random(0), timezone.now(), list(Subfield.objects.current())

    def words(count: int) -> str:
        return " ".join(rng.choices(WORDS, k=count))

    first = User.objects.count()
    people = User.objects.bulk_create(
        User(email=f"p{first + n}@example.org", name=f"Sample {n}", is_reviewer=n < 100)
        for n in range(400)
    )
    drafts = [
        Draft(title=words(5), deliverable=words(40), description=words(300)) for _ in range(size)
    ]
    for draft in drafts:
        draft.subfield = rng.choice(subfields)
        listed = {"title": draft.title, "subfield": draft.subfield}
        draft.task = Task(stage=Stage.REVIEW, search_text=draft.search_text, **listed)
    tasks = Task.objects.bulk_create(draft.task for draft in drafts)
    Draft.objects.bulk_create(drafts)
    revisions = Revision.objects.bulk_create(
        Revision(task=draft.task, number=1, **draft.own_fields()) for draft in drafts
    )
    latest = Subquery(Revision.objects.filter(task=OuterRef("pk")).values("pk"))
    Task.objects.filter(revision=None).update(revision=latest)
    rounds = Round.objects.bulk_create(
        Round(task=r.task, revision=r, number=1, quorum=3, state=Round.State.READY, mean=5)
        for r in revisions
    )
    Seat.objects.bulk_create(
        Seat(task=task, user=rng.choice(people[100:]), kind=Seat.Kind.AUTHOR) for task in tasks
    )
    Seat.objects.bulk_create(
        Seat(task=task, user=rng.choice(people[:100]), kind=Seat.Kind.CHAIR, waiting_since=now)
        for task in tasks
    )
    seats = Seat.objects.bulk_create(
        Seat(task=task, user=user, kind=Seat.Kind.REVIEWER, ended_at=now)
        for task in tasks
        for user in rng.sample(people[:100], 3)
    )
    scores = {"representative": 4, "complex": 4, "verifiable": 4, "confidence": 3}
    votes = {"vote": Verdict.ACCEPT, "first_vote": Verdict.ACCEPT}
    Review.objects.bulk_create(
        Review(round=rounds[n // 3], seat=seat, for_authors=words(40), **scores, **votes)
        for n, seat in enumerate(seats)
    )
    return tasks
