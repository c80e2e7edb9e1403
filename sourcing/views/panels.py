"""Fragments that the editor and the review screen load. The tagger is imported late, for NumPy."""

from django.http import HttpResponse

from core.llm.client import why_unavailable
from experts.auth import Request
from sourcing import tasks
from taxonomy.queries import attribution
from workflow.access import Access
from workflow.pages import render_task, task_view


@task_view
def suggestions(request: Request, access: Access) -> HttpResponse:
    """A POST asks the chat model to re-rank them."""
    from sourcing.suggested_tags import advise

    if request.method == "POST":
        tasks.request_reranking(access.task, by=request.user)
    can_pick = access.can_edit and access.task.is_editable
    return render_task(
        request,
        access,
        "sourcing/_suggestions.html",
        advice=advise(access),
        chosen=[access.spec.subfield_id, *access.spec.occupations.values_list("pk", flat=True)],
        can_pick=can_pick,
        can_rerank=can_pick and not why_unavailable(),
        attribution=attribution(),
    )


@task_view
def duplicates(request: Request, access: Access) -> HttpResponse:
    from sourcing.similarity import near_duplicates, query_of

    twins = near_duplicates(request.user, access.task, query_of(access.spec))
    if not twins:
        return HttpResponse()
    return render_task(request, access, "sourcing/_duplicates.html", twins=twins)
