import io
import itertools
import zipfile

from django.db import transaction
from django.test import Client

from core import blobs
from implementation import packages, services
from releases import proposed_release, publishing
from releases.custody import rulings
from releases.models import Proposal
from tests.factories import draft_task, fresh, person, run_jobs
from tests.implementation.factories import add_package, engineer_of, recorded_run
from tests.qc.factories import admit
from workflow import drafts, lifecycle, revisions
from workflow.access import Access
from workflow.lifecycle import Seen
from workflow.models import Stage

_numbers = itertools.count(1)


def own_files():
    """Files that no other task has: one shared with a private task would block a release."""
    n = next(_numbers)
    return {
        "input/ledger.csv": f"item,amount\nrent{n},1200\nrent{n},1200\n".encode(),
        "reference/totals.csv": f"item,total\nrent{n},2400\n".encode(),
    }


def put_files(variant, files):
    for name, content in files.items():
        kind, _, path = name.partition("/")
        author = variant.task.authors.get()
        drafts.put_file(variant, by=author, kind=kind, path=path, blob=blobs.store(content))


def pool_task(author=None, *, siblings=(), values=None, extra=None, lenient=False, **fields):
    """An admitted task. `extra` adds files to its package, with "{slug}" in their paths filled."""
    task = draft_task(author, **{"files": own_files()} | fields)
    for name in siblings:
        put_files(task.variants.create(name=name), own_files())
    task.variants.update(values=values or {})
    revisions.submit(task, by=task.authors.get(), seen=Seen.of(task))
    task = fresh(task)
    task.accepted = task.revision
    with transaction.atomic():
        lifecycle.move(task, Stage.IMPLEMENTATION, "accepted the task", by=None)
    task.seats.filter(user=None).update(user=person("engineer"))
    return through_gates(task, extra, lenient=lenient)


def through_gates(task, extra=None, **options):
    """From gate 4 to the pool, with a new package."""
    task = fresh(task)
    extra = {path.format(slug=task.slug): content for path, content in (extra or {}).items()}
    add_package(task, extra, **options)
    recorded_run(package := packages.current(task))
    services.hand_over(task, by=engineer_of(task), seen=Seen.of(task), package=package.hash)
    return admit(task)


def rule_on(task, concern, *, goes_out=True):
    """An admin's ruling on every file that raises the concern."""
    access = Access(fresh(task), person("admin"))
    asked = [q.hash for q in rulings.questions_for(access).questions if q.concern == concern]
    fields = {"concern": concern, "hashes": asked, "goes_out": goes_out, "reason": "I read them."}
    rulings.rule(task, by=access.user, **fields)


def previewed():
    run_jobs("releases.preview")
    return Proposal.objects.get()


def release_of(*tasks, by=None, retire=(), with_references=False, **words):
    """The next release: the current one with these tasks added, through the real services."""
    by = by or person("admin")
    proposed_release.propose(by=by, tasks=tasks, with_references=with_references)
    if retire:
        proposed_release.adjust(by=by, remove=retire)
    return publishing.publish(by=by, hash=previewed().hash, **words)


def download(release):
    response = Client().get(f"/releases/{release.number}/bundle.zip")
    assert response.status_code == 200
    return response.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
