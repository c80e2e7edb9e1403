"""Reading a trajectory, and marking the step at which it went wrong."""

import tempfile
from pathlib import Path

from django.core.paginator import Page, Paginator
from django.db import transaction

from core import blobs, previews
from core.errors import Invalid, Refused
from engine.agent.trajectory import read_page
from engine.capped import Cap
from experts.models import User
from qc import faults
from qc.queries import live_variants
from trials.models import Mark, Trial
from workflow.access import Access
from workflow.lifecycle import lock

STEPS_A_PAGE = 100


def steps_of(trial: Trial, page: int = 1) -> Page:
    """The web server holds only this page: the rest is parsed under a cap, and left there."""
    if (blob := trial.trajectory) is None:
        return Paginator([], STEPS_A_PAGE).page(1)
    with tempfile.TemporaryDirectory(prefix="fivegate-trials-") as folder:
        [file] = blobs.materialise({"trajectory": blob.hash}, Path(folder)).values()
        cap = Cap("the trajectory", blob.size, previews.SECONDS)
        count, steps = cap.run(read_page, file, page, STEPS_A_PAGE)
    paginator = Paginator(range(count), STEPS_A_PAGE)
    return Page(steps, max(1, min(page, paginator.num_pages)), paginator)


def mark(trial: Trial, *, by: User, step: int, kind: str, note: str = "") -> Mark:
    """A person has one mark on a trial, and may move it. A fault of the task is reported to QC."""
    Access(trial.variant.task, by).require_hidden()
    if not (count := steps_of(trial).paginator.count):
        raise Refused("This trial has no trajectory to mark.")
    if not 1 <= step <= count:
        raise Invalid(f"There is no step {step}. This trial has steps 1 to {count}.")
    if kind == Mark.Kind.TASK and not note.strip():
        raise Invalid("Say what is wrong with the task: your note goes to QC as a fault report.")
    with transaction.atomic():
        task = lock(trial.variant.task)
        reported = trial.marks.filter(made_by=by, kind=Mark.Kind.TASK).exists()
        if kind == Mark.Kind.TASK and not reported and faults.can_report(task):
            text = f"{note}\n\nSeen at step {step} of trial {trial.pk}."
            variant = live_variants(task).filter(pk=trial.variant_id).first()
            faults.report(task, by=by, text=text, variant=variant)
        fields = {"step": step, "kind": kind, "note": note}
        return trial.marks.update_or_create(made_by=by, defaults=fields)[0]


def unmark(trial: Trial, *, by: User) -> None:
    trial.marks.filter(made_by=by).delete()


def marker_name(access: Access, mark: Mark) -> str:
    seats = access.task.seats.filter(user=mark.made_by).values_list("kind", flat=True)
    kinds = list(seats) or [""]
    return access.name(mark.made_by, "author" if "author" in kinds else kinds[-1])
