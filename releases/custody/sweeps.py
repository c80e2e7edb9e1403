"""Dry-runs the pool again, one task at a time so that engineers' runs are not kept waiting."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from core.errors import Invalid, Refused
from core.jobs import Lease, enqueue
from engine.audit.report import Finding
from engine.sandbox import Sandbox, SandboxUnavailable
from experts.models import Role, User
from implementation import packages
from implementation.environments.provision import sandbox_for_package
from implementation.gate import waived_keys
from implementation.models import Package
from qc import faults
from qc.queries import current_admissions
from releases.models import Recheck, RotationPolicy, Sweep
from workflow.lifecycle import lock
from workflow.outlet.model_clients import relay_for

Outcome = Recheck.Outcome


@transaction.atomic
def start(*, by: User | None) -> Sweep:
    if by:
        by.require(Role.ADMIN)
    if Recheck.objects.unfinished().exists():
        raise Refused("A sweep is already under way.")
    latest = current_admissions().order_by().values("variant__task").annotate(last=Max("package"))
    if not latest:
        raise Refused("The pool is empty, so there is nothing to sweep.")
    sweep = Sweep.objects.create(started_by=by)
    Recheck.objects.bulk_create(Recheck(sweep=sweep, package_id=row["last"]) for row in latest)
    _advance()
    return sweep


@transaction.atomic
def keep_schedule() -> None:
    """Start a sweep that is due, or go on with one whose last job died."""
    if Recheck.objects.unfinished().exists():
        _advance()
        return
    days, oldest = RotationPolicy.load().sweep_every, current_admissions().first()
    if days and oldest:
        last = Sweep.objects.first() or oldest
        if timezone.now() - last.created_at >= timedelta(days=days):
            start(by=None)


def perform(job: Lease) -> None:
    recheck = Recheck.objects.select_related("package__task").get(job=job.job_id)
    findings: list[Finding] = []
    try:
        recheck.outcome, recheck.detail, findings = _examine(recheck.package, job)
    except (Invalid, SandboxUnavailable) as error:
        recheck.outcome, recheck.detail = Outcome.UNCHECKED, str(error)
    with job.commit():
        if findings and not _quarantine(recheck, findings):
            recheck.outcome, recheck.detail = Outcome.UNCHECKED, "It left the pool meanwhile."
        recheck.save()
        _advance()


def _advance() -> None:
    first = Recheck.objects.unfinished().first()
    if first and first.job_id is None:
        waiting = Recheck.objects.select_for_update().filter(pk=first.pk, job=None)
        if waiting.first():
            waiting.update(job=enqueue("releases.recheck"))


def _examine(package: Package, job: Lease) -> tuple[Outcome, str, list[Finding]]:
    """The control runs in the task's own sandbox, after each of the two failures."""
    from releases.custody import control_task

    sandbox = sandbox_for_package(package, job)
    failures: list[list[Finding]] = []
    for _ in range(2):
        found, unchecked = _dry_run(package, sandbox, job)
        if not found and unchecked:
            return Outcome.UNCHECKED, unchecked[0], []
        if not found:
            if failures:
                return Outcome.UNSTEADY, failures[0][0].message, []
            return Outcome.PASSED, "", []
        if not control_task.passes(sandbox):
            return Outcome.OUTAGE, found[0].message, []
        failures.append(found)
    first = {finding.variant for finding in failures[0]}
    if twice := [f for f in failures[1] if f.variant in first or "" in first]:
        return Outcome.QUARANTINED, twice[0].message, twice
    return Outcome.UNSTEADY, failures[1][0].message, []


def _dry_run(package: Package, sandbox: Sandbox, job: Lease) -> tuple[list[Finding], list[str]]:
    """The blocking findings that are news, and what could not be checked."""
    from engine.audit.run import audit

    with packages.on_disk(package) as folder:
        relay = relay_for(package.task, None)
        report = audit(folder, sandbox, depth="basic", log=job.log, relay=relay)
    waived = waived_keys(package)
    out = package.task.variants.filter(quarantined=True).values_list("name", flat=True)
    news = [f for f in report.signs if f.blocking and f.key not in waived and f.variant not in out]
    return news, report.unchecked


def _quarantine(recheck: Recheck, findings: list[Finding]) -> bool:
    """The variants that failed or, if that is all of them, the task. False if it was repaired."""
    task = lock(recheck.package.task)
    admitted = current_admissions().filter(package=recheck.package).select_related("variant")
    variants = {admission.variant.name: admission.variant for admission in admitted}
    if not variants:
        return False
    reason = f"A sweep's dry-run failed twice while the control task passed. {recheck.detail}"
    failed = {finding.variant for finding in findings}
    for variant in [variants[name] for name in failed] if failed < variants.keys() else [None]:
        faults.quarantine(task, reason=reason, variant=variant)
    return True
