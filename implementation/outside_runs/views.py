from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect

from core import blobs
from core.pages import attempt, bind
from experts.auth import Request
from implementation import packages
from implementation.outside_runs import services
from implementation.outside_runs.forms import AttachForm
from workflow.access import Access
from workflow.models import Seat
from workflow.pages import render_task, task_view


@task_view
def overview(request: Request, access: Access) -> HttpResponse:
    outside, package = services.shown_to(access), packages.current(access.task)
    form = bind(AttachForm, request, access=access, initial={"package": package and package.hash})
    if attempt(form, services.attach, access.task, by=request.user):
        return redirect("outside_runs:task", access.task.pk)
    return render_task(
        request,
        access,
        "implementation/outside_runs/task.html",
        outside=outside,
        form=form,
        mine=access.open_seat(Seat.Kind.ENGINEER),
        why_not=services.why_not(package),
    )


@task_view
def kit(request: Request, access: Access) -> FileResponse:
    """The current package, with an agent and an experiment for ALE's runner."""
    return blobs.download(services.read_kit(access), f"{access.task.slug}-kit.zip")


@task_view
def runs(request: Request, access: Access) -> FileResponse:
    """The run folders, as they were uploaded."""
    return blobs.download(*services.read_runs(access))
