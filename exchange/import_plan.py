"""What importing one package would do. Nothing here writes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from core.blobs import Manifest
from core.errors import Refused
from engine.archive import check_paths, safe_path
from engine.exchange.cards import Card
from engine.hashing import hash_json
from exchange.models import Outcome, Provenance
from implementation import packages
from implementation.models import Package
from taxonomy.models import Subfield
from trials.tiers import follows_lists
from workflow.drafts import MAX_PATH
from workflow.models import Task
from workflow.revisions import draft_hash

MAX_SLUG = 200


@dataclass
class Line:
    """One task in an import's report. `flags` need a person; `notes` only inform."""

    slug: str
    outcome: str = Outcome.REFUSED
    title: str = ""
    task: int | None = None
    subfield: str = ""
    variants: list[str] = field(default_factory=list)
    tiers: list[str] = field(default_factory=list)
    has_data: bool = False
    flags: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def remarks(self) -> list[str]:
        return self.flags + self.notes

    @property
    def outcome_label(self) -> str:
        return Outcome(self.outcome).label


def tally(lines: Iterable[Line]) -> dict[str, int]:
    counts = Counter(line.outcome for line in lines)
    return {outcome.label: counts[outcome] for outcome in Outcome}


def survey(card: Card, manifest: Manifest, task: Task | None) -> Line:
    """`task` is the one that has this id already. Raises Invalid if the package cannot come in."""
    check_paths(manifest)
    if len(card.task_id) > MAX_SLUG or max(map(len, manifest)) > MAX_PATH:
        raise Refused(f"An id may have {MAX_SLUG} characters, and a file's path {MAX_PATH}.")
    if odd := next((path for path in manifest if "\\" in path), None):
        raise Refused(f"{odd!r} has a backslash in its name. Rename it to {safe_path(odd)}.")
    line = Line(
        slug=card.task_id,
        outcome=Outcome.NEW,
        title=card.title,
        variants=card.variants,
        tiers=card.tiers,
        has_data=any(path.startswith("data/") for path in manifest),
        notes=list(card.notes),
    )
    subfield, remark = subfield_for(card)
    line.subfield = subfield.name if subfield else ""
    if remark:
        (line.notes if subfield and subfield.current else line.flags).append(remark)
    if task is None:
        return line
    line.task = task.pk
    if has_files(task, manifest):
        line.outcome, line.flags = Outcome.UNCHANGED, []
    else:
        line.outcome = Outcome.UPDATED
        line.notes.append(_changes(replaceable(task, card).manifest, manifest))
    listed = listed_tiers(task)
    if card.tiers and set(card.tiers) != set(listed or []):
        if listed is None:
            line.notes.append("Its tiers were set here, and stay as they are.")
        else:
            line.outcome = Outcome.UPDATED
            line.notes.append(
                f"Tiers: from {', '.join(listed) or 'none'} to {', '.join(card.tiers)}."
            )
    return line


def has_files(task: Task, manifest: Manifest) -> bool:
    return task.packages.filter(hash=hash_json(manifest)).exists()


def listed_tiers(task: Task) -> list[str] | None:
    """The lists that its tiers come from. None once they are an admin's, which no import undoes."""
    provenance = Provenance.objects.filter(task=task).first()
    return provenance.tiers if provenance and follows_lists(task, provenance.tiers) else None


def subfield_for(card: Card) -> tuple[Subfield | None, str]:
    """The subfield to use, and what must be said about that. The folder is no guide to it."""
    said = " ".join(filter(None, [card.subfield_id, card.subfield_name or card.subfield_code]))
    # The code comes first: ids have been renumbered between editions of the taxonomy.
    known = (
        Subfield.objects.filter(code=card.subfield_code).first()
        or Subfield.objects.filter(name__iexact=card.subfield_name).first()
        or Subfield.objects.filter(pk=card.subfield_id).first()
    )
    if known is None:
        fault = f"Its subfield, “{said}”, is not in the taxonomy" if said else "It has no subfield"
        return None, f"{fault}. Choose one before it is released."
    if not known.current and known.successor is None:
        return known, f"Its subfield, {known}, is retired and has no successor. Choose another."
    if not known.current:
        return known.successor, f"Its subfield, {known}, is retired: now {known.successor}."
    if card.subfield_id not in ("", known.pk):
        return known, f"Its card says “{said}”. That subfield is {known.pk} here."
    return known, ""


def replaceable(task: Task, card: Card) -> Package:
    """The task's package, provided that a newer import would overwrite nobody's work."""
    provenance = Provenance.objects.filter(task=task).first()
    if provenance is None or task.slug != card.task_id:
        raise Refused(f"Another task here has the id {task.slug}. Rename this one's folder.")
    package = packages.current(task)
    if not (
        package
        and package.source == Package.Source.IMPORTED
        and package.revision
        and package.revision.hash == draft_hash(task)
        and task.stage == provenance.entered_at
        and not task.seats.exclude(user=None).exists()
    ):
        raise Refused(
            "It differs from the one that was imported before, on which work has begun. "
            "Its engineer can upload this version on the task's page."
        )
    return package


def _changes(old: Manifest, new: Manifest) -> str:
    counts = {
        "added": len(new.keys() - old.keys()),
        "changed": sum(old.get(path, hash_) != hash_ for path, hash_ in new.items()),
        "removed": len(old.keys() - new.keys()),
    }
    return f"Files: {', '.join(f'{count} {verb}' for verb, count in counts.items() if count)}."
