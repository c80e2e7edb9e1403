"""Each variant's pool. It is derived, never stored, so it cannot disagree with the records."""

from django.db import models
from django.db.models import Case, Exists, OuterRef, QuerySet, Subquery, Value, When

from qc.models import Admission
from qc.queries import current_admissions
from releases.models import Item, Release
from workflow.models import Variant


class Pool(models.TextChoices):
    PENDING = "pending", "Pending"
    PRIVATE = "private", "Private"
    PUBLIC = "public", "Public"
    RETIRED = "retired", "Retired"


def pool() -> Case:
    """An annotation for variants. Only "private" is held-out.

    A task's variants share their description and grader, so once one has been public none is
    held-out, not even one that is added later.
    """
    latest = Subquery(Release.objects.order_by("-number").values("pk")[:1])
    out = Item.objects.filter(
        variant=OuterRef("pk"), listing__release=latest, listing__takedown=None
    )
    exposed = Variant.objects.filter(task=OuterRef("task"), ever_public=True)
    was_admitted = Admission.objects.filter(variant=OuterRef("pk"))
    admitted = current_admissions().filter(variant=OuterRef("pk"))
    return Case(
        When(Exists(out), then=Value(Pool.PUBLIC.value)),
        When(Exists(exposed) & Exists(was_admitted), then=Value(Pool.RETIRED.value)),
        When(Exists(admitted), then=Value(Pool.PRIVATE.value)),
        default=Value(Pool.PENDING.value),
        output_field=models.CharField(),
    )


def in_pool(name: Pool) -> QuerySet[Variant]:
    return Variant.objects.alias(pool=pool()).filter(pool=name)


def pools_of(variants: QuerySet[Variant]) -> dict[int, Pool]:
    return {pk: Pool(name) for pk, name in variants.annotate(pool=pool()).values_list("pk", "pool")}
