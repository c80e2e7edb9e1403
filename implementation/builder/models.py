from functools import cached_property

from django.db import models

from core import figures
from core.models import Dated, InOrder, Job
from experts.models import User
from implementation.models import Package, Run
from workflow.models import Revision, Task, Variant


class AdjustedSpec(models.Model):
    """An engineer's version of a revision's grader spec, since the revision cannot change."""

    revision = models.OneToOneField(
        Revision, models.PROTECT, primary_key=True, related_name="adjusted_spec"
    )
    grader_spec = models.JSONField(default=dict)


class Proposal(InOrder):
    """A request to replace the checks with proposed ones. Its job's error says why it failed."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="grader_proposals")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    # That of the checks which it is to replace.
    version = models.CharField(max_length=64)


class Example(InOrder):
    """An output that a person has judged. The reference stands in for the files that it lacks."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="grader_examples")
    variant = models.ForeignKey(Variant, models.PROTECT, related_name="+")
    name = models.CharField(max_length=80)
    is_right = models.BooleanField()
    # Each output's name and its blob's hash.
    files = models.JSONField()
    # The numbers of the first revision with it, and of the first without. A draft has the next.
    since = models.PositiveIntegerField()
    until = models.PositiveIntegerField(null=True)

    def __str__(self) -> str:
        return f"{self.side} example “{self.name}”"

    @property
    def side(self) -> str:
        return "right" if self.is_right else "wrong"


class Build(models.Model):
    """A package made from a spec ahead of gate 4, so that it can be audited and tried."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="grader_builds")
    # All that it is made from (see sources.py). The same content is built and audited only once.
    source = models.JSONField()
    hash = models.CharField(max_length=64)
    # Set once a revision has this content. Until then it is a draft's, which reviewers do not see.
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    # Its error says why there is no package.
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    package = models.ForeignKey(Package, models.PROTECT, null=True, related_name="grader_builds")
    # A person cancelled it, so it starts again only when asked to.
    is_stopped = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["task", "hash"], name="one_grader_build")]

    @cached_property
    def run(self) -> Run | None:
        """Read once, so that a page does not show it both under way and ended."""
        return (
            self.package.evidence().filter(depth=Run.Depth.FULL).first() if self.package else None
        )

    @property
    def open_job(self) -> Job | None:
        """The build or its audit, while either is still to finish."""
        jobs = [self.job, run.job if (run := self.run) else None]
        return next((job for job in jobs if job and not job.ended), None)

    @property
    def is_abandoned(self) -> bool:
        """It never started, or was cancelled for a later edit that has since been undone."""
        last = run.job if (run := self.run) else self.job
        return not self.is_stopped and (last is None or last.state == Job.State.CANCELLED)


class Tryout(Dated):
    """One file of a person's own, graded in place of the expert's."""

    build = models.ForeignKey(Build, models.PROTECT, related_name="tryouts")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    variant = models.CharField(max_length=80)
    uploaded_name = models.CharField(max_length=255)
    # The output's name and its blob's hash.
    output = models.JSONField()
    # None until it is graded. If it cannot be, the job's error says why.
    score = models.FloatField(null=True)
    feedback = models.JSONField(default=list)

    @property
    def percent(self) -> str:
        return figures.percent(self.score or 0)
