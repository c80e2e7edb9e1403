"""A task's Review tab, and what its forms post to. A refused form comes back with its text."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import Refused
from core.llm.client import why_unavailable
from core.pages import attempt, bind, press, renew
from experts.auth import Request
from experts.models import Role
from review import (
    author_response,
    decisions,
    discussion,
    forms,
    model_advice,
    queries,
    reviews,
    seating,
)
from review.models import Round
from review.queries import RoundView
from submissions.revision_diffs import compare
from workflow import conflicts
from workflow.access import Access
from workflow.pages import (
    MoveForm,
    button_view,
    form_page,
    form_view,
    own_tab,
    render_form,
    render_task,
    replace_view,
    task_view,
)


@task_view
def tab(request: Request, access: Access) -> HttpResponse:
    return _tab(request, access)


def _tab(request: Request, access: Access, **more: Any) -> HttpResponse:
    rounds = queries.rounds_of(access)
    latest, earlier = next(iter(rounds), None), rounds[1:]
    context = _work(access, latest, earlier) if latest else {}
    return render_task(
        request,
        access,
        "review/task.html",
        latest=latest,
        earlier=earlier,
        conflicts=queries.conflicts_of(access),
        **context | more,
    )


def _work(access: Access, view: RoundView, earlier: list[RoundView]) -> dict[str, Any]:
    """The forms for what this person can do now, and what they need to do it."""
    found: dict[str, Any] = {}
    if view.round.is_open and view.standing.on_committee:
        found["no_model"] = why_unavailable()
        if earlier:
            found["changes"] = compare(
                access, earlier[0].round.revision.number, view.round.revision.number
            )
    if view.may_review and (seat := view.standing.reviewer_seat):
        found["saved_values"] = values = reviews.saved_values(seat)
        initial = {name: "".join(value) for name, value in values.items()}
        found["unsubmitted"] = values != reviews.handed_in(seat)
        found["review_form"] = forms.ReviewForm(access=access, initial=initial)
    if view.may_chair:
        is_ready = view.round.state == Round.State.READY
        found["not_ready"] = "" if is_ready else decisions.why_not_ready(view.round)
        short = bool(found["not_ready"]) and decisions.may_close_short(view.round)
        if short or not found["not_ready"]:
            found["decision_form"] = forms.DecisionForm(
                access=access, short=short, reviews_hash=view.reviews_hash, auto_id="d_%s"
            )
    if view.may_respond:
        found["answers_form"] = forms.AnswersForm(**_answers(view))
    if view.may_comment:
        found["thread_form"] = forms.ThreadForm(audiences=view.standing.writes_to)
    return found


def _answers(view: RoundView) -> dict[str, Any]:
    changes = view.round.changes.all() if view.may_answer else []
    return {"changes": changes, "initial": {"response": view.response}}


def _latest(access: Access) -> RoundView:
    if not (rounds := queries.rounds_of(access)):
        raise Refused("This task has not been in review yet.")
    return rounds[0]


def _back(access: Access, anchor: str = "") -> HttpResponse:
    return redirect(reverse("review:task", args=[access.task.pk], fragment=anchor or None))


def _onward(request: Request, access: Access, done: str) -> HttpResponse:
    if "next" not in request.POST:
        messages.success(request, done)
        return _back(access)
    if seat := queries.next_turn(request.user, after=access.task.pk):
        messages.success(request, f"{done} This is the next task that waits for you.")
        return redirect("review:task", seat.task_id)
    messages.success(request, f"{done} No other task waits for you in review.")
    return redirect("home")


@task_view
def review(request: Request, access: Access) -> HttpResponse:
    form = bind(forms.ReviewForm, request, access=access)
    if attempt(form, reviews.submit_review, access.task, by=request.user):
        return _onward(request, access, "Your review is in.")
    return render_form(request, access, form, heading="Your review", button="Submit the review")


@task_view
def decide(request: Request, access: Access) -> HttpResponse:
    short = decisions.may_close_short(view.round) if (view := _latest(access)).may_chair else False
    form = bind(
        forms.DecisionForm, request, access=access, short=short, reviews_hash=view.reviews_hash
    )
    if attempt(form, decisions.decide, access.task, by=request.user):
        return _onward(request, access, "The verdict has gone to the authors.")
    if view.may_chair and request.POST.get("reviews_hash") not in (None, view.reviews_hash):
        # Their text comes back under the reviews as they now are, which the next try will name.
        renew(form, reviews_hash=view.reviews_hash)
        return _tab(request, access, decision_form=form, reviews_changed=True)
    return render_form(request, access, form, heading="Give the verdict", button="Give the verdict")


ask_for_response = form_view(
    MoveForm,
    decisions.ask_for_response,
    heading="Ask the authors to respond",
    lead="They will see each review's scores, vote and notes for the authors, and no names.",
    button="Send the reviews",
    done="The authors have the reviews, and are asked to respond.",
)
ask_for_advice = button_view(model_advice.ask)


@task_view
def respond(request: Request, access: Access) -> HttpResponse:
    access.require_editor()
    form = bind(forms.AnswersForm, request, **_answers(_latest(access)))
    if attempt(form, author_response.answer_all, access.task, by=request.user):
        messages.success(request, "Your answers are saved.")
        return (
            redirect("submissions:edit", access.task.pk)
            if "edit" in request.POST
            else _back(access)
        )
    return render_form(
        request, access, form, heading="Answer the review", button="Save the answers"
    )


@task_view
def start_thread(request: Request, access: Access) -> HttpResponse:
    form = bind(forms.ThreadForm, request, audiences=_latest(access).standing.writes_to)
    if started := attempt(form, discussion.start_thread, access.task, by=request.user):
        return _back(access, f"thread-{started.result.thread_id}")
    return render_form(request, access, form, heading="Start a thread", button="Post")


@task_view
def reply(request: Request, access: Access, thread: int) -> HttpResponse:
    form = bind(forms.CommentForm, request)
    if attempt(form, discussion.reply, queries.thread_of(access, thread), by=request.user):
        return _back(access, f"thread-{thread}")
    return render_form(request, access, form, heading="Reply", button="Post")


decline = form_view(
    forms.DeclineForm,
    seating.decline,
    heading="Decline this task",
    lead="The task leaves your inbox, and is not offered to you again.",
    button="Decline",
    danger=True,
    done="You have declined. The seat goes to someone else.",
    then="home",
)


@task_view
def appoint(request: Request, access: Access) -> HttpResponse:
    request.user.require(Role.ADMIN)
    _latest(access).standing.require_chair()
    form = bind(forms.AppointForm, request, access=access)
    words = {"heading": "Seat someone", "button": "Seat them"}
    words["then"] = own_tab(request, access, "seats")
    lead = "Your choice overrides loads and absences. A new chair takes the place of the old one."
    return form_page(request, access, form, seating.appoint, lead=lead, **words)


replace = replace_view(seating.replace)


@task_view
def declare_conflict(request: Request, access: Access) -> HttpResponse:
    own = "other" not in request.GET and not access.is_author
    form = bind(forms.ConflictForm, request, own=own)
    outcome = "You will not" if own else "Nobody with that address will"
    words = {"button": "Declare the conflict", "then": "home" if own else ""}
    words["heading"] = "Declare your conflict" if own else "Name someone who is in conflict"
    words["done"] = f"{outcome} judge this task, at any gate."
    lead = "Colleagues and recent co-authors are found without this. It is for any other tie."
    return form_page(request, access, form, conflicts.declare, lead=lead, **words)


@task_view
@require_POST
def lift_conflict(request: Request, access: Access, conflict: int) -> HttpResponse:
    found = get_object_or_404(queries.conflicts_of(access), pk=conflict)
    if press(request, conflicts.lift, found, by=request.user):
        messages.success(request, f"{found.user} may judge this task again.")
    return _back(access)
