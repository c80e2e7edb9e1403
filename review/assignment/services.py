"""Carrying out a plan: automatically, or in bulk after a preview."""

from contextlib import suppress

from django.db import transaction
from django.db.models import F, Q, QuerySet

from core.errors import Refused, Stale
from core.jobs import enqueue
from experts.models import Role, User
from review.availability import away, load_of
from review.models import Batch, Offer, ReviewPolicy, Round
from review.rounds import lock_round, settle
from review.seating import take_seat
from review.visibility import chaired_rounds
from workflow import seats
from workflow.access import independent_people
from workflow.conflicts import record_ties, tied_to
from workflow.history import record_for_committee
from workflow.models import Seat, Stage, Task

Kind = Seat.Kind


def assign(tasks: QuerySet[Task]) -> None:
    """Bring these tasks' rounds into step with their stages, and fill the empty seats."""
    rounds, tasks = Round.objects.open().filter(task__in=tasks), tasks.filter(stage=Stage.REVIEW)
    rounds.exclude(task__stage=Stage.REVIEW, task__revision=F("revision")).update(
        state=Round.State.CLOSED
    )
    # A round that a quarantine closed opens again when that is lifted.
    for task in tasks.filter(
        Q(revision__round=None) | Q(revision__round__state=Round.State.CLOSED)
    ):
        with suppress(Refused), transaction.atomic():
            settle(lock_round(task))
    short = rounds.filter(state=Round.State.UNSEATED, held=False)
    if ReviewPolicy.load().automatic and short.exists():
        _carry_out(_plan(short))


def free_lost_seats() -> None:
    """Take back the seats of people who have left, or who no longer have the role."""
    judging = Seat.objects.filter(kind__in=[Kind.REVIEWER, Kind.CHAIR], task__stage=Stage.REVIEW)
    gone = judging.open().filter(
        Q(user__is_active=False) | Q(user__is_reviewer=False, user__is_admin=False)
    )
    for task in Task.objects.filter(pk__in=gone.values("task")):
        with suppress(Refused), transaction.atomic():
            round_ = lock_round(task)
            seats.revoke(gone.filter(task=task))
            settle(round_)


def preview(*, by: User) -> Batch:
    """Plan the empty seats of every task of which this admin is independent."""
    by.require(Role.ADMIN)
    offers = _plan(chaired_rounds(by).open().filter(state=Round.State.UNSEATED))
    if not offers:
        raise Refused("Every task in review has its reviewers and its chair.")
    return Batch.objects.create(made_by=by, plan={str(pk): each for pk, each in offers.items()})


def apply(batch: Batch, *, by: User) -> None:
    _advance(batch, by, Batch.State.PREVIEW, Batch.State.APPLIED)


def undo(batch: Batch, *, by: User) -> None:
    _advance(batch, by, Batch.State.APPLIED, Batch.State.UNDONE)


@transaction.atomic
def _advance(batch: Batch, by: User, now: Batch.State, to: Batch.State) -> None:
    by.require(Role.ADMIN)
    batch = Batch.objects.select_for_update().get(pk=batch.pk)
    if batch.state != now:
        raise Stale(f"This assignment is “{batch.get_state_display()}”. Nothing was changed.")
    if batch.job and not batch.job.ended:
        raise Refused("The seats are still being filled. Try again in a moment.")
    batch.state, batch.job = to, enqueue("review.run_batch", batch_id=batch.pk)
    batch.save(update_fields=["state", "job"])


def run_batch(batch: Batch) -> None:
    if batch.state == Batch.State.UNDONE:
        _take_back(batch)
    else:
        _carry_out({int(pk): [Offer(*o) for o in each] for pk, each in batch.plan.items()}, batch)


def _plan(rounds: QuerySet[Round]) -> dict[int, list[Offer]]:
    from review.assignment.planning import plan  # NumPy, SciPy and OR-Tools would slow every start

    return plan(rounds)


def _carry_out(offers: dict[int, list[Offer]], batch: Batch | None = None) -> None:
    """One transaction for each task. An offer that has gone stale is dropped, so this can rerun."""
    policy = ReviewPolicy.load()
    absent = away(policy)
    wanted = [pk for pk, each in offers.items() if each]
    rounds = list(Round.objects.filter(pk__in=wanted).select_related("task"))
    tied = tied_to([round_.task_id for round_ in rounds])
    for planned in rounds:
        with suppress(Refused), transaction.atomic():
            round_ = lock_round(planned.task)
            if round_ != planned:
                continue
            record_ties(round_.task, tied[round_.task_id])
            present = [offer for offer in offers[round_.pk] if offer.user_id not in absent]
            filled = _fill(round_, present, policy)
            if batch and filled:
                batch.seats.add(*filled)
                round_.held = False
                record_for_committee(round_.task, "filled seats in bulk", batch.made_by)
            settle(round_)


def _fill(round_: Round, offers: list[Offer], policy: ReviewPolicy) -> list[Seat]:
    # People are locked, in one order, so that two tasks cannot both take someone's last place.
    people = independent_people(round_.task).filter(pk__in=[offer.user_id for offer in offers])
    locked = {p.pk: p for p in people.select_for_update(no_key=True).order_by("pk")}
    filled = []
    for offer in offers:
        kind, person = Kind(offer.kind), locked.get(offer.user_id)
        taken = round_.seats(kind)
        if (
            person
            and taken.count() < (round_.quorum if kind == Kind.REVIEWER else 1)
            and person.seats.open().filter(kind=kind).count() < load_of(person, policy)
            and not person.seats.filter(task=round_.task, excusal__isnull=False).exists()
        ):
            with suppress(Refused):
                filled.append(take_seat(round_, person, kind, policy))
    return filled


def _take_back(batch: Batch) -> None:
    """A seat whose holder has begun to write stays theirs."""
    untouched = batch.seats.open().filter(review_draft=None)
    for task in Task.objects.filter(pk__in=untouched.values("task")):
        with suppress(Refused), transaction.atomic():
            round_ = lock_round(task)
            taken = untouched.filter(task=task)
            seats.tell_released(task, taken.exclude(waiting_since=None))
            seats.revoke(taken)
            round_.held = True
            record_for_committee(round_.task, "undid an assignment in bulk", batch.made_by)
            settle(round_)
