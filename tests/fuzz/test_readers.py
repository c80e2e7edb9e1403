"""Whatever is wrong with a file, its reader gives a result or a message that can be stored."""

import dataclasses
import io
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import formats
from engine.archive import extract, list_files
from engine.builder import propose
from engine.checks.image import read_image
from engine.documents.metadata import names_in_metadata
from engine.documents.text import read_text
from engine.errors import Invalid
from engine.exchange.cards import read_card, read_lists, read_machine
from engine.exchange.kit_verdict import judge_runs
from engine.exchange.runs import open_runs
from engine.formats import read_table
from engine.package import open_packages
from engine.shapes.decoding import storable
from taxonomy.onet import read_release
from tests.engine.formats.samples import SAMPLES
from tests.fuzz.damage import damaged, fuzzing, zip_of
from tests.fuzz.samples import ARCHIVES, FILES, IMAGES, ONET, RUNS, SHAPES, TREE

pytestmark = pytest.mark.filterwarnings("ignore:::PIL", "ignore:::openpyxl")


@contextmanager
def saved(data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "upload.zip")).write_bytes(data)
        yield path


def archive(data, name):
    with saved(data) as path:
        extract(path, into := path.parent / "out")
        return list(list_files(into))


def tree(data, name):
    with saved(data) as path, open_packages(path) as packages:
        return [
            (read_card(each, read_lists(each.root)), read_machine(each.card), list(each.files()))
            for each in packages
        ]


def run_folders(data, name):
    with saved(data) as path, open_runs(path) as runs:
        report = judge_runs(runs, task_id="legal/fees", package_hash="a" * 64, variants={0: "base"})
        return runs, [run.trajectory() for run in runs], report.model_dump()


def reference(data, name):
    return propose({name: data}).model_dump()


def passages(data, name):
    return storable(" ".join(passage.text for passage in formats.read(data, name).passages()))


def only(*suffixes):
    return {name: data for name, data in FILES.items() if name.endswith(suffixes)}


READERS = {
    "archive": (archive, dict(enumerate(ARCHIVES))),
    "tree": (tree, {"tree.zip": zip_of(TREE)}),
    "run_folders": (run_folders, {"runs.zip": zip_of(RUNS)}),
    "onet": (lambda data, name: read_release(io.BytesIO(data)), {"db.zip": zip_of(ONET)}),
    "table": (read_table, only("csv", "tsv", "xlsx")),
    "json": (formats.read_tree, only("json", "jsonl")),
    "deliverable": (formats.read_text, only("html", "docx", "xlsx", "pdf")),
    "brief": (lambda data, name: read_text(io.BytesIO(data), name), only("md", "x", "pdf")),
    "metadata": (
        lambda data, name: names_in_metadata(io.BytesIO(data), name),
        only("x", "pdf") | IMAGES,
    ),
    "image": (read_image, IMAGES),
    "shape": (formats.read, SHAPES),
    "format": (passages, SAMPLES),
    "reference": (reference, FILES | SHAPES),
}


def texts(value):
    unread = [value]
    for item in unread:
        if isinstance(item, str):
            yield item
        elif dataclasses.is_dataclass(item):
            unread += vars(item).values()
        elif isinstance(item, dict):
            unread += item.items()
        elif isinstance(item, list | tuple):
            unread += item


@pytest.mark.parametrize("reader", READERS)
def test_the_samples_are_valid(reader):
    read, samples = READERS[reader]

    assert [name for name, data in samples.items() if read(data, name) is None] == []


@pytest.mark.parametrize("reader", READERS)
@fuzzing
@given(st.data())
def test_a_damaged_file_is_read_or_refused(reader, data):
    read, samples = READERS[reader]
    name = data.draw(st.sampled_from(list(samples)))

    try:
        result = read(data.draw(damaged(samples[name])), name)
    except Invalid as error:
        result = str(error)

    # PostgreSQL stores no NUL, and no database half of a surrogate pair.
    assert [t for t in texts(result) if "\0" in t or t.encode(errors="replace").decode() != t] == []
