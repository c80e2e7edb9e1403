"""Adding files to a draft: to one variant, or from a folder that has a subfolder for each."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import PurePosixPath

from django.core.files import File
from django.db.models import QuerySet

from core import blobs
from core.errors import Invalid
from core.models import Blob
from core.uploads import services as uploads
from core.uploads.models import Upload
from engine.archive import is_clutter, safe_path
from experts.models import User
from submissions import variants
from workflow import drafts
from workflow.drafts import Place
from workflow.models import Task, VariantFile
from workflow.scans.scanning import scans_of

FINISH_UPLOAD = "editor.finish_upload"
FOLDER_KINDS = {name: kind for kind in VariantFile.Kind.values for name in (kind, f"{kind}s")}
VALUES_TABLES = ("values.csv", "values.tsv", "values.xlsx")


def kinds_along(path: str) -> list[str | None]:
    """For each folder of the path, the kind of file that it is named for."""
    return [FOLDER_KINDS.get(part.casefold()) for part in path.split("/")[:-1]]


def place_of(path: str, variant: str, kind: str, as_is: bool = False) -> Place:
    """With no `kind`, the path says both: `…/<variant>/input/…` or `…/<variant>/reference/…`."""
    path = safe_path(path)
    parts, kinds = path.split("/"), kinds_along(path)
    # A wrong guess would show the agent an answer, so anything unclear is refused.
    if kind:
        if not as_is and (others := set(kinds) - {None, kind}):
            raise Invalid(
                f"“{path}” is in a folder named {others.pop()}, so it was not added to the {kind} "
                "files. A folder that holds both kinds goes under “Make each a variant”. "
                f"If it does belong here, tick “All are {kind} files” and add it again."
            )
        return Place(variant or drafts.FIRST_VARIANT, kind, path)
    if {"input", "reference"} <= set(kinds):
        raise Invalid(f"“{path}” is under both an input and a reference folder. Rename one.")
    for index, found in enumerate(kinds):
        if found and index:
            name = variants.name_from(parts[index - 1])
            return Place(name, found, "/".join(parts[index + 1 :]), "/".join(parts[:index]))
    raise Invalid(
        f"“{path}” is not in a folder named input or reference. Give each variant a subfolder "
        "that holds those two, such as march/input/ and march/reference/."
    )


def add_files(
    task: Task,
    *,
    by: User,
    files: Mapping[str, File],
    variant: str = "",
    kind: str = "",
    as_is: bool = False,
) -> None:
    """Add all of the files, or none. A folder of variants may bring a table of their values."""
    drafts.require_editable(task, by)
    placed: dict[Place, File] = {}
    values: dict[str, dict[str, str]] = {}
    for path, file in files.items():
        if is_clutter(path) or PurePosixPath(path).name.startswith("~$"):
            continue
        if not kind and _is_values_table(path):
            table = variants.read_values(file, PurePosixPath(path).name)
            if twice := sorted(table.keys() & values.keys()):
                raise Invalid(f"“{twice[0]}” has a row in “{path}” and in another table. Keep one.")
            values |= table
        elif placed.setdefault(place_of(path, variant, kind, as_is), file) is not file:
            raise Invalid(f"“{path}” would replace another of these files. Rename one.")
    drafts.check_places(task, placed)
    stored = {place: blobs.store(file) for place, file in placed.items()}
    attach(task, stored, by=by, is_folder=not kind, values=values)


def attach(
    task: Task,
    stored: Mapping[Place, Blob],
    *,
    by: User,
    is_folder: bool,
    values: Mapping[str, dict[str, str]] | None = None,
) -> None:
    with drafts.holding(task, by) as task:
        named = {name.lower() for name in [*(values or {}), *(p.variant for p in stored)]}
        # A folder of variants takes the place of the empty one that a task starts with.
        if is_folder and named and drafts.FIRST_VARIANT not in named:
            empty = task.variants.filter(name=drafts.FIRST_VARIANT, files=None, values={})
            empty.update(in_draft=False)
        # A table adds to the values that were typed: only a cell that holds something replaces one.
        held = {name.lower(): had for name, had in task.variants.values_list("name", "values")}
        names = drafts.placeholders_of(task.draft)
        rows = {name: drafts.respelled(row, names) for name, row in (values or {}).items()}
        values = {
            name: row | held.get(name.lower(), {}) | {k: v for k, v in row.items() if v}
            for name, row in rows.items()
        }
        drafts.put_files(task, by=by, files=stored, values=values)
        scans_of(task)


def begin_upload(
    task: Task,
    *,
    by: User,
    path: str,
    size: int,
    variant: str = "",
    kind: str = "",
    as_is: bool = False,
    sha256: str = "",
    fingerprint: str = "",
) -> Upload:
    """Whatever can be refused is refused now, not after hours of sending."""
    drafts.require_editable(task, by)
    place = place_of(path, variant, kind, as_is)
    drafts.check_places(task, [place])
    return uploads.begin(
        owner_id=by.pk,
        name=path,
        size=size,
        handler=FINISH_UPLOAD,
        destination={"task": task.pk, "place": asdict(place), "is_folder": not kind},
        sha256=sha256,
        fingerprint=fingerprint,
    )


def uploads_to(task: Task) -> QuerySet[Upload]:
    uploads = Upload.objects.filter(handler=FINISH_UPLOAD, destination__task=task.pk)
    return uploads.select_related("job")


def _is_values_table(path: str) -> bool:
    *folders, name = safe_path(path).casefold().split("/")
    return name in VALUES_TABLES and len(folders) <= 1 and FOLDER_KINDS.keys().isdisjoint(folders)
