"""Admins' changes to the taxonomy. No id is ever changed or deleted, so no tag is orphaned."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Max
from django.utils.text import slugify

from core.errors import Invalid, Refused
from core.jobs import emit
from experts.models import Application, Invitation, Role, User
from taxonomy.models import Cluster, Crosswalk, Occupation, Subfield
from workflow.history import record
from workflow.models import Draft, Stage, Task


def _lock(by: User) -> None:
    """One edit at a time, so that ids and names stay unique."""
    by.require(Role.ADMIN)
    Cluster.objects.select_for_update().first()


def _require_new_name(row: Cluster | Subfield, name: str) -> None:
    others = type(row).objects.exclude(pk=row.pk)
    if clash := others.filter(name__iexact=name).first():
        raise Invalid(f"“{clash}” is already the name of {clash.pk}. Choose another.")


def _new_code(row: Cluster | Subfield, name: str) -> str:
    """A cluster's code names a folder in a bundle, and so must be a Python identifier."""
    code = slugify(name).replace("-", "_")[:40].strip("_")
    if not code.isidentifier() or type(row).objects.filter(code=code).exists():
        return f"field_{row.pk}".replace(".", "_")
    return code


@transaction.atomic
def save_cluster(cluster: Cluster | None, *, by: User, name: str) -> Cluster:
    """With no cluster, add one."""
    _lock(by)
    if cluster is None:
        cluster = Cluster(id=Cluster.objects.aggregate(last=Max("id"))["last"] + 1)
        cluster.code = _new_code(cluster, name)
    _require_new_name(cluster, name)
    cluster.name = name
    cluster.save()
    return cluster


@transaction.atomic
def add_subfield(*, by: User, cluster: Cluster, name: str, **fields: Any) -> Subfield:
    _lock(by)
    position = (cluster.subfields.aggregate(last=Max("position"))["last"] or 0) + 1
    subfield = Subfield(id=f"{cluster.id}.{position}", cluster=cluster, position=position)
    subfield.code = _new_code(subfield, name)
    subfield.save(force_insert=True)
    return edit_subfield(subfield, by=by, name=name, **fields)


@transaction.atomic
def edit_subfield(
    subfield: Subfield, *, by: User, occupations: Sequence[Occupation] | None = None, **fields: Any
) -> Subfield:
    """Change the name, description, topics, software or target; occupations go by rank."""
    _lock(by)
    if "name" in fields:
        _require_new_name(subfield, fields["name"])
    Subfield.objects.filter(pk=subfield.pk).update(**fields)
    if occupations is not None:
        subfield.crosswalk.all().delete()
        Crosswalk.objects.bulk_create(
            Crosswalk(subfield=subfield, occupation=occupation, rank=rank)
            for rank, occupation in enumerate(dict.fromkeys(occupations))
        )
    return Subfield.objects.get(pk=subfield.pk)


@transaction.atomic
def retire(subfield: Subfield, *, by: User, successor: Subfield | None = None) -> Subfield:
    """Hand a subfield's tasks and people to its successor. Revisions keep their tag."""
    _lock(by)
    subfield = Subfield.objects.get(pk=subfield.pk)
    others = Subfield.objects.current().exclude(pk=subfield.pk)
    if not subfield.current:
        raise Refused(f"{subfield} is already retired.")
    if not others.exists():
        raise Refused("This is the last subfield, and every task needs one.")
    if successor:
        if not others.filter(pk=successor.pk).exists():
            raise Invalid("The successor must be another current subfield.")
        _hand_over(subfield, successor)
    elif (
        subfield.tasks.exists()
        or subfield.predecessors.exists()
        or Draft.objects.filter(subfield=subfield).exists()
    ):
        raise Refused(f"{subfield} is in use. Choose a successor to take over its tasks.")
    subfield.current, subfield.successor = False, successor
    subfield.save()
    return subfield


@transaction.atomic
def restore(subfield: Subfield, *, by: User) -> Subfield:
    """Offer it again. Tasks that went to its successor stay there."""
    _lock(by)
    Subfield.objects.filter(pk=subfield.pk).update(current=True, successor=None)
    return Subfield.objects.get(pk=subfield.pk)


def _hand_over(subfield: Subfield, successor: Subfield) -> None:
    for task in subfield.tasks.select_for_update().order_by("pk"):
        record(task, f"listed the task under {successor}, which replaces {subfield}", by=None)
    Task.objects.filter(subfield=subfield).update(subfield=successor)
    # A submitted draft stays as it is: to change it would part it from the evidence on its hash.
    drafts = Draft.objects.filter(subfield=subfield, task__stage__in=[Stage.DRAFT, Stage.CHANGES])
    drafts.update(subfield=successor, version=F("version") + 1)
    subfield.predecessors.update(successor=successor)
    successor.people.add(*subfield.people.all())
    successor.vettings.add(*subfield.vettings.all())
    successor.applications.add(*subfield.applications.filter(state=Application.State.WAITING))
    for invitation in Invitation.objects.open().filter(subfields=subfield):
        invitation.subfields.add(successor)
    for application in Application.objects.filter(approved_subfields=subfield, user=None):
        application.approved_subfields.add(successor)
    emit("people_changed")
