from datetime import timedelta

import pytest
from django.utils import timezone

from core.jobs import enqueue
from experts import invitations
from sourcing import commissions, coverage
from taxonomy.models import Subfield
from tests.factories import ACCOUNTING, accepted_task, draft_task, person, run_jobs, submitted_task
from workflow import lifecycle
from workflow.models import Stage, Task
from workflow.queries import waiting_for

pytestmark = pytest.mark.django_db


def test_coverage_counts_tasks_and_people_against_the_target(api):
    admin, author = person("admin"), person("expert")
    author.vettings.create(vetted_by=admin).subfields.add(ACCOUNTING)
    person("reviewer"), person("reviewer", is_active=False)
    invitations.invite(by=admin, email="a@example.org", roles=["qc"], subfields=[ACCOUNTING])
    draft_task(author), submitted_task(author), accepted_task(author)
    for stage in (Stage.ADMITTED, Stage.REJECTED):
        Task.objects.filter(pk=submitted_task(author).pk).update(stage=stage)

    first = api(admin).get("/api/v1/recruiting/").json()["results"][0]

    assert first == {
        "subfield": ACCOUNTING,
        "name": "Accounting & Finance",
        "target": 10,
        "tasks": {"admitted": 1, "qc": 0, "implementation": 1, "review": 1, "writing": 1},
        "gap": 7,
        "experts": 1,
        "reviewers": 1,
        "qc_members": 0,
        "invited": 1,
        "uncovered_reviews": 0,
        "experts_needed": 2,
        "reviewers_needed": 2,
        "qc_members_needed": 1,
    }


def test_a_review_that_nobody_can_take_heads_the_recruiting_list():
    admin = person("admin")
    submitted_task(person("expert", subfields=["9.7"]), subfield=Subfield.objects.get(pk="9.7"))
    run_jobs("review.assign")

    first = coverage.recruiting(admin)[0]

    assert (first.subfield.id, first.uncovered_reviews) == ("9.7", 1)


def test_visitors_learn_which_subfields_are_short_and_no_count(api):
    Subfield.objects.update(target=0)
    Subfield.objects.filter(pk__in=[ACCOUNTING, "2.1"]).update(target=1)
    submitted_task()

    wanted = api().get("/api/v1/public/wanted/").json()["results"]

    assert [(row["id"], set(row)) for row in wanted] == [
        ("2.1", {"id", "name", "cluster", "description", "software"})
    ]


def test_only_admins_see_coverage_and_commissions(web):
    client = web(person("expert", "reviewer", "engineer", "qc"))
    paths = ["coverage", "recruiting", "commissions", "commissions/new", "taxonomy"]

    assert {client.get(f"/admin/{path}/").status_code for path in paths} == {403}


def test_a_commission_is_a_draft_in_the_experts_inbox(web):
    expert, due = person("expert"), timezone.localdate() + timedelta(days=9)
    form = {"expert": expert.pk, "title": "Year end", "brief": "A real close.", "due": due}
    client = web(person("admin"))

    refused = client.post("/admin/commissions/new/", form | {"subfield": "2.1"})
    listed = client.post("/admin/commissions/new/", form | {"subfield": ACCOUNTING}, follow=True)

    seat = waiting_for(expert).get()
    assert "is not vetted for Physics" in refused.text
    assert list(listed.context["page"]) == [seat.task]
    assert (seat.task.title, seat.task.origin, seat.due_at.date()) == (
        "Year end",
        "commissioned",
        due,
    )
    assert "A real close." in web(expert).get(f"/tasks/{seat.task_id}/history/").text

    enqueue("sourcing.meet_commission", task_id=seat.task_id)
    run_jobs("sourcing.meet_commission")
    assert waiting_for(expert).get().due_at is None


@pytest.mark.parametrize("by_the_expert", [True, False])
def test_the_admin_hears_when_someone_else_withdraws_a_commission(mailoutbox, by_the_expert):
    admin, expert, subfield = person("admin"), person("expert"), Subfield.objects.get(pk=ACCOUNTING)
    task = commissions.commission(by=admin, expert=expert, subfield=subfield, title="A", brief="B")

    for each in task, draft_task(expert):
        by = expert if by_the_expert else admin
        lifecycle.withdraw(each, by=by, seen=lifecycle.Seen.of(each), reason="No time this year.")
    run_jobs()

    told = [mail.body for mail in mailoutbox if mail.to == [admin.email]]
    assert ["No time this year." in body for body in told] == [True] * by_the_expert
