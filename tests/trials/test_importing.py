import shutil
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from core.sheets import to_xlsx
from tests.engine.exchange.run_folders import run_folder
from tests.exchange.trees import imported, task_files
from tests.factories import INPUT, person, run_jobs
from tests.implementation.factories import add_package, packaged_task, zipped
from tests.trials.factories import trial, uploaded
from trials import queries, result_imports
from trials.models import Grading, Trial, Upload
from workflow.models import Entry, Task

pytestmark = pytest.mark.django_db


@pytest.fixture
def fees():
    imported(task_files())
    return Task.objects.get()


def results():
    return list(Grading.objects.values_list("trial__harness", "score"))


def rows():
    return [list(model.objects.values()) for model in (Trial, Grading, Entry)]


def test_ales_own_run_folders_import_once_as_two_scores_and_two_errors(shared_data, tmp_path):
    imported(task_files("demo/readfile_secret"))
    shutil.make_archive(tmp_path / "runs", "zip", shared_data / "ale-runs")
    archive = (tmp_path / "runs.zip").read_bytes()

    first = result_imports.tally(uploaded("runs.zip", archive))
    before = rows()
    second = result_imports.tally(uploaded("again.zip", archive))

    assert first == {"scores": 2, "errors": 2, "new": 4, "known": 0, "left_out": 0}
    assert results() == [("noop", None), ("noop", 0.0), ("solve", None), ("solve", 1.0)]
    assert list(queries.scores_by_variant().values()) == [{"noop · none": 0, "solve · none": 1}]
    assert (second["known"], rows()) == (4, before)


def test_a_run_folder_keeps_its_usage_trajectory_and_output(fees):
    usage = {"total_cost_usd": 0.25, "total_input_tokens": 900, "total_output_tokens": 80}
    files = run_folder(score=0.5, usage=usage, timings={"duration_s": 12}, steps=[{"message": "x"}])
    files["sample/small/legal__fees/v0/1/output/totals.csv"] = b"item,total\n"

    uploaded("runs.zip", zipped(files).read())

    kept = Trial.objects.get()
    assert (kept.agent, kept.grading.score, kept.cost_usd) == ("sample · small", 0.5, 0.25)
    assert (kept.input_tokens, kept.output_tokens, kept.seconds) == (900, 80, 12)
    assert sorted(queries.files_of(kept)) == ["output/totals.csv", "trajectory.json"]


def test_a_run_finds_its_variant_by_the_prompt_or_else_by_its_number():
    imported(task_files() | {"data/legal/fees/other/input/ledger.csv": INPUT})
    files = run_folder("numbered", index=1) | run_folder("named") | run_folder("lost", index=2)
    prompt = b'{"instruction": "Read /media/legal/fees/other/input/ledger.csv", "steps": []}'
    files["named/small/legal__fees/v0/1/trajectory.json"] = prompt

    upload = uploaded("runs.zip", zipped(files).read())

    assert dict(Trial.objects.values_list("harness", "variant__name")) == {
        "numbered": "other",
        "named": "other",
    }
    assert upload.report[0]["reason"] == "The task has no variant “v2”. The task's are base, other."


def test_runs_of_a_task_that_is_not_here_wait_in_the_upload(web):
    upload = uploaded("runs.zip", zipped(run_folder()).read())
    page = web(upload.made_by).get(upload.get_absolute_url()).text
    imported(task_files())

    web(upload.made_by).post(upload.get_absolute_url())
    run_jobs("trials.import")
    result_imports.confirm(Upload.objects.first(), by=upload.made_by)
    run_jobs("trials.import")

    assert "There is no task “legal/fees”. Import the task first." in page
    assert results() == [("sample", 1.0)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"task,harness,score,cost\nlegal/fees,a,0.5,1.25\nlegal/fees,b,,\n"),
        (
            "a.csv",
            "Task ID;Agent;Score;Cost\nlegal/fees;a;0,5;1,25\nlegal/fees;b;n/a;".encode("utf-16"),
        ),
        (
            "a.tsv",
            b"Results\n\ntask\tharness\tscore\tcost\nlegal/fees\ta\t50%\t$1.25\nlegal/fees\tb\t\t",
        ),
        ("a.xlsx", None),
    ],
)
def test_a_sheet_imports_however_it_was_saved_and_a_blank_score_is_no_zero(fees, name, content):
    cells = [["legal/fees", "a", 0.5, 1.25], ["legal/fees", "b", None, None]]

    upload = uploaded(name, content or to_xlsx(["task", "harness", "score", "cost_usd"], cells))

    assert (upload.job.error, results()) == ("", [("a", 0.5), ("b", None)])
    assert Trial.objects.get(harness="a").cost_usd == 1.25


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("legal/fess,a,1", "Row 3: There is no task “legal/fess”. Did you mean “legal/fees”?"),
        ("legal/fees,a,85", "Row 3: The score 85 is not between 0 and 1."),
        ("legal/fees,,1", "Row 3: It names no harness."),
        ("legal/fees,a,good", "Row 3, score: "),
    ],
)
def test_a_sheet_with_a_fault_is_refused_whole_with_the_row(fees, row, message):
    upload = uploaded("a.csv", f"task,harness,score\nlegal/fees,a,1\n{row}\n".encode())

    assert upload.job.error.startswith(message)
    assert upload.job.error.endswith("Nothing was imported.")
    assert results() == []


def test_the_api_takes_trials_from_admins_once(fees, api):
    told = {"task": "legal/fees", "harness": "a", "run_id": "1", "score": 0.5}
    told |= {"output": {"totals.csv": "x"}, "trajectory": {"steps": [{"message": "Adding."}]}}
    admin, url = api(person("admin")), reverse("trials:api_report")

    def send(client, **changes):
        return client.post(url, {"trials": [told | changes]}, format="json")

    assert send(api(person("qc"))).status_code == 403
    assert send(admin, output={"../up": ""}).status_code == 400
    assert send(admin, error="It crashed.").status_code == 400
    assert [send(admin).data[0]["outcome"] for _ in range(2)] == ["new", "known"]
    assert "the score 0.5, which stands" in send(admin, score=1).data[0]["reason"]
    assert results() == [("a", 0.5)]


def test_a_score_counts_for_the_package_that_it_names_or_that_stood_when_it_ran():
    task = packaged_task()
    old, then = task.packages.get(), timezone.now()
    new = add_package(task, lenient=True)

    trials = [
        trial(task, "named", package=old.hash[:7]),
        trial(task, "dated", ran_at=then),
        trial(task, "later", ran_at=then + timedelta(days=1)),
        trial(task, "undated"),
    ]

    assert [each.grading.package for each in trials] == [old, old, new, new]
    assert list(queries.scores_by_variant().values()) == [{"later": 1, "undated": 1}]


@pytest.mark.parametrize(
    "total",
    [
        "Total,,1.5,",
        ",,1.5,",
        ",Grand Total,1.5,",
        "legal/fees,Average,0.75,",
        "legal/fees Total,,1.5,",
        "Summe,2,1.5,",
    ],
)
def test_a_sheets_totals_and_units_are_no_trials(fees, total):
    sheet = "task,harness,score,seconds\n,,(0-1),(s)\nlegal/fees,All Hands,1,1:15:30\n"

    uploaded("scores.csv", f"{sheet}legal/fees,b,0.5,2\n{total}\n".encode())

    assert sorted(results()) == [("All Hands", 1), ("b", 0.5)]
    assert Trial.objects.get(harness="All Hands").seconds == 4530
