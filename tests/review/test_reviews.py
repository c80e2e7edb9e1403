import pytest

from core.autosave import Edit
from core.errors import Forbidden
from review import reviews
from tests.review.factories import REVIEW, decide, review


def test_only_a_seated_reviewer_reviews(case):
    for outsider in (case.author, case.chair, case.admin):
        with pytest.raises(Forbidden):
            review(case.task, outsider)


def test_a_review_cannot_be_changed_once_the_role_is_gone(case):
    review(case.task, case.first)
    case.first.is_reviewer = False

    with pytest.raises(Forbidden):
        review(case.task, case.first, "reject")


def test_a_changed_review_counts_once_and_keeps_its_first_vote(case):
    review(case.task, case.first, "reject")
    changed = review(case.task, case.first, "borderline_accept")

    round_ = case.task.rounds.get()
    assert list(round_.reviews.all()) == [changed]
    assert (changed.first_vote, round_.mean, round_.state) == ("reject", 4, "reviewing")


def test_a_second_tab_cannot_overwrite_a_draft_and_a_draft_is_no_vote(case):
    def type_in(text):
        edits = {"for_authors": Edit([], [text]), "vote": Edit([], ["reject"])}
        return reviews.autosave(case.task, by=case.first, edits=edits)["for_authors"]

    assert type_in("From one tab").state == "saved"
    clash = type_in("From another")

    assert (clash.state, clash.value) == ("clash", ["From one tab"])
    assert case.task.rounds.get().mean is None


def test_a_review_sent_after_the_verdict_is_refused_with_its_text_intact(case, web):
    review(case.task, case.first), review(case.task, case.second)
    decide(case.task, case.chair)
    late = REVIEW | {"stage": "review", "revision": 1, "for_authors": "A long afterthought"}

    page = web(case.first).post(f"/tasks/{case.task.pk}/review/submit/", late).text

    assert "Someone else acted first" in page
    assert "A long afterthought" in page
