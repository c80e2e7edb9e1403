from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import Invalid
from core.llm.client import why_unavailable
from core.pages import attempt, bind, press
from engine.builder import requirements
from engine.checks import KINDS
from experts.auth import Request
from implementation import packages
from implementation.builder import builds, forms, queries, reading, services
from implementation.builder.check_form import CheckForm
from implementation.builder.graders import Grader
from submissions.access import Access
from submissions.pages import render_task, task_view


@task_view
def overview(request: Request, access: Access) -> HttpResponse:
    grader = _opened(access)
    return render_task(
        request,
        access,
        "builder/task.html",
        **_tryout_context(grader),
        checks=queries.listed_checks(grader),
        unchecked=queries.unchecked_files(grader),
        references=grader.files("reference"),
        requirements=requirements(grader.spec) if grader.spec else "",
        package=packages.current(access.task),
        form=forms.TryForm(grader=grader),
        no_model=why_unavailable(reference=True) if grader.spec and grader.spec.model_share else "",
    )


@require_POST
@task_view
def propose(request: Request, access: Access) -> HttpResponse:
    version = request.POST.get("version", "")
    if press(request, services.propose_checks, access.task, by=request.user, version=version):
        messages.success(request, "These checks are proposed from your files. Look each one over.")
    return _back(access)


@task_view
def add_check(request: Request, access: Access) -> HttpResponse:
    grader = _opened(access)
    grader.require_editable()
    references = grader.files("reference")
    name, kind = request.GET.get("file", ""), request.GET.get("kind", "")
    if name in references and kind in KINDS:
        drafted = press(request, grader.read, reading.draft, kind, name)
        return _edit(request, grader, None, drafted.result) if drafted else _back(access)
    if name not in references:
        name = next(iter(references)) if len(references) == 1 else ""
    kinds = [(key, each.heading, each.about) for key, each in KINDS.items() if each.suits(name)]
    context = {"references": references, "file": name, "kinds": kinds}
    return render_task(request, access, "builder/add.html", **context)


@task_view
def edit_check(request: Request, access: Access, number: int) -> HttpResponse:
    grader = _opened(access)
    grader.require_editable()
    if not (grader.spec and 1 <= number <= len(grader.spec.checks)):
        raise Http404
    return _edit(request, grader, number, grader.spec.checks[number - 1].model_dump())


@require_POST
@task_view
def remove_check(request: Request, access: Access, number: int) -> HttpResponse:
    form = forms.VersionForm(request.POST)
    if attempt(form, services.put_check, access.task, by=request.user, number=number, check=None):
        messages.success(request, "The check is removed.")
    for error in form.non_field_errors():
        messages.error(request, str(error))
    return _back(access)


@task_view
def passing(request: Request, access: Access) -> HttpResponse:
    grader = Grader(access)
    grader.require_editable()
    form = bind(forms.PassingForm, request, initial=grader.stored | {"version": grader.version})
    if attempt(form, services.declare_passing, access.task, by=request.user):
        return _back(access)
    return render_task(
        request,
        access,
        "submissions/task_form.html",
        form=form,
        heading="Allow for the model's judgement",
        lead="A model does not always answer alike. The audit allows for what you state here, "
        "and QC signs it.",
        button="Save",
        cancel=reverse("builder:task", args=[access.task.pk]),
    )


@task_view
def audit(request: Request, access: Access) -> HttpResponse:
    """The audit's panel, which asks for itself again until there is a result."""
    if request.method == "POST":
        press(request, builds.audit, access.task, by=request.user, again="again" in request.POST)
    if not request.headers.get("HX-Request"):
        return _back(access)
    return render_task(request, access, "builder/_audit.html", grader=Grader(access))


@task_view
def tryout(request: Request, access: Access) -> HttpResponse:
    """The result of the last file that this person tried."""
    grader = Grader(access)
    form = bind(forms.TryForm, request, grader=grader)
    if request.method == "POST":
        attempt(form, builds.try_file, access.task, by=request.user)
    faults = [str(fault) for found in form.errors.values() for fault in found]
    if not request.headers.get("HX-Request"):
        for fault in faults:
            messages.error(request, fault)
        return _back(access)
    context = _tryout_context(grader)
    return render_task(request, access, "builder/_tryout.html", faults=faults, **context)


@require_POST
@task_view
def build(request: Request, access: Access) -> HttpResponse:
    if not press(request, services.build_package, access.task, by=request.user):
        return _back(access) if access.sees_hidden else redirect(access.task)
    messages.success(request, "The package is built. Its code is yours to read and edit.")
    return redirect("implementation:task", access.task.pk)


def _edit(
    request: Request, grader: Grader, number: int | None, check: dict[str, Any]
) -> HttpResponse:
    access = grader.access
    try:
        form = bind(CheckForm, request, grader=grader, check=check)
        if request.POST.keys() & {"add", "remove"}:
            form = form.rearranged()
    except Invalid as error:
        messages.error(request, str(error))
        return _back(access)
    if attempt(form, services.put_check, access.task, by=request.user, number=number):
        messages.success(request, "The check is saved.")
        return _back(access)
    return render_task(request, access, "builder/check.html", number=number, **form.context())


def _opened(access: Access) -> Grader:
    access.read_hidden("the grader spec")
    return Grader(access)


def _tryout_context(grader: Grader) -> dict[str, Any]:
    return {"grader": grader, "tryout": queries.own_tryouts(grader).first()}


def _back(access: Access) -> HttpResponse:
    return redirect("builder:task", access.task.pk)
