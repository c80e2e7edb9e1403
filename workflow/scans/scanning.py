"""Looking through a draft's files for names, personal data and keys."""

import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict

from django.db import transaction

from core import jobs
from core.errors import Invalid
from engine.capped import Cap
from engine.documents.metadata import names_in_metadata
from engine.documents.sensitive import find_sensitive
from engine.documents.text import all_text
from workflow.models import Task, VariantFile
from workflow.scans.models import Scan

MAX_BYTES = 50 * 2**20
MAX_CHARACTERS = 5_000_000


def scans_of(task: Task) -> dict[str, Scan]:
    """By blob, for each file of the draft."""
    files = VariantFile.objects.filter(variant__task=task, variant__in_draft=True)
    return scans_for(files.values_list("blob", flat=True))


def scans_for(hashes: Iterable[str], *, now: bool = False) -> dict[str, Scan]:
    """Those that are still to be made are left to a job or, by one, made `now`."""
    wanted = set(hashes)
    scans = Scan.objects.in_bulk(wanted)
    if new := {hash_: Scan(blob_id=hash_) for hash_ in sorted(wanted - scans.keys())}:
        with transaction.atomic():
            Scan.objects.bulk_create(new.values(), ignore_conflicts=True)
            jobs.enqueue("editor.scan", hashes=list(new))
    for scan in (scans := scans | new).values():
        if now and scan.state == Scan.State.WAITING:
            run(scan)
    return scans


def run(scan: Scan) -> None:
    scan.state = Scan.State.PARTIAL
    if scan.blob.size <= MAX_BYTES:
        cap, file = Cap(scan.pk, scan.blob.size), io.BytesIO(scan.blob.read())
        # An image or a mesh has no text to search, which the checklist says.
        with suppress(Invalid):
            scan.names = [asdict(name) for name in cap.run(names_in_metadata, file, scan.pk)]
            text, is_whole = cap.run(all_text, file, scan.pk, MAX_CHARACTERS + 1000)
            found = Cap(scan.pk, len(text)).run(find_sensitive, text)
            scan.sightings = [asdict(sighting) for sighting in found]
            if is_whole and len(text) <= MAX_CHARACTERS:
                scan.state = Scan.State.WHOLE
    scan.save()
