"""Who reads what of a round. The walk in tests/leaks looks for the same secrets on every route."""

import pytest

from core.errors import Forbidden, Refused
from review import author_response, decisions, discussion, queries, seating
from tests.factories import fresh, person
from tests.review.factories import decide, mail_to, review
from workflow import conflicts
from workflow.access import Access
from workflow.lifecycle import Seen


def view(case, user):
    return queries.rounds_of(Access(fresh(case.task), user))[0]


def reviewers(case, user):
    return [shown.reviewer for shown in view(case, user).reviews]


def test_other_reviews_are_hidden_until_yours_is_in_and_named_only_to_the_chair(case):
    review(case.task, case.first)

    assert reviewers(case, case.second) == reviewers(case, case.author) == []
    assert reviewers(case, case.chair) == ["Reviewer 1 (Sample Reviewer A)"]
    review(case.task, case.second)
    assert reviewers(case, case.second) == ["Reviewer 1", "Reviewer 2 (you)"]


def test_an_admin_who_owes_a_review_sees_no_vote_on_the_task_or_in_the_table(case, api):
    review(case.task, case.first)
    options = {"seen": Seen.of(case.task), "person": case.admin, "kind": "reviewer"}
    seating.appoint(case.task, by=case.admin, **options)

    assert (reviewers(case, case.admin), view(case, case.admin).seats) == ([], [])
    assert api(case.admin).get("/api/v1/review/rounds/").json()["count"] == 0


def test_authors_read_reviews_when_the_chair_asks_for_a_response(case):
    for reviewer in (case.first, case.second):
        review(case.task, reviewer, for_committee="Between us")
    with pytest.raises(Refused, match="when the chair asks"):
        author_response.respond(case.task, by=case.author, text="Too soon")

    decisions.ask_for_response(case.task, by=case.chair, seen=Seen.of(case.task))
    author_response.respond(case.task, by=case.author, text="The totals are in euros.")

    shown = view(case, case.author).reviews
    assert [(r.reviewer, r.confidence, r.for_committee) for r in shown] == [
        ("Reviewer 1", "", ""),
        ("Reviewer 2", "", ""),
    ]
    assert view(case, case.chair).response == "The totals are in euros."
    assert mail_to(case.first)[-1][0] == f"The authors have responded: {case.task}"


def test_a_committee_thread_reaches_neither_authors_nor_a_reviewer_who_owes(case, api):
    review(case.task, case.first)
    comment = discussion.start_thread(case.task, by=case.first, audience="committee", text="Psst")
    url = f"/api/v1/tasks/{case.task.pk}/review/threads/{comment.thread_id}/comments/"

    for outsider in (case.author, case.second):
        assert view(case, outsider).threads == []
        assert not any("Psst" in body for _, body in mail_to(outsider))
        assert api(outsider).post(url, {"text": "Hello"}).status_code == 404
        with pytest.raises(Forbidden):
            discussion.start_thread(case.task, by=outsider, audience="committee", text="Hello")
    assert "Psst" in mail_to(case.chair)[-1][1]


def test_a_thread_with_the_authors_is_blind_both_ways_and_ends_with_the_round(case):
    asked = discussion.start_thread(
        case.task, by=case.second, audience="authors", part="inputs", text="Which currency?"
    )
    discussion.reply(asked.thread, by=case.author, text="Euros.")

    def writers(user):
        return [comment.writer for comment in view(case, user).threads[0].comments]

    assert writers(case.author) == ["Reviewer 2", "You"]
    assert writers(case.second) == ["Reviewer 2 (you)", "An author"]
    assert mail_to(case.author)[-1][1].startswith("Reviewer 2 wrote about “Input files”:")
    assert mail_to(case.second)[-1][1].startswith("An author wrote")
    review(case.task, case.first), review(case.task, case.second)
    decide(case.task, case.chair)
    with pytest.raises(Refused, match="has closed"):
        discussion.reply(asked.thread, by=case.author, text="Thanks!")


@pytest.mark.parametrize("who", ["author", "conflicted"])
def test_nothing_that_an_interested_admin_can_count_moves_when_reviews_come_in(case, api, web, who):
    admin = case.author if who == "author" else person()
    admin.is_admin = True
    admin.save()
    if who == "conflicted":
        conflicts.add(case.task, admin, reason="A friend")
    task = f"tasks/{case.task.pk}"
    urls = [f"{task}/", f"{task}/rounds/", f"{task}/history/", "review/statistics/"]
    urls += ["review/rounds/", f"review/rounds/?person={case.first.pk}", "review/export.csv"]

    def everything():
        return [api(admin).get(f"/api/v1/{url}").content for url in urls]

    before = everything()
    review(case.task, case.first, "reject")
    discussion.start_thread(case.task, by=case.first, audience="committee", text="Weak")

    assert everything() == before
    page = web(admin).get("/review/reviewers/").context["page"]
    assert {(row.open, row.chairing, row.done) for row in page} == {(0, 0, 0)}
