from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from core import blobs
from core.errors import Invalid
from engine import limits
from engine.environments.declaration import FILES, MOST_BYTES, decode
from engine.package import CARD, LARGEST_CARD_MB, parse_card
from implementation.environments.models import Build, SandboxPolicy
from implementation.environments.sandbox_choice import declared_files
from implementation.models import Package
from workflow.access import Access


@dataclass(frozen=True)
class Limit:
    kind: limits.Kind
    stated: int | None
    default: float
    in_force: float
    ceiling: int


def builds_for(access: Access) -> QuerySet[Build]:
    access.require_hidden()
    return access.task.builds.select_related("job").order_by("-id")


def build_for(access: Access, build_id: int) -> Build:
    return get_object_or_404(builds_for(access), pk=build_id)


def read_declared(access: Access, package: Package) -> dict[str, str]:
    """The texts as they are, faults and all, so that an uploaded package's can be mended."""
    access.read_hidden(f"the declared software of {package}")
    files = declared_files(package)
    return {field: decode(files.get(name, b"")) for field, name in FILES.items()}


def read_limits(access: Access, package: Package) -> dict[limits.Name, Limit]:
    access.read_hidden(f"the limits of {package}")
    files, ceiling = blobs.load(package.manifest), SandboxPolicy.load().ceiling
    folder, data = f"tasks/{package.slug}/", f"data/{package.slug}/"
    sizes: Counter[str] = Counter()
    for path, blob in files.items():
        if path.startswith(data):
            sizes[path.removeprefix(data).partition("/")[0]] += blob.size
    # A run says what is wrong with either file, and saving the limits mends theirs.
    stated, card = {}, {}
    with suppress(KeyError, Invalid):
        stated = limits.parse(files[folder + limits.FILE].read(MOST_BYTES))
    with suppress(KeyError, Invalid):
        card = parse_card(files[folder + CARD].read(LARGEST_CARD_MB << 20), CARD)
    size = max(sizes.values(), default=0)
    default, in_force = (
        limits.decide(given, data_bytes=size, card=card, ceiling=ceiling) for given in ({}, stated)
    )
    return {
        name: Limit(
            kind, stated.get(name), getattr(default, name), getattr(in_force, name), ceiling[name]
        )
        for name, kind in limits.KINDS.items()
    }
