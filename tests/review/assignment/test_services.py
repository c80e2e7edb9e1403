from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks._review_pool import measure
from core.autosave import Edit
from core.errors import Forbidden, Refused, Stale
from core.jobs import enqueue
from review import preferences, queries, reviews, seating
from review.assignment import bulk_previews, services
from tests.factories import ACCOUNTING, draft_task, fresh, person, run_jobs, submitted_task
from tests.review.factories import assigned_task, mail_to, review, seated, set_policy
from workflow import conflicts, seats
from workflow.lifecycle import Seen

pytestmark = pytest.mark.django_db
AEROSPACE = "1.1"


def fill_seats():
    enqueue("review.fill_seats")
    run_jobs("review.fill_seats")


def test_submitting_seats_the_expert_and_calls_the_chair_only_when_reviews_are_in():
    set_policy(quorum=1)
    outsider, expert = person("reviewer", subfields=[AEROSPACE]), person("reviewer")
    task = submitted_task()

    run_jobs("review.assign")

    assert (seated(task, "reviewer"), seated(task, "chair")) == ([expert], [outsider])
    assert (len(mail_to(expert)), mail_to(outsider)) == (1, [])
    review(task, expert)
    assert [subject for subject, _ in mail_to(outsider)] == [f"Your turn: {task}"]


def test_own_words_break_a_tie_between_experts():
    set_policy(quorum=1)
    _, geologist, _ = (person("reviewer") for _ in range(3))
    preferences.update_profile(by=geologist, expertise="Royalty statements for quarry leases")

    task = assigned_task(description="Reconcile the royalty statements of three quarry leases.")

    assert seated(task, "reviewer") == [geologist]


def test_equal_reviewers_take_turns_and_nobody_passes_their_load():
    set_policy(quorum=1, max_open=1)
    pair = {person("reviewer"), person("reviewer")}
    one, two, three = (assigned_task() for _ in range(3))

    assert {*seated(one, "reviewer"), *seated(two, "reviewer")} == pair
    assert seated(three, "reviewer") == []
    review(one, freed := seated(one, "reviewer")[0])
    fill_seats()
    assert seated(three, "reviewer") == [freed]


@pytest.mark.parametrize(("days", "assigned"), [((0, 0), 0), ((1, 10), 0), ((3, 5), 1)])
def test_an_absence_counts_if_it_is_now_or_takes_most_of_the_time(days, assigned):
    first, last = (timezone.localdate() + timedelta(days=n) for n in days)
    preferences.add_absence(by=person("reviewer"), first_day=first, last_day=last)

    assert len(seated(assigned_task(), "reviewer")) == assigned


def test_ties_to_an_author_are_recorded_as_conflicts_and_never_seated():
    author = person("expert", "reviewer", email="a@lab.acme.example", affiliation="Sample Lab")
    colleague = person("reviewer", email="b@acme.example")
    labmate = person("qc", affiliation="sample lab, Inc.")
    coauthor, free = person("reviewer", "expert"), person("reviewer")
    seats.add_author(submitted_task(author), coauthor)

    task = assigned_task(author)

    assert {c.user: c.reason for c in task.conflicts.all()} == {
        colleague: "Has the same e-mail domain as an author",
        labmate: "Has the same affiliation as an author",
        coauthor: "Wrote another task with an author",
    }
    assert seated(task, "reviewer") == seated(task, "chair") == [free]


def test_a_lifted_conflict_is_not_found_again():
    admin, colleague = person("admin"), person("reviewer", affiliation="Acme")
    task = assigned_task(person("expert", affiliation="Acme"))

    conflicts.lift(task.conflicts.get(), by=admin)
    run_jobs("review.assign")

    assert (seated(task, "reviewer"), task.conflicts.count()) == ([colleague], 0)


def test_an_author_names_a_conflict_without_learning_who_has_an_account(api):
    author, rival = person("expert"), person("reviewer")
    task = draft_task(author)
    url = f"/api/v1/tasks/{task.pk}/conflicts/"

    answers = [
        api(author).post(url, {"email": email, "reason": "My adviser"}).status_code
        for email in (rival.email.upper(), "nobody@example.org")
    ]

    assert answers == [204, 204]
    assert [conflict.user for conflict in task.conflicts.all()] == [rival]
    assert api(author).get(url).json()["results"] == []


def test_a_conflict_declared_after_reviewing_takes_the_vote_out(case):
    review(case.task, case.first, "reject")
    review(case.task, case.second, "accept")

    conflicts.declare(case.task, by=case.first, reason="I recognise this work")

    round_ = case.task.rounds.get()
    assert (round_.state, round_.mean, round_.is_split) == ("unseated", 5, False)


