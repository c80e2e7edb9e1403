"""An admin's pages: importing results, and correcting, withdrawing or merging them."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core.models import Job
from core.pages import attempt, bind, paginate, press
from experts.auth import Request, role_required
from experts.models import Role
from trials import agents, amendments, forms, queries, result_imports
from trials.attempts import Line, Outcome
from trials.models import Merge, Trial, Upload
from workflow.access import Access
from workflow.pages import render_form, task_view


@role_required(Role.ADMIN)
def upload_list(request: Request) -> HttpResponse:
    form = bind(forms.UploadForm, request)
    if sent := attempt(form, result_imports.upload, by=request.user, preview=True):
        return redirect(sent.result)
    page = paginate(request, Upload.objects.select_related("job", "made_by").defer("report"))
    return render(request, "trials/uploads.html", {"form": form, "page": page})


@role_required(Role.ADMIN)
def upload_detail(request: Request, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=pk)
    if request.method == "POST" and upload.is_imported and "seen" not in request.POST:
        again = press(request, result_imports.repeat, upload, by=request.user, preview=True)
        return redirect(again.result if again else upload)
    form = bind(forms.AnswersForm, request, upload=upload)
    if "confirm" in request.POST:
        # The answers on the page go with it, so that one changed since the preview is not lost.
        if form.is_valid() and form.cleaned_data["answers"].items() <= upload.answers.items():
            press(
                request,
                result_imports.confirm,
                upload,
                by=request.user,
                seen=form.cleaned_data["seen"],
            )
            return redirect(upload)
        messages.warning(request, "Nothing was imported: those are not the answers of the preview.")
    if attempt(form, result_imports.answer, upload, by=request.user):
        return redirect(upload)
    lines = [Line(**fields) for fields in upload.report]
    lines.sort(key=lambda line: (line.outcome != Outcome.ASKED, not line.reason))
    here = set(map(str, agents.counted()))
    context = {
        "upload": upload,
        "form": form,
        "tally": result_imports.tally(upload),
        "new_agents": sorted({each.agent for each in lines if each.outcome == Outcome.NEW} - here),
        "can_withdraw": upload.trials.filter(withdrawn=False).exists(),
        "page": paginate(request, [(line, Outcome(line.outcome).label) for line in lines]),
    }
    return render(request, "trials/upload.html", context)


@role_required(Role.ADMIN)
def upload_job(request: Request, pk: int) -> Job:
    return get_object_or_404(Upload, pk=pk).job


@role_required(Role.ADMIN)
def withdraw_upload(request: Request, pk: int) -> HttpResponse:
    upload, form = get_object_or_404(Upload, pk=pk), bind(forms.ReasonForm, request)
    if done := attempt(form, amendments.withdraw, upload.trials.all(), by=request.user):
        messages.success(request, f"Results withdrawn: {done.result}.")
        return redirect(upload)
    context = {
        "form": form,
        "heading": f"Withdraw the results of {upload.name}",
        "lead": "Each trial that it added leaves every figure, and stays on record.",
        "button": "Withdraw them",
        "danger": True,
        "cancel": upload.get_absolute_url(),
    }
    return render(request, "form_page.html", context)


@role_required(Role.ADMIN)
def agent_list(request: Request) -> HttpResponse:
    form = bind(forms.MergeForm, request)
    if done := attempt(form, agents.merge, by=request.user):
        messages.success(request, f"Merged {done.result}.")
        return redirect("trials:agents")
    context = {
        "form": form,
        "page": paginate(request, [(str(a), n) for a, n in agents.counted().items()], 100),
        "merges": Merge.objects.select_related("made_by"),
    }
    return render(request, "trials/agents.html", context)


@require_POST
@role_required(Role.ADMIN)
def unmerge(request: Request, pk: int) -> HttpResponse:
    press(request, agents.unmerge, get_object_or_404(Merge, pk=pk), by=request.user)
    return redirect("trials:agents")


@task_view
def correct(request: Request, access: Access, trial_id: int) -> HttpResponse:
    request.user.require(Role.ADMIN)
    trial = queries.open_trial(access, trial_id)
    was = trial.gradings.filter(previous=None).last()
    initial = was and {"score": was.score, "error": was.error, "package": was.package.hash}
    form = bind(forms.CorrectionForm, request, task=access.task, initial=initial)
    if attempt(form, amendments.correct, trial, by=request.user):
        return redirect(trial)
    return _form_page(request, access, trial, form, "Correct", "The earlier one stays on record.")


@task_view
def withdraw(request: Request, access: Access, trial_id: int) -> HttpResponse:
    lead = "It leaves every figure, and stays on record."
    return _amend(request, access, trial_id, amendments.withdraw, "Withdraw", lead)


@task_view
def restore(request: Request, access: Access, trial_id: int) -> HttpResponse:
    return _amend(request, access, trial_id, amendments.restore, "Restore", "It counts again.")


def _amend(
    request: Request, access: Access, pk: int, service: Callable[..., int], verb: str, lead: str
) -> HttpResponse:
    request.user.require(Role.ADMIN)
    trial, form = queries.open_trial(access, pk), bind(forms.ReasonForm, request)
    if attempt(form, service, Trial.objects.filter(pk=pk), by=request.user):
        return redirect(trial)
    return _form_page(request, access, trial, form, verb, lead)


def _form_page(
    request: Request, access: Access, trial: Trial, form: BaseForm, verb: str, lead: str
) -> HttpResponse:
    words: dict[str, Any] = {"heading": f"{verb} the result of trial {trial.pk}", "lead": lead}
    words |= {"button": verb, "cancel": trial.get_absolute_url()}
    return render_form(request, access, form, **words)
