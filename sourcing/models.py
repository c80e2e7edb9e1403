from django.db import models

from core.models import Job
from workflow.models import Revision, Task


class Fingerprint(models.Model):
    """What other tasks are compared with. It can always be made again from the revision."""

    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="+")
    stems = models.TextField()
    vector = models.BinaryField(null=True)


class Reranking(models.Model):
    """A chat model's order for the tags that were suggested for one text."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="+")
    text_hash = models.CharField(max_length=64)
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    order = models.JSONField(default=list)
