from datetime import timedelta

import pytest
from django.utils import timezone

from experts.models import Application, User
from funnel import gates
from funnel.gates import sourcing
from review.models import Decision, Round
from tests.factories import draft_task, person, submitted_task
from tests.qc.factories import admitted_task
from workflow import conflicts
from workflow.models import Entry, Task

pytestmark = pytest.mark.django_db
DAY = 86400


def give_verdict(task, verdict):
    round_ = Round.objects.create(task=task, revision=task.revision, number=1, quorum=1)
    Decision.objects.create(round=round_, chair=person("reviewer"), verdict=verdict)


def test_waits_are_of_tasks_at_the_gate_and_stays_of_those_that_left_it():
    now = timezone.now()
    for created, submitted in [(10, 8), (9, 3), (5, 1)]:
        task = submitted_task()
        at = now - timedelta(days=submitted)
        Task.objects.filter(pk=task.pk).update(created_at=now - timedelta(created), moved_at=at)
        Entry.objects.filter(task=task, to_stage="review").update(created_at=at)
    draft_task()

    draft, review, *_ = gates.steps(Task.objects.all())

    assert (draft.reached, draft.now, draft.median_stay) == (4, 1, 4 * DAY)
    assert (review.reached, review.now, review.median_stay) == (3, 3, None)
    assert (review.median_wait // DAY, review.longest_wait // DAY) == (3, 8)


def test_verdicts_are_counted_by_origin_and_pool_but_not_for_a_conflicted_admin(api, web):
    admin, conflicted = person("admin"), person("admin", "expert")
    give_verdict(admitted := admitted_task(), "strong_accept")
    conflicts.add(admitted, conflicted, reason="A friend")
    Task.objects.filter(pk=submitted_task(conflicted).pk).update(origin="commissioned")

    whole, partial = (api(who).get("/api/v1/funnel/").json() for who in (admin, conflicted))

    none = dict.fromkeys(["public", "private", "retired", "pending", "closed"], 0)
    assert [tuple(row.values()) for row in whole["verdicts"]] == [
        ("external", 1, "strong_accept", none | {"private": 1}),
        ("commissioned", 1, "", none | {"pending": 1}),
    ]
    assert (partial["verdicts"], {step["reached"] for step in partial["steps"]}) == ([], {0})
    assert "Strong accept" in web(admin).get("/funnel/").text
    assert "Strong accept" not in web(conflicted).get("/funnel/").text
    assert api(person("reviewer")).get("/api/v1/funnel/").status_code == 403


def test_visitors_see_only_contributors_who_asked_to_be_named(api, web):
    task = admitted_task(person("expert", name="Sample Author", wants_credit=True))
    member = task.seats.filter(kind="qc").first().user
    User.objects.filter(pk=member.pk).update(wants_credit=True)
    submitted_task(person("expert", name="Sample Hopeful", wants_credit=True))

    listed = api().get("/api/v1/public/contributors/").json()["results"]

    assert [(each["name"], each["wrote"], each["helped"]) for each in listed] == [
        ("Sample Author", True, False),
        (member.name, False, True),
    ]
    assert "Sample Author" in web().get("/contributors/").text


def test_an_applicant_waits_to_be_vetted_until_their_application_is_answered():
    before = sourcing().unvetted
    for state in Application.State:
        Application.objects.create(email=f"{state}@a.example", years_of_experience=9, state=state)

    assert sourcing().unvetted == before + 1
