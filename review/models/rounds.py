"""A round of review, and what is written in it."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.models import Dated, Immutable, InOrder, Job
from engine.hashing import hash_json
from experts.models import User
from workflow.models import PARTS, Revision, Seat, Stage, Task

CRITERIA = {
    "representative": "Real work, in the field's standard software.",
    "complex": "An end-to-end deliverable, not one operation.",
    "verifiable": "A deterministic check, or a rubric that leaves no doubt.",
}
# Votes this many steps apart are split, as are votes on both sides of acceptance.
WIDE_SPREAD = 3


class Verdict(models.TextChoices):
    STRONG_ACCEPT = "strong_accept", "Strong accept"
    ACCEPT = "accept", "Accept"
    BORDERLINE_ACCEPT = "borderline_accept", "Borderline accept"
    MINOR_REVISION = "minor_revision", "Minor revision"
    MAJOR_REVISION = "major_revision", "Major revision"
    REJECT = "reject", "Reject"

    @property
    def rank(self) -> int:
        """From 1 for reject to 6 for strong accept."""
        return len(Verdict) - list(Verdict).index(self)

    @property
    def stage(self) -> Stage:
        if self.rank >= Verdict.BORDERLINE_ACCEPT.rank:
            return Stage.IMPLEMENTATION
        return Stage.REJECTED if self == Verdict.REJECT else Stage.CHANGES


class Score(models.IntegerChoices):
    NO = 1, "Not at all"
    HARDLY = 2, "Hardly"
    PARTLY = 3, "Partly"
    MOSTLY = 4, "Mostly"
    FULLY = 5, "Fully"


class Confidence(models.IntegerChoices):
    OUTSIDER = 1, "Outside my field"
    FAMILIAR = 2, "I know the field"
    PRACTISED = 3, "I have done such work"
    EXPERT = 4, "I do it routinely"


class RoundQuerySet(models.QuerySet["Round"]):
    def open(self) -> "RoundQuerySet":
        """For lists. It needs no join, but lags a withdrawal by one job; `is_open` is exact."""
        return self.exclude(state=Round.State.CLOSED)


class Round(models.Model):
    """The review of one revision. All that is written in it counts for that revision alone."""

    class State(models.TextChoices):
        UNSEATED = "unseated", "Needs reviewers"
        REVIEWING = "reviewing", "With reviewers"
        READY = "ready", "Ready for a verdict"
        CLOSED = "closed", "Closed"

    task = models.ForeignKey(Task, models.PROTECT, related_name="rounds")
    revision = models.OneToOneField(Revision, models.PROTECT, related_name="round")
    number = models.PositiveSmallIntegerField()
    quorum = models.PositiveSmallIntegerField()
    opened_at = models.DateTimeField(default=timezone.now)
    # An admin undid its assignment, so the automatic one must not redo it.
    held = models.BooleanField(default=False)
    # When the chair showed the reviews to the authors, ahead of the verdict.
    shared_at = models.DateTimeField(null=True, blank=True)
    response = models.TextField(blank=True)

    # What the chair's table filters and sorts by. `rounds.settle` keeps these up to date.
    state = models.CharField(max_length=10, choices=State, default=State.UNSEATED)
    lacks_expertise = models.BooleanField(default=False)
    mean = models.FloatField(null=True, blank=True)
    spread = models.PositiveSmallIntegerField(default=0)
    is_split = models.BooleanField(default=False)
    due_at = models.DateTimeField(null=True, blank=True)

    objects = RoundQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["task", "number"], name="one_round_number")]
        indexes = [models.Index(fields=["opened_at", "id"])]

    def get_absolute_url(self) -> str:
        return reverse("review:task", args=[self.task_id])

    @property
    def is_open(self) -> bool:
        return self.task.stage == Stage.REVIEW and self.task.revision_id == self.revision_id

    @property
    def is_overdue(self) -> bool:
        return bool(self.due_at and self.due_at < timezone.now())

    @property
    def reviews_hash(self) -> str:
        """Changes whenever a review comes in, is changed, or stops counting."""
        said = ["seat", "vote", "confidence", "for_authors", "for_committee", *CRITERIA]
        return hash_json(list(self.reviews.counted().values_list(*said)))

    def seats(self, kind: Seat.Kind) -> models.QuerySet[Seat]:
        return self.task.seats.counted().filter(round=self.number, kind=kind)


class ReviewQuerySet(models.QuerySet["Review"]):
    def counted(self) -> "ReviewQuerySet":
        """Without the reviews of people who turned out to be in conflict while it was open."""
        return self.filter(models.Q(seat__revoked=False) | models.Q(seat__sealed=True))


class Review(models.Model):
    round = models.ForeignKey(Round, models.PROTECT, related_name="reviews")
    seat = models.OneToOneField(Seat, models.PROTECT, related_name="review")
    representative = models.PositiveSmallIntegerField(choices=Score)
    complex = models.PositiveSmallIntegerField(choices=Score)
    verifiable = models.PositiveSmallIntegerField(choices=Score)
    vote = models.CharField(max_length=20, choices=Verdict)
    # Cast before the other reviews could be read, so agreement is measured on this one.
    first_vote = models.CharField(max_length=20, choices=Verdict)
    confidence = models.PositiveSmallIntegerField(choices=Confidence)
    for_authors = models.TextField()
    for_committee = models.TextField(blank=True)
    submitted_at = models.DateTimeField(default=timezone.now)

    objects = ReviewQuerySet.as_manager()

    class Meta:
        ordering = ["seat_id"]


class ReviewDraft(models.Model):
    """The form as its reviewer left it: for each field, a list of strings. Nobody else reads it."""

    seat = models.OneToOneField(Seat, models.PROTECT, primary_key=True, related_name="review_draft")
    values = models.JSONField(default=dict)


class Decision(Immutable):
    round = models.OneToOneField(Round, models.PROTECT, related_name="decision")
    chair = models.ForeignKey(User, models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=20, choices=Verdict)
    summary = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)


class Preview(models.Model):
    """What a chair was last shown of a verdict in bulk on one round. Confirming is held to it."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="previews")
    chair = models.ForeignKey(User, models.CASCADE, related_name="+")
    # A hash of the verdict and its summary.
    terms = models.CharField(max_length=64)
    # The round's `reviews_hash`, or empty where the preview left the round as it was.
    reviews = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "chair"], name="one_preview")]


