"""An admin asks an expert for a task. It starts as their draft, and passes every gate."""

from datetime import UTC, date, datetime, time

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from core.errors import Invalid, Refused
from experts.models import Role, User
from experts.services import notify
from taxonomy.models import Subfield
from workflow import drafts, seats
from workflow.access import Access, visible_tasks
from workflow.history import record
from workflow.models import Draft, Entry, Seat, Stage, Task

ASKED = "commissioned the task"


@transaction.atomic
def commission(
    *, by: User, expert: User, subfield: Subfield, title: str, brief: str, due: date | None = None
) -> Task:
    by.require(Role.ADMIN)
    if not (expert.is_active and expert.is_expert and expert.is_vetted_for(subfield)):
        raise Refused(f"{expert} is not vetted for {subfield}. Vet them first, under People.")
    if due and due < timezone.localdate():
        raise Invalid("The due date has passed. Choose a later one.")
    task = Task.objects.create(origin=Task.Origin.COMMISSIONED)
    drafts.list_as(task, Draft.objects.create(task=task, title=title, subfield=subfield))
    task.variants.create(name=drafts.FIRST_VARIANT)
    seat = seats.add_author(task, expert)
    seat.due_at = due and datetime.combine(due, time(23, 59), UTC)
    seat.save(update_fields=["due_at"])
    # A brief tends to address its reader by name, and review is blind.
    record(task, ASKED, by=by, note=brief, audience=Entry.Audience.AUTHORS)
    notify([expert], "commissioned", task=task, by=by, brief=brief, due=seat.due_at)
    return task


def tell_of_withdrawal(task: Task) -> None:
    """The admin who asked for a task would otherwise go on waiting for it."""
    asked = task.history.filter(text=ASKED).first()
    withdrawal = task.history.filter(to_stage=Stage.WITHDRAWN).latest("pk")
    if asked and (admin := asked.actor) and admin.is_admin and admin != withdrawal.actor:
        who = Access(task, admin).name(withdrawal.actor, withdrawal.actor_kind)
        notify([admin], "commission_withdrawn", task=task, who=who, reason=withdrawal.note)


def commissions(user: User) -> QuerySet[Task]:
    user.require(Role.ADMIN)
    authors = Seat.objects.held().filter(kind=Seat.Kind.AUTHOR).select_related("user")
    tasks = visible_tasks(user).filter(origin=Task.Origin.COMMISSIONED).select_related("subfield")
    return tasks.prefetch_related(Prefetch("seats", authors, "author_seats")).order_by("-pk")
