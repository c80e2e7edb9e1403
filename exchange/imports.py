"""Bringing an ALE tree in: each task in a transaction of its own, and none of its code run."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import F

from core import blobs
from core.blobs import Manifest
from core.errors import Invalid, Refused, Stale
from core.jobs import Lease, enqueue
from engine.archive import safe_path
from engine.exchange.cards import Card, read_card, read_lists
from engine.hashing import hash_file
from engine.package import open_packages
from exchange.import_plan import Line, has_files, listed_tiers, replaceable, subfield_for, survey
from exchange.models import Import, Outcome, Provenance
from experts.models import Role, User
from implementation import packages
from implementation.models import Package
from trials import tiers
from workflow import lifecycle, revisions
from workflow.history import record
from workflow.models import Draft, Spec, Stage, Task, VariantFile

# Never past QC: whatever was checked elsewhere, a release of ours needs our own sign-off.
ENTRY_STAGES = [Stage.DRAFT, Stage.REVIEW, Stage.IMPLEMENTATION, Stage.QC]
RIGHTS = ("rights", "rights_note", "no_personal_data")
MAX_TITLE = 200
MAX_CANARY = 64


@dataclass(frozen=True)
class Terms:
    """What an admin says of all the tasks of one import."""

    stage: str
    ever_public: bool
    rights: str = ""
    rights_note: str = ""
    no_personal_data: bool = False

    def __post_init__(self) -> None:
        if self.stage not in ENTRY_STAGES:
            raise Invalid(f"Imported tasks enter at one of: {', '.join(ENTRY_STAGES)}.")

    def news_for(self, spec: Spec) -> dict[str, Any]:
        """What the statement of rights changes. A part that is left blank takes nothing back."""
        said = {name: getattr(self, name) for name in RIGHTS}
        return {
            name: new for name, new in said.items() if new and new != getattr(spec.stated, name)
        }


def upload(*, by: User, archive: File) -> Import:
    by.require(Role.ADMIN)
    name = Path(safe_path(archive.name or "upload")).name[-200:]
    blob = blobs.store(archive)
    with transaction.atomic():
        job = enqueue("exchange.import")
        return Import.objects.create(name=name, archive=blob, made_by=by, job=job)


@transaction.atomic
def confirm(upload: Import, *, by: User, **terms: Any) -> Import:
    by.require(Role.ADMIN)
    upload = Import.objects.select_for_update().get(pk=upload.pk)
    if not upload.awaits_confirmation:
        raise Stale(f"This import is “{upload.status}”, and not waiting to be confirmed.")
    upload.terms, upload.made_by = asdict(Terms(**terms)), by
    upload.job = enqueue("exchange.import")
    upload.save()
    return upload


def perform(job: Lease) -> None:
    upload = Import.objects.get(job=job.job_id)
    terms = Terms(**upload.terms) if upload.terms else None
    with tempfile.TemporaryDirectory(prefix="fivegate-import-") as folder:
        [path] = blobs.materialise({upload.name: upload.archive_id}, Path(folder)).values()
        shown = {line["slug"]: line["outcome"] for line in upload.report}
        lines = import_tree(path, terms, by=upload.made_by, log=job.log, shown=shown)
    upload.report = [asdict(line) for line in lines]
    with job.commit():
        upload.save(update_fields=["report"])


def import_tree(
    path: Path,
    terms: Terms | None,
    *,
    by: User | None,
    log: Callable[[str], None],
    glob: str = "*",
    shown: Mapping[str, str] | None = None,
) -> list[Line]:
    """Without terms this is the preview, and writes nothing. One bad task stops no other.

    `shown` has each task's outcome in the preview that was confirmed.
    """
    lines = []
    with open_packages(path, glob) as found:
        lists = read_lists(found[0].root)
        for package in found:
            log(f"{'Importing' if terms else 'Reading'} {package.task_id}")
            try:
                card, files = read_card(package, lists), package.files()
                manifest = {name: hash_file(file) for name, file in files.items()}
                line = survey(card, manifest, _namesake(card))
                if terms:
                    if line.outcome != Outcome.UNCHANGED:
                        if shown and shown.get(card.task_id) != line.outcome:
                            raise Refused("It has changed here since the preview. Upload it again.")
                        manifest = blobs.store_all(files)
                    line = _import_task(card, manifest, terms, by=by, source=path.resolve().name)
            except Invalid as error:
                line = Line(package.task_id, flags=[str(error)])
            lines.append(line)
    return lines


def _namesake(card: Card) -> Task | None:
    return Task.objects.filter(slug__iexact=card.task_id).first()


@transaction.atomic
def _import_task(
    card: Card, manifest: Manifest, terms: Terms, *, by: User | None, source: str
) -> Line:
    if task := _namesake(card):
        task = lifecycle.lock(task)
    line = survey(card, manifest, task)
    listed = listed_tiers(task) if task else []
    if task is None:
        task = _new_task(card)
        _take_content(task, card, manifest)
        _freeze(task, manifest, terms, by=by)
        if terms.stage in lifecycle.NEED_ACCEPTANCE:
            task.accepted = task.revision
        text = f"imported the task from {source}"
        lifecycle.enter(task, Stage(terms.stage), text, by=by, note="\n\n".join(line.remarks))
        Provenance.objects.create(task=task, entered_at=terms.stage)
    else:
        before = task.revision
        if not has_files(task, manifest):
            _take_content(task, card, manifest)
            _freeze(task, manifest, terms, by=by)
        elif terms.news_for(task.revision or task.draft):
            _restate(task, card, terms, line, by=by)
        if line.outcome == Outcome.UPDATED:
            what = task.revision if task.revision != before else "its rights or tiers"
            record(task, f"imported {what} from {source}", by=by, note="\n\n".join(line.remarks))
    if listed is not None and line.outcome != Outcome.UNCHANGED:
        tiers.take_listed(task, card.tiers or listed)
        Provenance.objects.filter(task=task).update(tiers=card.tiers or listed)
    Provenance.objects.filter(task=task).update(keywords=card.keywords)
    unmarked = task.variants.filter(name__in=card.variants, ever_public=False)
    if terms.ever_public and unmarked.update(ever_public=True):
        record(task, "stated that it has been public, so it never counts as held-out", by=by)
    line.task = task.pk
    return line


def _new_task(card: Card) -> Task:
    task = Task(origin=Task.Origin.IMPORTED, slug=card.task_id)
    # A task from another Fivegate keeps the canary that its files already carry.
    if 0 < len(card.canary) <= MAX_CANARY and not Task.objects.filter(canary=card.canary).exists():
        task.canary = card.canary
    task.save()
    Draft.objects.create(task=task)
    return task


def _restate(task: Task, card: Card, terms: Terms, line: Line, *, by: User | None) -> None:
    """As the next revision or, where that would void someone's work, beside the present one."""
    if not (task.revision and Provenance.objects.filter(task=task).exists()):
        line.notes.append("Its authors stated its rights, which stay as they are.")
        return
    try:
        _freeze(task, replaceable(task, card).manifest, terms, by=by)
    except Refused:
        stated, news = task.revision.stated, terms.news_for(task.revision)
        task.revision.statements.create(**{name: getattr(stated, name) for name in RIGHTS} | news)
        Draft.objects.filter(task=task).update(**news, version=F("version") + 1)
    line.outcome = Outcome.UPDATED
    line.notes.append("It has the new statement of rights.")


