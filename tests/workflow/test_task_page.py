"""What a task's pages show of what was written for it, and to whom."""

import pytest
from django.db import transaction

from engine.audit.report import Finding
from implementation import packages
from implementation.services import report_gap
from sourcing.commissions import commission
from taxonomy.models import Subfield
from tests.factories import ACCOUNTING, draft_task, fresh, person, seat
from tests.implementation.factories import engineer_of, packaged_task, recorded_run
from workflow import drafts, lifecycle, revisions
from workflow.lifecycle import Seen
from workflow.models import Stage

pytestmark = pytest.mark.django_db


def accept(task):
    task = fresh(task)
    task.accepted = task.revision
    with transaction.atomic():
        lifecycle.move(task, Stage.IMPLEMENTATION, "accepted the task", by=None)


def test_the_rights_note_and_the_values_are_shown_to_those_who_may_read_them(web, api):
    task = draft_task(description="Total {{month}}.", rights_note="Zqfirm allows it.")
    task.variants.update(values={"month": "Zqmarch", "answer": "Zqspare"})
    revisions.submit(task, by=(author := task.authors.get()), seen=Seen.of(task))
    seat(task, reviewer := person("reviewer"), "reviewer")
    accept(task)

    for user, shown in [
        (author, [1, 1, 1]),
        (reviewer, [0, 1, 1]),
        (person("engineer"), [0, 1, 0]),
    ]:
        page = web(user).get(task.get_absolute_url()).text
        for text in (page, api(user).get(f"/api/v1/tasks/{task.pk}/revisions/1/").text):
            assert [word in text for word in ("Zqfirm", "Zqmarch", "Zqspare")] == shown


def test_a_commission_starts_from_the_map_and_its_brief_is_where_the_expert_works(web, api):
    admin, expert, subfield = person("admin"), person("expert"), Subfield.objects.get(pk=ACCOUNTING)
    task = commission(by=admin, expert=expert, subfield=subfield, title="Close", brief="Zqbrief")
    seat(task, reviewer := person("reviewer"), "reviewer")

    url = task.get_absolute_url()
    assert ["Zqbrief" in web(expert).get(url + tab).text for tab in ("", "edit/")] == [True, True]
    briefs = [api(who).get(f"/api/v1{url}").json()["brief"] for who in (expert, reviewer)]
    assert briefs == ["Zqbrief", ""]
    page = web(admin).get("/admin/coverage/").text
    assert (page.count("Commission a task in"), f"new/?subfield={ACCOUNTING}" in page) == (1, True)


@pytest.mark.parametrize("part", ["evaluation", "description"])
def test_a_gap_shows_the_expert_whole_findings_and_the_engineer_the_reply(web, part):
    task = packaged_task()
    author, engineer, url = task.authors.get(), engineer_of(task), task.get_absolute_url()
    message = "It takes `a_*` for [b](c). " + "And so on. " * 40 + "Zqend."
    found = Finding(code="free_points", blocking=True, message=message, key="k")
    recorded_run(packages.current(task), findings=[found])

    report_gap(task, by=engineer, seen=Seen.of(task), gap="Which rate?")
    for page in (web(author).get(url + tab).text for tab in ("", "edit/")):
        shown = ("Which rate?", "It takes <code>a_*</code> for [b](c).", "Zqend.")
        assert [words in page for words in shown] == [True] * 3

    drafts.save_draft(task, by=author, **{part: "Use the Zqrate."})
    revisions.submit(task, by=author, seen=Seen.of(fresh(task)), note="I named the rate.")
    if part == "description":
        accept(task)
    page = web(engineer).get(url + "implementation/").text
    assert [words in page for words in ("Which rate?", "I named the rate.", "Zqrate")] == [True] * 3
