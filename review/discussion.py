"""Threads on a task's parts, among the committee or with the authors."""

from django.db import transaction

from core.errors import Forbidden, Refused
from experts.models import User
from experts.services import notify
from review.author_response import awaits_revision
from review.models import Comment, Round, Thread
from review.visibility import Names, Standing
from workflow.access import Access
from workflow.lifecycle import lock
from workflow.models import Seat, Task

Kind = Seat.Kind


def is_live(round_: Round) -> bool:
    return round_.is_open or awaits_revision(round_)


@transaction.atomic
def start_thread(task: Task, *, by: User, audience: str, text: str, part: str = "") -> Comment:
    if (round_ := lock(task).rounds.last()) is None:
        raise Refused("This task has not been in review yet.")
    return reply(round_.threads.create(audience=audience, part=part), by=by, text=text)


@transaction.atomic
def reply(thread: Thread, *, by: User, text: str) -> Comment:
    round_ = thread.round
    round_.task = task = lock(round_.task)
    standing = Standing(Access(task, by), round_)
    if thread.audience not in standing.writes_to:
        if standing.owes_review:
            raise Forbidden("The committee's threads open to you once your review is in.")
        raise Forbidden("Your part in this task does not include that thread.")
    if not is_live(round_):
        raise Refused("This round has closed, and its threads with it.")
    comment = thread.comments.create(writer=by, writer_kind=standing.kind, text=text)
    seated = task.seats.held().filter(kind__in=[Kind.AUTHOR, Kind.REVIEWER, Kind.CHAIR])
    for person in User.objects.filter(pk__in=seated.values("user")).exclude(pk=by.pk):
        access = Access(task, person)
        reader = Standing(access, round_)
        if thread.audience in reader.writes_to and comment in reader.comments(thread):
            who = Names(access, round_).of(by, comment.writer_kind)
            notify([person], "review/comment", task=task, comment=comment, who=who)
    return comment
