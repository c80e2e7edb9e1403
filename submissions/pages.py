"""What the editor's steps share."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from experts.auth import Request
from workflow.access import Access
from workflow.pages import View, task_view


def editor_view(view: View) -> View:
    """For a draft's authors. A POST to a task that has moved on still runs, to keep its text."""

    @task_view
    @wraps(view)
    def checked(request: Request, access: Access, **kwargs: Any) -> HttpResponseBase:
        access.require_editor()
        if request.method != "POST" and not access.task.is_editable:
            stage = access.task.get_stage_display()
            messages.info(request, f"This task is “{stage}”, so it cannot be edited now.")
            return redirect(access.task)
        return view(request, access, **kwargs)

    return checked
