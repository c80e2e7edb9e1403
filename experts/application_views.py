from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.pages import attempt, bind, paginate
from experts import applications, forms, queries
from experts.auth import Request
from experts.models import Application, User

UNVETTED_SHOWN = 50


@login_not_required
def apply(request: HttpRequest) -> HttpResponse:
    user = request.user if isinstance(request.user, User) else None
    initial: dict[str, object] = {"subfields": request.GET.getlist("subfield")}
    if user:
        initial |= {"name": user.name, "email": user.email, "affiliation": user.affiliation}
    form = bind(forms.ApplicationForm, request, initial=initial)
    form.fields["email"].disabled = bool(user)
    if attempt(form, applications.apply, user=user):
        return redirect("experts:applied")
    context = {
        "form": form,
        "heading": "Ask to be vetted" if user else "Apply to write tasks",
        "lead": "Only admins, and the advisors for your field, read this.",
        "button": "Send application",
    }
    return render(request, "form_page.html", context)


@login_not_required
def received(request: HttpRequest) -> HttpResponse:
    return render(request, "experts/applied.html")


def vetting(request: Request) -> HttpResponse:
    request.user.require_vetter()
    state = request.GET.get("state", "")
    state = state if state in Application.State.values else Application.State.WAITING
    context = {
        "page": paginate(request, queries.applications(request.user, state)),
        "state": state,
        "states": Application.State,
        "vetted": queries.vetted(request.user) if not request.user.is_admin else [],
        "unvetted": queries.awaiting_vetting(request.user).prefetch_related("subfields")[
            :UNVETTED_SHOWN
        ],
    }
    return render(request, "experts/vetting.html", context)


def application(request: Request, pk: int) -> HttpResponse:
    by = request.user
    by.require_vetter()
    found = get_object_or_404(queries.applications(by), pk=pk)
    form = bind(forms.DecisionForm, request, by=by, initial={"subfields": found.subfields.all()})

    def decline(*args: Application, by: User, subfields: object, note: str) -> Application:
        return applications.decline(*args, by=by, note=note, tell=request.POST["decline"] == "tell")

    service = decline if "decline" in request.POST else applications.approve
    if done := attempt(form, service, found, by=by):
        messages.success(
            request, f"{done.result.get_state_display()} the application of {found.name}."
        )
        return redirect(found)
    invitation = found.invitation
    link = invitation.link if invitation and invitation.is_shown_to(by) else ""
    context = {"application": found, "form": form, "invitation": invitation, "link": link}
    return render(request, "experts/application.html", context)
