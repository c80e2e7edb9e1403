from django.db import models

from core.models import Blob


class Scan(models.Model):
    """What a file gives away. The same content is scanned once, whichever task holds it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        WHOLE = "whole"
        PARTIAL = "partial"

    blob = models.OneToOneField(Blob, models.CASCADE, primary_key=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    # The fields of each `engine.documents.metadata.Name` and `sensitive.Sighting`.
    names = models.JSONField(default=list)
    sightings = models.JSONField(default=list)
