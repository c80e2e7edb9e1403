from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core import blobs
from core.pages import attempt, bind, press, query_id
from experts.auth import Request
from implementation import gate, packages, runs
from implementation.audits import chart, comparison, queries, services
from implementation.audits.forms import CorrectionForm, SettleForm, WaiverForm
from implementation.queries import as_text, package_for, run_for, runs_for
from workflow.access import Access
from workflow.models import Seat
from workflow.pages import render_task, task_view

RUNS_OFFERED = 20


@task_view
def run(request: Request, access: Access, run_id: int) -> HttpResponse:
    run = run_for(access, run_id)
    access.read_hidden(f"the log and report of a run of {run.package}")
    others = runs_for(access).exclude(pk=run.pk).exclude(verdict="").defer("result")
    is_current = queries.is_engineers(access, run.package)
    return render_task(
        request,
        access,
        "audits/run.html",
        run=run,
        package=run.package,
        current=packages.current(access.task),
        is_current=is_current,
        unchecked=gate.unchecked(run.package, run.report) if run.report else [],
        can_settle=is_current and run == gate.deciding_run(run.package),
        findings=queries.findings(access, run),
        understood=queries.understood(run),
        can_correct=is_current and bool(run.report and run.report.fields),
        chart=[chart.draw(found) for found in run.report.tolerances] if run.report else [],
        files=blobs.load(run.files),
        others=others[:RUNS_OFFERED],
        is_engineer=bool(access.open_seat(Seat.Kind.ENGINEER)),
    )


@task_view
def file(request: Request, access: Access, run_id: int, path: str) -> HttpResponse:
    run = run_for(access, run_id)
    text = as_text(queries.read_file(access, run, path))
    return render_task(request, access, "audits/file.html", run=run, path=path, text=text)


@task_view
def download(request: Request, access: Access, run_id: int, path: str) -> FileResponse:
    return blobs.download(queries.read_file(access, run_for(access, run_id), path).open(), path)


@task_view
def waive(request: Request, access: Access, run_id: int, finding_id: str) -> HttpResponse:
    run = run_for(access, run_id)
    finding = queries.finding_of(run, finding_id)
    form = bind(WaiverForm, request)
    back = f"{run.get_absolute_url()}#{finding.id}"
    if attempt(form, services.waive, run, finding_id, by=request.user):
        messages.success(request, "Waived. QC will be asked to countersign your reason.")
        return redirect(back)
    access.read_hidden(f"a finding of a run of {run.package}")
    context = {"form": form, "finding": finding, "cancel": back}
    return render_task(request, access, "audits/waive.html", **context)


@task_view
def settle(request: Request, access: Access, hash: str, item_id: str) -> HttpResponse:
    package = package_for(access, hash)
    item, form = queries.unchecked_item(package, item_id), bind(SettleForm, request)
    back = reverse("implementation:task", args=[access.task.pk])
    if attempt(form, services.settle, access.task, by=request.user, package=hash, item_id=item_id):
        messages.success(request, "Settled. QC will be asked to countersign your reason.")
        return redirect(back)
    access.read_hidden(f"what was not checked of {package}")
    return render_task(request, access, "audits/settle.html", form=form, item=item, cancel=back)


@task_view
def correct(request: Request, access: Access, hash: str) -> HttpResponse:
    package, task = package_for(access, hash), access.task
    access.read_hidden(f"the corrections and the outputs' fields of {package}")
    initial = request.GET.dict() | {"holds": request.GET.get("holds") != "False"}
    form = bind(CorrectionForm, request, outputs=queries.outputs(task), initial=initial)
    if done := attempt(form, services.correct, task, by=request.user, package=hash):
        messages.success(request, "Corrected. The audit runs again, and QC will countersign it.")
        return redirect(done.result)
    context = {"form": form, "package": package, "corrections": packages.corrections(package)}
    back = reverse("implementation:task", args=[task.pk])
    return render_task(request, access, "audits/correct.html", cancel=back, **context)


@require_POST
@task_view
def take_back(request: Request, access: Access, hash: str, number: int) -> HttpResponse:
    task = package_for(access, hash).task
    done = press(request, services.take_back, task, by=request.user, package=hash, number=number)
    return redirect(done.result) if done else redirect("implementation:task", task.pk)


@require_POST
@task_view
def cancel(request: Request, access: Access, run_id: int) -> HttpResponse:
    run = run_for(access, run_id)
    press(request, runs.cancel, run, by=request.user)
    return redirect(run)


@require_POST
@task_view
def repeat(request: Request, access: Access, run_id: int) -> HttpResponse:
    run = run_for(access, run_id)
    repeated = press(request, runs.repeat, run, by=request.user)
    return redirect(repeated.result if repeated else run)


@task_view
def compare(request: Request, access: Access, run_id: int) -> HttpResponse:
    pair = run_for(access, run_id), run_for(access, query_id(request, "with"))
    old, new = sorted(pair, key=lambda run: run.pk)
    if not (old.report and new.report):
        messages.error(request, "Only runs that ended with a report can be compared.")
        return redirect(pair[0])
    access.read_hidden(f"the reports of runs of {old.package} and {new.package}")
    context = {"old": old, "new": new, "changes": comparison.compare(old, new)}
    return render_task(request, access, "audits/compare.html", **context)
