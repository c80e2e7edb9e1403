"""Who has seen a task's hidden files. For admins."""

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from experts.models import Role, User
from workflow.access import Access, judgeable_tasks, visible_tasks
from workflow.models import Exposure, Task, Variant

Kind = Exposure.Kind


def record_of(access: Access) -> QuerySet[Exposure]:
    access.user.require(Role.ADMIN)
    access.require_hidden()
    return access.task.exposures.select_related("user").order_by("-id")


def who(access: Access, exposure: Exposure) -> str:
    """Whoever reads a reference is likely to be judging it.

    So an admin who is not independent is told no name, not even the engineer's: the time of a
    read would show that they had reviewed it too.
    """
    if exposure.user is None or exposure.user == access.user:
        return access.name(exposure.user, "")
    return exposure.user.name if access.sees_committee else "Someone"


def private_tasks(user: User, *, seen_by: str = "") -> QuerySet[Task]:
    """The tasks that were never public, with counts. `seen_by` names a person or a recipient."""
    user.require(Role.ADMIN)
    public = Variant.objects.filter(task=OuterRef("pk"), ever_public=True)
    tasks = visible_tasks(user).filter(~Exists(public)).exclude(revision=None)
    if seen_by:
        person = Q(user__name__icontains=seen_by) | Q(user__email__iexact=seen_by)
        # A match by person on a task of one's own would tell who judged it.
        person &= Q(task__in=judgeable_tasks(user).values("pk"))
        seen = Exposure.objects.filter(person | Q(recipient__icontains=seen_by))
        tasks = tasks.filter(pk__in=seen.values("task"))
    return tasks.annotate(
        readers=Count("exposures__user", distinct=True, filter=Q(exposures__kind=Kind.READ)),
        providers=Count(
            "exposures__recipient", distinct=True, filter=Q(exposures__kind=Kind.MODEL)
        ),
        exports=Count("exposures", filter=Q(exposures__kind=Kind.EXPORT)),
        last_seen=Max("exposures__created_at"),
    ).order_by("-exports", "-providers", "-readers", "pk")
