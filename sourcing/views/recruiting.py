"""Coverage, recruiting and commissions."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from core.pages import attempt, bind, paginate
from experts.auth import Request, role_required
from experts.models import Role
from sourcing import commissions, coverage, forms


def coverage_map(request: Request) -> HttpResponse:
    rows = coverage.coverage(request.user)
    totals = {
        "Admitted": sum(row.tasks["admitted"] for row in rows),
        "In review, implementation or QC": sum(row.under_way for row in rows),
        "Still wanted": sum(row.gap for row in rows),
        "Subfields with no expert": sum(not row.experts for row in rows),
    }
    return render(request, "sourcing/coverage.html", {"rows": rows, "totals": totals})


def recruiting(request: Request) -> HttpResponse:
    context = {"rows": coverage.recruiting(request.user), "each": coverage.TASKS_PER_EXPERT}
    return render(request, "sourcing/recruiting.html", context)


@login_not_required
def wanted(request: HttpRequest) -> HttpResponse:
    return render(request, "sourcing/wanted.html", {"subfields": coverage.wanted()})


def commission_list(request: Request) -> HttpResponse:
    page = paginate(request, commissions.commissions(request.user))
    return render(request, "sourcing/commissions.html", {"page": page})


@role_required(Role.ADMIN)
def commission(request: Request) -> HttpResponse:
    form = bind(forms.CommissionForm, request, initial=request.GET.dict())
    if attempt(form, commissions.commission, by=request.user):
        messages.success(request, f"The draft is in the inbox of {form.cleaned_data['expert']}.")
        return redirect("sourcing:commissions")
    context = {
        "form": form,
        "heading": "Commission a task",
        "lead": "The expert gets your brief and a draft to fill in. It passes every gate.",
        "button": "Send commission",
        "cancel": reverse("sourcing:commissions"),
    }
    return render(request, "form_page.html", context)
