"""Run on an upgraded installation: prints its records, and with a token, what its jobs then do."""

import hashlib
import json
import sys

from django.conf import settings
from django.test import Client

from engine.capped import collect_rarely
from portal.bootstrap import start_django

HASHED = (
    *("title", "description", "inputs", "software", "deliverable", "evaluation", "grader_spec"),
    *("subfield_id", "hours", "rights", "rights_note", "no_personal_data"),
)


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def get(path, **headers):
    response = Client(headers={"host": "localhost", **headers}).get(path)
    assert response.status_code == 200, (path, response.status_code)
    return response


def records():
    """Each hash is worked out again from the content, and must also be the one that is stored."""
    from core.models import Blob, Job
    from engine.builder import parse_spec
    from engine.hashing import hash_json
    from implementation.models import Package
    from qc import queries as qc
    from releases.models import Release
    from releases.pools import pools_of
    from trials.models import Grading
    from workflow.models import Revision, Task, Variant
    from workflow.revisions import draft_hash

    def checked(row, content):
        assert row.hash == hash_json(content), f"{row!r} no longer has its hash."
        return row.hash

    def content_of(revision):
        return {name: getattr(revision, name) for name in HASHED} | {
            "occupations": sorted(revision.occupations.values_list("pk", flat=True)),
            "variants": {variant.name: variant.hash for variant in revision.variants.all()},
        }

    tasks, revisions = Task.objects.order_by("pk"), Revision.objects.order_by("pk")
    return {
        "stages": {task.title: task.stage for task in tasks},
        "revisions": {f"{r.task_id}/{r.number}": checked(r, content_of(r)) for r in revisions},
        "unchanged drafts": [
            task.pk for task in tasks if task.revision and draft_hash(task) == task.revision.hash
        ],
        "grader specs": [r.pk for r in revisions if r.grader_spec and parse_spec(r.grader_spec)],
        "packages": {each.pk: checked(each, each.manifest) for each in Package.objects.all()},
        "signatures": [
            [task.pk, each.seat.user.name, each.package.hash]
            for task in tasks
            for each in qc.signoffs(task)
        ],
        "admissions": sorted(
            [each.variant_id, each.revision.hash, each.package.hash]
            for each in qc.current_admissions()
        ),
        "pools": pools_of(Variant.objects.all()),
        "releases": {
            each.number: sha256(get(f"/releases/{each.number}/bundle.zip").getvalue())
            for each in Release.objects.all()
        },
        "scores": {grading.pk: grading.score for grading in Grading.objects.all()},
        "files": sorted(sha256(blob.read()) for blob in Blob.objects.all()),
        "queue": dict(Job.objects.filter(state=Job.State.QUEUED).values_list("pk", "name")),
    }


def outcomes(queue, token):
    """Only the jobs that were waiting are run, and not those that they start."""
    from core import jobs
    from core.models import Job
    from exchange.models import Export, Import
    from implementation.builder.models import Tryout
    from implementation.models import Run
    from operations import settings_guard
    from qc.models import BlindSolve
    from releases.models import PrivateSet, Recheck
    from trials.models import Upload
    from workflow.models import VariantFile

    def left(model, *fields):
        return list(model.objects.filter(job__in=queue).order_by("pk").values_list(*fields))

    settings_guard.join(serving=True)  # As `fivegate serve` does.
    for pk in sorted(queue):
        jobs.execute(pk)
    undone = Job.objects.filter(pk__in=queue).exclude(state=Job.State.DONE)
    mail = (path.read_text() for path in (settings.DATA_DIR / "mail").iterdir())
    found = get("/api/v1/tasks/?q=nitrogen", authorization=f"Bearer {token}").json()
    return {
        "undone": list(undone.values_list("name", "error", "fault")),
        "dry-run": left(Run, "verdict"),
        "tried file": left(Tryout, "score"),
        "blind solves": left(BlindSolve, "state", "score"),
        "recheck": left(Recheck, "outcome"),
        "archives": [bool(each) for m in (Export, PrivateSet) for (each,) in left(m, "archive")],
        "lines read": [len(each) for m in (Import, Upload) for (each,) in left(m, "report")],
        "upload": VariantFile.objects.get(path="late.txt").blob.read().decode(),
        "mail": sum("Subject: Left in the queue" in text for text in mail),
        "search": [task["title"] for task in found["results"]],
    }


if __name__ == "__main__":
    collect_rarely()
    start_django()
    seen = {"records": records()}
    if sys.argv[1:]:
        seen["outcomes"] = outcomes(list(seen["records"]["queue"]), sys.argv[1])
    print(json.dumps(seen))
