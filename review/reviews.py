"""Writing a review."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from core import autosave as clashes
from core.autosave import Edit, Outcome, Value, plain
from core.errors import Forbidden, Invalid
from core.forms import MAX_TEXT
from experts.models import User
from review.models import CRITERIA, Review, ReviewDraft, Round
from review.rounds import lock_round, settle
from workflow import seats
from workflow.access import kinds_open_to, require_independent
from workflow.history import record
from workflow.lifecycle import Seen
from workflow.models import Entry, Seat, Task

FIELDS = (*CRITERIA, "for_authors", "for_committee", "vote", "confidence")


@transaction.atomic
def submit_review(task: Task, *, by: User, seen: Seen, vote: str, **fields: Any) -> Review:
    """Hand in a review or, until the verdict, change it."""
    round_ = lock_round(task, seen)
    seat = own_seat(round_, by)
    review, first = Review.objects.update_or_create(
        round=round_,
        seat=seat,
        defaults={"vote": vote, **fields},
        create_defaults={"vote": vote, "first_vote": vote, **fields},
    )
    ReviewDraft.objects.filter(seat=seat).delete()
    seats.end(Seat.objects.filter(pk=seat.pk))
    text = "submitted a review" if first else "changed their review"
    record(round_.task, text, by=by, actor_kind=seat.kind, audience=Entry.Audience.COMMITTEE)
    settle(round_)
    return review


def own_seat(round_: Round, user: User) -> Seat:
    require_independent(user, round_.task)
    seat = round_.seats(Seat.Kind.REVIEWER).filter(user=user).first()
    if seat is None or Seat.Kind.REVIEWER not in kinds_open_to(user):
        raise Forbidden("You are not one of this round's reviewers.")
    return seat


def handed_in(seat: Seat) -> dict[str, Value]:
    review = getattr(seat, "review", None)
    return {name: plain([str(getattr(review, name, ""))]) for name in FIELDS}


def saved_values(seat: Seat) -> dict[str, Value]:
    """What the form holds: the draft, over the review that is already in."""
    draft = getattr(seat, "review_draft", None)
    return handed_in(seat) | (draft.values if draft else {})


@transaction.atomic
def autosave(task: Task, *, by: User, edits: Mapping[str, Edit]) -> dict[str, Outcome]:
    """Keep an unfinished review. It counts for nothing until it is submitted."""
    if unknown := edits.keys() - FIELDS:
        raise Invalid(f"A review has no field “{min(unknown)}”.")
    seat = own_seat(lock_round(task), by)
    values, outcomes, changed = saved_values(seat), {}, False
    for name, edit in edits.items():
        outcome = clashes.settle(edit, values[name], "".join(values[name]))
        if outcome is None and sum(map(len, edit.value)) > MAX_TEXT:
            outcome = Outcome("invalid", text=f"This is longer than {MAX_TEXT:,} characters.")
        if outcome is None:
            values[name], changed = edit.value, True
        outcomes[name] = outcome or Outcome("saved")
    if changed:
        ReviewDraft.objects.update_or_create(seat=seat, defaults={"values": values})
    return outcomes
