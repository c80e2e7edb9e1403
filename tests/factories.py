"""People, and tasks at each stage, made through the real services wherever that is cheap."""

import factory
from django.db import transaction

from core import blobs, jobs
from core.models import Job
from experts.models import User
from taxonomy.models import Subfield
from workflow import drafts, lifecycle, revisions, seats
from workflow.lifecycle import Seen
from workflow.models import Seat, Stage

ACCOUNTING = "6.1"
ACCOUNTANTS = "13-2011.00"
INPUT = b"item,amount\nrent,1200\nfuel,310\nrent,1200\nfuel,95\n"
REFERENCE = b"item,total\nfuel,405\nrent,2400\n"


class UserFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = User

    name = factory.Sequence(lambda n: f"Sample Person {n}")
    # A domain each, as a shared one is a conflict of interest.
    email = factory.Sequence(lambda n: f"person@org{n}.example")


def person(*roles, subfields=(ACCOUNTING,), **fields):
    """An expert is vetted for their subfields."""
    user = UserFactory(**{f"is_{role}": True for role in roles}, **fields)
    user.subfields.set(subfields)
    if "expert" in roles:
        user.vettings.create(vetted_by=user).subfields.set(subfields)
    return user


def draft_task(author=None, *, files=None, **fields):
    """A draft that is ready to submit. `files` maps "input/…" and "reference/…" to bytes."""
    author = author or person("expert")
    fields = {
        "title": "Total the ledger by item",
        "description": "Total the amounts in ledger.csv for each item.",
        "software": "Any spreadsheet",
        "deliverable": "totals.csv, with the columns item and total.",
        "evaluation": "Every total matches the reference.",
        "subfield": Subfield.objects.get(pk=ACCOUNTING),
        "occupations": [ACCOUNTANTS],
        "rights": "own",
        "no_personal_data": True,
    } | fields
    task = drafts.create_task(by=author, title=fields["title"])
    drafts.save_draft(task, by=author, **fields)
    files = files or {"input/ledger.csv": INPUT, "reference/totals.csv": REFERENCE}
    for name, content in files.items():
        kind, _, path = name.partition("/")
        blob = blobs.store(content)
        drafts.put_file(task.variants.get(), by=author, kind=kind, path=path, blob=blob)
    return fresh(task)


def submitted_task(author=None, **fields):
    task = draft_task(author, **fields)
    revisions.submit(task, by=task.authors.get(), seen=Seen.of(task))
    return fresh(task)


def accepted_task(author=None, *, engineer=None, **fields):
    """At gate 4, claimed if an engineer is given. No review is on record."""
    task = submitted_task(author, **fields)
    task.accepted = task.revision
    with transaction.atomic():
        lifecycle.move(task, Stage.IMPLEMENTATION, "accepted the task", by=None)
    if engineer:
        task.seats.filter(user=None).update(user=engineer)
    return fresh(task)


def seat(task, user, kind):
    return seats.fill(task, user, Seat.Kind(kind))


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def run_jobs(*names):
    """Do the queued jobs here and now: all of them, or those with these names."""
    queued = Job.objects.filter(state=Job.State.QUEUED).order_by("pk")
    while job := (queued.filter(name__in=names) if names else queued).first():
        jobs.execute(job.pk)
        assert fresh(job).state != Job.State.RUNNING, f"{job.name} crashed: see the captured log"
