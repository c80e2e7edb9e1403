import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from core.models import Job


class Upload(models.Model):
    """A file that arrives in chunks. Any web server can take the next one."""

    class State(models.TextChoices):
        RECEIVING = "receiving"
        VERIFYING = "verifying"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.TextField()
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64, blank=True)
    # Whatever tells the sender's file from another of its name and size, such as its date.
    fingerprint = models.CharField(max_length=200, blank=True)
    chunk_size = models.PositiveIntegerField()
    received = models.PositiveBigIntegerField(default=0)
    # The job that takes the finished file, and what it is to do with it. A form's has none.
    handler = models.CharField(max_length=80)
    destination = models.JSONField()
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    touched_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]

    @property
    def state(self) -> State:
        if self.job is None:
            return self.State.RECEIVING if self.received < self.size else self.State.DONE
        if not self.job.ended:
            return self.State.VERIFYING
        return self.State.DONE if self.job.state == Job.State.DONE else self.State.FAILED

    @property
    def error(self) -> str:
        return self.job.error if self.job else ""

    @property
    def folder(self) -> str:
        return f"uploads/{self.id}"


class Chunk(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="chunks")
    offset = models.PositiveBigIntegerField()
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["offset"]
        constraints = [models.UniqueConstraint(fields=["upload", "offset"], name="one_chunk")]

    @property
    def storage_name(self) -> str:
        return f"{self.upload.folder}/{self.offset}-{self.hash}"
