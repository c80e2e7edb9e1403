import pytest

from core import blobs
from core.errors import Forbidden, Refused
from core.models import Job
from implementation import packages
from implementation import services as engineering
from qc import faults, gate, queries
from tests.factories import fresh, person
from tests.implementation.factories import engineer_of, recorded_run, task_in_qc
from tests.qc.factories import admit, admitted_task, seat_committee, sign
from workflow import conflicts, drafts, revisions
from workflow.lifecycle import Seen
from workflow.models import Stage

pytestmark = pytest.mark.django_db


def on_watch(task):
    return task.seats.waiting().get(kind="qc").user


def states(task):
    return [fault.state for fault in task.faults.all()]


def test_a_report_is_the_turn_of_a_member_who_signed_until_it_is_dismissed():
    task = admitted_task()
    person("qc")

    fault = faults.report(task, by=task.authors.get(), text="Fuel looks low.")
    member = on_watch(task)
    faults.dismiss(task, by=member, fault=fault.pk, reason="It is right.")

    assert member in [seat.user for seat in queries.members(task)]
    assert (states(task), list(task.seats.waiting())) == (["dismissed"], [])
    assert queries.current_admissions().count() == 1


def test_an_open_report_holds_a_signed_task_back():
    task = task_in_qc()
    members = seat_committee(task)
    fault = faults.report(task, by=engineer_of(task), text="Fuel looks low.")
    for member in members:
        sign(task, member)
    assert gate.blockers(task) == [gate.REPORTED]

    faults.dismiss(task, by=on_watch(task), fault=fault.pk, reason="It is right.")

    assert fresh(task).stage == Stage.ADMITTED


def test_nobody_rules_on_a_task_that_they_wrote_built_or_are_in_conflict_with():
    author, engineer = person("expert", "admin"), person("engineer", "admin")
    task = admitted_task(author, engineer=engineer)
    conflicts.add(task, friend := person("admin"), reason="A friend")
    fault = faults.raise_alarm(task, key="all_pass", text="Every agent passes.")

    for who in (author, engineer, friend, person("qc")):
        with pytest.raises(Forbidden):
            faults.dismiss(task, by=who, fault=fault.pk, reason="Fine.")


def test_an_alarm_is_raised_once_and_its_mail_quotes_nothing():
    task = admitted_task()

    raised = [faults.raise_alarm(task, key="agree", text="They all say 415.") for _ in range(2)]

    mails = [job.arguments for job in Job.objects.filter(name="core.send_mail")]
    told = {m["address"] for m in mails if m["subject"].startswith("A fault has been reported")}
    assert raised == [task.faults.get(), None]
    assert told == {task.authors.get().email, on_watch(task).email}
    assert [mail for mail in mails if "415" in mail["body"]] == []


def test_a_variant_is_quarantined_alone_and_comes_back_when_that_is_lifted():
    task = admitted_task()
    variant = task.variants.get()

    faults.quarantine(task, reason="Its dry-run failed twice.", variant=variant)
    assert (fresh(task).stage, queries.current_admissions().count()) == (Stage.ADMITTED, 0)
    with pytest.raises(Refused, match="already quarantined"):
        faults.quarantine(task, reason="Again.", variant=variant)
    faults.lift(task, by=on_watch(task), seen=Seen.of(task), reason="An outage.", variant=variant)

    assert (states(task), queries.current_admissions().count()) == (["dismissed"], 1)


def test_a_repaired_reference_skips_review_and_is_admitted_again():
    task = admitted_task()
    author, variant = task.authors.get(), task.variants.get()
    faults.report(task, by=engineer_of(task), text="Fuel is wrong.", variant=variant)
    faults.quarantine(task, by=on_watch(task), reason="So it is.", variant=variant)
    faults.repair(task, by=author, seen=Seen.of(task), to="expert", reason="I will correct it.")
    blob = blobs.store(b"item,total\nfuel,415\n")
    drafts.put_file(fresh(variant), by=author, kind="reference", path="totals.csv", blob=blob)
    revisions.submit(task, by=author, seen=Seen.of(fresh(task)))
    task, engineer = fresh(task), engineer_of(task)
    recorded_run(package := packages.reuse(task, by=engineer))
    engineering.hand_over(task, by=engineer, seen=Seen.of(task), package=package.hash)

    admit(task)

    assert [(a.revision.number, a.package) for a in queries.current_admissions()] == [(2, package)]
    assert (states(task), variant.admissions.count()) == (["repaired"], 2)


def test_visitors_report_faults_in_public_tasks_alone_and_not_without_end(api, web):
    task = admitted_task()
    page, body = f"/faults/{task.slug}/", {"task": task.slug, "text": "Fuel looks low."}
    assert web().get(page).status_code == 404
    task.variants.update(ever_public=True)

    web().post(page, body)
    answers = [api().post("/api/v1/public/faults/", body).status_code for _ in range(5)]

    listed = api(on_watch(task)).get(f"/api/v1/tasks/{task.pk}/qc/faults/").json()["results"]
    assert answers == [204, 204, 204, 204, 409]
    assert [fault["reporter"] for fault in listed] == ["A visitor"] * 5


def test_a_fault_goes_from_report_to_repair_on_the_pages(web):
    task = admitted_task()
    tab, seen = f"/tasks/{task.pk}/qc/", {"stage": "admitted", "revision": 1}
    web(engineer_of(task)).post(f"{tab}faults/new/", {"text": "Fuel is low.", "variant": "base"})
    member = web(on_watch(task))
    assert "Uphold and quarantine" in member.get(tab).text

    member.post(f"{tab}quarantine/", seen | {"reason": "So it is.", "variant": "base"})
    assert "In quarantine: the variant base." in member.get(tab).text
    member.post(f"{tab}repair/", seen | {"to": "engineer", "reason": "Widen the bound."})

    assert (fresh(task).stage, states(task)) == (Stage.IMPLEMENTATION, ["upheld"])


def test_the_api_quarantines_and_lifts_a_variant_by_name(api):
    task = admitted_task()
    admin, url = api(person("admin")), f"/api/v1/tasks/{task.pk}/qc/"
    body = {"stage": "admitted", "revision": 1, "reason": "To be safe.", "variant": "base"}

    assert admin.post(f"{url}quarantine/", body | {"variant": "other"}).status_code == 400
    admin.post(f"{url}quarantine/", body)
    assert admin.get(url).json()["quarantined_variants"] == ["base"]
    admin.post(f"{url}lift/", body)

    assert admin.get(url).json()["quarantined_variants"] == []
