import pytest

from experts.models import Application
from portal.inbox import errands
from taxonomy.models import Subfield
from tests.factories import ACCOUNTING, draft_task, fresh, person, submitted_task
from tests.review.factories import mail_to
from workflow.draft_needs import needs_of
from workflow.queries import gate_of

pytestmark = pytest.mark.django_db


def test_an_expert_asks_from_the_checklist_and_an_admin_hears(web):
    admin, expert = person("admin"), person("expert", subfields=["2.1"])
    task, url = draft_task(expert), f"/apply/?subfield={ACCOUNTING}"
    assert f'href="{url}"' in web(expert).get(f"/tasks/{task.pk}/edit/").text

    form = web(expert).get(url).context["form"].initial
    web(expert).post(url, form | {"years_of_experience": 8, "evidence": "A licence."})
    assert [each.why for each in errands(admin)] == [f"Asks to be vetted for {task.subfield}"]
    assert [need.message.startswith("An admin has yet to answer") for need in needs_of(task)] == [1]

    web(admin).post(Application.objects.get().get_absolute_url(), {"subfields": [ACCOUNTING]})
    assert needs_of(task) == []


def test_vetting_is_taken_back_with_a_reason_and_submitted_work_goes_on(web, api):
    admin, expert = person("admin"), person("expert", subfields=[ACCOUNTING, "2.1"])
    submitted, draft = submitted_task(expert), draft_task(expert)
    body = {"subfields": [ACCOUNTING], "reason": "The licence has lapsed."}

    web(admin).post(f"/people/{expert.pk}/unvet/", body)

    assert [each.pk for each in expert.vetted_subfields()] == ["2.1"]
    assert (fresh(submitted).stage, [need.about for need in needs_of(draft)]) == (
        "review",
        ["subfield"],
    )
    assert body["reason"] in mail_to(expert)[-1][1]
    assert body["reason"] in web(expert).get("/profile/").text

    url, advisor = f"/api/v1/people/{expert.pk}/unvettings/", person("reviewer")
    advisor.advises.add(Subfield.objects.get(pk=ACCOUNTING).cluster)
    rest = body | {"subfields": ["2.1"]}
    tries = [(admin, body), (expert, rest), (advisor, rest), (admin, rest)]
    assert [api(who).post(url, sent).status_code for who, sent in tries] == [409, 403, 403, 201]
    assert (gate_of(fresh(draft)), errands(advisor)) == (1, [])
    assert "Not vetted" in web(admin).get("/people/").text
