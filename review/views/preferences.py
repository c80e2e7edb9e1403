from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from core.pages import attempt, bind
from experts.auth import Request
from review import forms, preferences
from review.models import ReviewerProfile


def profile(request: Request) -> HttpResponse:
    initial = model_to_dict(ReviewerProfile.of(request.user))
    form = bind(forms.ProfileForm, request, initial=initial)
    if attempt(form, preferences.update_profile, by=request.user):
        messages.success(request, "Your preferences are saved.")
        return redirect("review:profile")
    absences = request.user.absences.filter(last_day__gte=timezone.localdate())
    return render(request, "review/profile.html", {"form": form, "absences": absences})


def add_absence(request: Request) -> HttpResponse:
    form = bind(forms.AbsenceForm, request)
    if attempt(form, preferences.add_absence, by=request.user):
        return redirect("review:profile")
    lead = "You get no new tasks for these days. Those that you have stay yours until you decline."
    context = {"form": form, "heading": "Add an absence", "lead": lead, "button": "Add"}
    return render(request, "form_page.html", context)


@require_POST
def remove_absence(request: Request, pk: int) -> HttpResponse:
    get_object_or_404(request.user.absences, pk=pk).delete()
    return redirect("review:profile")
