"""Finding conflicts that nobody has declared."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone

from experts.models import User
from review.models import LiftedConflict
from review.ties import Person, Ties
from workflow import seats
from workflow.models import Seat, Task

COAUTHORSHIP_LASTS = timedelta(days=730)
REASONS = {
    "coauthor": "Wrote another task with an author",
    "affiliation": "Has the same affiliation as an author",
    "domain": "Has the same e-mail domain as an author",
}


def tied_to(task_ids: Collection[int]) -> dict[int, dict[int, str]]:
    """For each task: the people who could judge it but are tied to an author, and how."""
    everyone = User.objects.filter(is_active=True).order_by()
    columns = ["pk", "email", "affiliation", "is_reviewer", "is_admin", "is_engineer", "is_qc"]
    rows = everyone.values_list(*columns)
    people = [Person(pk, email, place, any(roles)) for pk, email, place, *roles in rows]
    written = Seat.objects.filter(kind=Seat.Kind.AUTHOR).order_by()
    authors, teams = defaultdict(set), defaultdict(set)
    for task, user in written.filter(task__in=task_ids).values_list("task", "user"):
        authors[task].add(user)
    recent = written.held().filter(
        created_at__gte=timezone.now() - COAUTHORSHIP_LASTS, task__revision__isnull=False
    )
    for task, user in recent.values_list("task", "user"):
        teams[task].add(user)
    ties = Ties(people, [team for team in teams.values() if len(team) > 1])
    lifted = set(LiftedConflict.objects.values_list("task", "user"))
    return {
        task: {
            user: REASONS[kind]
            for user, kind in ties.to(authors[task]).items()
            if (task, user) not in lifted
        }
        for task in task_ids
    }


def record_ties(task: Task, tied: dict[int, str]) -> None:
    """Once recorded, a conflict binds every gate. Call this with the task locked."""
    new = User.objects.filter(pk__in=tied).exclude(conflicts__task=task)
    for person in new:
        seats.add_conflict(task, person, reason=tied[person.pk])
