from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.urls import reverse

from core.errors import Forbidden, Invalid, Refused, Stale
from review import author_response, decisions, seating
from review.decisions import Requested
from review.forms import ChecklistField
from review.models import Decision
from tests.factories import fresh, person, run_jobs
from tests.review.factories import (
    assigned_task,
    decide,
    mail_to,
    resubmit,
    review,
    seated,
    set_policy,
)
from workflow import conflicts, lifecycle, revisions
from workflow.lifecycle import Seen
from workflow.models import Draft, Stage, Task


@pytest.fixture
def ready(case):
    review(case.task, case.first)
    review(case.task, case.second)
    return case


@pytest.mark.parametrize(
    ("verdict", "stage"),
    [
        ("strong_accept", "implementation"),
        ("accept", "implementation"),
        ("borderline_accept", "implementation"),
        ("minor_revision", "changes"),
        ("major_revision", "changes"),
        ("reject", "rejected"),
    ],
)
def test_each_verdict_moves_the_task(ready, verdict, stage):
    decide(ready.task, ready.chair, verdict)

    task = fresh(ready.task)
    assert (task.stage, task.accepted is not None) == (stage, stage == "implementation")


def test_a_verdict_waits_for_the_quorum(case):
    review(case.task, case.first)

    with pytest.raises(Refused, match="still needs 1 of its 2 reviews"):
        decide(case.task, case.chair, short_handed=True)


def test_a_round_that_nobody_else_can_join_closes_only_on_purpose_and_on_record(case):
    review(case.task, case.first)
    seating.decline(case.task, by=case.second, seen=Seen.of(case.task), reason="Away")

    assert case.task.seats.waiting().get().user == case.chair
    with pytest.raises(Refused, match="still needs 1"):
        decide(case.task, case.chair)
    decide(case.task, case.chair, short_handed=True)
    assert case.task.history.filter(text="closed the round with 1 of its 2 reviews").count() == 1


def test_only_the_chair_or_an_independent_admin_decides(ready):
    conflicted, ready.author.is_admin = person("admin"), True
    conflicts.add(ready.task, conflicted, reason="A friend")

    for judge in (ready.first, ready.author, conflicted):
        with pytest.raises(Forbidden):
            decide(ready.task, judge)
    assert decide(ready.task, ready.admin).chair == ready.admin


@pytest.mark.django_db(transaction=True)
def test_two_verdicts_at_once_make_one_move_and_one_refusal(ready):
    together, seen = Barrier(2), Seen.of(ready.task)

    def give(judge, verdict):
        together.wait()
        try:
            return decisions.decide(ready.task, by=judge, seen=seen, verdict=verdict, summary="…")
        except Stale as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(give, [ready.chair, ready.admin], ["accept", "reject"]))

    assert {type(result) for result in results} == {Decision, Stale}
    assert ready.task.history.filter(from_stage="review").count() == 1


def test_a_revision_answers_the_checklist_and_goes_back_to_the_same_people(ready):
    decide(ready.task, ready.chair, "major_revision", changes=[Requested("Name the currency")])
    person("reviewer")
    change = ready.task.rounds.get().changes.get()

    with pytest.raises(Refused, match="answer 1 requested change"):
        resubmit(ready.task, description="Total the amounts in euros.")
    with pytest.raises(Invalid, match="Say why"):
        author_response.answer(change, by=ready.author, made=False)
    with pytest.raises(Forbidden):
        author_response.answer(change, by=ready.chair, made=True)
    author_response.answer(change, by=ready.author, made=True)
    task = resubmit(ready.task)

    assert seated(task, "reviewer") == [ready.first, ready.second]
    assert seated(task, "chair") == [ready.chair]
    with pytest.raises(Refused, match="still needs 2 of its 2"):
        decide(task, ready.chair)
    with pytest.raises(Refused, match="can no longer change"):
        author_response.answer(change, by=ready.author, made=False, answer="On second thoughts")


def test_an_imported_task_is_reviewed_but_cannot_pass_without_tags(db, web):
    set_policy(quorum=1)
    reviewer, admin, task = person("reviewer"), person("admin"), Task.objects.create(title="Old")
    Draft.objects.create(task=task, title="Old")
    revisions.freeze(task, by=None)
    lifecycle.enter(task, Stage.REVIEW, "imported the task", by=None)
    run_jobs("review.assign")
    review(task, reviewer)

    assert "None" not in web(admin).get(f"/tasks/{task.pk}/review/").text.replace("None yet", "")
    assert "None" not in web(admin).get("/review/").text
    with pytest.raises(Refused, match="without a subfield and an occupation"):
        decide(task, admin)
    assert decide(task, admin, "minor_revision").verdict == "minor_revision"


def test_changes_cannot_come_with_an_acceptance(ready):
    with pytest.raises(Invalid, match="Only a minor or major revision"):
        decide(ready.task, ready.chair, "accept", changes=[Requested("One more thing")])


def test_a_checklist_is_read_from_lines_as_people_type_them():
    typed = "- Evaluation spec: allow 1%\r\n\r\nNote: 10:30 is local\n* description: shorter"

    assert ChecklistField().clean(typed) == [
        ("allow 1%", "evaluation"),
        ("Note: 10:30 is local", ""),
        ("shorter", "description"),
    ]


def test_verdicts_in_bulk_send_the_mail_that_was_previewed_and_leave_the_unready(ready):
    unready = assigned_task()
    rounds = [task.rounds.get().pk for task in (ready.task, unready)]
    options = {"by": ready.admin, "verdict": "minor_revision", "summary": "Tighten <it> & resend."}

    shown, left = decisions.decide_many(rounds, **options)

    assert left.refusal == "This round still needs 2 of its 2 reviews."
    assert (fresh(ready.task).stage, mail_to(ready.author)) == ("review", [])

    decisions.decide_many(rounds, confirm=True, **options)

    assert mail_to(ready.author) == [(shown.subject, shown.body)]
    assert (fresh(ready.task).stage, fresh(unready).stage) == ("changes", "review")


def test_authors_are_led_from_the_editor_to_the_verdict_that_sent_the_task_back(web, ready):
    decide(ready.task, ready.chair, "minor_revision")
    client, url = web(ready.task.authors.get()), ready.task.get_absolute_url()
    link = f'<a href="{url}review/">Read the verdict and the reviews</a>'

    assert [link in client.get(url + page).text for page in ("", "edit/", "grader/")] == [True] * 3


def test_a_round_of_one_review_says_so_plainly(case):
    round_ = case.task.rounds.get()
    round_.quorum = 1

    assert decisions.why_not_ready(round_) == "This round still needs its review."


def test_the_authors_save_their_checklist_in_part(case, web):
    for reviewer in (case.first, case.second):
        review(case.task, reviewer, "minor_revision")
    asked = [decisions.Requested(text) for text in ("Name the currency", "Add rows", "Round")]
    decide(case.task, case.chair, "minor_revision", changes=asked)
    first, second, _ = changes = case.task.rounds.get().changes.order_by("pk")
    form = {f"made_{first.pk}": "True", f"answer_{second.pk}": "Asking the client."}

    web(case.author).post(reverse("review:respond", args=[case.task.pk]), form)

    saved = list(changes.values_list("made", "answer"))
    assert saved == [(True, ""), (None, "Asking the client."), (None, "")]
