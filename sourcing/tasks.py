"""Background work, and the services that start it. The tagger is imported late: it needs NumPy."""

import shutil
import tempfile
from datetime import timedelta
from pathlib import Path

from django.core.files import File
from django.db import transaction

from core.errors import Invalid, Refused
from core.jobs import Lease, enqueue, handler
from core.llm.client import why_unavailable
from core.models import Job
from engine.capped import Cap
from experts.models import Role, User
from sourcing import commissions
from sourcing.models import Reranking
from taxonomy import catalog, onet
from taxonomy.models import OnetLoad, TaggerFiles
from workflow.access import Access
from workflow.models import Seat, Task

PREPARE = "sourcing.prepare_tagger"


def upload_onet(*, by: User, file: File) -> OnetLoad:
    by.require(Role.ADMIN)
    with tempfile.NamedTemporaryFile(suffix=".zip") as saved:
        shutil.copyfileobj(file.open(), saved)
        saved.flush()
        release = Cap(file.name or "the file", saved.tell()).run(
            onet.read_release, Path(saved.name)
        )
    with transaction.atomic():
        enqueue(PREPARE)
        return catalog.load_onet(release)


def download_model(*, by: User) -> Job:
    by.require(Role.ADMIN)
    return Job.objects.filter(name=PREPARE, ended_at=None).first() or enqueue(PREPARE)


def tagger_status() -> dict[str, object]:
    return {
        "onet": OnetLoad.objects.first(),
        "has_model": bool(TaggerFiles.load().manifest),
        "preparation": Job.objects.filter(name=PREPARE).order_by("pk").last(),
    }


def request_reranking(task: Task, *, by: User) -> None:
    from sourcing.suggested_tags import text_hash

    (access := Access(task, by)).require_editor()
    if reason := why_unavailable():
        raise Refused(reason)
    with transaction.atomic():
        job = enqueue("sourcing.rerank", task_id=task.pk, user_id=by.pk)
        fields = {"job": job, "text_hash": text_hash(access.spec), "order": []}
        Reranking.objects.update_or_create(task=task, defaults=fields)


@handler(PREPARE, "Prepare the tagger")
def prepare_tagger(job: Lease) -> None:
    from sourcing.similarity import fingerprint_all
    from taxonomy import live_tagger
    from taxonomy.tagging.embedding import ModelUnavailable

    try:
        live_tagger.prepare()
    except ModelUnavailable as error:
        raise Invalid(str(error)) from error
    fingerprint_all()


@handler("sourcing.fingerprint", "Fingerprint a task", every=timedelta(minutes=10))
def fingerprint(job: Lease) -> None:
    from sourcing.similarity import fingerprint_all

    fingerprint_all()


@handler("sourcing.find_duplicates", "Look for duplicates")
def find_duplicates(job: Lease, task_id: int) -> None:
    from sourcing import similarity

    similarity.fingerprint_all()
    task = Task.objects.get(pk=task_id)
    query = similarity.query_of(task.revision or task.draft)
    with job.commit():
        similarity.warn_admins(task, query)


@handler("sourcing.rerank", "Rank suggested tags")
def rerank(job: Lease, task_id: int, user_id: int) -> None:
    from sourcing.suggested_tags import ask_model

    order = ask_model(Access(Task.objects.get(pk=task_id), User.objects.get(pk=user_id)))
    if not order:
        raise Invalid("The model named none of the candidates, so their order stands.")
    with job.commit():
        Reranking.objects.filter(job=job.job_id).update(order=order)


@handler("sourcing.meet_commission", "Match a task to its commission")
def meet_commission(job: Lease, task_id: int) -> None:
    """A commission's due date is for the first submission, not for the revisions after it."""
    commissioned = Seat.objects.filter(task=task_id, task__origin=Task.Origin.COMMISSIONED)
    commissioned.filter(kind=Seat.Kind.AUTHOR).update(due_at=None)


@handler("sourcing.end_commission", "Tell of a withdrawn commission")
def end_commission(job: Lease, task_id: int) -> None:
    with job.commit():
        commissions.tell_of_withdrawal(Task.objects.get(pk=task_id))
