import re
from typing import get_args

import pytest
from django.db import transaction
from django.utils import timezone

from engine.audit.causes import CAUSES
from engine.audit.report import Code, Finding
from implementation import packages, runs
from qc import services as qc
from tests.factories import fresh, person
from tests.implementation.factories import (
    add_package,
    engineer_of,
    packaged_task,
    recorded_run,
    task_in_qc,
)
from tests.qc.factories import seat_committee
from workflow.lifecycle import Seen

pytestmark = pytest.mark.django_db

MISSING = Finding(code="missing_file", blocking=True, message="No contract.txt.", key="contract")


def tab(client, task):
    return client.get(f"/tasks/{task.pk}/implementation/").text


def primary_actions(html):
    return re.findall(r'class="(?:button )?primary"[^>]*>\s*([^<]+?)\s*<', html)


def sent_back(reason):
    member = seat_committee(task := task_in_qc())[0]
    qc.send_back(task, by=member, seen=Seen.of(task), to="engineer", reason=reason)
    return fresh(task), member


def test_the_primary_action_follows_the_package_through_its_runs(web):
    task = packaged_task()
    engineer, package = web(engineer_of(task)), packages.current(task)
    assert primary_actions(tab(engineer, task)) == ["Dry-run"]

    recorded_run(package, findings=[MISSING])
    assert primary_actions(tab(engineer, task)) == ["Read the findings"]

    recorded_run(package)
    assert primary_actions(tab(engineer, task)) == ["Send to QC"]


def test_a_waiting_run_is_linked_and_its_page_follows_its_state(web):
    task = packaged_task()
    engineer = web(engineer_of(task))
    with transaction.atomic():
        run = runs.queue(packages.current(task), by=None)
    assert primary_actions(tab(engineer, task)) == ["Watch the run"]
    [url] = re.findall(r'hx-get="([^"]+/log/[^"]*)"', engineer.get(run.get_absolute_url()).text)
    assert "HX-Refresh" not in engineer.get(url)

    # Also where the job ended before the browser first asked for its log.
    for change in [{"state": "running"}, {"state": "done", "ended_at": timezone.now()}]:
        type(run.job).objects.filter(pk=run.job_id).update(**change)
        assert engineer.get(url)["HX-Refresh"] == "true"


def test_the_engineer_reads_why_qc_sent_the_task_back_but_not_who_did(web):
    task, member = sent_back("The bound on fuel is too tight.")
    engineer = web(engineer_of(task))

    page = tab(engineer, task)

    assert "The bound on fuel is too tight." in page
    assert member.name not in page
    assert ("still the package that QC saw" in page, primary_actions(page)) == (True, [])

    recorded_run(add_package(task, lenient=True))
    assert primary_actions(tab(engineer, task)) == ["Send to QC"]


def test_qcs_reason_is_kept_from_an_engineer_who_has_yet_to_claim_the_task(web):
    task, _ = sent_back("The answer is 42.")
    form = {"stage": task.stage, "revision": 1}
    web(engineer_of(task)).post(f"/tasks/{task.pk}/implementation/hand-back/", form)

    page = tab(web(person("engineer")), task)

    assert ("Claim this task" in page, "The answer is 42." in page) == (True, False)


def test_a_finding_tells_the_engineer_alone_what_to_do(web):
    task = packaged_task()
    found = MISSING.model_copy(update={"mend": "Ask for the file."})
    url = recorded_run(packages.current(task), findings=[found]).get_absolute_url()

    pages = [web(user).get(url).text for user in (engineer_of(task), person("admin"))]

    assert ["Ask for the file." in page for page in pages] == [True, False]
    assert ["Report a gap to the expert" in page for page in pages] == [True, False]


def test_every_kind_of_finding_has_a_remedy():
    assert {cause.code for cause in CAUSES.values() if cause.mend} == set(get_args(Code))
