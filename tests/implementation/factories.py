import io
import json
import zipfile

from django.db import transaction

from core import blobs
from core.jobs import cancel
from core.models import Job
from engine.audit.report import Report
from implementation import packages, runs, services
from implementation.models import Package
from tests.factories import accepted_task, fresh, person
from workflow.lifecycle import Seen

MAIN = """
import csv
import io

import cua_bench as cb

ROOT = "/media/user/data/agenthle/{slug}/base"


@cb.tasks_config(split="train")
def load():
    folders = {{f"{{n}}_dir": f"{{ROOT}}/{{n}}" for n in ("input", "reference", "software")}}
    metadata = {{"variant_name": "base", "remote_output_dir": f"{{ROOT}}/output", **folders}}
    prompt = "Total input/ledger.csv by item. Write output/totals.csv: columns item and total."
    return [cb.Task(description=prompt, metadata=metadata)]


@cb.setup_task(split="train")
async def start(cfg, session):
    pass


def totals(data):
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    return sorted((row["item"], float(row["total"])) for row in rows)


@cb.evaluate_task(split="train")
async def evaluate(cfg, session):
    expected = totals(await session.read_bytes(f"{{ROOT}}/reference/totals.csv"))
    try:
        given = totals(await session.read_bytes(f"{{ROOT}}/output/totals.csv"))
    except Exception:
        return [{on_error}]
    return [float(given == expected)]
"""


def code(slug, *, lenient=False):
    """A hand-written grader for `draft_task`. The lenient one gives an empty output full marks."""
    return {
        f"tasks/{slug}/main.py": MAIN.format(slug=slug, on_error=float(lenient)).encode(),
        f"tasks/{slug}/task_card.json": json.dumps({"taskId": slug, "title": "Totals"}).encode(),
    }


def zipped(files, name="package.zip"):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        for path, content in files.items():
            out.writestr(path, content)
    archive.seek(0)
    archive.name = name
    return archive


def engineer_of(task):
    return task.seats.filter(kind="engineer").last().user


def add_package(task, extra=None, **options):
    manifest = blobs.store_all(code(task.slug, **options) | (extra or {}))
    source = Package.Source.UPLOADED
    return packages.add(task, manifest, by=engineer_of(task), slug=task.slug, source=source)


def packaged_task(author=None, *, engineer=None, **fields):
    """At gate 4, with a package that has not been run."""
    task = accepted_task(author, engineer=engineer or person("engineer"), **fields)
    add_package(task)
    return fresh(task)


def recorded_run(package, **report):
    """A finished run with the given report, for tests that are not about running."""
    with transaction.atomic():
        run = runs.queue(package, by=None)
    cancel(run.job)
    Job.objects.filter(pk=run.job_id).update(state=Job.State.DONE)
    report = Report(task=package.slug, loaded=True, **report)
    run.verdict, run.result = report.verdict, report.model_dump(mode="json")
    run.save()
    return fresh(run)


def task_in_qc(author=None, *, engineer=None, **fields):
    task = packaged_task(author, engineer=engineer, **fields)
    recorded_run(package := packages.current(task))
    services.hand_over(task, by=engineer_of(task), seen=Seen.of(task), package=package.hash)
    return fresh(task)
