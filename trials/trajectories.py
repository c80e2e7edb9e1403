"""Reading a trajectory, and marking the step at which it went wrong."""

import json

from django.db import transaction

from core.errors import Invalid, Refused
from engine.agent.trajectory import Step, Trajectory
from experts.models import User
from qc import faults
from qc.queries import live_variants
from trials.models import Mark, Trial
from workflow.access import Access
from workflow.lifecycle import lock


def steps_of(trial: Trial) -> list[Step]:
    """Numbered from 1, whatever ids the harness gave them."""
    if trial.trajectory is None:
        return []
    steps = Trajectory.parse(json.loads(trial.trajectory.read())).steps
    for number, step in enumerate(steps, 1):
        step.step_id = number
    return steps


def mark(trial: Trial, *, by: User, step: int, kind: str, note: str = "") -> Mark:
    """A person has one mark on a trial, and may move it. A fault of the task is reported to QC."""
    Access(trial.variant.task, by).require_hidden()
    if not (count := len(steps_of(trial))):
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
