"""A try by the built-in agent, from the press of the button to its grading."""

import uuid
from dataclasses import asdict
from decimal import Decimal

from django.db import transaction

from core import blobs, jobs
from core.errors import Invalid, Refused
from core.jobs import Lease, enqueue
from core.llm.client import why_unavailable
from core.llm.models import ModelPolicy
from core.llm.provider import configured_provider
from engine.agent.loop import Agent, Caps
from engine.runner import Grade, LoadFailed
from experts.models import User
from implementation import packages
from implementation.models import Package
from qc.grading import open_package
from qc.queries import live_variants
from trials.models import Trial
from workflow.access import Access
from workflow.lifecycle import lock
from workflow.models import Stage, Task, Variant
from workflow.outlet.model_clients import client_for

HARNESS = "Fivegate's built-in agent"
STEPS, MINUTES, DOLLARS = 30, 10, Decimal("1.00")
MAX_STEPS, MAX_MINUTES, MAX_DOLLARS = 200, 120, Decimal(100)


def why_not(task: Task) -> str:
    if task.stage in (Stage.REJECTED, Stage.WITHDRAWN):
        return "This task is closed."
    if packages.current(task) is None:
        return "The current revision has no package to run yet."
    return why_unavailable()


@transaction.atomic
def start(
    task: Task,
    *,
    by: User,
    variant: Variant,
    steps: int = STEPS,
    minutes: int = MINUTES,
    dollars: Decimal = DOLLARS,
) -> Trial:
    task = lock(task)
    Access(task, by).require_hidden()
    if reason := why_not(task):
        raise Refused(reason)
    if not live_variants(task).filter(pk=variant.pk).exists():
        raise Invalid("That is not a variant of the task's current revision.")
    if variant.trials.filter(job__isnull=False, job__ended_at=None).exists():
        raise Refused(f"The agent is already trying “{variant}”. Wait for it, or stop it.")
    package, provider = packages.current(task), configured_provider()
    assert package and provider
    caps = Caps(steps, minutes * 60, float(dollars))
    return variant.trials.create(
        key=uuid.uuid4().hex,
        source=Trial.Source.HERE,
        harness=HARNESS,
        model=provider.model[:200],
        job=enqueue("trials.attempt", package_id=package.pk, caps=asdict(caps)),
        added_by=by,
    )


def stop(trial: Trial, *, by: User) -> None:
    Access(trial.variant.task, by).require_hidden()
    if not (trial.job and jobs.cancel(trial.job)):
        raise Refused("This trial has already ended.")


def perform(job: Lease, package: Package, caps: Caps) -> None:
    trial = Trial.objects.get(job=job.job_id)
    client = client_for(package.task, trial.added_by, "A trial by the built-in agent")
    prices = ModelPolicy.load()
    agent = Agent(
        # Replies are cached by request. With its own seed a new trial is a new try, while a job
        # that is run again after a crash does not pay twice for the same steps.
        ask=lambda request: client.act(request | {"seed": trial.pk}),
        price=lambda sent, received: float(prices.price(sent, received)),
        caps=caps,
        log=job.log,
    )
    grade = _attempt(agent, package, trial.variant, job)
    if agent.trajectory.steps:
        trial.trajectory = blobs.store(agent.trajectory.to_bytes())
        trial.input_tokens, trial.output_tokens = agent.input_tokens, agent.output_tokens
        trial.cost_usd, trial.seconds, trial.ending = agent.dollars, agent.seconds, agent.ending
    if grade.phase == "evaluate":
        trial.output = blobs.store_all(grade.output)
    with job.commit():
        trial.save()
        feedback = [asdict(item) for item in grade.feedback]
        trial.gradings.create(
            package=package, score=grade.score, error=grade.error, feedback=feedback
        )
        enqueue("trials.watch", task_id=package.task_id)


def _attempt(agent: Agent, package: Package, variant: Variant, job: Lease) -> Grade:
    assert package.revision
    name = package.revision.variants.get(variant=variant).name
    try:
        with open_package(package, job) as runner:
            loaded = next((each for each in runner.variants if each.name == name), None)
            if loaded is None:
                raise Invalid(f"The package's load() gives no variant “{name}”.")
            if loaded.os != "linux":
                raise Invalid("The built-in agent works only on Linux, and this task does not.")
            return runner.grade(loaded, solver=agent.solve(loaded.description))
    except LoadFailed as failure:
        return Grade("unavailable", error=f"The package does not load. {failure}", phase="load")
    except Invalid as error:
        return Grade("unavailable", error=str(error), phase="solver")
