from django.db import models

from core.models import Blob, Dated, InOrder, Job
from experts.models import User
from workflow.models import PARTS, Task


class Consultation(Dated):
    """One request for the model's help with a draft, and what came of it."""

    class Kind(models.TextChoices):
        DRAFT = "draft", "Draft the five parts"
        QUESTIONS = "questions", "Ask what a stranger would"
        CRITERIA = "criteria", "Judge the three criteria"
        CHECKS = "checks", "Propose grader checks"

    task = models.ForeignKey(Task, models.PROTECT, related_name="consultations")
    kind = models.CharField(max_length=10, choices=Kind)
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    notes = models.TextField(blank=True)
    brief = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    brief_name = models.CharField(max_length=255, blank=True)
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    model = models.CharField(max_length=200, blank=True)
    draft_hash = models.CharField(max_length=64, blank=True)
    # Advice that changes nothing, each with its `about`, `rating` and `text`.
    remarks = models.JSONField(default=list)

    class Meta:
        ordering = ["-id"]


class Proposal(InOrder):
    """New text for one field of the draft, or one more check for its grader."""

    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        DISMISSED = "dismissed"

    consultation = models.ForeignKey(Consultation, models.CASCADE, related_name="proposals")
    field = models.CharField(max_length=20)
    value = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    # The author's own words, which accepting wrote over.
    replaced = models.TextField(blank=True)

    @property
    def is_check(self) -> bool:
        return self.field == "grader_spec"

    @property
    def label(self) -> str:
        return {"title": "Title", "grader_spec": "Grader check", **PARTS}[self.field]
