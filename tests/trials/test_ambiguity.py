"""An import asks where it cannot tell, and an admin can put a result right."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone

from core.errors import Forbidden, Refused
from qc import faults
from releases.leaderboard.standings import standings
from tests.exchange.trees import imported, task_files
from tests.factories import fresh, person, run_jobs
from tests.releases.factories import pool_task, release_of, through_gates
from tests.trials.factories import trial, uploaded
from trials import agents, amendments, queries, result_imports
from trials.agents import Agent
from trials.models import Trial, Upload
from workflow.lifecycle import Seen
from workflow.models import Task

pytestmark = pytest.mark.django_db


@pytest.fixture
def fees():
    imported(task_files())
    return Task.objects.get()


def sheet(*rows, columns="harness,score", task="legal/fees"):
    return "\n".join([f"task,{columns}", *(f"{task},{row}" for row in rows)]).encode()


def answered(content, answer):
    upload = uploaded("scores.csv", content)
    [question] = result_imports.questions_of(upload)
    assert (upload.is_imported, upload.job.state) == (False, "failed")
    result_imports.answer(upload, by=upload.made_by, answers={question.key: answer})
    run_jobs("trials.import")
    result_imports.confirm(upload, by=upload.made_by)
    run_jobs("trials.import")
    return fresh(upload)


def counted():
    return sorted(queries.scored().values_list("trial__harness", "score"))


def test_four_imports_with_no_run_id_are_four_runs_once_the_admin_says_so(fees):
    uploaded("scores.csv", sheet("a,1"))

    for score in (1, 1, 0):
        answered(sheet(f"a,{score}"), "new")

    assert list(queries.scores_by_variant().values()) == [{"a": 0.75}]


def test_equal_rows_are_repeats_and_a_sheet_that_has_grown_adds_only_its_new_rows(fees):
    uploaded("scores.csv", sheet("a,1", "a,1"))

    answered(sheet("a,1", "a,1", "a,0"), "same")

    assert counted() == [("a", 0), ("a", 1), ("a", 1)]


def test_a_corrected_sheet_replaces_only_the_import_that_it_corrects(fees):
    wrong = uploaded("scores.csv", sheet("a,0.1", "a,0.5"))
    answered(sheet("a,0.3"), "new")

    answered(sheet("a,1", "a,0.5"), f"correct:{wrong.pk}")

    assert counted() == [("a", 0.3), ("a", 0.5), ("a", 1)]
    assert Trial.objects.get(withdrawn=True).amendments.get().note.startswith("Corrected by import")


def test_times_tell_runs_apart_with_no_question(fees):
    rows = ["a,1,2026-03-01 10:00", "a,1,2026-03-01 11:00", "a,1,2026-03-02"]

    for some in (rows[:1], rows[:2], rows[2:]):
        assert uploaded("s.csv", sheet(*some, columns="harness,score,ran_at")).is_imported

    assert len(counted()) == 3


def test_a_program_is_asked_about_an_equal_result_and_can_answer(fees, api):
    admin, told = api(person("admin")), {"task": "legal/fees", "harness": "a", "score": 1}

    def send(**more):
        return admin.post(reverse("trials:api_report"), {"trials": [told]} | more, format="json")

    first, second, third = send(), send(), send(answers={"repeats:a": "new"})

    assert [each.status_code for each in (first, second, third)] == [200, 409, 200]
    assert "Answer “repeats:a” with one of: “new”" in second.data["error"]["message"]
    assert counted() == [("a", 1), ("a", 1)]


def test_the_page_previews_asks_and_imports_just_what_it_showed(fees, web):
    trial(fees, "a", 0.1, run_id="7")
    client = web(person("admin"))
    file = ContentFile(sheet("a,1,7", columns="harness,score,run_id"), name="s.csv")
    url = client.post(reverse("trials:uploads"), {"file": file}).url

    def press(answer, **button):
        run_jobs("trials.import")
        form = client.get(url).context["form"]
        client.post(url, dict.fromkeys(form.keys, answer) | {"seen": form["seen"].value()} | button)
        run_jobs("trials.import")
        return counted()

    assert press("keep") == press("correct", confirm="") == [("a", 0.1)]
    assert press("correct", confirm="") == [("a", 1)]


def test_a_confirmation_imports_nothing_if_it_would_now_do_something_else(fees):
    admin = person("admin")
    upload = result_imports.upload(
        by=admin, file=ContentFile(sheet("a,1"), name="s.csv"), preview=True
    )
    run_jobs("trials.import")
    assert counted() == []
    trial(fees, "a", 1)

    result_imports.confirm(upload, by=admin)
    run_jobs("trials.import")

    assert (fresh(upload).job.error, counted()) == (result_imports.CHANGED, [("a", 1)])


def test_letter_case_makes_no_second_agent_and_a_near_miss_is_asked_about(fees):
    columns = "harness,score,run_id"
    uploaded("s.csv", sheet("alpha one,1,1", "Alpha  One,0,2", "ALPHA ONE,1,1", columns=columns))

    answered(sheet("alpha_one,1,3", columns=columns), "same")

    assert agents.counted() == {Agent("alpha one"): 3}


def test_a_merge_moves_results_and_later_imports_and_can_be_undone(fees, api):
    admin = api(person("admin"))
    trial(fees, "alpha", 1, run_id="1"), trial(fees, "alfa", 0, run_id="2")
    body = {"agent": {"harness": "alfa"}, "into": {"harness": "Alpha"}, "reason": "A typing slip."}

    made = admin.post(reverse("trials:api_merges"), body, format="json").data
    trial(fees, "alfa", 0, run_id="2"), trial(fees, "alpha", 0, run_id="2")
    assert counted() == [("alpha", 0), ("alpha", 1)]
    admin.delete(reverse("trials:api_unmerge", args=[made["id"]]))

    assert counted() == [("alfa", 0), ("alpha", 1)]
    trial(fees, "alfa", 1, run_id="1")
    with pytest.raises(Refused, match="would then count twice"):
        agents.merge(by=person("admin"), agent=Agent("alfa"), into=Agent("alpha"), reason="Again.")


def test_a_result_is_corrected_withdrawn_and_restored_on_the_record(web):
    release, admin = release_of(task := pool_task()), web(person("admin"))
    url = (wrong := trial(task, "a", 0.1)).get_absolute_url()

    def after(move, **fields):
        admin.post(f"{url}{move}/", {"reason": "Checked."} | fields)
        return [row.mean_score.value for row in standings(release)]

    assert after("correct", score=0.9, package=wrong.grading.package.hash) == [0.9]
    assert (after("withdraw"), after("restore")) == ([], [0.9])
    assert [each.score for each in wrong.gradings.all()] == [0.1, 0.9]
    assert [e.text.split()[0] for e in wrong.amendments.all()] == [
        *("corrected", "withdrew", "restored")
    ]
    assert "Corrected since" in admin.get(url).text
    with pytest.raises(Forbidden):
        amendments.withdraw(Trial.objects.all(), by=task.authors.get(), reason="Too high.")


@pytest.mark.parametrize("when", ["", "{now:%Y-%m-%d}", "{later:%Y-%m-%d %H:%M}"])
def test_after_a_repair_a_result_that_names_no_package_is_asked_about(when):
    release = release_of(task := pool_task())
    released, task = task.packages.get(), fresh(task)
    faults.repair(task, by=person("admin"), seen=Seen.of(task), to="engineer", reason="Strict.")
    through_gates(task, lenient=True)
    when = when.format(now=timezone.now(), later=timezone.now() + timedelta(hours=1))

    answered(sheet(f"a,1,{when}", columns="harness,score,date", task=task.slug), released.hash[:12])

    assert [row.agent for row in standings(release)] == ["a"]


def test_the_migration_ties_earlier_trials_to_their_uploads(fees):
    upload = uploaded("scores.csv", sheet("a,1"))
    Upload.objects.update(step="direct"), Trial.objects.update(upload=None)

    import_module("trials.migrations.0003_mark_earlier_uploads").mark(apps, None)

    assert (fresh(upload).is_imported, upload.trials.count()) == (True, 1)


def test_a_variants_number_is_asked_about_where_a_bundle_held_only_some():
    imported(task_files() | {"data/legal/fees/other/input/a.csv": b"a"})
    Task.objects.get().variants.filter(name="other").update(ever_public=True)

    answered(sheet("a,1,0", columns="harness,score,variant_index"), "other")

    assert Trial.objects.get().variant.name == "other"