@pytest.mark.parametrize(("strict", "reviewers"), [(False, 1), (True, 0)])
def test_missing_expertise_goes_on_the_recruiting_list(strict, reviewers):
    set_policy(quorum=1, require_expertise=strict)
    person("reviewer", subfields=[AEROSPACE])
    admin, author = person("admin"), person("expert", "admin")

    task = assigned_task(author)

    assert len(seated(task, "reviewer")) == reviewers
    assert queries.missing_expertise(admin) == {ACCOUNTING: 1}
    assert queries.missing_expertise(author) == {}


def test_a_declined_seat_goes_to_someone_else_and_never_comes_back(case, web):
    spare = person("reviewer", subfields=[AEROSPACE])

    seating.decline(case.task, by=case.first, seen=Seen.of(case.task), reason="No time")
    run_jobs("review.assign")

    assert case.first not in (reviewers := seated(case.task, "reviewer"))
    assert reviewers == [case.second, spare]
    assert web(case.first).get(case.task.get_absolute_url()).status_code == 404


def test_the_chair_replaces_a_late_reviewer_but_a_reviewer_cannot(case):
    spare, seat = person("reviewer"), case.task.seats.get(user=case.first)

    with pytest.raises(Forbidden):
        seating.replace(case.task, by=case.second, seat=seat.pk)
    seating.replace(case.task, by=case.chair, seat=seat.pk)
    run_jobs("review.assign")

    assert seated(case.task, "reviewer") == [case.second, spare]


def test_the_seat_of_someone_who_has_left_is_filled_again(case):
    spare, case.first.is_active = person("reviewer"), False
    case.first.save()

    fill_seats()

    assert seated(case.task, "reviewer") == [case.second, spare]


def test_an_admin_overrides_a_load_but_not_a_conflict(case):
    busy, colleague = person("reviewer"), person("reviewer", email=f"x{case.author.email}")
    preferences.update_profile(by=busy, max_open=0)
    options = {"by": case.admin, "seen": Seen.of(case.task), "kind": "chair"}

    seating.appoint(case.task, person=busy, **options)
    with pytest.raises(Refused, match="same e-mail domain"):
        seating.appoint(case.task, person=colleague, **options)
    with pytest.raises(Refused, match="not independent"):
        case.author.is_reviewer = True
        seating.appoint(case.task, person=case.author, **options)

    assert seated(case.task, "chair") == [busy]


def test_a_bulk_plan_changes_nothing_until_applied_and_undo_spares_work_begun():
    set_policy(quorum=1, automatic=False)
    admin, reviewer = person("admin", "expert"), person("reviewer")
    begun, untouched, own = assigned_task(), assigned_task(), assigned_task(admin)

    batch = services.preview(by=admin)

    assert [(p.round.task, p.empty) for p in bulk_previews.planned(batch)] == [
        (begun, 0),
        (untouched, 0),
    ]
    assert (reviewer.seats.count(), mail_to(reviewer)) == (0, [])

    services.apply(batch, by=admin)
    with pytest.raises(Stale):
        services.apply(batch, by=admin)
    run_jobs("review.run_batch")
    services.run_batch(fresh(batch))

    assert [seated(t, "reviewer") for t in (begun, untouched, own)] == [[reviewer], [reviewer], []]

    reviews.autosave(begun, by=reviewer, edits={"vote": Edit([], ["accept"])})
    services.undo(batch, by=admin)
    run_jobs("review.run_batch")
    set_policy(automatic=True)
    fill_seats()

    assert [seated(t, "reviewer") for t in (begun, untouched, own)] == [[reviewer], [], [reviewer]]
    assert [s for s, _ in mail_to(reviewer)].count(f"No longer needed: {untouched}") == 1


def test_a_bulk_plan_drops_a_seat_that_no_longer_fits():
    set_policy(quorum=1, automatic=False)
    admin, reviewer, task = person("admin"), person("reviewer"), assigned_task()
    batch = services.preview(by=admin)
    preferences.update_profile(by=reviewer, max_open=0)

    services.apply(batch, by=admin)
    run_jobs("review.run_batch")

    assert (seated(task, "reviewer"), seated(task, "chair")) == ([], [admin])


def test_the_benchmarks_pool_is_covered_without_a_violation():
    result = measure(150)

    assert (result["reviews"], result["violations"]) == (450, 0)
