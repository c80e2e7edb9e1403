from typing import Any

from core.jobs import Lease, handler
from engine.agent.loop import Caps
from implementation.models import Package
from trials import alarms, built_in_agent, regrading, result_imports
from workflow.models import Task


@handler("trials.import", "Import trials")
def import_file(job: Lease) -> None:
    result_imports.perform(job)


@handler("trials.attempt", "Run the built-in agent", queue="sandbox")
def attempt(job: Lease, *, package_id: int, caps: dict[str, Any]) -> None:
    built_in_agent.perform(job, Package.objects.get(pk=package_id), Caps(**caps))


@handler("trials.regrade", "Regrade trials", queue="sandbox")
def regrade(job: Lease, *, task_id: int) -> None:
    regrading.perform(job, Task.objects.get(pk=task_id))


@handler("trials.watch", "Check trials for alarms")
def watch(job: Lease, *, task_id: int) -> None:
    alarms.watch(Task.objects.get(pk=task_id))
