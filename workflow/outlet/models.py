from django.db import models

from core.models import Dated, Immutable
from experts.models import User
from workflow.models import Task


class Concern(models.TextChoices):
    SENSITIVE = "sensitive", "It seems to hold personal data or a key"
    ANSWER = "answer", "It may hold an answer"


class Ruling(Dated, Immutable):
    """A person's word on whether one content of a file may go out. The latest counts."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="+")
    concern = models.CharField(max_length=10, choices=Concern)
    hash = models.CharField(max_length=64, db_index=True)
    goes_out = models.BooleanField()
    reason = models.TextField()
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
