import dataclasses

import pytest

from engine.builder import VariantSource
from engine.exchange.kit_verdict import UNCHECKED, judge_runs
from engine.exchange.runs import open_runs
from engine.hashing import hash_file, hash_json
from tests.engine.builder import kinds
from tests.engine.builder.running import write_package
from tests.engine.exchange.ale_runner import run_probes
from tests.engine.exchange.scoring import run_here


@pytest.mark.slow
def test_a_built_package_scores_the_same_under_ales_own_runner(ale_tree, tmp_path):
    task, spec = kinds.example("csv")
    later = VariantSource(
        "april", input={}, reference={"fees.csv": kinds.FEES.replace("7.25", "9").encode()}
    )
    task = dataclasses.replace(task, variants=[*task.variants, later])
    package = write_package(tmp_path / "bundle", task, spec)
    # One wrong fee in four: partial credit shows more agreement than another zero would.
    wrong = package.data("base") / "output_test_neg/fees.csv"
    wrong.write_text(kinds.FEES.replace("7.25", "8.25"))
    package_hash = hash_json({name: hash_file(path) for name, path in package.files().items()})

    _, here = run_here(package)
    with open_runs(run_probes(package, ale_tree, tmp_path / "ale", variants=2)) as runs:
        report = judge_runs(
            runs,
            task_id=package.task_id,
            package_hash=package_hash,
            variants={0: "base", 1: "april"},
        )

    assert {(score.variant, score.probe): score.score for score in report.scores} == here
    assert [here["base", probe] for probe in ("correct", "wrong", "empty")] == [1, 0.75, 0]
    assert (report.findings, report.unchecked) == ([], list(UNCHECKED))
