"""Seal and pause the seats, and link the faults, of tasks that moved before those were kept."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef


def mark(apps: Any, schema_editor: object) -> None:
    Seat, Entry, Conflict = (
        apps.get_model("submissions", n) for n in ("Seat", "Entry", "Conflict")
    )
    Fault, Decision = apps.get_model("qc", "Fault"), apps.get_model("review", "Decision")
    judges = Seat.objects.exclude(kind="author")
    left = Entry.objects.filter(task=OuterRef("task"), created_at__gte=OuterRef("created_at"))
    left = left.exclude(to_stage__in=["", "quarantined"])
    judges.filter(Exists(left), revoked=False, ended_at__isnull=False).update(sealed=True)
    judges.filter(
        revoked=False,
        sealed=False,
        task__stage="quarantined",
        created_at__lt=F("task__moved_at"),
        ended_at__gte=F("task__moved_at"),
    ).update(paused=True)

    # A review that a later conflict had taken out of a decided round comes back.
    for decision in Decision.objects.select_related("round").iterator():
        task = decision.round.task_id
        later = Conflict.objects.filter(task=task, created_at__gt=decision.created_at)
        lost = judges.filter(task=task, round=decision.round.number, user__in=later.values("user"))
        lost.filter(review__isnull=False).update(sealed=True)
        lost.filter(kind="chair", excusal=None, user=decision.chair_id).update(sealed=True)

    for entry in Entry.objects.filter(text__startswith="quarantined the").order_by("pk").iterator():
        upheld = Fault.objects.filter(task=entry.task_id, state="upheld")
        if not entry.to_stage:
            name = entry.text.removeprefix("quarantined the variant “").removesuffix("”")
            upheld = upheld.filter(variant__name=name)
        reports = upheld.filter(ruling=entry.note, created_at__lt=entry.created_at)
        (reports.filter(quarantine=None) if entry.to_stage else reports).update(quarantine=entry)
        own = upheld.filter(ruling="", text=entry.note, created_at__gte=entry.created_at)
        own.update(quarantine=entry, key="quarantine")


class Migration(migrations.Migration):
    dependencies = [
        ("qc", "0002_quarantines_and_second_tries"),
        ("review", "0002_bulk_previews"),
    ]

    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
