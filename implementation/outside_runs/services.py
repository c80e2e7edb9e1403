"""Gate 4 for a package that needs Windows, a licence or a GPU.

Outside runs answer only for what the audit here could not check. What it found still counts.
"""

import shutil
import tempfile
from pathlib import Path
from typing import IO

from django.core.files import File
from django.db import transaction
from django.urls import reverse

from core import blobs
from core.errors import Refused, Stale
from engine.archive import write_zip
from engine.audit.report import Report
from engine.exchange.kit import kit_files
from engine.exchange.kit_verdict import judge_runs
from engine.exchange.runs import open_runs
from engine.hashing import hash_json
from experts.models import User
from implementation import packages
from implementation.models import Caveat, Package, Run
from implementation.outside_runs.models import OutsideRuns
from workflow.access import Access
from workflow.history import record
from workflow.lifecycle import Seen
from workflow.models import Entry, Seat, Task
from workflow.outlet.parcels import Parcel
from workflow.outlet.rules import let_out
from workflow.seats import require_seat


def latest(package: Package) -> OutsideRuns | None:
    same = OutsideRuns.objects.filter(package__task=package.task_id, package__hash=package.hash)
    return same.select_related("made_by", "package").last()


def blockers(package: Package) -> list[str]:
    found = outside.report.blocking if (outside := latest(package)) else []
    return [f"Fix, in the runs made elsewhere: {finding.title}." for finding in found]


def why_not(package: Package | None) -> str:
    """Why outside runs cannot be taken for this package now. Empty if they can."""
    if package is None:
        return "There is no package yet. Build or upload one first."
    if (here := _report_here(package)) is None:
        return "Dry-run the package here first, to learn what cannot be checked."
    return "" if here.unchecked else "The audit could check this package here, so that counts."


def attach(
    task: Task, *, by: User, seen: Seen, package: str, archive: File, reason: str
) -> OutsideRuns:
    """`package` is the hash of the package that the engineer says was run."""
    require_seat(task, by, Seat.Kind.ENGINEER)
    current, here = _ready(task, package)
    with tempfile.TemporaryDirectory(prefix="fivegate-upload-") as folder:
        with (saved := Path(folder, "The archive")).open("wb") as out:
            shutil.copyfileobj(archive, out)
        with open_runs(saved) as runs:
            variants = _variants(current, here)
            report = judge_runs(runs, task_id=current.slug, package_hash=package, variants=variants)
        blob = blobs.store(saved)
    report.unchecked = list(dict.fromkeys(here.unchecked + report.unchecked))

    with transaction.atomic():
        task = packages.lock_for_engineer(task, by, seen)
        current, _ = _ready(task, package)
        outside = current.outside_runs.create(
            archive=blob,
            name=(archive.name or "runs")[-200:],
            reason=reason,
            result=report.model_dump(mode="json"),
            made_by=by,
        )
        for text in [] if report.blocking else report.unchecked:
            key, kind = f"elsewhere:{hash_json(text)[:16]}", Caveat.Kind.UNCHECKED
            if not current.all_caveats().filter(kind=kind, key=key).exists():
                current.caveats.create(
                    kind=kind, key=key, text=f"Run elsewhere. {text}", reason=reason, made_by=by
                )
        record(
            task,
            f"added runs of {current} made elsewhere: {'failed' if report.blocking else 'passed'}",
            by=by,
            note=reason,
            link=reverse("outside_runs:task", args=[task.pk]),
            audience=Entry.Audience.INSIDERS,
        )
    return outside


def read_kit(access: Access) -> IO[bytes]:
    """The package, with an agent and an experiment for ALE's runner."""
    access.require_hidden()
    if (package := packages.current(access.task)) is None:
        raise Refused(why_not(package))
    variants = _variants(package, _report_here(package))
    files = {path: blob.open for path, blob in blobs.load(package.manifest).items()}
    what = f"{package}, to be run elsewhere"
    let_out([(Parcel(access.task, package.revision), what)], by=access.user)
    archive = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    write_zip({**files, **kit_files(package.slug, package.manifest, variants=variants)}, archive)
    return archive


def shown_to(access: Access) -> OutsideRuns | None:
    access.require_hidden()
    package = packages.current(access.task)
    return latest(package) if package else None


def read_runs(access: Access) -> tuple[IO[bytes], str]:
    if (outside := shown_to(access)) is None:
        raise Refused("The current package has no runs that were made elsewhere.")
    access.read_hidden(f"the run folders of {outside.package}")
    return outside.archive.open(), outside.name


def _report_here(package: Package) -> Report | None:
    run = package.evidence().filter(depth=Run.Depth.FULL).exclude(verdict="").first()
    return run.report if run else None


def _ready(task: Task, package_hash: str) -> tuple[Package, Report]:
    package = packages.current(task)
    if package and package.hash != package_hash:
        raise Stale("The package changed after you opened this page. Run the new one.")
    here = _report_here(package) if package else None
    if not (package and here and here.unchecked):
        raise Refused(why_not(package))
    return package, here


def _variants(package: Package, here: Report | None) -> dict[int, str]:
    """The revision's variants, by their place in `load()`'s list, which is how ALE names them."""
    ours = [variant.name for variant in package.revision.variants.all()] if package.revision else []
    loaded = dict(enumerate(here.variants if here and here.variants else ours))
    return {index: name for index, name in loaded.items() if name in ours} or loaded
