"""What the pages of one task share, whichever gate supplies them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from itertools import chain
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import Invalid
from core.pages import attempt, bind
from experts.auth import Request
from workflow.access import Access, open_task
from workflow.committees import NobodyToSpare
from workflow.lifecycle import Seen
from workflow.models import Stage

View = Callable[..., Any]


def task_view(view: View) -> View:
    """Turns the route's `pk` into an `Access`, or answers 404."""

    @wraps(view)
    def opened(request: Request, pk: int, **kwargs: Any) -> Any:
        return view(request, open_task(request.user, pk), **kwargs)

    return opened


def render_task(request: Request, access: Access, template: str, /, **context: Any) -> HttpResponse:
    """Render a template that extends `workflow/task_base.html`."""
    return render(request, template, {"access": access, "task": access.task, **context})


@dataclass(frozen=True)
class Tab:
    label: str
    route: str
    shown: Callable[[Access], bool] = lambda access: True


class TaskForm(forms.Form):
    """A form that depends on its task."""

    def __init__(self, *args: Any, access: Access, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.access = access


class MoveForm(TaskForm):
    """Carries the stage and revision that the person saw to the service, as `seen`."""

    stage = forms.ChoiceField(choices=Stage.choices, widget=forms.HiddenInput)
    revision = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {**self.initial, **vars(Seen.of(self.access.task))}

    def clean(self) -> dict[str, Any]:
        return self.arguments(self.cleaned_data)

    @staticmethod
    def arguments(data: dict[str, Any]) -> dict[str, Any]:
        data["seen"] = Seen(data.pop("stage", ""), data.pop("revision", 0))
        return data


def press_form(request: Request, form: MoveForm, service: Callable[..., object]) -> bool:
    """A move made by a lone button. A refusal becomes a message on the next page."""
    done = attempt(form, service, form.access.task, by=request.user)
    if not done:
        messages.error(request, " ".join(map(str, form.non_field_errors())) or "Reload the page.")
    return bool(done)


def own_tab(request: Request, access: Access, anchor: str | None = None) -> str:
    """The address of the task's tab in the app that serves this request."""
    assert request.resolver_match
    return reverse(
        f"{request.resolver_match.namespace}:task", args=[access.task.pk], fragment=anchor
    )


def render_form(
    request: Request, access: Access, form: forms.BaseForm, **words: Any
) -> HttpResponse:
    """A page that is one form. `words` are its `heading`, `button` and any `lead`."""
    words.setdefault("cancel", own_tab(request, access))
    return render_task(request, access, "workflow/task_form.html", form=form, **words)


def form_page(
    request: Request,
    access: Access,
    form: forms.BaseForm,
    service: Callable[..., object],
    *,
    done: str = "",
    then: str = "",
    **words: Any,
) -> HttpResponse:
    """`render_form`, until `service(task, by=user, **fields)` succeeds."""
    if not attempt(form, service, access.task, by=request.user):
        return render_form(request, access, form, **words)
    messages.success(request, done)  # Django drops an empty one
    return redirect(then or own_tab(request, access))


def form_view(form_class: type[forms.Form], service: Callable[..., object], **words: Any) -> View:
    """A view that is only a `form_page`. The route's other arguments go to the service."""

    def view(request: Request, access: Access, **route: Any) -> HttpResponse:
        given = {"access": access} if issubclass(form_class, TaskForm) else {}
        form = bind(form_class, request, **given)
        return form_page(request, access, form, partial(service, **route), **words)

    return task_view(view)


def button_view(
    service: Callable[..., object], done: str = "", form_class: type[forms.Form] = forms.Form
) -> View:
    """A view for a button on the task's tab, where a refusal is shown as a message."""

    def view(request: Request, access: Access, **route: Any) -> HttpResponse:
        form = form_class(request.POST)
        if attempt(form, service, access.task, by=request.user, **route):
            messages.success(request, done)
        for fault in chain(*form.errors.values()):
            messages.error(request, str(fault))
        return redirect(own_tab(request, access))

    return require_POST(task_view(view))


class ConfirmForm(forms.Form):
    confirm = forms.BooleanField(widget=forms.HiddenInput, initial=True)


def replace_view(service: Callable[..., None]) -> View:
    """The view of a seat's Replace button, which asks before it leaves the seat empty."""

    def view(request: Request, access: Access, seat: int) -> HttpResponse:
        confirmed = "confirm" in request.POST
        try:
            service(access.task, by=request.user, seat=seat, only_if_spare=not confirmed)
        except NobodyToSpare as why:
            words = {"heading": "Leave the seat empty?", "button": "Take the seat away"}
            return render_form(request, access, ConfirmForm(), lead=str(why), danger=True, **words)
        except Invalid as error:
            messages.error(request, str(error))
        else:
            outcome = "" if confirmed else " There is somebody to spare."
            messages.success(request, f"The seat is taken away.{outcome}")
        return redirect(own_tab(request, access))

    return require_POST(task_view(view))
