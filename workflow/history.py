from typing import Any

from django.db.models import QuerySet

from experts.models import User
from workflow.models import Entry, Seat, Task


def record(task: Task, text: str, *, by: User | None, **fields: Any) -> Entry:
    """Add a line to the history. `text` follows the actor's name: "claimed the task"."""
    if by and "actor_kind" not in fields:
        kinds = list(task.seats.filter(user=by).values_list("kind", flat=True)) or [""]
        fields["actor_kind"] = Seat.Kind.AUTHOR if Seat.Kind.AUTHOR in kinds else kinds[-1]
    if about := fields.get("about"):
        fields["note"] = about.name
    return task.history.create(actor=by, text=text[:500], revision=task.revision, **fields)


def moves(task: Task) -> QuerySet[Entry]:
    """The moves that stand: a quarantine that was lifted is none, nor is its lift."""
    return task.history.exclude(to_stage="").filter(undoes=None, undone_by=None)


def record_for_committee(
    task: Task, text: str, by: User, note: str = "", about: User | None = None
) -> None:
    record(task, text, by=by, note=note, about=about, audience=Entry.Audience.COMMITTEE)
