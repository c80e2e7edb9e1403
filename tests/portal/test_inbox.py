"""Whoever is waited for has it in their inbox, and whoever is no longer is told."""

from datetime import timedelta

import pytest
from django.utils import timezone

from core.models import Job
from experts import invitations
from qc import faults, services
from review import author_response, decisions
from tests.factories import accepted_task, fresh, person, run_jobs, submitted_task
from tests.implementation.factories import task_in_qc
from tests.qc.factories import admitted_task, seat_committee, solve_in_hand
from tests.review.factories import assigned_task, decide, mail_to, review, seated, set_policy
from workflow import conflicts, lifecycle
from workflow.lifecycle import Seen
from workflow.queries import waiting_for
from workflow.seats import Turn

pytestmark = pytest.mark.django_db


def turns(user):
    return [Turn.of(seat).action for seat in waiting_for(user)]


@pytest.fixture
def errands(api):
    return lambda user: [
        e["why"] for e in api(user).get("/api/v1/inbox/errands/").json()["results"]
    ]


@pytest.fixture
def in_review():
    set_policy(quorum=1)
    person("reviewer"), person("reviewer")
    task = assigned_task()
    return task, *seated(task, "reviewer"), *seated(task, "chair")


def test_an_author_asked_for_a_response_has_the_turn_until_they_give_it(in_review):
    task, reviewer, chair = in_review
    author, admin = task.authors.get(), person("admin")
    review(task, reviewer)

    decisions.ask_for_response(task, by=chair, seen=Seen.of(task))
    asked = turns(author)
    faults.quarantine(task, by=admin, reason="A doubt.")
    faults.lift(task, by=admin, seen=Seen.of(fresh(task)), reason="It is sound.")
    assert [asked, turns(author)] == [["Respond to the reviews"]] * 2

    author_response.respond(task, by=author, text="The rate is in the brief.")
    assert (turns(author), turns(chair)) == ([], ["Give the verdict"])


def test_a_fault_reported_in_review_is_a_members_turn_at_each_gate_until_ruled_on(in_review, web):
    (task, reviewer, chair), member = in_review, person("qc")

    fault = faults.report(task, by=reviewer, text="The reference is wrong.")
    assert turns(member) == ["Rule on a fault"]
    assert "It is your turn" in web(member).get(f"/tasks/{task.pk}/qc/").text

    review(task, reviewer)
    decide(task, chair)
    run_jobs("qc.seat")
    assert turns(member) == ["Rule on a fault"]

    faults.dismiss(task, by=member, fault=fault.pk, reason="It is right.")
    assert turns(member) == []


@pytest.mark.parametrize("make", [submitted_task, task_in_qc, admitted_task])
def test_a_qc_member_in_conflict_is_replaced_at_any_stage(make):
    task = make()
    person("qc"), person("qc"), person("qc")
    faults.report(task, by=task.authors.get(), text="A total is wrong.")
    before = seated(task, "qc")

    conflicts.declare(task, by=before[0], reason="A friend.")

    after = seated(task, "qc")
    assert (len(after), before[0] in after) == (len(before), False)


def test_a_blind_solver_is_told_that_the_task_was_sent_back(web):
    task = task_in_qc()
    member, solver = seat_committee(task)[0], solve_in_hand(task).seat.user

    services.send_back(task, by=member, seen=Seen.of(task), to="expert", reason="Rent is 2400.")

    subject, body = mail_to(solver)[-1]
    assert (subject, "Changes requested" in body) == (f"Called off: {task}", True)
    assert "2400" not in body
    told = [len(web(who).get("/").context["called_off"]) for who in (solver, member)]
    assert told == [1, 0]


def test_a_reviewer_is_told_that_the_task_was_withdrawn(in_review):
    task, reviewer, chair = in_review

    lifecycle.withdraw(task, by=task.authors.get(), seen=Seen.of(task), reason="No rights.")

    assert (mail_to(reviewer)[-1][0], mail_to(chair)) == (f"Called off: {task}", [])


def test_the_chair_sees_that_a_reviewer_is_away(in_review, web, errands):
    (task, reviewer, chair), today = in_review, timezone.localdate()
    assert errands(chair) == []

    reviewer.absences.create(first_day=today, last_day=today + timedelta(days=20))

    pages = [web(who).get(f"/tasks/{task.pk}/review/").text for who in (chair, task.authors.get())]
    assert [f"Away {today.day} " in page for page in pages] == [True, False]
    assert errands(chair) == ["A reviewer is away"]


def test_an_independent_admin_has_each_seat_that_nobody_can_fill(errands):
    accepted_task()
    admin = person("admin")
    assert errands(admin) == ["No engineer may claim it"]
    review_, qc = assigned_task(), task_in_qc()
    run_jobs("qc.seat")
    assert errands(admin) == ["A review seat is empty", "A QC seat is empty"]

    conflicts.add(review_, admin, reason="A colleague")
    seat_committee(qc)
    assert errands(admin) == []


def test_whoever_invited_has_an_invitation_that_failed(errands):
    invitations.invite(by=(admin := person("admin")), email="new@example.org", roles=["qc"])
    Job.objects.update(state="failed")

    assert (errands(admin), errands(person("admin"))) == (["Their invitation was not sent"], [])


def test_an_empty_review_seat_does_not_hide_a_fault_that_nobody_can_rule_on(errands):
    task = assigned_task()
    faults.report(task, by=task.authors.get(), text="A total is wrong.")

    assert sorted(errands(person("admin"))) == ["A QC seat is empty", "A review seat is empty"]
