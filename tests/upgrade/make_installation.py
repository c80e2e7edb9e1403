"""Writes installation.tar.xz. It runs on commit 8ed5f08, so its imports stay as they are:

    mkdir first && git archive 8ed5f08 | tar -x -C first && cd first
    PYTHONPATH=. python ../tests/upgrade/make_installation.py EMPTY_POSTGRESQL_DATABASE_URL

The archive holds the demo's sample tasks, at every gate, with jobs left in the queue:

    data/            the data folder, with SQLite. Its secret key and API token guard nothing else
    backup.zip       what `fivegate backup` made of it
    postgresql.sql   a dump of the database that `fivegate restore` made of that
    records.json     what that version said of its records, and the jobs that it knew
"""

# ruff: noqa: E402
import hashlib
import inspect
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from portal.bootstrap import start_django

scratch = tempfile.TemporaryDirectory()
OUT = Path(scratch.name)
os.environ["FIVEGATE_URL"] = "http://127.0.0.1:8000"
start_django(OUT / "data")

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from portal.exchange import exports, imports
from portal.operations import installation
from submissions.editor import files
from submissions.models import Revision, Task, Variant

from core import jobs
from core.models import Blob, Job
from core.uploads import services as uploads
from experts import services as experts
from experts.models import User
from implementation import runs
from implementation import services as implementation
from implementation.builder import builds
from implementation.builder.services import build_package
from implementation.models import Package
from portal.demo import seed
from qc import policy, solves
from qc import queries as qc_queries
from qc import services as qc
from qc.models import Check
from releases import pools, proposals
from releases.custody import private_sets, sweeps
from releases.models import Release
from review import checklist
from review.models import Change
from submissions import drafts, revisions
from trials import uploads as results
from trials.models import Grading

FIVEGATE = (sys.executable, "-m", "portal")
RESULTS = "task,harness,model,score\n{},Sample harness,none,0.25\n"


def queued():
    return Job.objects.filter(state=Job.State.QUEUED).order_by("pk")


def work():
    while job := queued().first():
        jobs.execute(job.pk)


def reference_of(sample):
    variant, held = next(iter(sample.data["variants"].items()))
    name, text = next(iter(held["reference"].items()))
    return variant, SimpleUploadedFile(name, text.encode())


def take_through_the_gates():
    """As the demo does, but with two tasks in QC. Samples go by their files' numbers."""
    found = seed.read_samples()
    found[4]["stop"] = "qc"
    seed.read_samples = lambda: found
    people, samples = seed.begin()
    seed.finish(people, samples)
    people["solver"] = solver = User.objects.create(
        email="sample@solver.example", name="Sample Solver", is_expert=True
    )
    subfields = people["qc"].subfields.all()
    experts.vet(solver, by=people["admin"], subfields=subfields, evidence="A sample.")
    policy.update(by=people["admin"], quorum=2)
    work()
    return people, dict(enumerate(samples, start=1))


