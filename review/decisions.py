"""The chair's verdict, on one task or on many."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from core import mail
from core.errors import Invalid, Refused, Stale
from engine.hashing import hash_json
from experts.models import User
from experts.services import notify
from review.models import Change, Decision, Preview, Round, Verdict
from review.rounds import lock_round, settle
from review.visibility import Standing, chaired_rounds
from workflow.access import ANONYMOUS, Access, require_independent
from workflow.history import record
from workflow.lifecycle import Seen, move
from workflow.models import Entry, Seat, Stage, Task

Kind = Seat.Kind
MAX_CHANGES = 50
MAX_BULK = 100


class Requested(NamedTuple):
    text: str
    part: str = ""


class Outcome(NamedTuple):
    """What a verdict in bulk does to one round: the mail to its authors, or why it is left."""

    round: Round
    refusal: str = ""
    subject: str = ""
    body: str = ""


@transaction.atomic
def decide(
    task: Task,
    *,
    by: User,
    seen: Seen,
    verdict: str,
    summary: str,
    changes: Sequence[Requested] = (),
    short_handed: bool = False,
    reviews_hash: str = "",
) -> Decision:
    """Close the round, move the task, and tell its authors and reviewers.

    `reviews_hash` stands for the reviews that the chair read, where they name it.
    """
    round_ = lock_round(task, seen)
    task, verdict = round_.task, Verdict(verdict)
    require_independent(by, task)
    Standing(Access(task, by), round_).require_chair()
    if reviews_hash and reviews_hash != round_.reviews_hash:
        raise Stale("The reviews have changed since you saw them. Nothing was decided.")
    if reason := why_not_ready(round_, short_handed=short_handed):
        raise Refused(reason)
    _require_tags(round_, verdict)
    if changes and verdict.stage != Stage.CHANGES:
        raise Invalid("Only a minor or major revision can ask for changes. Choose one, or none.")
    if len(changes) > MAX_CHANGES:
        raise Invalid(f"A checklist can hold {MAX_CHANGES} changes, and this has {len(changes)}.")

    decision = Decision.objects.create(round=round_, chair=by, verdict=verdict, summary=summary)
    round_.state = Round.State.CLOSED
    round_.save(update_fields=["state"])
    Change.objects.bulk_create(Change(round=round_, **change._asdict()) for change in changes)
    if (reviews := round_.reviews.counted().count()) < round_.quorum:
        text = f"closed the round with {reviews} of its {round_.quorum} reviews"
        record(task, text, by=by, actor_kind=Kind.CHAIR)
    if verdict.stage == Stage.IMPLEMENTATION:
        task.accepted = round_.revision
    move(task, verdict.stage, by=by, **_entry(round_, verdict, summary))
    reviewers = User.objects.filter(pk__in=round_.seats(Kind.REVIEWER).values("user"))
    notify(reviewers.exclude(pk=by.pk), "review/decided", task=task, decision=decision)
    return decision


def why_not_ready(round_: Round, *, short_handed: bool = False) -> str:
    reviews = round_.reviews.counted().count()
    if reviews >= round_.quorum or (short_handed and may_close_short(round_)):
        return ""
    if round_.quorum == 1:
        return "This round still needs its review."
    return f"This round still needs {round_.quorum - reviews} of its {round_.quorum} reviews."


def may_close_short(round_: Round) -> bool:
    """Everyone who could be seated has reviewed, and that is still fewer than the quorum."""
    awaited = round_.seats(Kind.REVIEWER).filter(ended_at=None)
    return 0 < round_.reviews.counted().count() < round_.quorum and not awaited.exists()


@transaction.atomic
def ask_for_response(task: Task, *, by: User, seen: Seen) -> None:
    """Show the authors their reviews ahead of the verdict."""
    round_ = lock_round(task, seen)
    Standing(Access(round_.task, by), round_).require_chair()
    if round_.shared_at:
        raise Refused("The authors already have the reviews.")
    if reason := why_not_ready(round_, short_handed=True):
        raise Refused(reason)
    round_.shared_at = timezone.now()
    settle(round_)
    text = "asked the authors to respond to the reviews"
    record(round_.task, text, by=by, actor_kind=Kind.CHAIR, link=round_.get_absolute_url())
    notify(task.authors, "review/respond", task=task)


def decide_many(
    rounds: Sequence[int], *, by: User, verdict: str, summary: str, confirm: bool = False
) -> list[Outcome]:
    """Without `confirm`, only a preview. One round's refusal does not hold up the others.

    A round that this person has previewed gets what they were last shown, or nothing.
    """
    if len(rounds) > MAX_BULK:
        raise Invalid(f"Choose at most {MAX_BULK} tasks at a time.")
    chosen = chaired_rounds(by).filter(pk__in=rounds).select_related("task", "revision")
    if not chosen:
        raise Invalid("Choose at least one of the tasks that you chair.")
    terms = hash_json([verdict, summary])
    shown = {each.round_id: each for each in Preview.objects.filter(chair=by, round__in=chosen)}
    if confirm and any(each.terms != terms for each in shown.values()):
        raise Stale("That is not the verdict and summary that you previewed. Nothing was decided.")
    outcomes = []
    for round_ in chosen:
        reviews = round_.reviews_hash
        try:
            outcome = _preview(round_, by, Verdict(verdict), summary)
            if confirm:
                if not (reviews := shown[round_.pk].reviews if round_.pk in shown else reviews):
                    raise Refused("The preview left this task as it is. Preview it again.")
                seen = Seen(Stage.REVIEW, round_.revision.number)
                said: dict[str, Any] = {"verdict": verdict, "summary": summary}
                decide(round_.task, by=by, seen=seen, reviews_hash=reviews, **said)
        except Refused as error:
            outcome, reviews = Outcome(round_, str(error)), ""
        if not confirm:
            round_.previews.update_or_create(
                chair=by, defaults={"terms": terms, "reviews": reviews}
            )
        outcomes.append(outcome)
    return outcomes


def _require_tags(round_: Round, verdict: Verdict) -> None:
    """Submitting checks this too, but an imported task was never submitted."""
    revision = round_.revision
    tagged = revision.subfield_id is not None and revision.occupations.exists()
    if verdict.stage == Stage.IMPLEMENTATION and not tagged:
        raise Refused("No task passes without a subfield and an occupation. Ask for a revision.")


def _preview(round_: Round, by: User, verdict: Verdict, summary: str) -> Outcome:
    Standing(Access(round_.task, by), round_).require_chair()
    if reason := why_not_ready(round_) if round_.is_open else "This round has closed.":
        raise Refused(reason)
    _require_tags(round_, verdict)
    task = Task(pk=round_.task_id, title=round_.task.title, stage=verdict.stage)
    entry = Entry(task=task, to_stage=verdict.stage, **_entry(round_, verdict, summary))
    subject, body = mail.render("moved", task=task, entry=entry, who=ANONYMOUS[Kind.CHAIR])
    return Outcome(round_, "", subject, body)


def _entry(round_: Round, verdict: Verdict, summary: str) -> dict[str, str]:
    return {
        "text": f"gave the verdict “{verdict.label}”",
        "note": summary,
        "link": round_.get_absolute_url(),
        "actor_kind": Kind.CHAIR,
    }
