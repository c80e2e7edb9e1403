from django.db import transaction

from review import author_response, discussion, preferences, seating
from review.assignment import services
from review.decisions import Requested
from review.models import Advice, ReviewPolicy
from review.rounds import lock_round, settle
from tests import factories
from tests.leaks.world import call
from tests.review.factories import decide, review
from workflow.models import Seat

COMMITTEE = {"reviewer", "chair", "admin"}
# These tasks have no engineer or QC member.
PARTIES = {*COMMITTEE, "author", "conflicted_admin"}


@transaction.atomic
def in_review(world, *reviewers):
    task = world.task(factories.submitted_task, title=world.marker("underreview", PARTIES))
    round_ = lock_round(task)
    round_.quorum = len(reviewers)
    for person in reviewers:
        seating.take_seat(round_, person, Seat.Kind.REVIEWER, ReviewPolicy())
    seating.take_seat(round_, world.people.chair, Seat.Kind.CHAIR, ReviewPolicy())
    settle(round_)
    return task


def plant(world):
    people, rows, marker = world.people, world.rows, world.marker

    # `admin` has reviewed, and `reviewer` has not.
    task = rows.reviewing = in_review(world, people.reviewer, people.admin)
    unread = marker("unread", {"chair", "admin"})
    review(task, people.admin, "reject", for_authors=unread, for_committee=unread)
    rows.thread = discussion.start_thread(
        task, by=people.chair, audience="committee", text=unread
    ).thread
    discussion.start_thread(
        task, by=people.admin, audience="authors", text=marker("question", PARTIES)
    )
    advice = {"concerns": [marker("advice", COMMITTEE)]}
    Advice.objects.create(round=task.rounds.get(), content=advice)

    task = rows.revising = in_review(world, people.reviewer)
    public, private = marker("forauthors", PARTIES), marker("forcommittee", COMMITTEE)
    review(task, people.reviewer, "minor_revision", for_authors=public, for_committee=private)
    discussion.start_thread(task, by=people.reviewer, audience="committee", text=private)
    decide(task, people.chair, "minor_revision", public, changes=[Requested(public)])
    rows.change = task.rounds.get().changes.get()
    author_response.answer_all(
        task, by=people.author, answers={rows.change: (True, public)}, response=public
    )

    rows.unseated = world.task(factories.submitted_task, title=marker("underreview", PARTIES))
    with transaction.atomic():
        lock_round(rows.unseated)
    rows.batch = services.preview(by=people.admin)
    own = marker("filter", {"chair"})
    rows.filter = preferences.save_filter(by=people.chair, name=own, query=f"q={own}")
    preferences.update_profile(by=people.chair, expertise=own)
    rows.absence = people.chair.absences.create(first_day="2099-01-01", last_day="2099-01-02")


def routes(world):
    rows = world.rows
    task, revising = rows.reviewing.pk, rows.revising.pk
    seat, conflict = rows.reviewing.seats.last().pk, rows.reviewing.conflicts.get().pk
    tabs = [call(task), call(revising), call(rows.task.pk)]
    filters = [{}, {"state": "closed", "q": "ledger"}, {"person": world.people.reviewer.pk}]
    exports = [call("csv", queries=filters[:2]), call("xlsx")]
    on_the_task = ["decide", "ask_for_response", "start_thread", "decline", "appoint"]
    on_the_task += ["declare_conflict", "api_decision", "api_ask_for_response"]
    on_the_task += ["api_threads", "api_decline", "api_seats", "api_conflicts"]
    on_the_task += ["api_autosave", "api_advice", "ask_for_advice"]
    site_wide = ["save_filter", "batches", "reviewers", "profile", "add_absence", "settings"]
    site_wide += ["api_decide_many", "api_batches", "api_statistics", "api_profile"]
    site_wide += ["api_absences", "api_filters", "api_settings"]
    named = {
        **dict.fromkeys(on_the_task, call(task)),
        **dict.fromkeys(["submit", "api_review"], call(task, opens={"reviewer": {"zqunreadqz"}})),
        **dict.fromkeys(site_wide, call()),
        **dict.fromkeys(["task", "api_rounds"], tabs),
        **dict.fromkeys(["respond", "api_respond"], call(revising)),
        **dict.fromkeys(["reply", "api_reply"], call(task, rows.thread.pk)),
        **dict.fromkeys(["replace", "api_seat"], call(task, seat)),
        **dict.fromkeys(["lift_conflict", "api_conflict"], call(task, conflict)),
        **dict.fromkeys(["table", "api_table"], call(queries=filters)),
        **dict.fromkeys(["export", "api_export"], exports),
        **dict.fromkeys(["remove_filter", "api_filter"], call(rows.filter.pk)),
        **dict.fromkeys(["remove_absence", "api_absence"], call(rows.absence.pk)),
        **dict.fromkeys(["batch", "api_batch", "api_apply", "api_undo"], call(rows.batch.pk)),
        "api_answer": call(revising, rows.change.pk),
        "decide_many": call(queries=[{"round": rows.thread.round_id}]),
    }
    return {f"review:{name}": calls for name, calls in named.items()}
