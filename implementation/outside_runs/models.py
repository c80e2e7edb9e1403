from functools import cached_property

from django.db import models

from core.models import Blob, Dated, Immutable
from engine.audit.report import Report
from experts.models import User
from implementation.models import Package


class OutsideRuns(Dated, Immutable):
    """Run folders from ALE's runner, which stand in for the checks that cannot be made here."""

    package = models.ForeignKey(Package, models.PROTECT, related_name="outside_runs")
    archive = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    reason = models.TextField("where they were made, and why not here")
    result = models.JSONField()
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        verbose_name = verbose_name_plural = "set of outside runs"

    @cached_property
    def report(self) -> Report:
        return Report.model_validate(self.result)
