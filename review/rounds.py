"""Opening a round, and working out whose turn it is. Call these with the task locked."""

from datetime import timedelta
from statistics import fmean

from django.utils import timezone

from core.errors import Refused
from core.jobs import enqueue
from review.availability import their_time
from review.models import ReviewPolicy, Round, Verdict
from review.models.rounds import WIDE_SPREAD
from workflow import seats
from workflow.conflicts import record_ties
from workflow.lifecycle import Seen, lock
from workflow.models import Seat, Stage, Task

Kind = Seat.Kind


def lock_round(task: Task, seen: Seen | None = None) -> Round:
    """Lock a task that is in review, and return its round, opened now if need be."""
    task = lock(task, seen, at=Stage.REVIEW)
    if task.revision is None:
        raise Refused("This task has no revision to review.")
    if round_ := task.rounds.filter(revision=task.revision).first():
        return round_
    round_ = task.rounds.create(
        revision=task.revision,
        number=task.rounds.count() + 1,
        quorum=ReviewPolicy.load().quorum,
        opened_at=task.moved_at,
    )
    record_ties(task)
    settle(round_)
    return round_


def reseat(task: Task) -> None:
    if task.stage == Stage.REVIEW:
        settle(lock_round(task))
        enqueue("review.assign", task_id=task.pk)


def settle(round_: Round) -> None:
    """After any change of seats or votes: pass the turn, and refresh the round's summary."""
    reviewers = round_.seats(Kind.REVIEWER)
    votes = [Verdict(vote) for vote in round_.reviews.counted().values_list("vote", flat=True)]
    awaited = reviewers.filter(ended_at=None).count()
    # With nobody left to wait for, a short-handed round is the chair's to close or keep open.
    chairs_turn = len(votes) >= round_.quorum or (bool(votes) and not awaited)
    chair = round_.seats(Kind.CHAIR).filter(ended_at=None).first()
    if chair and chairs_turn != bool(chair.waiting_since):
        _pass_turn(chair, chairs_turn)
    authors = round_.task.seats.open().filter(kind=Kind.AUTHOR)
    if round_.shared_at and round_.is_open:
        authors.update(waiting_since=None if round_.response else round_.shared_at)

    if chair is None or len(votes) + awaited < round_.quorum:
        round_.state = Round.State.UNSEATED
    else:
        round_.state = Round.State.READY if chairs_turn else Round.State.REVIEWING
    ranks = [vote.rank for vote in votes]
    sides = {vote.stage == Stage.IMPLEMENTATION for vote in votes}
    round_.mean = fmean(ranks) if ranks else None
    round_.spread = max(ranks, default=0) - min(ranks, default=0)
    round_.is_split = len(sides) > 1 or round_.spread >= WIDE_SPREAD
    subfield = round_.task.subfield_id
    round_.lacks_expertise = bool(subfield) and not reviewers.filter(user__subfields=subfield)
    judges = round_.task.seats.waiting().filter(kind__in=[Kind.REVIEWER, Kind.CHAIR])
    due = judges.exclude(due_at=None).values_list("due_at", flat=True)
    round_.due_at = due.order_by("due_at").first()
    round_.save()


def _pass_turn(chair: Seat, theirs: bool) -> None:
    days = timedelta(days=ReviewPolicy.load().chair_days)
    chair.waiting_since, chair.due_at = None, timezone.now() + days if theirs else None
    chair.save(update_fields=["waiting_since", "due_at"])
    if theirs and chair.user:
        with their_time(chair.user):
            seats.call(chair)
