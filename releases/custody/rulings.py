"""The questions that keep a task's files in, and a person's answers to them."""

from collections.abc import Collection
from dataclasses import replace

from django.db import transaction

from core.errors import Forbidden, Invalid, Stale
from experts.models import User
from implementation import packages
from releases.withheld_files import Secrecy
from workflow.access import Access
from workflow.draft_needs import listed
from workflow.history import record
from workflow.lifecycle import lock
from workflow.models import Entry, Seat, Task
from workflow.outlet.models import Concern, Ruling
from workflow.outlet.parcels import Parcel, Search, search
from workflow.outlet.rules import is_taken_down


def questions_for(access: Access) -> Search:
    """About the text and files as this person sees them, and the task's package."""
    access.require_hidden()
    task = access.task
    parcel = Parcel.latest(task) if access.sees_draft else Parcel.of(task, task.revision)
    if is_taken_down(task, parcel.revision):
        return Search([], [], [])
    if (package := packages.current(task)) is None:
        return search(parcel)
    ours = set(parcel.files.values())
    added = {path: hash_ for path, hash_ in package.manifest.items() if hash_ not in ours}
    found = search(replace(parcel, files=parcel.files | added))
    return replace(found, questions=found.questions + Secrecy(package).questions)


def may_rule(access: Access) -> bool:
    """An author has given their word already, in the statement of rights."""
    wrote = access.task.seats.filter(user=access.user, kind=Seat.Kind.AUTHOR).exists()
    return access.sees_hidden and not wrote


@transaction.atomic
def rule(
    task: Task, *, by: User, concern: str, hashes: Collection[str], goes_out: bool, reason: str
) -> None:
    access = Access(lock(task), by)
    if not may_rule(access):
        raise Forbidden("Only someone who may see the reference, and is no author, can say that.")
    if not reason.strip():
        raise Invalid("Say what you found in the files. The history keeps it.")
    asked = {q.hash: q.path for q in questions_for(access).questions if q.concern == concern}
    if not asked.keys() >= set(hashes):
        raise Stale("A file has changed since you saw it. Nothing was recorded. Look again.")
    Ruling.objects.bulk_create(
        Ruling(task=task, concern=concern, hash=hash_, goes_out=goes_out, reason=reason, made_by=by)
        for hash_ in set(hashes)
    )
    of = "answers" if concern == Concern.ANSWER else "personal data and keys"
    paths = listed([asked[hash_] for hash_ in hashes], form="{}")
    text = f"cleared {paths} of {of}" if goes_out else f"held back {paths}"
    record(access.task, text, by=by, note=reason, audience=Entry.Audience.INSIDERS)
