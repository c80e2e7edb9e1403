"""Gate 4 with real dry-runs under bubblewrap."""

import pytest

from core.errors import Forbidden, Refused, Stale
from implementation import packages, runs, services
from tests.factories import accepted_task, fresh, person, run_jobs
from tests.implementation.factories import add_package, engineer_of, packaged_task, recorded_run
from workflow.access import visible_tasks
from workflow.lifecycle import Seen

pytestmark = pytest.mark.django_db


def dry_run(task):
    run = runs.start(task, by=engineer_of(task))
    run_jobs("implementation.run")
    return fresh(run)


def hand_over(task):
    package = packages.current(task).hash
    services.hand_over(task, by=engineer_of(task), seen=Seen.of(task), package=package)


def test_a_sound_package_passes_and_goes_to_qc():
    task = packaged_task()
    with pytest.raises(Refused, match="Dry-run the package"):
        hand_over(task)

    run = dry_run(task)
    hand_over(task)

    scores = {score.probe: score.score for score in run.report.scores}
    assert (run.verdict, scores["correct"], scores["empty"]) == ("pass", 1, 0)
    assert (fresh(task).stage, task.handovers.get().package) == ("qc", run.package)


def test_marks_for_an_empty_output_stop_the_gate_and_the_gap_carries_the_findings():
    task = packaged_task()
    add_package(task, lenient=True)

    run = dry_run(task)
    with pytest.raises(Refused, match="Marks without work"):
        hand_over(task)
    services.report_gap(task, by=engineer_of(task), seen=Seen.of(task), gap="May it be empty?")

    entry = task.history.last()
    assert (run.verdict, fresh(task).stage, entry.link) == (
        "fail",
        "changes",
        run.get_absolute_url(),
    )
    assert "The last run found:\n\n- Marks without work" in entry.note
    assert entry.note.count("\n") == 3 + len(run.report.blocking)


def test_a_pass_counts_only_for_the_content_that_was_run():
    task = packaged_task()
    passed = recorded_run(packages.current(task)).package
    add_package(task, {f"tasks/{task.slug}/notes.txt": b"One more file."})

    with pytest.raises(Refused, match="Dry-run the package"):
        hand_over(task)
    with pytest.raises(Stale):
        services.hand_over(task, by=engineer_of(task), seen=Seen.of(task), package=passed.hash)


def test_with_no_sandbox_the_run_fails_with_the_remedy_and_no_verdict(monkeypatch, tmp_path):
    task = packaged_task()
    monkeypatch.setenv("PATH", str(tmp_path))

    run = dry_run(task)

    assert (run.job.state, run.verdict) == ("failed", "")
    assert "install bubblewrap" in run.job.error


def test_an_author_cannot_be_their_own_engineer():
    author = person("expert", "engineer", "admin")
    task = accepted_task(author)

    with pytest.raises(Forbidden, match="Nobody judges"):
        services.claim(task, by=author, seen=Seen.of(task))


def test_a_task_that_is_handed_back_is_offered_again():
    task, other = packaged_task(), person("engineer")

    services.hand_back(task, by=engineer_of(task), seen=Seen.of(task))

    assert list(visible_tasks(other)) == [task]


def test_the_log_is_followed_from_where_the_reader_is_and_the_page_reloads_at_the_end(web):
    task = packaged_task()
    run, client = runs.start(task, by=engineer_of(task)), web(engineer_of(task))
    first = run.job.lines.create(text="first")
    run.job.lines.create(text="<second>")
    url = f"{run.get_absolute_url()}log/"

    live = client.get(url, {"after": first.pk}).text
    run_jobs("implementation.run")

    assert live.startswith("&lt;second&gt;\n<span hx-get=")
    assert client.get(url, {"seen": "queued"})["HX-Refresh"] == "true"
    assert "hx-get" not in client.get(url).text


def test_following_a_log_is_one_exposure_from_wherever_it_starts(api):
    task = packaged_task()
    run, client = runs.start(task, by=engineer_of(task)), api(engineer_of(task))
    first, second = (run.job.lines.create(text=text) for text in ("first", "second"))
    url = f"/api/v1/tasks/{task.pk}/runs/{run.pk}/log/"

    read = [client.get(url, {"after": line.pk}).json()["results"] for line in (first, second)]

    assert read == [[{"id": second.pk, "text": "second"}], []]
    assert task.exposures.count() == 1
