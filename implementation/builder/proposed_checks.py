"""Proposing checks from the task's words and files, which can take a while."""

from collections.abc import Callable

from django.db import transaction

from core import jobs
from core.errors import Refused
from core.jobs import Lease
from engine.builder import GraderSpec
from experts.models import User
from implementation.builder import build_inputs, file_contents, services
from implementation.builder.graders import Grader
from implementation.builder.models import Proposal
from workflow.lifecycle import lock
from workflow.models import Task


def proposed(grader: Grader, pulse: Callable[[], None] | None = None) -> GraderSpec:
    with build_inputs.opened(build_inputs.first_variant(grader.source), pulse=pulse) as (task, cap):
        return cap.run(file_contents.proposal, task)


@transaction.atomic
def start(task: Task, *, by: User, version: str = "") -> Proposal:
    """Have the checks replaced with proposed ones, unless they are edited meanwhile."""
    grader = services.to_edit(lock(task), by, version)
    if grader.proposal and not grader.proposal.job.ended:
        raise Refused("Checks are being proposed already. Wait for them, or cancel that.")
    job = jobs.enqueue("builder.propose")
    return task.grader_proposals.create(job=job, asked_by=by, version=grader.version)


def perform(job: Lease) -> None:
    asked = Proposal.objects.get(job=job.job_id)
    spec = proposed(services.to_edit(asked.task, asked.asked_by, ""), job.pulse())
    with job.commit():
        task = lock(asked.task)
        if services.to_edit(task, asked.asked_by, "").version != asked.version:
            raise Refused("The checks were edited meanwhile, so they are kept as they are.")
        services.store_spec(task, by=asked.asked_by, spec=spec)
