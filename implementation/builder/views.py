from functools import partial
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from core import blobs
from core.errors import Invalid
from core.llm.client import why_unavailable
from core.pages import attempt, bind, press
from engine.builder import requirements
from engine.checks import KINDS
from experts.auth import Request
from implementation import packages
from implementation.builder import (
    builds,
    examples,
    file_contents,
    forms,
    proposed_checks,
    queries,
    services,
)
from implementation.builder.check_form import CheckForm
from implementation.builder.graders import Grader
from workflow.access import Access
from workflow.pages import button_view, form_page, render_task, task_view


@task_view
def overview(request: Request, access: Access) -> HttpResponse:
    grader = _opened(access)
    checks, package = queries.listed_checks(grader), packages.current(access.task)
    return render_task(
        request,
        access,
        "implementation/builder/task.html",
        **_tryout_context(grader),
        checks=checks,
        questions=queries.open_questions(grader, checks),
        unchecked=queries.unchecked(grader),
        unused=queries.unused_files(grader),
        examples=queries.judged_examples(grader),
        has_assistant=grader.is_draft and not why_unavailable(),
        references=grader.files("reference"),
        requirements=requirements(grader.spec) if grader.spec and checks else "",
        package=package,
        lacks_examples=not grader.is_draft and queries.lacks_examples(grader, package),
        form=forms.TryForm(grader=grader),
        no_model=why_unavailable(reference=True) if grader.spec and grader.spec.model_share else "",
    )


@task_view
def propose(request: Request, access: Access) -> HttpResponse:
    """A page that waits for a proposal asks here until it has ended."""
    if request.method == "POST":
        version = request.POST.get("version", "")
        press(request, proposed_checks.start, access.task, by=request.user, version=version)
    if not request.headers.get("HX-Request"):
        return _back(access)
    grader = Grader(access)
    if grader.proposal is None or grader.proposal.job.ended:
        return HttpResponseClientRefresh()
    return render_task(request, access, "implementation/builder/_proposing.html", grader=grader)


cancel = button_view(builds.cancel)
answer = button_view(services.answer, "Your answer is saved.", forms.AnswerForm)
leave_ungraded = button_view(services.leave_ungraded, "It will not be checked.", forms.UngradedForm)
keep_example = button_view(
    examples.keep, "The example is kept. Every audit will now try it.", forms.KeepForm
)
remove_example = button_view(examples.remove, "The example is removed.")


@task_view
def example_file(request: Request, access: Access, example: int, path: str) -> HttpResponseBase:
    return blobs.download(Grader(access).example_file(example, path).open(), path)


@task_view
def add_check(request: Request, access: Access) -> HttpResponse:
    grader = _opened(access)
    grader.require_editable()
    asked = [each.file for each in grader.spec.questions if each.file] if grader.spec else []
    # A question, like a check, may be about a folder's files or one in an archive.
    inside = [name for name in (*asked, *(c.file for c in grader.checks)) if "/" in name]
    references = list(dict.fromkeys([*inside, *grader.files("reference")]))
    name, kind = request.GET.get("file", ""), request.GET.get("kind", "")
    if name in references and kind in KINDS:
        drafted = press(request, grader.read, file_contents.draft, kind, name)
        return _edit(request, grader, None, drafted.result) if drafted else _back(access)
    if name not in references:
        name = next(iter(references)) if len(references) == 1 else ""
    kinds = [(key, each.heading, each.about) for key, each in KINDS.items() if each.suits(name)]
    context = {"references": references, "file": name, "kinds": kinds}
    return render_task(request, access, "implementation/builder/add.html", **context)


@task_view
def edit_check(request: Request, access: Access, number: int) -> HttpResponse:
    grader = _opened(access)
    grader.require_editable()
    if not (grader.spec and 1 <= number <= len(grader.spec.checks)):
        raise Http404
    return _edit(request, grader, number, grader.spec.checks[number - 1].model_dump())


remove_check = button_view(
    partial(services.put_check, check=None), "The check is removed.", forms.VersionForm
)


@task_view
def passing(request: Request, access: Access) -> HttpResponse:
    grader = Grader(access)
    grader.require_editable()
    form = bind(forms.PassingForm, request, initial=grader.stored | {"version": grader.version})
    words = {"heading": "Allow for the model's judgement", "button": "Save"}
    lead = (
        "A model does not always answer alike. The audit allows for what you state here, "
        "and QC signs it."
    )
    return form_page(request, access, form, services.declare_passing, lead=lead, **words)


@task_view
def audit(request: Request, access: Access) -> HttpResponse:
    """The audit's panel, which asks for itself again until there is a result."""
    if request.method == "POST":
        press(request, builds.audit, access.task, by=request.user, again="again" in request.POST)
    if not request.headers.get("HX-Request"):
        return _back(access)
    access.read_hidden("the grader's audit", polled=True)
    grader = Grader(access)
    context: dict[str, object] = {"grader": grader}
    # The review page shows the panel too, and has no list of examples to bring up to date.
    if "X-With-Examples" in request.headers:
        context |= {"examples": queries.judged_examples(grader), "is_poll": True}
    return render_task(request, access, "implementation/builder/_audit.html", **context)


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
    return render_task(
        request, access, "implementation/builder/_tryout.html", faults=faults, **context
    )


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
    advice = queries.advice_on(grader, grader.checks[number - 1]) if number else None
    context = form.context() | {"number": number, "advice": advice}
    return render_task(request, access, "implementation/builder/check.html", **context)


def _opened(access: Access) -> Grader:
    access.read_hidden("the grader spec")
    return Grader(access)


def _tryout_context(grader: Grader) -> dict[str, Any]:
    tried = queries.own_tryouts(grader).first()
    is_kept = tried and any(each.files == tried.output for each in grader.examples)
    return {"grader": grader, "tryout": tried, "is_kept": is_kept}


def _back(access: Access) -> HttpResponse:
    return redirect("builder:task", access.task.pk)
