"""Whatever sends a task's data anywhere calls `let_out`, each time that it does."""

from collections.abc import Iterable

from django.conf import settings
from django.utils.module_loading import import_string

from core.errors import Refused
from experts.models import User
from workflow.draft_needs import listed
from workflow.models import Exposure, Revision, Stage, Task
from workflow.outlet.parcels import Parcel, search

TAKEN_DOWN = "It was taken down, and has not been revised since."
OWN_USE = "Whoever downloaded it"


def is_taken_down(task: Task, revision: Revision | None) -> bool:
    """A draft stands with the revision that it was last submitted as."""
    number = revision.number if revision else task.revision_number
    return import_string(settings.TAKEN_DOWN)(task, number)


def objections(parcel: Parcel, *, now: bool = False) -> list[str]:
    """Why it may not go out, if it may not. A job asks `now`, and so never waits for a search."""
    task = parcel.task
    if is_taken_down(task, parcel.revision):
        return ["That revision was taken down." if _is_past(parcel) else TAKEN_DOWN]
    # What is public already must stay gradable.
    if task.stage in (Stage.WITHDRAWN, Stage.REJECTED) and not _was_public(task):
        return [f"It is “{task.get_stage_display()}”."]
    found = search(parcel, now=now)
    reasons = [
        f"There seems to be {question.detail} in {question.path}. Have it removed, or have it "
        "cleared under the task's “What goes out”."
        for question in found.questions
        if not question.goes_out
    ]
    if found.waiting:
        reasons += [f"{listed(found.waiting)} must first be searched. Try again shortly."]
    return reasons


def let_out(
    parcels: Iterable[tuple[Parcel, str]],
    *,
    by: User | None,
    recipient: str = "",
    kind: Exposure.Kind = Exposure.Kind.EXPORT,
    now: bool = False,
) -> None:
    """Refuse, or record that the parcels go out. Each comes with its name in the record."""
    exposures, recipient = [], recipient.strip() or OWN_USE
    for parcel, what in parcels:
        if reasons := objections(parcel, now=now):
            raise Refused(f"“{parcel.task}” cannot go out. {' '.join(reasons[:3])}")
        exposures.append(
            Exposure(task=parcel.task, user=by, kind=kind, what=what, recipient=recipient[:200])
        )
    Exposure.objects.bulk_create(exposures)


def _is_past(parcel: Parcel) -> bool:
    return parcel.revision is not None and parcel.revision.pk != parcel.task.revision_id


def _was_public(task: Task) -> bool:
    return task.variants.filter(ever_public=True).exists()
