"""Who reads which reviews and threads of a task that they can see, and under which names."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from django.db.models import Exists, OuterRef, Q

from core.errors import Forbidden
from experts.models import User
from review.models import Comment, Round, Thread
from review.models.rounds import RoundQuerySet
from workflow.access import Access, judgeable_tasks
from workflow.models import Seat

Kind = Seat.Kind


def chaired_rounds(user: User) -> RoundQuerySet:
    """The rounds whose votes and reviewers this person may know: the base of tables and totals.

    Where they still owe a review the round is left out, or a filter would give its votes away.
    """
    mine = Seat.objects.held().filter(user=user)
    owed = mine.filter(Q(ended_at=None) | Q(paused=True), kind=Kind.REVIEWER, task=OuterRef("pk"))
    tasks = judgeable_tasks(user).exclude(Exists(owed))
    if not user.is_admin:
        tasks = tasks.filter(pk__in=mine.filter(kind=Kind.CHAIR).values("task"))
    return Round.objects.filter(task__in=tasks.values("pk"))


@dataclass
class Standing:
    """One person's place in one round."""

    access: Access
    round: Round

    def seat(self, kind: str) -> Seat | None:
        mine = (s for s in self.access.seats if s.kind == kind and s.round == self.round.number)
        return next(mine, None)

    @property
    def reviewer_seat(self) -> Seat | None:
        return self.seat(Kind.REVIEWER)

    @property
    def owes_review(self) -> bool:
        seat = self.reviewer_seat
        return seat is not None and (seat.ended_at is None or seat.paused)

    @property
    def chairs(self) -> bool:
        """Any independent admin may act for the chair."""
        return self.access.sees_committee and bool(
            self.access.user.is_admin or self.seat(Kind.CHAIR)
        )

    @property
    def on_committee(self) -> bool:
        return self.chairs or self.reviewer_seat is not None

    @property
    def reads_committee(self) -> bool:
        """Votes, confidence, notes for the committee and its threads: once their review is in."""
        return self.on_committee and not self.owes_review

    @property
    def reads_reviews(self) -> bool:
        released = hasattr(self.round, "decision") or self.round.shared_at is not None
        return self.reads_committee or (released and not self.owes_review)

    @property
    def reads(self) -> list[Thread.Audience]:
        return list(Thread.Audience) if self.reads_committee else [Thread.Audience.AUTHORS]

    def comments(self, thread: Thread) -> list[Comment]:
        """One who owes a review reads no other judge's words, nor the authors' answers to them."""
        if thread.audience not in self.reads:
            return []
        comments, me = list(thread.comments.all()), self.access.user.pk
        if not self.owes_review:
            return comments
        start = list(
            takewhile(lambda c: c.writer_id == me or c.writer_kind == Kind.AUTHOR, comments)
        )
        return start + [comment for comment in comments[len(start) :] if comment.writer_id == me]

    @property
    def writes_to(self) -> list[Thread.Audience]:
        return self.reads if self.on_committee or self.access.is_author else []

    @property
    def kind(self) -> str:
        """The seat from which they speak."""
        if self.access.is_author:
            return Kind.AUTHOR
        return next((kind for kind in (Kind.REVIEWER, Kind.CHAIR) if self.seat(kind)), "")

    def require_chair(self) -> None:
        if not self.chairs:
            raise Forbidden("Only this round's chair, or an independent admin, can do that.")
        if self.owes_review:
            raise Forbidden("Submit your own review first.")


@dataclass
class Names:
    """Reviewers are numbered anew in each round.

    A number for life would show an author which reviewer is gone, after they had named someone.
    """

    access: Access
    round: Round

    @cached_property
    def _numbers(self) -> dict[int | None, int]:
        here = (Kind.REVIEWER, self.round.number)
        seated = [s.user_id for s in self.access.all_seats if (s.kind, s.round) == here]
        return {user: number for number, user in enumerate(dict.fromkeys(seated), 1)}

    def of(self, person: User | None, kind: str) -> str:
        if person is None or kind != Kind.REVIEWER:
            return self.access.name(person, kind)
        label = f"Reviewer {self._numbers[person.pk]}"
        if person == self.access.user:
            return f"{label} (you)"
        return f"{label} ({person.name})" if self.access.sees_committee else label
