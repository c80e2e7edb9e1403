"""Specs and packages that the first release stored still give their scores."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from engine.archive import write_folder
from engine.builder import VariantSource, parse_spec
from engine.builder.rehearsal import rehearse
from engine.package import Package
from engine.runner import open_runner
from engine.sandbox import get_sandbox

RELEASE = "8ed5f08"
# For each of that release's own sample graders: its stored spec, and scores for changed outputs.
RECORD = """
import pickle, re, sys
from engine.builder import build
from engine.builder.rehearsal import NEEDS_A_RUNNER, rehearse
from tests.engine.builder.kinds import KINDS, example

def changed(data):
    yield from (data, b"", data[: len(data) // 2], data.swapcase(), data + data[-12:])
    for digit in list(re.finditer(rb"[1-8]", data))[-12:] if b"\\0" not in data else ():
        yield data[: digit.start()] + b"9" + data[digit.end() :]

recorded = {}
for name in KINDS:
    task, spec = example(name)
    variant, scores = task.variants[0], []
    for check in [] if any(c.kind in NEEDS_A_RUNNER for c in spec.checks) else spec.checks:
        for data in changed(variant.reference[check.file]):
            output = variant.reference | {check.file: data}
            scores.append((output, rehearse(spec, variant, output).score))
    recorded[name] = spec.model_dump(mode="json"), variant.reference, scores, build(task, spec)
pickle.dump(recorded, sys.stdout.buffer)
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder, root = tmp_path_factory.mktemp("release"), Path(__file__).parents[3]
    tree = subprocess.run(
        ["git", "archive", RELEASE, "engine", "tests"], cwd=root, capture_output=True
    )
    if tree.returncode:
        pytest.skip(f"This checkout does not have the commit {RELEASE}.")
    subprocess.run(["tar", "-x", "-C", folder], input=tree.stdout, check=True)
    run = subprocess.run(
        [sys.executable, "-c", RECORD], cwd=folder, stdout=subprocess.PIPE, check=True
    )
    return pickle.loads(run.stdout)


def test_each_stored_spec_opens_and_gives_the_same_scores(recorded):
    differences, compared = [], 0
    for name, (stored, reference, scores, _) in recorded.items():
        spec, variant = parse_spec(stored), VariantSource("base", reference=reference)
        for output, score in scores:
            compared += 1
            if (now := rehearse(spec, variant, output).score) != pytest.approx(score):
                differences.append((name, score, now))

    # The one correction: bytes after an STL's last triangle do no harm.
    assert differences == [("stl", 0, 1)]
    assert compared > 200


def test_a_package_built_then_still_runs(recorded, tmp_path):
    _, reference, _, files = recorded["composed"]
    write_folder(files, tmp_path)

    with open_runner(Package(tmp_path, "samples/fees"), get_sandbox()) as runner:
        scores = [runner.grade("base", output=output).score for output in (reference, {})]

    assert scores == [1, 0]
