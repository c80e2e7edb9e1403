"""Stating how a task is judged, and building its package from that."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from core.errors import Invalid, Stale
from engine.builder import GraderSpec, parse_spec
from engine.builder.prompt import stray_passages
from engine.specs.settings import parse_check
from engine.specs.wording import percent
from experts.models import User
from implementation import packages
from implementation.builder import builds, sources
from implementation.builder.graders import Grader
from implementation.builder.models import AdjustedSpec
from implementation.models import Caveat, Package
from submissions import drafts
from submissions.access import Access
from submissions.history import record
from submissions.lifecycle import lock
from submissions.models import Entry, Seat, Task
from submissions.needs import listed
from submissions.seats import require_seat

STALE = "Someone changed the checks after you opened this page. Reload to see them as they are."


def save_spec(task: Task, *, by: User, spec: Mapping[str, Any], version: str = "") -> None:
    """Replace the spec. An empty one leaves the grader to the engineer."""
    stored = parse_spec(spec).model_dump(mode="json") if spec else {}
    with transaction.atomic():
        task = lock(task)
        grader = _to_edit(task, by, version)
        text = grader.text
        if grader.is_draft:
            text = drafts.save_draft(task, by=by, grader_spec=stored)
        else:
            AdjustedSpec.objects.update_or_create(
                revision=task.revision, defaults={"grader_spec": stored}
            )
            record(task, "adjusted the checks", by=by, audience=Entry.Audience.INSIDERS)
        builds.start(task, text)


def proposal(grader: Grader) -> GraderSpec:
    with sources.opened(grader.source) as (task, _):
        return sources.proposed(task)


def propose_checks(task: Task, *, by: User, version: str = "") -> None:
    """Replace the checks with those proposed from the reference files."""
    grader = _to_edit(task, by, version)
    save_spec(task, by=by, spec=proposal(grader).model_dump(), version=grader.version)


def put_check(
    task: Task, *, by: User, version: str, number: int | None, check: Mapping[str, Any] | None
) -> None:
    """Add a check (with no number), replace one, or remove one (with no check)."""
    grader = _to_edit(task, by, version)
    spec = grader.spec.model_dump() if grader.spec else {"checks": []}
    if number is not None and not 1 <= number <= len(spec["checks"]):
        raise Invalid(f"There is no check {number}.")
    place = len(spec["checks"]) if number is None else number - 1
    spec["checks"][place : place + 1] = [check] if check else []
    if not any(parse_check(each).asks_a_model for each in spec["checks"]):
        spec |= {"passing_score": None, "spread": None}
    save_spec(
        task,
        by=by,
        spec=spec if spec["checks"] or spec.get("questions") else {},
        version=grader.version,
    )


def declare_passing(
    task: Task, *, by: User, version: str, passing_score: float | None, spread: float | None
) -> None:
    grader = _to_edit(task, by, version)
    spec = {"checks": []} | grader.stored | {"passing_score": passing_score, "spread": spread}
    save_spec(task, by=by, spec=spec, version=grader.version)


def build_package(task: Task, *, by: User) -> Package:
    """The engineer's next package, from the revision's spec or else from proposed checks."""
    require_seat(task, by, Seat.Kind.ENGINEER)
    source = Grader(Access(task, by)).source
    manifest, spec = sources.store_package(source)
    with transaction.atomic():
        task = packages.lock_for_engineer(task, by)
        if Grader(Access(task, by)).source != source:
            raise Stale("The task or its checks changed while it was being built. Build it again.")
        if not source["spec"]:
            stored = {"grader_spec": spec.model_dump(mode="json")}
            AdjustedSpec.objects.update_or_create(revision=task.revision, defaults=stored)
        slug = source["task"]["task_id"]
        if last := packages.current(task) or packages.earlier(task):
            # The software that the engineer declared is theirs, and no part of the spec.
            declared = sources.files_in(last.manifest, f"tasks/{last.slug}/environment")
            manifest |= {f"tasks/{slug}/environment/{p}": h for p, h in declared.items()}
        package = packages.add(task, manifest, by=by, slug=slug, source=Package.Source.BUILT)
        if spec.model_share and not package.all_caveats().filter(kind=Caveat.Kind.MODEL).exists():
            package.caveats.create(
                kind=Caveat.Kind.MODEL, key="model", text=_model_terms(spec), made_by=by
            )
    return package


def draft_needs(task: Task) -> list[str]:
    """What keeps a draft's checks from being built, as far as is known without building them."""
    if not task.draft.grader_spec:
        return []
    try:
        spec = parse_spec(task.draft.grader_spec)
    except Invalid as error:
        return [f"Correct the grader. {error}"]
    source = sources.source_of(task, task.draft)
    needs = [
        f"The check “{check.title}” points to words that the task no longer has. Link it again."
        for check in stray_passages(sources.task_source(source), spec)
    ]
    for check in spec.checks:
        if lacking := sources.lacks_reference(source, check):
            where = f" for {listed(lacking)}" if len(source["variants"]) > 1 else ""
            needs.append(
                f"The check “{check.title}” needs the reference file {check.reference_file}{where}."
                " Upload it, or remove the check."
            )
    return needs


def _to_edit(task: Task, user: User, version: str) -> Grader:
    grader = Grader(Access(task, user))
    grader.require_editable()
    if version and version != grader.version:
        raise Stale(STALE)
    return grader


def _model_terms(spec: GraderSpec) -> str:
    return (
        f"A model decides up to {percent(spec.model_share)} of the score. The correct output must "
        f"score {percent(spec.passing_score or 1)}, and gradings of one output may differ by "
        f"{percent(spec.spread or 0)}."
    )
