import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.errors import Forbidden, Invalid, Refused, Stale
from core.jobs import enqueue
from core.models import Job
from implementation import packages
from implementation.builder import builds, proposed_checks, services
from implementation.builder.graders import Grader
from implementation.models import Package
from tests.factories import accepted_task, draft_task, fresh, person, run_jobs, seat, submitted_task
from workflow import drafts, revisions
from workflow.access import Access
from workflow.lifecycle import Seen

pytestmark = pytest.mark.django_db

COLUMNS = [{"name": "item", "key": True}, {"name": "total", "type": "number"}]
TABLE = {"kind": "table", "file": "totals.csv", "columns": COLUMNS}
ASKS = {"kind": "question", "file": "totals.csv", "questions": [{"text": "Is rent listed?"}]}


def grader(task, user):
    return Grader(Access(fresh(task), user))


def propose(task, user):
    proposed_checks.start(task, by=user)
    run_jobs("builder.propose")


def test_a_proposal_is_a_job_that_can_be_cancelled_and_never_undoes_an_edit(api):
    task = draft_task(author := person("expert"))
    client, url = api(author), f"/api/v1/tasks/{task.pk}/grader/"

    started, twice = (client.post(f"{url}proposal/") for _ in "12")
    cancelled = client.post(f"{url}cancel/").json()
    late = proposed_checks.start(task, by=author)
    services.save_spec(task, by=author, spec={"checks": [TABLE | {"title": "Mine"}]})
    run_jobs("builder.propose")

    assert (started.status_code, twice.status_code) == (202, 409)
    assert (cancelled["proposal"]["state"], cancelled["spec"]) == ("cancelled", {})
    assert (
        fresh(late.job).error == "The checks were edited meanwhile, so they are kept as they are."
    )
    assert [check.title for check in grader(task, author).checks] == ["Mine"]


def test_a_cancelled_build_starts_again_only_when_asked():
    task = draft_task(author := person("expert"))
    services.save_spec(task, by=author, spec={"checks": [TABLE]})

    builds.cancel(task, by=author)

    states = [builds.audit(task, by=author, again=again).job.state for again in (False, True)]
    assert states == ["cancelled", "queued"]


def test_a_drafts_checks_are_built_and_a_reviewer_gets_the_same_audit():
    task = draft_task(author := person("expert"))
    propose(task, author)
    run_jobs("builder.build")
    audited = grader(task, author).build

    revisions.submit(task, by=author, seen=Seen.of(task))
    enqueue("builder.follow_revision", task_id=task.pk)
    run_jobs("builder.follow_revision", "builder.build")
    seat(task, reviewer := person("reviewer"), "reviewer")

    build = grader(task, reviewer).build
    assert (build, build.revision) == (audited, fresh(task).revision)
    assert [run.depth for run in build.package.evidence()] == ["full"]


def test_a_later_edit_cancels_the_audit_of_an_earlier_one_and_undoing_it_starts_that_again():
    task = draft_task(author := person("expert"))
    for weight in (1, 2, 1):
        services.save_spec(task, by=author, spec={"checks": [TABLE | {"weight": weight}]})
        run_jobs("builder.build")

    runs = Job.objects.filter(name="implementation.run").order_by("pk")
    assert [job.state for job in runs] == ["cancelled", "cancelled", "queued"]
    assert task.grader_builds.count() == 2


def test_new_files_start_an_audit_but_typing_does_not():
    task = draft_task(author := person("expert"))
    propose(task, author)
    counts = []
    for change in (
        lambda: drafts.save_draft(task, by=author, software="Any spreadsheet at all"),
        lambda: drafts.put_variant(task, by=author, name="april"),
    ):
        change()
        enqueue("builder.follow_draft", task_id=task.pk)
        run_jobs("builder.follow_draft", "builder.build")
        counts.append(task.grader_builds.count())

    assert counts == [1, 2]
    assert grader(task, author).build.job.error == (
        "The check 'totals.csv' needs the reference file totals.csv, which the variant 'april' "
        "does not have."
    )


def test_an_edit_from_an_older_page_is_refused():
    task = draft_task(author := person("expert"))
    before = grader(task, author).version
    propose(task, author)

    with pytest.raises(Stale):
        services.put_check(fresh(task), by=author, version=before, number=None, check=TABLE)


