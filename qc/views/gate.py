from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from core.pages import attempt, bind, press
from experts.auth import Request
from implementation import packages
from qc import committee, evidence, faults, forms, gate, queries, seating, services, solves
from qc.models import Difference, Fault
from workflow.access import Access
from workflow.models import Seat, Stage
from workflow.pages import form_page, form_view, render_task, replace_view, task_view


@task_view
def overview(request: Request, access: Access) -> HttpResponse:
    task = access.task
    if access.is_blind and (solve := solves.shown_to(access).first()):
        return redirect(solve)
    form = bind(forms.SignForm, request, access=access)
    if attempt(form, services.sign, task, by=request.user):
        task.refresh_from_db()
        outcome = " The task is admitted to the pool." if task.stage == Stage.ADMITTED else ""
        messages.success(request, f"You have signed the four checks.{outcome}")
        return redirect(task)
    judged = task.stage in (Stage.QC, Stage.ADMITTED, Stage.QUARANTINED) and queries.round_of(task)
    package = packages.current(task) if judged and access.sees_hidden else None
    seat, in_qc = access.open_seat(Seat.Kind.QC), task.stage == Stage.QC
    may_rule = committee.may_rule(task, request.user)
    return render_task(
        request,
        access,
        "qc/task.html",
        **evidence.gather(access, package) if package else {},
        form=form,
        seat=seat,
        in_qc=in_qc,
        signing=in_qc and seat is not None and seat.round != committee.WATCH,
        to_rule=seat is not None and task.faults.filter(state=Fault.State.OPEN).exists(),
        watch=committee.WATCH,
        blockers=gate.blockers(task) if in_qc else [],
        cannot_sign=gate.solve_blockers(task) if gate.is_proven(task) else [gate.UNPROVEN],
        seats=queries.seats_shown_to(access),
        solves=solves.shown_to(access),
        faults=faults.shown_to(access),
        awaiting=(awaiting := list(faults.awaiting_ruling(task))),
        changed_since=list(filter(queries.has_changed_since, awaiting)),
        quarantined=queries.quarantined_variants(task),
        can_report=faults.can_report(task),
        may_rule=may_rule,
        may_seat=may_rule and request.user.is_admin,
    )


@task_view
def send_back(request: Request, access: Access) -> HttpResponse:
    found = list(solves.faults_found(access.task)) if access.open_seat(Seat.Kind.QC) else []
    initial = {}
    if found:
        lines = [f"- {each.get_cause_display()} in {each}" for each in found]
        bounds = all(each.cause == Difference.Cause.BOUND for each in found)
        reason = "\n".join(["A blind solve found:\n", *lines])
        initial = {"to": "engineer" if bounds else "expert", "reason": reason}
    form = bind(forms.SendBackForm, request, access=access, initial=initial)
    return form_page(
        request,
        access,
        form,
        services.send_back,
        done="The task has gone back.",
        then=access.task.get_absolute_url(),
        heading="Send the task back",
        lead="The authors and the engineer read your words, but not your name.",
        button="Send it back",
    )


@require_POST
@task_view
def rerun(request: Request, access: Access) -> HttpResponse:
    started = press(request, services.rerun, access.task, by=request.user)
    return redirect(started.result) if started else redirect("qc:task", access.task.pk)


decline = form_view(
    forms.DeclineForm,
    seating.decline,
    heading="Decline this task",
    button="Decline",
    done="You have declined.",
    then="home",
)
appoint = form_view(
    forms.AppointForm,
    seating.appoint,
    heading="Seat someone",
    button="Seat them",
    done="They have the seat.",
)
replace = replace_view(seating.replace)
