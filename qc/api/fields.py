from django.db.models import QuerySet
from rest_framework import serializers

from qc import queries
from workflow.models import Variant


class VariantField(serializers.SlugRelatedField[Variant]):
    """A variant of the task's current revision, by name."""

    queryset = Variant.objects.none()

    def __init__(self, help_text: str) -> None:
        super().__init__("name", default=None, allow_null=True, help_text=help_text)

    def get_queryset(self) -> QuerySet[Variant]:
        access = self.context.get("access")
        return queries.live_variants(access.task) if access else Variant.objects.none()
