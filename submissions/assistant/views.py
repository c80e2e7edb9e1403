from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.llm.client import why_unavailable
from core.llm.models import Charge, ModelPolicy
from core.llm.provider import configured_provider
from core.pages import attempt, bind, paginate, press
from experts.auth import Request
from submissions.assistant import forms, help_requests, proposals
from submissions.assistant.models import Consultation, Proposal
from submissions.pages import editor_view
from workflow.access import Access
from workflow.pages import render_task
from workflow.revisions import draft_hash


@editor_view
def assistant(request: Request, access: Access) -> HttpResponse:
    task = access.task
    asked = task.consultations.select_related("job").prefetch_related("proposals")
    last = asked.filter(kind=Consultation.Kind.DRAFT).first()
    form = bind(forms.AskForm, request, initial={"notes": last.notes if last else ""})
    if attempt(form, help_requests.ask, task, by=request.user):
        return redirect(f"{request.path}#answers")
    page = paginate(request, asked, size=10)
    for consultation in page:
        for proposal in consultation.proposals.all():
            if proposal.state == Proposal.State.OPEN:
                proposal.spans = proposals.diff(proposal, task.draft)
                proposal.base = proposals.base_of(proposal, task.draft)
    return render_task(
        request,
        access,
        "submissions/assistant/assistant.html",
        form=form,
        page=page,
        draft_hash=draft_hash(task),
        unavailable=why_unavailable(),
        sees_reference=not why_unavailable(reference=True),
        provider=configured_provider(),
        spent=Charge.objects.this_month().filter(user=request.user).total(),
        cap=ModelPolicy.load().monthly_cap,
    )


@require_POST
@editor_view
def cancel(request: Request, access: Access, consultation: int) -> HttpResponse:
    found = get_object_or_404(access.task.consultations, pk=consultation)
    press(request, help_requests.cancel, found, by=request.user)
    return redirect("assistant:task", access.task.pk)


@require_POST
@editor_view
def decide(request: Request, access: Access, proposal: int) -> HttpResponse:
    found = get_object_or_404(Proposal, consultation__task=access.task, pk=proposal)
    if "dismiss" in request.POST:
        done = press(request, proposals.dismiss, found, by=request.user)
    else:
        base = request.POST.get("base", "")
        done = press(request, proposals.accept, found, by=request.user, base=base)
    address = reverse("assistant:task", args=[access.task.pk])
    return redirect(f"{address}#proposal-{proposal}" if done else address)
