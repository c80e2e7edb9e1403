"""The admins' pages for the taxonomy."""

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.pages import attempt, bind
from experts.auth import Request, role_required
from experts.models import Role
from sourcing import forms, tasks, taxonomy_edits
from taxonomy import queries
from taxonomy.models import Cluster, Subfield


def _form_page(request: Request, form: Form, heading: str, **context: object) -> HttpResponse:
    shared = {"form": form, "heading": heading, "cancel": reverse("sourcing:taxonomy")}
    return render(request, "form_page.html", shared | {"button": "Save"} | context)


def _saved(request: Request, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("sourcing:taxonomy")


@role_required(Role.ADMIN)
def taxonomy(request: Request) -> HttpResponse:
    clusters = Cluster.objects.prefetch_related("subfields__successor", "advisors")
    return render(request, "sourcing/taxonomy.html", {"clusters": clusters})


@role_required(Role.ADMIN)
def cluster(request: Request, pk: int | None = None) -> HttpResponse:
    found = None if pk is None else get_object_or_404(Cluster, pk=pk)
    form = bind(forms.ClusterForm, request, initial={"name": found and found.name})
    if done := attempt(form, taxonomy_edits.save_cluster, found, by=request.user):
        return _saved(request, f"Saved {done.result}.")
    return _form_page(request, form, "Rename the cluster" if found else "Add a cluster")


@role_required(Role.ADMIN)
def add_subfield(request: Request) -> HttpResponse:
    form = bind(forms.NewSubfieldForm, request, initial={"cluster": request.GET.get("cluster")})
    if done := attempt(form, taxonomy_edits.add_subfield, by=request.user):
        return _saved(request, f"Added {done.result} as {done.result.id}.")
    return _form_page(request, form, "Add a subfield")


@role_required(Role.ADMIN)
def edit_subfield(request: Request, pk: str) -> HttpResponse:
    subfield = get_object_or_404(queries.subfields(), pk=pk)
    lines = [f"{row.occupation_id} {row.occupation}" for row in subfield.crosswalk.all()]
    form = bind(forms.SubfieldForm, request, initial=vars(subfield) | {"occupations": lines})
    if done := attempt(form, taxonomy_edits.edit_subfield, subfield, by=request.user):
        return _saved(request, f"Saved {done.result}.")
    lead = f"Tasks carry its id, {subfield.id}, so they follow any new name."
    return _form_page(request, form, f"Edit {subfield}", lead=lead)


@role_required(Role.ADMIN)
def retire(request: Request, pk: str) -> HttpResponse:
    subfield = get_object_or_404(Subfield, pk=pk)
    form = bind(forms.RetireForm, request)
    if attempt(form, taxonomy_edits.retire, subfield, by=request.user):
        return _saved(request, f"Retired {subfield}.")
    lead = (
        "It can no longer be chosen. Submitted revisions and releases keep the tag that they have."
    )
    return _form_page(request, form, f"Retire {subfield}", lead=lead, button="Retire", danger=True)


@require_POST
@role_required(Role.ADMIN)
def restore(request: Request, pk: str) -> HttpResponse:
    subfield = taxonomy_edits.restore(get_object_or_404(Subfield, pk=pk), by=request.user)
    return _saved(request, f"{subfield} can be chosen again.")


@role_required(Role.ADMIN)
def onet(request: Request) -> HttpResponse:
    form = bind(forms.OnetForm, request)
    if done := attempt(form, tasks.upload_onet, by=request.user):
        messages.success(request, f"Loaded {done.result}.")
        return redirect("sourcing:onet")
    context = {"form": form, "attribution": queries.attribution(), **tasks.tagger_status()}
    return render(request, "sourcing/onet.html", context)


@require_POST
def download_model(request: Request) -> HttpResponse:
    tasks.download_model(by=request.user)
    return redirect("sourcing:onet")
