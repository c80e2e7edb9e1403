"""Who can review, when, and how they came to be seated."""

from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from core.models import Dated, Job, Policy
from experts.models import User
from workflow.models import Seat, SubmissionPolicy

MAX_LOAD = 500


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class ReviewPolicy(Policy):
    quorum = models.PositiveSmallIntegerField(
        "reviews for each task", default=3, validators=_between(1, 9)
    )
    review_days = models.PositiveSmallIntegerField(
        "days for a review", default=14, validators=_between(1, 365)
    )
    chair_days = models.PositiveSmallIntegerField(
        "days for a verdict", default=7, validators=_between(1, 365)
    )
    max_open = models.PositiveSmallIntegerField(
        "open reviews for each reviewer", default=10, validators=_between(1, MAX_LOAD)
    )
    automatic = models.BooleanField("assign reviewers as soon as a task is submitted", default=True)
    require_expertise = models.BooleanField(
        "leave a seat empty if no reviewer knows the task's subfield", default=False
    )

    def choices(self) -> dict[str, Any]:
        return super().choices() | SubmissionPolicy.load().choices()

    @classmethod
    def store(cls, **choices: Any) -> None:
        if "double_blind" in choices:
            SubmissionPolicy.store(double_blind=choices.pop("double_blind"))
        super().store(**choices)


class ReviewerProfile(models.Model):
    user = models.OneToOneField(
        User, models.CASCADE, primary_key=True, related_name="reviewer_profile"
    )
    # Empty for the policy's.
    max_open = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=[MaxValueValidator(MAX_LOAD)]
    )
    expertise = models.TextField(blank=True)
    time_zone = models.CharField(max_length=64, blank=True)
    wants_digest = models.BooleanField(default=True)
    digest_sent_at = models.DateTimeField(null=True, blank=True)

    @classmethod
    def of(cls, user: User) -> "ReviewerProfile":
        return getattr(user, "reviewer_profile", None) or cls(user=user)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone or settings.TIME_ZONE)


class Absence(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="absences")
    first_day = models.DateField()
    last_day = models.DateField()

    class Meta:
        ordering = ["first_day", "id"]


class Excusal(models.Model):
    """A seat that was declined or taken away. Assignment never offers them that task again."""

    seat = models.OneToOneField(Seat, models.PROTECT, primary_key=True, related_name="excusal")
    declined = models.BooleanField()


class Offer(NamedTuple):
    """A seat that a plan would fill."""

    user_id: int
    kind: str
    affinity: int


class Batch(Dated):
    """An assignment in bulk. It is a preview until it is applied."""

    class State(models.TextChoices):
        PREVIEW = "preview", "Preview"
        APPLIED = "applied", "Applied"
        UNDONE = "undone", "Undone"

    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.PREVIEW)
    # For each round, by id: an `Offer` as a list, for each seat.
    plan = models.JSONField()
    seats = models.ManyToManyField(Seat, related_name="batches")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-id"]


class Reminder(models.Model):
    """When the holder of a seat was last reminded of it."""

    seat = models.OneToOneField(Seat, models.PROTECT, primary_key=True, related_name="reminder")
    sent_at = models.DateTimeField()


class SavedFilter(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="saved_filters")
    name = models.CharField(max_length=60)
    query = models.CharField(max_length=1000, blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_filter_name")]