def leave_work_in_the_queue(people, sample):
    admin, engineer, member = people["admin"], people["engineer"], people["qc"]
    package = qc_queries.package_of(sample[5].task).hash
    qc.sign(**sample[5].by(member), package=package, checks=Check.values, caveats=[])
    solve = solves.request(**sample[7].by(member))
    bundle = exports.request(Task.objects.filter(pk=sample[4].task_id), by=admin, format="ale")
    work()
    solve.refresh_from_db()
    bundle.refresh_from_db()

    solves.hand_in(solve, by=solve.seat.user, files=[reference_of(sample[7])[1]])
    solves.request(**sample[5].by(member))
    implementation.claim(**sample[9].by(engineer))
    build_package(sample[9].task, by=engineer)
    runs.start(sample[9].task, by=engineer, depth="basic")
    variant, file = reference_of(sample[11])
    builds.try_file(sample[11].task, by=sample[11].author, file=file, variant=variant)
    builds.audit(sample[10].task, by=sample[10].author)
    changed, author = sample[12].task, sample[12].author
    drafts.save_draft(changed, by=author, description=f"{changed.draft.description} Aim at −23.")
    for change in Change.objects.filter(round__task=changed):
        checklist.answer(change, by=author, made=True)
    revisions.submit(**sample[12].by(author), note="The target is stated.")
    draft, author = sample[14].task, sample[14].author
    files.add_files(draft, by=author, files={"a.txt": ContentFile(b"Sample")}, kind="input")
    upload = files.begin_upload(draft, by=author, path="late.txt", size=4, kind="input")
    uploads.receive(upload, io.BytesIO(b"Late"), offset=0)
    for form in ("ale", "harbor"):
        exports.request(Task.objects.filter(pk=sample[4].task_id), by=admin, format=form)
    imports.upload(by=admin, archive=ContentFile(bundle.archive.read(), "bundle.zip"))
    sheet = RESULTS.format(sample[4].task.slug).encode()
    results.upload(by=admin, file=ContentFile(sheet, "results.csv"))
    private_sets.request(by=admin, recipient="Sample Evaluator")
    proposals.propose(by=admin, tasks=[sample[4].task])
    sweeps.start(by=admin)
    for name in ("qc.seat", "trials.regrade", "trials.watch"):
        jobs.enqueue(name, task_id=sample[5 if name == "qc.seat" else 4].task_id)
    jobs.enqueue("core.send_mail", address=admin.email, subject="Left in the queue", body="Sample")
    jobs.enqueue("operations.check_worker")
    jobs.enqueue("operations.check_sandbox")
    jobs.sweep()


def records():
    tasks = Task.objects.order_by("pk")
    return {
        "stages": {task.title: task.stage for task in tasks},
        "revisions": {f"{r.task_id}/{r.number}": r.hash for r in Revision.objects.all()},
        "unchanged drafts": [
            t.pk for t in tasks if t.revision and revisions.draft_hash(t) == t.revision.hash
        ],
        "grader specs": [r.pk for r in Revision.objects.order_by("pk") if r.grader_spec],
        "packages": {package.pk: package.hash for package in Package.objects.all()},
        "signatures": [
            [task.pk, each.seat.user.name, each.package.hash]
            for task in tasks
            for each in qc_queries.signoffs(task)
        ],
        "admissions": sorted(
            [each.variant_id, each.revision.hash, each.package.hash]
            for each in qc_queries.current_admissions()
        ),
        "pools": pools.pools_of(Variant.objects.all()),
        "releases": {
            release.number: hashlib.sha256(release.bundle.archive.read()).hexdigest()
            for release in Release.objects.all()
        },
        "scores": {grading.pk: grading.score for grading in Grading.objects.all()},
        "files": sorted(Blob.objects.values_list("hash", flat=True)),
        "queue": dict(queued().values_list("pk", "name")),
    }


def dump(url):
    """Plain statements, which need no psql to load."""
    elsewhere = ["restore", OUT / "backup.zip", "--data", OUT / "restored"]
    subprocess.run([*FIVEGATE, *elsewhere], env=os.environ | {"DATABASE_URL": url}, check=True)
    options = ["--no-owner", "--no-privileges", "--rows-per-insert=1000"]
    text = subprocess.check_output(["pg_dump", *options, url], text=True)
    return re.sub(r"(?m)^\\(?:un)?restrict .*\n", "", text)


def impersonal(member):
    """The broker's messages name this machine, and a worker finds queued jobs without them."""
    is_message = member.name.startswith("data/queue/")
    return None if is_message else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


installation.join(serving=True)
people, samples = take_through_the_gates()
leave_work_in_the_queue(people, samples)
known = {
    "records": records(),
    "token": experts.issue_token(people["admin"], name="Sample"),
    "handlers": {
        name: list(inspect.signature(handler.function).parameters)[1:]
        for name, handler in sorted(jobs.HANDLERS.items())
    },
}
(OUT / "records.json").write_text(json.dumps(known, indent=1))
connection.close()
subprocess.run([*FIVEGATE, "backup", OUT / "backup.zip"], check=True)
(OUT / "postgresql.sql").write_text(dump(sys.argv[1]))
with tarfile.open(Path(__file__).with_name("installation.tar.xz"), "w:xz", preset=9) as archive:
    for name in ("data", "backup.zip", "postgresql.sql", "records.json"):
        archive.add(OUT / name, name, filter=impersonal)
