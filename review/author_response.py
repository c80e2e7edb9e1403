"""What the authors say back: their response, and their answers to the requested changes."""

from collections.abc import Mapping

from django.db import transaction

from core.errors import Invalid, Refused
from experts.models import User
from experts.services import notify
from review.models import Change, Round
from review.rounds import settle
from workflow.access import Access
from workflow.history import record
from workflow.lifecycle import lock
from workflow.models import Seat, Stage, Task


def awaits_revision(round_: Round) -> bool:
    task = round_.task
    return task.stage == Stage.CHANGES and task.revision_id == round_.revision_id


def takes_response(round_: Round) -> bool:
    return (round_.is_open and round_.shared_at is not None) or awaits_revision(round_)


def unanswered(task: Task) -> list[str]:
    """What a revision still lacks, for the check before it is submitted."""
    open_changes = Change.objects.filter(round__revision=task.revision_id, made=None)
    if task.stage != Stage.CHANGES or not (count := open_changes.count()):
        return []
    return [f"On the Review tab, answer {count} requested change{'s' if count > 1 else ''}."]


@transaction.atomic
def answer(change: Change, *, by: User, made: bool | None, answer: str = "") -> None:
    change.round.task = lock(change.round.task)
    Access(change.round.task, by).require_editor()
    if not awaits_revision(change.round):
        raise Refused("The answers went to review with the revision, and can no longer change.")
    if made is False and not answer:
        raise Invalid(f"Say why you did not make the change “{change.text[:80]}”.")
    change.made, change.answer = made, answer
    change.save(update_fields=["made", "answer"])


@transaction.atomic
def answer_all(
    task: Task, *, by: User, answers: Mapping[Change, tuple[bool | None, str]], response: str
) -> None:
    for change, (made, text) in answers.items():
        answer(change, by=by, made=made, answer=text)
    respond(task, by=by, text=response)


@transaction.atomic
def respond(task: Task, *, by: User, text: str) -> None:
    task = lock(task)
    Access(task, by).require_editor()
    round_ = task.rounds.last()
    if round_ is None or not takes_response(round_):
        raise Refused("You can respond when the chair asks you to, or asks for a revision.")
    if text == round_.response:
        return
    round_.response = text
    round_.save(update_fields=["response"])
    record(task, "responded to the reviews", by=by, link=round_.get_absolute_url())
    if round_.is_open:
        settle(round_)
        seated = round_.seats(Seat.Kind.CHAIR) | round_.seats(Seat.Kind.REVIEWER)
        notify(User.objects.filter(pk__in=seated.values("user")), "review/responded", task=task)
