from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from core.errors import Forbidden, Refused
from qc import gate, queries, seating
from review.reminders import remind
from tests.factories import fresh, person, run_jobs
from tests.implementation.factories import task_in_qc
from tests.qc.factories import seat_committee, sign, solve_in_hand
from tests.review.factories import mail_to
from workflow import conflicts
from workflow.lifecycle import Seen
from workflow.models import Stage

pytestmark = pytest.mark.django_db


def sitting(task):
    return [seat.user for seat in queries.members(task)]


def test_a_seat_that_is_declined_or_taken_away_goes_to_the_next_person():
    first, second = seat_committee(task := task_in_qc())
    third, fourth = person("qc"), person("qc")

    seating.decline(task, by=first, seen=Seen.of(task), reason="A friend.", conflict=True)
    seating.replace(task, by=person("admin"), seat=task.seats.get(user=second).pk)

    assert (sitting(task), task.conflicts.get().user) == ([third, fourth], first)


def test_an_admin_can_pass_subfields_but_not_independence():
    author, engineer, admin = person("expert", "admin"), person("engineer", "qc"), person("admin")
    seat_committee(task := task_in_qc(author, engineer=engineer))
    solve, stranger = solve_in_hand(task), person("expert", subfields=["1.1"])

    def appoint(who, kind, by=admin):
        seating.appoint(task, by=by, seen=Seen.of(task), email=who.email, kind=kind)

    with pytest.raises(Forbidden):
        appoint(stranger, "solver", by=author)
    with pytest.raises(Refused, match="cannot sit on this committee"):
        appoint(engineer, "qc")
    with pytest.raises(Refused, match="may have seen its reference"):
        appoint(engineer, "solver")
    appoint(stranger, "solver")
    appoint(extra := person("qc", subfields=["1.1"]), "qc")

    assert (fresh(solve).seat.user, sitting(task)[-1]) == (stranger, extra)


def test_a_lower_quorum_admits_a_task_that_already_meets_it(api):
    first, _ = seat_committee(task := task_in_qc())
    sign(task, first)

    answer = api(person("admin")).patch("/api/v1/qc/settings/", {"quorum": 1}, format="json")
    run_jobs("qc.fill_seats")

    assert answer.json() == {"quorum": 1, "days": 7, "blind_solves": "caveats"}
    assert fresh(task).stage == Stage.ADMITTED


def test_an_author_is_not_told_who_sits_or_how_many_have_signed(api):
    first, _ = seat_committee(task := task_in_qc(author := person("expert", "admin")))
    sign(task, first)

    own, members = (api(who).get(f"/api/v1/tasks/{task.pk}/qc/").json() for who in (author, first))

    assert (own["seats"], own["blockers"]) == ([], [gate.UNSIGNED])
    assert [(seat["name"], seat["signed"]) for seat in members["seats"]] == [
        ("You", True),
        ("A QC member", False),
    ]


def test_a_member_who_has_not_signed_is_reminded():
    first, second = seat_committee(task := task_in_qc())
    sign(task, first)

    remind(timezone.now() + timedelta(days=8))

    subject, body = mail_to(second)[-1]
    assert subject == f"Overdue: {task}"
    assert reverse("qc:task", args=[task.pk]) in body
    assert subject not in dict(mail_to(first))


def test_a_tie_to_an_author_bars_an_appointment_as_it_does_in_review():
    seat_committee(task := task_in_qc(author := person("expert")))
    colleague, admin = person("qc", email=f"x{author.email}"), person("admin")

    with pytest.raises(Refused, match="same e-mail domain"):
        seating.appoint(task, by=admin, seen=Seen.of(task), email=colleague.email, kind="qc")


def test_a_seat_that_a_declared_conflict_empties_is_filled_at_once():
    first, second = seat_committee(task := task_in_qc())
    third = person("qc")

    conflicts.declare(task, by=first, reason="A friend.")

    assert sitting(task) == [second, third]
