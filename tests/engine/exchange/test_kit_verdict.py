import pytest

from engine.archive import write_folder
from engine.errors import Invalid
from engine.exchange.kit_verdict import UNBOUND, UNCHECKED, judge_runs
from engine.exchange.runs import open_runs
from tests.engine.exchange.run_folders import probe_runs, run_folder


def judge(root, files):
    write_folder(files, root)
    with open_runs(root) as runs:
        return judge_runs(runs, task_id="legal/fees", package_hash="abc", variants={0: "base"})


def test_three_sound_runs_leave_a_list_of_what_went_unchecked(tmp_path):
    report = judge(tmp_path, probe_runs("abc"))

    assert {score.probe: score.score for score in report.scores} == {
        "correct": 1.0,
        "wrong": 0.5,
        "empty": 0.0,
    }
    assert (report.findings, report.unchecked) == ([], list(UNCHECKED))
    assert report.verdict == "incomplete"


def test_runs_made_without_the_kit_are_said_to_rest_on_the_engineers_word(tmp_path):
    files = {
        f"{probe}/{name}": content
        for probe, score in [("correct", 1.0), ("wrong", 0.0), ("empty", 0.0)]
        for name, content in run_folder(score=score).items()
    }

    report = judge(tmp_path, files)

    assert (report.findings, report.unchecked) == ([], [UNBOUND, *UNCHECKED])


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"correct": {"score": 0.9}}, "reference_fails"),
        ({"wrong": {"score": 1.0}}, "wrong_answer_passes"),
        ({"empty": {"score": 0.1}}, "free_points"),
        ({"empty": {"status": "failed", "result": {"eval_status": "failed"}}}, "grader_crashes"),
    ],
)
def test_an_unsound_grader_fails(tmp_path, change, code):
    report = judge(tmp_path, probe_runs("abc", **change))

    assert ([finding.code for finding in report.blocking], report.verdict) == ([code], "fail")


@pytest.mark.parametrize(
    ("earlier", "codes"),
    [({"score": 0.0}, ["flaky"]), ({"result": {"eval_status": "not_executed"}}, [])],
)
def test_an_earlier_score_must_agree_but_a_false_start_is_forgotten(tmp_path, earlier, codes):
    first = run_folder("correct", timestamp_utc="2026-01-01T00:00:00Z", **earlier)
    files = probe_runs("abc") | {f"first/{name}": content for name, content in first.items()}

    assert [finding.code for finding in judge(tmp_path, files).findings] == codes


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (probe_runs("older"), "made with another package"),
        (probe_runs("abc", task="legal/wills"), "is of legal/wills"),
        (probe_runs("abc", variant="large"), "a variant that this task lacks: large"),
        (probe_runs("abc", wrong=None), r"no run yet: wrong \(base\)"),
        (probe_runs("abc") | run_folder(), "Nothing says which output"),
        (probe_runs("abc", empty={"result": {"eval_status": "not_executed"}}), "has no score"),
        (probe_runs("abc", wrong={"status": "failed"}), "wrong output was not delivered"),
        (probe_runs("abc") | {"correct/small/legal__fees/v0/1/output/a": b""}, "delivered no file"),
    ],
)
def test_runs_that_prove_nothing_are_refused(tmp_path, files, reason):
    with pytest.raises(Invalid, match=reason):
        judge(tmp_path, files)
