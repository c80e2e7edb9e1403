"""A lift undoes its own quarantine and nothing else, and only a change repairs a fault."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps

from core.errors import Refused
from implementation import packages
from implementation import services as engineering
from implementation.queries import sent_back
from qc import faults, gate, queries, services
from review import queries as review_queries
from tests.factories import accepted_task, fresh, person, run_jobs
from tests.implementation.factories import add_package, engineer_of, recorded_run, task_in_qc
from tests.qc.factories import admit, admitted_task, seat_committee, sign
from tests.qc.test_faults import on_watch, states
from tests.review.conftest import case  # noqa: F401
from tests.review.factories import decide, review
from workflow import conflicts
from workflow.access import Access
from workflow.lifecycle import Seen
from workflow.models import Seat

pytestmark = pytest.mark.django_db


def lift(task, by=None, **fields):
    task = fresh(task)
    faults.lift(task, by=by or person("admin"), seen=Seen.of(task), reason="False.", **fields)
    return fresh(task)


def hand_over(task, extra=None):
    if extra:
        add_package(fresh(task), {f"tasks/{task.slug}/notes.txt": extra})
    recorded_run(package := packages.current(task := fresh(task)))
    engineering.hand_over(task, by=engineer_of(task), seen=Seen.of(task), package=package.hash)
    return fresh(task)


def test_an_admitted_task_comes_back_with_its_admission_and_its_earlier_fault():
    task = admitted_task()
    variant, admitted_at = task.variants.get(), task.history.last().created_at
    faults.quarantine(task, reason="The reference is wrong.", variant=variant)
    faults.quarantine(task, reason="An outage.")

    task = lift(task)

    assert (task.stage, task.moved_at) == ("admitted", admitted_at)
    assert (states(task), fresh(variant).quarantined) == (["upheld", "dismissed"], True)
    assert (queries.signoffs(task).count(), variant.admissions.count()) == (2, 1)


def test_a_fault_that_is_being_repaired_outlasts_a_false_quarantine():
    task, admin = admitted_task(), person("admin")
    faults.quarantine(task, by=admin, reason="The bound is wrong.")
    faults.repair(task, by=admin, seen=Seen.of(fresh(task)), to="engineer", reason="Widen it.")
    seat = task.seats.open().get(kind="engineer")
    faults.quarantine(task, by=admin, reason="A slip of the hand.")

    task = lift(task)

    assert (task.stage, states(task)) == ("implementation", ["upheld", "dismissed"])
    assert task.seats.waiting().get() == seat
    assert sent_back(Access(task, admin)).note == "Widen it."


def test_a_report_that_the_quarantine_upheld_is_open_again():
    task, admin = admitted_task(), person("admin")
    first, _ = (faults.report(task, by=admin, text=text) for text in ("Fuel.", "Rent."))
    faults.quarantine(task, by=admin, reason="To be safe.", fault=first.pk)
    assert states(task) == ["upheld", "open"]

    assert states(lift(task)) == ["open", "open"]


def test_a_quarantine_by_the_portal_or_an_author_rules_on_no_report():
    task = admitted_task(author := person("expert", "admin"))
    faults.report(task, by=engineer_of(task), text="Fuel.", variant=task.variants.get())

    faults.quarantine(task, by=author, reason="To be safe.", variant=task.variants.get())
    faults.quarantine(task, reason="A sweep failed.")

    assert states(task) == ["open", "upheld", "upheld"]


def test_a_round_of_review_goes_on_where_it_stood(case):  # noqa: F811
    review(case.task, case.first, "reject")
    due = case.task.seats.get(user=case.second).due_at
    faults.quarantine(case.task, by=case.admin, reason="It may be copied.")
    run_jobs("review.assign")
    assert review_queries.rounds_of(Access(fresh(case.task), case.second))[0].reviews == []

    task = lift(case.task, case.admin)

    assert (task.stage, task.rounds.get().state) == ("review", "reviewing")
    assert (owed := task.seats.waiting().get()).user == case.second
    assert owed.due_at > due
    review(task, case.second)
    assert decide(task, case.chair).round.reviews.counted().count() == 2


def test_a_signature_outlasts_a_false_quarantine_in_qc():
    first, second = seat_committee(task := task_in_qc())
    sign(task, first)
    faults.quarantine(task, reason="An outage.")

    sign(lift(task), second)

    assert (fresh(task).stage, states(task)) == ("admitted", ["dismissed"])


def test_an_engineer_who_has_lost_the_role_meanwhile_is_not_seated_again():
    task = accepted_task(engineer=(engineer := person("engineer")))
    faults.quarantine(task, reason="An outage.")
    engineer.is_engineer = False
    engineer.save()

    assert [seat.user for seat in lift(task).seats.waiting()] == [None]


def test_an_upheld_fault_is_not_repaired_by_the_same_package():
    task, admin = admitted_task(), person("admin")
    faults.quarantine(task, by=admin, reason="The bound is wrong.")
    faults.repair(task, by=admin, seen=Seen.of(fresh(task)), to="engineer", reason="Widen it.")

    task = admit(hand_over(task))
    assert (gate.blockers(task), states(task)) == ([gate.UNMENDED], ["upheld"])
    services.send_back(task, by=on_watch(task), seen=Seen.of(task), to="engineer", reason="Same.")
    task = admit(hand_over(task, b"Wider"))

    assert (task.stage, states(task)) == ("admitted", ["repaired"])


def test_a_fault_that_was_mended_during_qc_is_closed_as_repaired(web):
    member, _ = seat_committee(task := task_in_qc())
    fault = faults.report(task, by=member, text="The bound is wrong.")
    with pytest.raises(Refused, match="has not changed"):
        faults.mark_repaired(task, by=member, fault=fault.pk, reason="Fine.")
    services.send_back(task, by=member, seen=Seen.of(task), to="engineer", reason="Widen it.")
    seat_committee(hand_over(task, b"Wider"))
    url = f"/tasks/{task.pk}/qc/faults/{fault.pk}/repaired/"

    assert url in web(member).get(f"/tasks/{task.pk}/qc/").text
    web(member).post(url, {"reason": "It is wider now."})

    assert states(task) == ["repaired"]


def test_a_later_conflict_takes_no_signature_from_an_admission():
    task = admitted_task()

    conflicts.add(task, queries.members(task)[0].user, reason="A new colleague")

    assert queries.signoffs(task).count() == 2


def test_the_migration_marks_what_was_stored_before(case):  # noqa: F811
    review(case.task, case.first), review(case.task, case.second)
    decide(case.task, case.chair, "minor_revision")
    conflicts.declare(case.task, by=case.author, email=case.first.email, reason="A rival")
    member, _ = seat_committee(task := task_in_qc())
    sign(task, member)
    faults.report(task, by=member, text="Fuel.")
    faults.quarantine(task, by=case.admin, reason="So it is.")
    faults.quarantine(other := admitted_task(), reason="An outage.", variant=other.variants.get())

    def marks():
        linked = [list(each.faults.values_list("quarantine", "key")) for each in (task, other)]
        return list(Seat.objects.values_list("sealed", "paused")), linked

    before = marks()
    Seat.objects.update(sealed=False, paused=False)
    Seat.objects.filter(task=task, ended_at__gte=task.history.last().created_at).update(
        ended_at=fresh(task).moved_at
    )
    for each in (task, other):
        each.faults.update(quarantine=None, key="")
    as_then = SimpleNamespace(
        get_model=lambda app, name: apps.get_model(app.replace("submissions", "workflow"), name)
    )
    import_module("qc.migrations.0003_mark_earlier_records").mark(as_then, None)

    assert marks() == before
