from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from core import blobs
from core.models import Job
from core.pages import attempt, bind, paginate, press
from experts.auth import Request
from implementation import forms, gate, packages, queries, runs, services
from implementation.outdated_code import carried
from implementation.outside_runs import services as outside_runs
from workflow.access import Access
from workflow.models import Seat
from workflow.pages import MoveForm, button_view, form_view, press_form, render_task, task_view

RUNS_SHOWN = 10


def _back(access: Access) -> HttpResponse:
    return redirect("implementation:task", access.task.pk)


@task_view
def overview(request: Request, access: Access) -> HttpResponse:
    task = access.task
    package = packages.current(task) if access.sees_hidden else None
    seat = task.seats.open().filter(kind=Seat.Kind.ENGINEER).first()
    sent_back = queries.sent_back(access)
    handed_over = task.handovers.last() if sent_back else None
    mine, earlier = seat is not None and seat.user == request.user, packages.earlier(task)
    stale = carried(earlier, task.revision) if mine and earlier and not package else None
    unchecked = gate.remainder(package) if package and mine else []
    blockers = dict.fromkeys(gate.blockers(package))
    return render_task(
        request,
        access,
        "implementation/task.html",
        seat=seat,
        mine=mine,
        package=package,
        sent_back=sent_back,
        unchanged=package and handed_over and handed_over.package.hash == package.hash,
        running=package and package.evidence().filter(job__ended_at=None).first(),
        audit=package and gate.deciding_run(package),
        outside=package and outside_runs.latest(package),
        earlier=earlier,
        stale=stale,
        unchecked=unchecked,
        folders=queries.by_folder(package) if package else {},
        blockers=blockers,
        other_blockers=[b for b in blockers if all(b != item.text for item in unchecked)],
        page=paginate(request, queries.runs_for(access) if access.sees_hidden else [], RUNS_SHOWN),
        seen=forms.HandoverForm(access=access, initial={"package": package and package.hash}),
    )


@require_POST
@task_view
def claim(request: Request, access: Access) -> HttpResponse:
    form = bind(MoveForm, request, access=access)
    claimed = press_form(request, form, services.claim)
    return _back(access) if claimed else redirect("home")


hand_back = form_view(
    MoveForm,
    services.hand_back,
    heading="Hand the task back",
    lead="Its packages and runs are kept for the engineer who claims it next.",
    button="Hand back",
    done="The task is on offer to the engineers again.",
    then="home",
)
upload = form_view(forms.UploadForm, packages.upload, heading="Upload a package", button="Upload")
reuse = button_view(packages.reuse)


@task_view
def file(request: Request, access: Access, hash: str, path: str = "") -> HttpResponse:
    """Shows a file, edits it or, with no path, adds one."""
    package = queries.package_for(access, hash)
    text = queries.as_text(queries.read_file(access, package, path)) if path else ""
    initial = {"base": hash, "path": path or f"tasks/{package.slug}/", "content": text}
    form = bind(forms.FileForm, request, initial=initial)
    form.fields["path"].disabled = bool(path)
    if form.is_valid() and text is None and not request.FILES:
        form.add_error("upload", "Choose the file that replaces this one.")
    if attempt(form, packages.put_file, access.task, by=request.user):
        messages.success(request, f"Saved {form.cleaned_data['path']}. Dry-run the new package.")
        return _back(access)
    editable = access.open_seat(Seat.Kind.ENGINEER) and not packages.is_experts(package, path)
    return render_task(
        request,
        access,
        "implementation/file.html",
        package=package,
        path=path,
        text=text,
        form=form if editable or form.is_bound else None,
    )


@require_POST
@task_view
def remove_file(request: Request, access: Access, hash: str, path: str) -> HttpResponse:
    press(request, packages.remove_file, access.task, by=request.user, base=hash, path=path)
    return _back(access)


@task_view
def download_file(request: Request, access: Access, hash: str, path: str) -> FileResponse:
    package = queries.package_for(access, hash)
    return blobs.download(queries.read_file(access, package, path).open(), path)


@task_view
def download(request: Request, access: Access, hash: str) -> FileResponse:
    package = queries.package_for(access, hash)
    return blobs.download(queries.read_archive(access, package), f"{package.slug}.zip")


@require_POST
@task_view
def start_run(request: Request, access: Access) -> HttpResponse:
    started = press(request, runs.start, access.task, by=request.user)
    return redirect(started.result) if started else _back(access)


@task_view
def run_job(request: Request, access: Access, run_id: int) -> Job:
    return queries.read_log(access, run_id)


@task_view
def run_badge(request: Request, access: Access, run_id: int) -> HttpResponse:
    context = {"task": access.task, "run": queries.run_for(access, run_id)}
    return render(request, "audits/_badge.html", context)


gap = form_view(
    forms.GapForm, services.report_gap, heading="Report a gap to the expert", button="Send it back"
)


@require_POST
@task_view
def hand_over(request: Request, access: Access) -> HttpResponse:
    if press_form(request, bind(forms.HandoverForm, request, access=access), services.hand_over):
        messages.success(request, "The package is with QC.")
    return _back(access)