def _take_content(task: Task, card: Card, manifest: Manifest) -> None:
    draft = task.draft
    draft.title = card.title[:MAX_TITLE]
    draft.description = card.description
    draft.inputs = card.inputs
    draft.software = ", ".join(card.software)
    draft.deliverable, draft.evaluation = card.deliverable, card.evaluation
    draft.subfield, _ = subfield_for(card)
    draft.save()
    task.variants.update(in_draft=False)
    for name in card.variants:
        variant, _ = task.variants.update_or_create(name=name, defaults={"in_draft": True})
        variant.files.all().delete()
        VariantFile.objects.bulk_create(
            VariantFile(variant=variant, kind=kind, path=path.removeprefix(folder), blob_id=hash_)
            for kind in VariantFile.Kind.values
            for folder in [f"data/{card.task_id}/{name}/{kind}/"]
            for path, hash_ in manifest.items()
            if path.startswith(folder)
        )


def _freeze(task: Task, manifest: Manifest, terms: Terms, *, by: User | None) -> None:
    for name, value in terms.news_for(task.draft).items():
        setattr(task.draft, name, value)
    task.draft.save()
    revision = revisions.freeze(task, by=by)
    if task.accepted_id:
        task.accepted = revision
        task.save(update_fields=["accepted"])
    source, slug = Package.Source.IMPORTED, str(task.slug)
    packages.create(task, manifest, revision=revision, slug=slug, source=source, by=by)
