from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from core.models import Job
from core.pages import attempt, bind, paginate, press
from engine.environments.debian import LIBRARIES
from experts.auth import Request
from implementation import packages
from implementation.environments import queries, services
from implementation.environments.forms import DeclarationForm, LimitsForm
from workflow.access import Access
from workflow.models import Seat
from workflow.pages import render_task, task_view

BUILDS_SHOWN = 10


@task_view
def environment(request: Request, access: Access) -> HttpResponse:
    builds = queries.builds_for(access)
    package = packages.current(access.task)
    declared = queries.read_declared(access, package) if package else {}
    form = bind(DeclarationForm, request, initial={"base": package and package.hash, **declared})
    if saved := attempt(form, services.declare, access.task, by=request.user):
        messages.success(request, "Saved. The next dry-run uses this software.")
        return redirect(saved.result or request.path)
    editable = package and access.open_seat(Seat.Kind.ENGINEER)
    return render_task(
        request,
        access,
        "implementation/environments/task.html",
        package=package,
        declared=declared,
        form=form if editable or form.is_bound else None,
        page=paginate(request, builds, BUILDS_SHOWN),
        libraries=LIBRARIES,
    )


@task_view
def limits(request: Request, access: Access) -> HttpResponse:
    access.require_hidden()
    package = packages.current(access.task)
    found = queries.read_limits(access, package) if package else {}
    stated = {name: limit.stated for name, limit in found.items()}
    form = bind(LimitsForm, request, initial={"base": package and package.hash, **stated})
    if attempt(form, services.set_limits, access.task, by=request.user):
        messages.success(request, "Saved. The next dry-run has these limits.")
        return redirect("implementation:task", access.task.pk)
    editable = package and access.open_seat(Seat.Kind.ENGINEER)
    shown = form if editable or form.is_bound else None
    return render_task(
        request, access, "implementation/environments/limits.html", limits=found, form=shown
    )


@task_view
def build(request: Request, access: Access, build_id: int) -> HttpResponse:
    build = queries.build_for(access, build_id)
    access.read_hidden("the log of a build")
    mine = access.open_seat(Seat.Kind.ENGINEER)
    return render_task(
        request, access, "implementation/environments/build.html", build=build, mine=mine
    )


@task_view
def build_job(request: Request, access: Access, build_id: int) -> Job:
    build = queries.build_for(access, build_id)
    access.read_hidden(f"the log of build {build.pk}", polled=True)
    return build.job


@require_POST
@task_view
def start_build(request: Request, access: Access) -> HttpResponse:
    if started := press(request, services.start_build, access.task, by=request.user):
        return redirect(started.result)
    return redirect("environments:task", access.task.pk)


@require_POST
@task_view
def cancel_build(request: Request, access: Access, build_id: int) -> HttpResponse:
    build = queries.build_for(access, build_id)
    press(request, services.cancel_build, build, by=request.user)
    return redirect(build)
