from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.models import InOrder, Singleton

DEFAULT_TARGET = 10


class ClusterQuerySet(models.QuerySet["Cluster"]):
    def current(self) -> "ClusterQuerySet":
        return self.filter(subfields__current=True).distinct()


class Cluster(InOrder):
    id = models.PositiveSmallIntegerField(primary_key=True)
    code = models.SlugField(unique=True)
    name = models.CharField(max_length=120)

    objects = ClusterQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name


class Occupation(models.Model):
    """An O*NET-SOC occupation. The first seven characters of its code are its SOC 2018 code."""

    code = models.CharField(primary_key=True, max_length=10)
    title = models.CharField(max_length=200)

    class Meta:
        ordering = ["code"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("taxonomy:occupation", args=[self.pk])

    @property
    def soc_code(self) -> str:
        return self.code[:7]


class OnetProfile(models.Model):
    """What O*NET says of an occupation. It is long, so lists of occupations do not carry it."""

    occupation = models.OneToOneField(
        Occupation, models.CASCADE, primary_key=True, related_name="profile"
    )
    description = models.TextField()
    tasks = models.JSONField(default=list)
    technologies = models.JSONField(default=list)
    reported_titles = models.JSONField(default=list)


class OnetLoad(models.Model):
    """One loading of an O*NET release. The profiles are those of the latest."""

    version = models.CharField(max_length=10, blank=True)
    occupations = models.PositiveIntegerField()
    tasks = models.PositiveIntegerField()
    technologies = models.PositiveIntegerField()
    loaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return (
            f"{f'O*NET {self.version}'.strip()}: {self.occupations:,} occupations, "
            f"{self.tasks:,} task statements and {self.technologies:,} technology listings"
        )


class TaggerFiles(Singleton):
    """The embedding model and its vectors as blobs, so that machines need no shared disk."""

    manifest = models.JSONField(default=dict)


class SubfieldQuerySet(models.QuerySet["Subfield"]):
    def current(self) -> "SubfieldQuerySet":
        return self.filter(current=True)


class Subfield(models.Model):
    """Revisions name a subfield by id, so one is retired, never deleted or renumbered."""

    id = models.CharField(primary_key=True, max_length=10)  # text, as "1.10" is not "1.1"
    code = models.SlugField(unique=True)
    name = models.CharField(max_length=120)
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="subfields")
    position = models.PositiveSmallIntegerField()
    description = models.TextField(blank=True)
    topics = models.JSONField(default=list, blank=True)
    software = models.JSONField(default=list, blank=True)
    current = models.BooleanField(default=True)
    successor = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="predecessors"
    )
    target = models.PositiveIntegerField(default=DEFAULT_TARGET)
    occupations: "models.ManyToManyField[Occupation, Crosswalk]" = models.ManyToManyField(
        Occupation, through="Crosswalk", related_name="subfields", blank=True
    )

    objects = SubfieldQuerySet.as_manager()

    class Meta:
        ordering = ["cluster_id", "position"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("taxonomy:subfield", args=[self.pk])


class Crosswalk(models.Model):
    """An occupation that does a subfield's work. Rank 0 is the most typical."""

    subfield = models.ForeignKey(Subfield, models.CASCADE, related_name="crosswalk")
    occupation = models.ForeignKey(Occupation, models.PROTECT, related_name="+")
    rank = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["rank", "id"]
        constraints = [
            models.UniqueConstraint(fields=["subfield", "occupation"], name="one_crosswalk_row")
        ]
