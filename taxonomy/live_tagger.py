"""The tagger, on the taxonomy as admins have edited it. Importing this imports NumPy."""

import logging
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from core import blobs
from taxonomy.models import Crosswalk, Occupation, OnetLoad, OnetProfile, Subfield, TaggerFiles
from taxonomy.onet import OccupationEntry
from taxonomy.shipped import SubfieldEntry
from taxonomy.tagging import embedding
from taxonomy.tagging.keywords import SoftwareIndex
from taxonomy.tagging.tagger import Tagger

logger = logging.getLogger(__name__)

_taggers: dict[str, Tagger] = {}
_building = threading.Lock()


def subfield_entries() -> list[SubfieldEntry]:
    codes: dict[str, list[str]] = {}
    for subfield, code in Crosswalk.objects.values_list("subfield", "occupation"):
        codes.setdefault(subfield, []).append(code)
    return [
        SubfieldEntry(
            s.id, s.code, s.name, s.description, s.topics, s.software, codes.get(s.id, [])
        )
        for s in Subfield.objects.current()
    ]


def occupation_entries() -> list[OccupationEntry]:
    profiles = OnetProfile.objects.in_bulk()
    return [
        OccupationEntry(code, title, p.description, p.tasks, p.technologies, p.reported_titles)
        if (p := profiles.get(code))
        else OccupationEntry(code, title)
        for code, title in Occupation.objects.values_list("code", "title")
    ]


def prepare() -> None:
    """Download the model and embed the taxonomy, then store both for the other machines."""
    _fetch_stored_files()
    embedding.download()
    ready = Tagger(subfield_entries(), occupation_entries(), embedding.load())
    paths = [*(embedding.model_folder() / name for name in embedding.FILES), *ready.vector_files]
    folder = embedding.cache_folder()
    files = {path.relative_to(folder).as_posix(): path for path in paths if path.exists()}
    TaggerFiles(manifest=blobs.store_all(files)).save()


def _fetch_stored_files() -> None:
    folder = embedding.cache_folder()
    stored = TaggerFiles.load().manifest
    if missing := {path: hash_ for path, hash_ in stored.items() if not (folder / path).exists()}:
        try:
            for path, blob in blobs.load(missing).items():
                embedding.write_whole(folder / path, blob.read())
        except OSError as error:
            logger.warning("The embedding model could not be copied to %s: %s", folder, error)


def embedder() -> embedding.Embedder | None:
    _fetch_stored_files()
    with suppress(embedding.ModelUnavailable):
        return embedding.load()
    return None


def tagger() -> Tagger:
    """This process's tagger, built again when the taxonomy changes or more vectors are ready."""
    entries, model = subfield_entries(), embedder()
    load = OnetLoad.objects.values_list("pk", "loaded_at").first()
    key = repr((entries, load, id(model), TaggerFiles.load().manifest))
    with _building:
        if key not in _taggers:
            _taggers.clear()
            _taggers[key] = Tagger(entries, occupation_entries(), model, patient=False)
        return _taggers[key]


@dataclass(frozen=True)
class Listing:
    """Which of a task's programs O*NET lists for one occupation."""

    occupation: Occupation
    listed: dict[str, str]  # the task's name for a program, and O*NET's
    unlisted: list[str]


def listings(chosen: Iterable[Occupation], programs: Sequence[str]) -> list[Listing]:
    """Leaves out occupations for which O*NET lists no software, or is not loaded."""
    found = []
    for profile in OnetProfile.objects.filter(occupation__in=chosen).select_related("occupation"):
        if profile.technologies and programs:
            index = SoftwareIndex([profile.technologies])
            listed = {name: rows[0] for name in programs if (rows := index.find(name))}
            unlisted = [name for name in programs if name not in listed]
            found.append(Listing(profile.occupation, listed, unlisted))
    return sorted(found, key=lambda listing: listing.occupation.code)