def test_only_the_drafts_author_and_the_engineer_at_gate_4_edit_checks():
    task = submitted_task(author := person("expert"))
    seat(task, reviewer := person("reviewer"), "reviewer")
    seat(task, solver := person("expert"), "solver")

    for user, refusal in [(author, Refused), (reviewer, Forbidden), (solver, Forbidden)]:
        with pytest.raises(refusal):
            services.save_spec(task, by=user, spec={"checks": [TABLE]})


def test_a_check_that_points_to_deleted_words_keeps_the_draft_from_being_submitted():
    task = draft_task(author := person("expert"))
    propose(task, author)
    assert services.draft_needs(fresh(task)) == []

    drafts.save_draft(task, by=author, deliverable="A table of totals.")

    assert services.draft_needs(fresh(task)) == [
        "The check “totals.csv” points to words that the task no longer has. Link it again."
    ]


def test_an_engineer_adjusts_the_checks_without_changing_the_revision():
    task = accepted_task(engineer=(engineer := person("engineer")), grader_spec={"checks": [TABLE]})

    services.put_check(task, by=engineer, version="", number=None, check=ASKS)
    services.declare_passing(task, by=engineer, version="", passing_score=0.9, spread=0.05)
    package = services.build_package(task, by=engineer)

    assert fresh(task).revision.grader_spec == {"checks": [TABLE]}
    assert [(caveat.kind, caveat.text) for caveat in package.all_caveats()] == [
        (
            "model",
            "A model decides up to 50% of the score. The correct output must score 90%, and "
            "gradings of one output may differ by 5%.",
        )
    ]


def test_a_package_is_built_from_proposals_can_be_taken_over_and_keeps_its_software():
    task = accepted_task(engineer=(engineer := person("engineer")))
    first = services.build_package(task, by=engineer)
    path = f"tasks/{task.slug}/environment/apt.txt"
    edited = packages.put_file(task, by=engineer, base=first.hash, path=path, content=b"jq\n")

    again = services.build_package(task, by=engineer)

    assert [p.source for p in (first, edited, again)] == ["built", "edited", "built"]
    assert again.manifest == edited.manifest
    assert [check.kind for check in grader(task, engineer).spec.checks] == ["table"]


def test_only_the_tasks_engineer_builds_its_package():
    task = accepted_task(engineer=person("engineer"))

    with pytest.raises(Forbidden):
        services.build_package(task, by=person("admin"))
    assert not Package.objects.exists()


def test_a_question_with_no_model_gives_an_error_and_no_score():
    task = draft_task(author := person("expert"), grader_spec={"checks": [ASKS]})
    tryout = builds.try_file(task, by=author, file=SimpleUploadedFile("a.csv", b"rent"))

    run_jobs("builder.try_file")

    assert (fresh(tryout).score, fresh(tryout.job).state) == (None, "failed")
    assert "model" in fresh(tryout.job).error


def test_a_file_that_could_be_any_output_must_be_named():
    checks = [TABLE, TABLE | {"file": "more.csv", "reference": "totals.csv"}]
    task = draft_task(author := person("expert"), grader_spec={"checks": checks})

    with pytest.raises(Invalid, match=r"Say which output a\.csv stands for"):
        builds.try_file(task, by=author, file=SimpleUploadedFile("a.csv", b""))


def test_the_api_proposes_saves_tries_and_builds(api):
    task = accepted_task(engineer=(engineer := person("engineer")))
    client, url = api(engineer), f"/api/v1/tasks/{task.pk}/grader/"

    assert client.get(url).json()["audit"] is None
    refusal = client.put(url, {"spec": {"checks": []}}, format="json").json()
    saved = client.put(url, client.get(f"{url}proposal/").json(), format="json").json()
    file = SimpleUploadedFile("mine.csv", b"item;total\nfuel;405\nrent;1200\n")
    tryout = client.post(f"{url}tryouts/", {"file": file}, format="multipart").json()
    run_jobs("builder.try_file")
    tryout = client.get(f"{url}tryouts/{tryout['id']}/").json()
    built = client.post(f"{url}build/")

    assert refusal["error"]["message"] == "A grader needs at least one check."
    assert (saved["model_share"], saved["audit"]["finished"]) == (0, False)
    assert tryout["score"] == 0
    assert "Row 3 (rent): total is 1200, but should be 2400" in tryout["feedback"][0]["message"]
    assert (built.status_code, built.json()["hash"]) == (201, packages.current(task).hash)
