import pytest

from portal.first_run import fit_quorums
from tests.factories import fresh, person, run_jobs
from tests.review.factories import REVIEW, assigned_task, review, seated

pytestmark = pytest.mark.django_db
API = "/api/v1/review"
SEEN = {"stage": "review", "revision": 1}


def test_a_team_of_four_needs_no_help_from_the_admin_who_is_the_author(api):
    author, *others = (
        person(*roles, email=f"{roles[-1]}{n}@acme.example", affiliation="Acme")
        for n, roles in enumerate(
            [("expert", "reviewer", "admin"), ("reviewer",), ("reviewer", "qc"), ("engineer",)]
        )
    )
    fit_quorums(4)
    task = assigned_task(author)
    (reviewer,), (chair,) = seated(task, "reviewer"), seated(task, "chair")
    url, verdict = f"/api/v1/tasks/{task.pk}", SEEN | {"verdict": "accept", "summary": "Good."}

    assert {reviewer, chair} == set(others[:2])
    assert api(reviewer).post(f"{url}/review/", SEEN | REVIEW).status_code == 200
    assert api(author).post(f"{url}/decision/", verdict).status_code == 403
    assert api(chair).post(f"{url}/decision/", verdict).json()["stage"] == "implementation"
    assert fresh(task).accepted == task.revision
    (round_,) = api(author).get(f"{url}/rounds/").json()["results"]
    assert round_["reviews"] == [
        {
            "reviewer": "Reviewer 1",
            "vote": "accept",
            "scores": {"representative": 4, "complex": 4, "verifiable": 5},
            "for_authors": REVIEW["for_authors"],
            "confidence": "",
            "for_committee": "",
        }
    ]


def test_an_admin_assigns_in_bulk_and_decides_in_bulk(api):
    admin, reviewer = api(person("admin")), person("reviewer")
    settings = admin.patch(f"{API}/settings/", {"quorum": 1, "automatic": False}).json()
    task = assigned_task()

    batch = admin.post(f"{API}/assignments/").json()
    assert admin.post(f"{API}/assignments/{batch['id']}/apply/").json()["state"] == "applied"
    run_jobs("review.run_batch")
    review(task, reviewer, "reject")
    (row,) = admin.get(f"{API}/rounds/?state=ready").json()["results"]
    verdicts = {"rounds": [row["id"]], "verdict": "reject", "summary": "No.", "confirm": True}
    (outcome,) = admin.post(f"{API}/decisions/", verdicts, format="json").json()

    assert (settings["quorum"], settings["double_blind"]) == (1, True)
    assert [place["kind"] for place in batch["plan"][0]["places"]] == ["reviewer", "chair"]
    assert row["ballots"] == [{"reviewer": reviewer.name, "vote": "reject"}]
    assert (outcome["refusal"], fresh(task).stage) == ("", "rejected")


def test_a_verdicts_checklist_is_answered_and_discussed(case, api):
    url, author = f"/api/v1/tasks/{case.task.pk}", api(case.author)
    review(case.task, case.first), review(case.task, case.second)
    changes = [{"text": "Name the currency", "part": "description"}]
    verdict = SEEN | {"verdict": "minor_revision", "summary": "Nearly.", "changes": changes}
    api(case.chair).post(f"{url}/decision/", verdict, format="json")
    (change,) = author.get(f"{url}/rounds/").json()["results"][0]["changes"]

    author.put(f"{url}/review/changes/{change['id']}/", {"made": True}, format="json")
    author.post(f"{url}/review/response/", {"text": "Done."})
    author.post(f"{url}/review/threads/", {"audience": "authors", "text": "Euros?"})

    (round_,) = api(case.chair).get(f"{url}/rounds/").json()["results"]
    assert round_["changes"] == [change | {"made": True}]
    assert (round_["response"], round_["decision"]["verdict"]) == ("Done.", "minor_revision")
    assert round_["threads"][0]["comments"][0]["writer"] == "An author"


def test_a_reviewer_sets_their_load_and_absences(api):
    client = api(person("reviewer"))

    saved = client.patch(f"{API}/preferences/", {"max_open": 2, "time_zone": "Europe/Paris"})
    backwards = client.post(
        f"{API}/absences/", {"first_day": "2031-02-02", "last_day": "2031-02-01"}
    )

    assert (saved.json()["max_open"], saved.json()["time_zone"]) == (2, "Europe/Paris")
    assert backwards.json()["error"]["message"] == "The last day away comes before the first."
    assert client.patch(f"{API}/settings/", {"quorum": 1}).status_code == 403
