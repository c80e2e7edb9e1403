import pytest

from tests.factories import person, run_jobs
from tests.implementation.factories import task_in_qc
from tests.qc.factories import seat_committee
from tests.review.factories import assigned_task, mail_to, seated, set_policy

pytestmark = pytest.mark.django_db


def in_review():
    set_policy(quorum=1)
    person("reviewer"), person("reviewer")
    task = assigned_task()
    seated(task, "chair")[0].absences.create(first_day="2000-01-01", last_day="2999-01-01")
    return task, "review", "reviewer"


def in_qc():
    seat_committee(task := task_in_qc())
    return task, "qc", "qc"


@pytest.fixture(params=[in_review, in_qc])
def case(request, web):
    task, app, kind = request.param()
    seat, admin = task.seats.open().filter(kind=kind).first(), web(person("admin"))
    url = f"/tasks/{task.pk}/{app}/seats/{seat.pk}/replace/"
    return seat, lambda **form: admin.post(url, form, follow=True).text


def test_replace_asks_before_it_leaves_a_seat_empty(case):
    seat, press = case
    before, mail = seated(seat.task, seat.kind), mail_to(seat.user)

    assert f"Nobody is free to take over from {seat.user}" in press()
    assert (seated(seat.task, seat.kind), mail_to(seat.user)) == (before, mail)

    press(confirm="True")
    run_jobs("review.assign")
    assert seated(seat.task, seat.kind) == before[1:]


def test_replace_says_when_there_is_somebody_to_spare(case):
    seat, press = case
    before, spare = seated(seat.task, seat.kind), person(seat.kind)

    assert "There is somebody to spare" in press()
    run_jobs("review.assign")
    assert seated(seat.task, seat.kind) == [*before[1:], spare]