class Change(InOrder):
    """A line of the checklist that a verdict asks for, with the authors' answer."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="changes")
    part = models.CharField(max_length=20, choices=list(PARTS.items()), blank=True)
    text = models.TextField()
    made = models.BooleanField(null=True)
    answer = models.TextField(blank=True)


class Thread(InOrder):
    class Audience(models.TextChoices):
        COMMITTEE = "committee", "Reviewers and the chair"
        AUTHORS = "authors", "The authors too"

    round = models.ForeignKey(Round, models.PROTECT, related_name="threads")
    part = models.CharField(max_length=20, choices=list(PARTS.items()), blank=True)
    audience = models.CharField(max_length=10, choices=Audience)


class Comment(Dated, Immutable):
    thread = models.ForeignKey(Thread, models.PROTECT, related_name="comments")
    writer = models.ForeignKey(User, models.PROTECT, related_name="+")
    # The seat from which they wrote; empty for an admin with none.
    writer_kind = models.CharField(max_length=10, choices=Seat.Kind, blank=True)
    text = models.TextField()


class Advice(models.Model):
    """A model's first pass. It is kept apart from reviews so that no tally can count it."""

    round = models.OneToOneField(Round, models.PROTECT, related_name="advice")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    model = models.CharField(max_length=200, blank=True)
    # An `advice.FirstPass`; empty until the job has finished.
    content = models.JSONField(default=dict)
