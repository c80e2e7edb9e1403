import json
import subprocess
import sys

import pytest

from engine.archive import write_folder
from portal.cli import main

FEES = b"client,fee\nAsh,12.50\nElm,7.25\n"
JOB = {
    "prompt.md": b"Send fees.csv with each client and fee, as in {{template}}.",
    "input/hours.csv": b"client,hours\nAsh,5\nElm,3\n",
    "reference/fees.csv": FEES,
    "right/turned/fees.csv": b"fee;client\n7,25;Elm\n12,5;Ash\n",
    "wrong/short/fees.csv": b"client,fee\nAsh,12.50\n",
}


@pytest.fixture
def run(capsys):
    def command(*arguments):
        code = main([*map(str, arguments), "--json"])
        return code, json.loads(capsys.readouterr().out)

    return command


def test_a_job_is_built_and_its_answers_are_graded(run, tmp_path):
    write_folder(JOB, job := tmp_path / "job")

    code, built = run("build", job, "--out", tmp_path / "out")

    assert (code, built["questions"], built["spec"]["checks"][0]["kind"]) == (0, [], "table")
    assert run("grade", tmp_path / "out", job / "right/turned")[1]["score"] == 1
    assert run("grade", tmp_path / "out", job / "wrong/short", "--variant", "base") == (
        0,
        {"score": 0, "feedback": ["fees.csv: 1 of 2 rows are right. The row for Elm is missing."]},
    )
    assert run("grade", tmp_path / "out", job / "wrong/short", "--variant", "other") == (
        2,
        {"error": "There is no variant 'other'. Choose one with --variant: base."},
    )
    (tmp_path / "out/data/jobs/job/base/reference/fees.csv").unlink()
    code, said = run("grade", tmp_path / "out", job / "right/turned")
    assert (code, list(said)) == (2, ["error"])


def test_a_misjudged_example_blocks_and_a_second_build_leaves_nothing_of_the_first(run, tmp_path):
    write_folder(JOB | {"wrong/same/fees.csv": FEES}, job := tmp_path / "job")
    run("build", job, "--out", tmp_path / "out")

    code, report = run("check", tmp_path / "out")
    (job / "wrong/same/fees.csv").unlink()
    run("build", job, "--out", tmp_path / "out")

    keys = [finding["key"] for finding in report["tasks"][0]["findings"]]
    assert (code, keys) == (1, ["wrong_answer_passes:base:example:wrong:same"])
    assert not (tmp_path / "out/data/jobs/job/base/examples/wrong/same").exists()


def test_with_only_questions_it_writes_nothing_and_a_printed_spec_can_be_given_back(run, tmp_path):
    write_folder({"prompt.md": b"Send a.xyz.", "reference/a.xyz": b"1 2"}, job := tmp_path / "job")

    code, built = run("build", job, "--out", tmp_path / "out")
    assert (code, len(built["questions"]), (tmp_path / "out/tasks").exists()) == (0, 1, False)

    (job / "spec.json").write_text(
        json.dumps({"checks": built["spec"]["questions"][0]["choices"][1]["checks"]})
    )
    assert run("build", job, "--out", tmp_path / "out")[1]["questions"] == []
    assert (tmp_path / "out/tasks/jobs/job/main.py").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"prompt.md": b" "}, "prompt.md is empty."),
        (
            {"spec.json": b'{"checks": [{"kind": "table", "file": "fees.csv"}]}'},
            "Check 1: Choose at least one column",
        ),
        ({"wrong/fees.csv": FEES}, "wrong/fees.csv must lie in a folder"),
    ],
)
def test_a_bad_job_exits_2_with_the_cause(run, tmp_path, change, cause):
    write_folder(JOB | change, tmp_path / "job")

    code, said = run("build", tmp_path / "job", "--out", tmp_path / "out")

    assert (code, said["error"][: len(cause)]) == (2, cause)


def test_each_shared_job_tells_its_right_answers_from_its_wrong_ones(shared_data, tmp_path):
    from benchmarks.proposals import judge

    subprocess.run(
        [sys.executable, shared_data.parent / "cases/deliverables.py", tmp_path], check=True
    )

    assert {job.name: judge(job) for job in tmp_path.iterdir()} == {
        "valuation": "fair",
        "variants": "fair",
        "parcels": "fair",
        "routes": "asks, and its draft is fair",
        "board_deck": "asks, and its draft is fair",
    }
