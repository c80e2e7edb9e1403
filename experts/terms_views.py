from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from core.pages import attempt, bind
from experts import forms, terms
from experts.auth import Request, role_required
from experts.models import Role, Terms, User


@login_not_required
def read(request: HttpRequest, number: int | None = None) -> HttpResponse:
    current = terms.current()
    shown = current if number is None else get_object_or_404(Terms, pk=number)
    context: dict[str, object] = {"terms": shown, "current": current}
    if shown and isinstance(user := request.user, User):
        initial = {"version": shown.number, "wants_credit": user.wants_credit}
        form = bind(forms.AcceptTermsForm, request, initial=initial)
        if attempt(form, terms.accept, user):
            messages.success(request, "You have accepted the contributor terms.")
            back = request.GET.get("next", "")
            is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
            return redirect(back if is_ours else "experts:terms")
        if form.is_bound:  # The page now shows the version in force, so that is what they accept.
            form.data = request.POST.copy()
            form.data["version"] = str(shown.number)
        context |= {"form": form, "accepted": user.acceptances.filter(terms=shown).first()}
    return render(request, "experts/terms.html", context)


@role_required(Role.ADMIN)
def write(request: Request) -> HttpResponse:
    last = terms.current()
    form = bind(forms.TermsForm, request, initial=last and model_to_dict(last))
    if done := attempt(form, terms.publish, by=request.user):
        messages.success(request, f"The terms in force are {done.result}.")
        return redirect("experts:terms")
    context = {
        "form": form,
        "heading": "Write the contributor terms",
        "lead": "They are public, and a version never changes. Every author accepts the latest "
        "before their next submission. What is already submitted keeps its version.",
        "button": f"Publish version {last.number + 1 if last else 1}",
    }
    return render(request, "form_page.html", context)
