"""What a package is built from, as plain data that can be hashed and handed to a job."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core import blobs
from core.blobs import Manifest
from core.models import Blob
from engine import builder
from engine.builder import GraderSpec, TaskSource, VariantSource
from engine.capped import Cap
from engine.grading.work import fitting, in_archive
from engine.specs.brief import LARGEST_INPUT
from engine.specs.settings import BaseCheck
from implementation.builder.models import AdjustedSpec
from submissions.models import PARTS, Revision, RevisionVariant, Spec, Task, Variant
from submissions.revisions import draft_variants, slug_for

Source = dict[str, Any]


def variants_of(task: Task, text: Spec) -> list[Variant] | list[RevisionVariant]:
    return list(text.variants.all()) if isinstance(text, Revision) else draft_variants(task)


def stored_spec(text: Spec) -> dict[str, Any]:
    """The draft's or revision's spec, with an engineer's adjustments if there are any."""
    if isinstance(text, Revision):
        for adjusted in AdjustedSpec.objects.filter(revision=text):
            return adjusted.grader_spec
    return text.grader_spec


def source_of(task: Task, text: Spec) -> Source:
    """A draft, and the revision that freezes it, give the same source."""
    subfield = text.subfield
    taxonomy = subfield and {
        "domain_id": str(subfield.cluster.pk),
        "domain_code": subfield.cluster.code,
        "subdomain_id": subfield.pk,
        "subdomain_code": subfield.code,
        "subdomain_name": subfield.name,
    }
    return {
        "task": {
            "task_id": slug_for(task),
            "canary": task.canary,
            "taxonomy": taxonomy or {},
            **{part: getattr(text, part) for part in ("title", *PARTS)},
        },
        "variants": [
            {"name": variant.name, "values": variant.values, "files": variant.manifest}
            for variant in variants_of(task, text)
        ],
        "spec": stored_spec(text),
    }


def files_in(manifest: Manifest, folder: str) -> Manifest:
    prefix = f"{folder}/"
    return {
        path.removeprefix(prefix): hash_
        for path, hash_ in sorted(manifest.items())
        if path.startswith(prefix)
    }


def lacks_reference(source: Source, check: BaseCheck) -> list[str]:
    """The variants that do not have the file with which this check compares."""
    if getattr(check, "value", ""):
        return []
    wanted = in_archive(check.reference_file)[0]
    held = ((each["name"], files_in(each["files"], "reference")) for each in source["variants"])
    return [name for name, files in held if wanted not in files and not fitting(files, wanted)]


def task_source(source: Source, folder: Path = Path()) -> TaskSource:
    """The engine's view, in which each file is `folder/<its hash>`. Prompts need no file."""

    def paths(variant: dict[str, Any], kind: str) -> dict[str, Path]:
        return {name: folder / hash_ for name, hash_ in files_in(variant["files"], kind).items()}

    variants = [
        VariantSource(each["name"], paths(each, "input"), paths(each, "reference"), each["values"])
        for each in source["variants"]
    ]
    # PostgreSQL reorders a JSON object's keys, which would change the card and so the hash.
    taxonomy = dict(sorted(source["task"]["taxonomy"].items()))
    return TaskSource(**source["task"] | {"taxonomy": taxonomy}, variants=variants)


@contextmanager
def opened(source: Source, named: Collection[str] = ()) -> Iterator[tuple[TaskSource, Cap]]:
    """With its files on disk, and the cap for reading them. Of large inputs, only those `named`."""
    files = [pair for variant in source["variants"] for pair in variant["files"].items()]
    sizes = dict(Blob.objects.filter(pk__in={h for _, h in files}).values_list("pk", "size"))
    hashes = {
        hash_: hash_
        for path, hash_ in files
        if not path.startswith("input/")
        or sizes[hash_] < LARGEST_INPUT
        or path.removeprefix("input/") in named
    }
    with tempfile.TemporaryDirectory(prefix="fivegate-grader-") as folder:
        blobs.materialise(hashes, Path(folder))
        yield (
            task_source(source, Path(folder)),
            Cap("the task's files", sum(map(sizes.__getitem__, hashes))),
        )


def proposed(task: TaskSource) -> GraderSpec:
    variant = task.variants[0] if task.variants else VariantSource("")
    return builder.propose(variant.reference, prompt=task.asking, inputs=variant.input)


def store_package(source: Source) -> tuple[Manifest, GraderSpec]:
    """Build the package and store its files. A source with no spec gets the proposed one."""
    spec = builder.parse_spec(source["spec"]) if source["spec"] else None
    named = [name for check in spec.checks for name in check.inputs] if spec else []
    with opened(source, named) as (task, _):
        spec = spec or proposed(task)
        manifest = {
            path: file.name if isinstance(file, Path) else blobs.store(file).hash
            for path, file in builder.build(task, spec).items()
        }
    return manifest, spec
