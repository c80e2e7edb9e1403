"""Which tasks resemble a text. Only tasks that the person may see are ever compared."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Q

from experts.models import Role, User
from experts.services import notify
from sourcing.models import Fingerprint
from taxonomy import live_tagger
from taxonomy.tagging.likeness import NEAR_DUPLICATE, likeness
from taxonomy.tagging.text_fit import Query, split_programs
from workflow.access import independent_people, visible_tasks
from workflow.models import Revision, Spec, Stage, Task

NEIGHBOURS = 10


@dataclass(frozen=True)
class Neighbour:
    task: Task
    likeness: float

    @property
    def is_near_duplicate(self) -> bool:
        return self.likeness >= NEAR_DUPLICATE


def query_of(spec: Spec) -> Query:
    """Without the evaluation spec, which not everyone who sees a task may read."""
    summary = f"{spec.description}\n{spec.deliverable}".strip()
    query = Query(spec.title, summary, split_programs(spec.software))
    if embedder := live_tagger.embedder():
        query.vector = embedder.embed([query.text])[0]
    return query


def neighbours(user: User, task: Task, query: Query) -> list[Neighbour]:
    """The submitted tasks that are most like the text, the closest first."""
    others = visible_tasks(user).exclude(pk=task.pk).exclude(stage=Stage.WITHDRAWN)
    prints = Fingerprint.objects.filter(revision__in=others.values("revision"))
    scores = {
        pk: likeness(
            query, frozenset(stems.split()), np.frombuffer(vector, np.float32) if vector else None
        )
        for pk, stems, vector in prints.values_list("revision__task", "stems", "vector")
    }
    closest = sorted(filter(scores.__getitem__, scores), key=lambda pk: (-scores[pk], pk))
    tasks = Task.objects.select_related("subfield").in_bulk(closest[:NEIGHBOURS])
    return [Neighbour(tasks[pk], scores[pk]) for pk in closest[:NEIGHBOURS]]


def near_duplicates(user: User, task: Task, query: Query) -> list[Task]:
    return [each.task for each in neighbours(user, task, query) if each.is_near_duplicate]


def fingerprint_all() -> None:
    """Catch up with new revisions, and with a model that came after they did."""
    complete = Q(vector__isnull=False) if live_tagger.embedder() else Q()
    done = Fingerprint.objects.filter(complete).values("revision")
    current = Revision.objects.filter(pk__in=Task.objects.values("revision"))
    for pk in list(current.exclude(pk__in=done).values_list("pk", flat=True)):
        query = query_of(Revision.objects.get(pk=pk))
        vector = None if query.vector is None else query.vector.tobytes()
        fields = {"stems": " ".join(sorted(query.stems)), "vector": vector}
        Fingerprint.objects.update_or_create(revision_id=pk, defaults=fields)


def warn_admins(task: Task, query: Query) -> None:
    """Authors and reviewers are not told of a hidden twin, so those who see every task are."""
    for admin in User.objects.with_role(Role.ADMIN) & independent_people(task):
        if twins := near_duplicates(admin, task, query):
            notify([admin], "near_duplicate", task=task, twins=twins)
