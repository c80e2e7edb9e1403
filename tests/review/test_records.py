"""A confirmation carries out what was shown, and a decided round never changes."""

import pytest

from core.errors import Stale
from review import chair_table, decisions, discussion, seating
from submissions.authors import add_coauthor
from tests.factories import fresh, person, run_jobs
from tests.review.factories import decide, mail_to, resubmit, review, seated
from tests.review.test_visibility import reviewers, view
from workflow import conflicts
from workflow.lifecycle import Seen


@pytest.fixture
def ready(case):
    review(case.task, case.first, "major_revision")
    review(case.task, case.second)
    return case


@pytest.mark.parametrize("move", ["conflict", "coauthor"])
def test_nothing_that_an_author_does_later_changes_a_decided_round(ready, api, move):
    decide(ready.task, ready.chair, "major_revision")

    def shown():
        url = f"/api/v1/tasks/{ready.task.pk}/rounds/"
        rounds = [api(who).get(url).json() for who in (ready.author, ready.chair, ready.admin)]
        return rounds, chair_table.rows(chair_table.listed(ready.admin))[0].ballots

    before = shown()
    if move == "conflict":
        conflicts.declare(ready.task, by=ready.author, email=ready.first.email, reason="A rival")
    else:
        ready.first.is_expert = True
        ready.first.save()
        add_coauthor(fresh(ready.task), by=ready.author, email=ready.first.email)

    assert shown() == before


def test_the_next_round_does_not_show_which_reviewer_was_named(ready, api):
    decide(ready.task, ready.chair, "major_revision")
    conflicts.declare(ready.task, by=ready.author, email=ready.first.email, reason="A rival")
    person("reviewer")
    task = resubmit(ready.task, description="Total the amounts in euros.")
    for reviewer in seated(task, "reviewer"):
        review(task, reviewer)
    decide(task, ready.chair)

    assert reviewers(ready, ready.author) == ["Reviewer 1", "Reviewer 2"]
    assert api(ready.first).get(f"/api/v1/tasks/{task.pk}/").status_code == 404


def test_confirming_another_verdict_than_was_previewed_decides_nothing(ready, web):
    client, url = web(ready.admin), f"/review/decide/?round={ready.task.rounds.get().pk}"
    preview = client.post(url, {"verdict": "reject", "summary": "No."}).text

    answer = client.post(url, {"verdict": "minor_revision", "summary": "No.", "confirm": ""})

    assert preview.count('name="verdict"') == len(decisions.Verdict)
    assert "not the verdict and summary that you previewed" in answer.text
    assert fresh(ready.task).stage == "review"


def test_a_task_that_was_left_or_has_a_changed_vote_waits_for_another_preview(case):
    rounds, terms = [case.task.rounds.get().pk], {"verdict": "reject", "summary": "No."}

    def bulk(**confirm):
        return decisions.decide_many(rounds, by=case.admin, **terms, **confirm)[0].refusal

    review(case.task, case.first)
    bulk()
    review(case.task, case.second)
    assert bulk(confirm=True) == "The preview left this task as it is. Preview it again."
    bulk()
    review(case.task, case.second, "strong_accept")
    assert "have changed since" in bulk(confirm=True)

    assert (bulk(), bulk(confirm=True), fresh(case.task).stage) == ("", "", "rejected")


def test_a_verdict_on_votes_that_have_changed_comes_back_under_the_new_ones(ready, web):
    client, url = web(ready.chair), f"/tasks/{ready.task.pk}/review/"
    read = client.get(url).context["decision_form"]["reviews_hash"].value()
    sent = vars(Seen.of(ready.task)) | {"verdict": "accept", "summary": "Well made."}
    review(ready.task, ready.second, "reject")
    with pytest.raises(Stale):
        decide(ready.task, ready.chair, reviews_hash=read)

    again = client.post(f"{url}decide/", sent | {"reviews_hash": read})
    assert (fresh(ready.task).stage, "Well made." in again.text) == ("review", True)
    now = again.context["decision_form"]["reviews_hash"].value()
    client.post(f"{url}decide/", sent | {"reviews_hash": now})

    assert fresh(ready.task).stage == "implementation"


def test_a_change_that_is_only_a_draft_is_said_not_to_count(ready, api, web):
    tab = f"/tasks/{ready.task.pk}/review/"
    assert "not submitted" not in web(ready.second).get(tab).text
    edits = {"vote": {"base": ["accept"], "value": ["reject"]}}

    api(ready.second).post(f"/api/v1{tab}autosave/", {"edits": edits}, format="json")

    page = web(ready.second).get(tab).text
    assert ("not submitted" in page, "All changes saved" in page) == (True, False)


@pytest.mark.parametrize("others", [1, 0])
def test_a_declined_seat_goes_to_the_chair_only_if_nobody_else_is_free(case, others):
    case.chair.subfields.set(["6.1"])
    free = [person("reviewer", subfields=[]) for _ in range(others)]

    seating.decline(case.task, by=case.first, seen=Seen.of(case.task), reason="Away")
    run_jobs("review.assign")

    assert set(seated(case.task, "reviewer")) == {case.second, *(free or [case.chair])}


def test_one_who_owes_a_review_reads_no_other_judge_in_a_thread_with_the_authors(case):
    def start(by, text):
        return discussion.start_thread(case.task, by=by, audience="authors", text=text).thread

    def read():
        return [[c.text for c in each.comments] for each in view(case, case.second).threads]

    discussion.reply(start(case.first, "Trivial."), by=case.author, text="Not trivial!")
    discussion.reply(own := start(case.second, "Euros?"), by=case.author, text="Yes.")
    discussion.reply(own, by=case.chair, text="Still trivial.")

    assert read() == [["Euros?", "Yes."]]
    assert not any("rivial" in body for _, body in mail_to(case.second))
    review(case.task, case.second)
    assert read() == [["Trivial.", "Not trivial!"], ["Euros?", "Yes.", "Still trivial."]]
