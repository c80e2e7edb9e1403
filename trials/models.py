from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from core.figures import FULL_MARKS
from core.models import Blob, Dated, Immutable, Job
from experts.models import User
from implementation.models import Package
from workflow.models import Entry, Variant


def agent_name(harness: str, model: str) -> str:
    return f"{harness} · {model}" if model else harness


class Trial(models.Model):
    """One agent's attempt at one variant. Its scores are its gradings, one for each package."""

    class Source(models.TextChoices):
        RUN_FOLDER = "run_folder", "A run folder"
        REPORTED = "reported", "A reported score"
        HERE = "here", "Run in this portal"

    USAGE = ("cost_usd", "input_tokens", "output_tokens", "seconds")

    # A hash of its variant, agent and run id, so that it is imported once. With no run id, random.
    key = models.CharField(max_length=64, unique=True)
    # Empty if its source gave none; null if that is not known.
    run_id = models.TextField(null=True, blank=True)  # noqa: DJ001
    variant = models.ForeignKey(Variant, models.PROTECT, related_name="trials")
    source = models.CharField(max_length=10, choices=Source)
    harness = models.CharField(max_length=200)
    model = models.CharField(max_length=200, blank=True)
    # How the agent stopped, such as at a cap. Its work is graded all the same.
    ending = models.TextField(blank=True)
    cost_usd = models.FloatField(null=True, blank=True)
    input_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    output_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    seconds = models.FloatField(null=True, blank=True)
    # JSON in ALE's schema.
    trajectory = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    # Paths under output/ and their blobs' hashes. None if it was not kept; empty if there was none.
    output = models.JSONField(null=True, blank=True)
    # The built-in agent's run.
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    added_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    upload = models.ForeignKey("Upload", models.PROTECT, null=True, related_name="trials")
    ran_at = models.DateTimeField(default=timezone.now)
    # Whether its source gave `ran_at`. If not, that is when it came in.
    dated = models.BooleanField(default=False)
    # It counts in no figure.
    withdrawn = models.BooleanField(default=False)
    # The lines of its task's history that corrected, merged, withdrew or restored it.
    amendments = models.ManyToManyField(Entry, blank=True, related_name="+")

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("trials:trial", args=[self.variant.task_id, self.pk])

    @property
    def agent(self) -> str:
        return agent_name(self.harness, self.model)

    @property
    def grading(self) -> "Grading | None":
        """The newest. There is none until the built-in agent has finished."""
        return max(self.gradings.all(), key=lambda grading: grading.pk, default=None)


class Grading(Dated, Immutable):
    """What one package made of a trial: a score or an error, never both."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="gradings")
    package = models.ForeignKey(Package, models.PROTECT, related_name="+")
    score = models.FloatField(null=True, blank=True)
    error = models.TextField(blank=True)
    # The grader's `check`, `score` and `message` for each check.
    feedback = models.JSONField(default=list)
    # The grading that came before, where this one is a regrade of the stored output.
    previous = models.OneToOneField("self", models.PROTECT, null=True, related_name="next")
    # The grading that an admin replaced with this one, and which no longer counts.
    corrects = models.OneToOneField("self", models.PROTECT, null=True, related_name="correction")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                name="a_score_or_an_error",
                condition=Q(score__isnull=False, score__gte=0, score__lte=1, error="")
                | (Q(score=None) & ~Q(error="")),
            )
        ]

    @property
    def passed(self) -> bool:
        return self.score is not None and self.score >= FULL_MARKS

    @property
    def changed(self) -> bool:
        if self.previous is None:
            return False
        before, after = self.previous.score, self.score
        return before != after if before is None or after is None else abs(after - before) > 1e-6


class Mark(models.Model):
    """One person's view of where a trial went wrong."""

    class Kind(models.TextChoices):
        UNDERSTANDING = "understanding", "Understanding"
        APPROACH = "approach", "Approach"
        EXECUTION = "execution", "Execution"
        TASK = "task", "A fault of the task"

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="marks")
    step = models.PositiveIntegerField()
    kind = models.CharField(max_length=16, choices=Kind)
    note = models.TextField(blank=True)
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["step", "id"]
        constraints = [models.UniqueConstraint(fields=["trial", "made_by"], name="one_mark_each")]


class Upload(models.Model):
    """A file of run folders or of scores, and what became of each trial in it."""

    class Step(models.TextChoices):
        PREVIEW = "preview", "Only read it"
        CONFIRMED = "confirmed", "Import it, if that does what its preview showed"
        DIRECT = "direct", "Import it, unless there is something to ask"
        IMPORTED = "imported", "Imported"

    step = models.CharField(max_length=10, choices=Step, default=Step.DIRECT)
    name = models.CharField(max_length=200)
    file = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    # The fields of an `attempts.Line` for each trial: the preview, and then what was done.
    report = models.JSONField(default=list)
    # The fields of each `Question` that the file raised, and the answers by their keys.
    questions = models.JSONField(default=list)
    answers = models.JSONField(default=dict)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"import {self.pk}, {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("trials:upload", args=[self.pk])

    @property
    def is_imported(self) -> bool:
        return self.step == self.Step.IMPORTED

    @property
    def is_previewed(self) -> bool:
        return self.step == self.Step.PREVIEW and self.job.ended and bool(self.report)

    @property
    def status(self) -> str:
        if self.is_imported or self.is_previewed:
            return "Imported" if self.is_imported else "Preview"
        return self.job.get_state_display()


class Merge(models.Model):
    """An admin's word that two names are one agent. Later imports follow it."""

    harness = models.CharField(max_length=200)
    model = models.CharField(max_length=200, blank=True)
    into_harness = models.CharField(max_length=200)
    into_model = models.CharField(max_length=200, blank=True)
    trials = models.ManyToManyField(Trial, related_name="+")
    reason = models.TextField()
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        into = agent_name(self.into_harness, self.into_model)
        return f"“{agent_name(self.harness, self.model)}” into “{into}”"


class Tier(models.TextChoices):
    """The values are the names of ALE's task lists."""

    NEAR_TERM = "near-term", "Near-Term"
    FULL_SPECTRUM = "full-spectrum", "Full-Spectrum"
    LAST_EXAM = "last-exam", "Last-Exam"


class Placement(models.Model):
    """A variant's place in a tier. It may have several."""

    variant = models.ForeignKey(Variant, models.PROTECT, related_name="placements")
    tier = models.CharField(max_length=16, choices=Tier)

    class Meta:
        ordering = ["variant_id", "tier"]
        constraints = [models.UniqueConstraint(fields=["variant", "tier"], name="one_placement")]
