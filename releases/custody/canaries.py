"""Which task a text came from."""

import re

from django.db.models import QuerySet

from experts.models import User
from workflow.access import visible_tasks
from workflow.models import Task

# The digits of the UUID with which each canary ends.
DIGITS = 32


def tasks_in(text: str, *, by: User) -> QuerySet[Task]:
    """A canary is found in either case, without its prefix, and across line breaks."""
    tasks = visible_tasks(by)
    known = {_bare(canary)[-DIGITS:]: pk for pk, canary in tasks.values_list("pk", "canary")}
    found = {
        known.get(run[start : start + DIGITS])
        for run in re.findall(f"[0-9a-f]{{{DIGITS},}}", _bare(text))
        for start in range(len(run) - DIGITS + 1)
    }
    return tasks.filter(pk__in=[pk for pk in found if pk]).order_by("pk")


def _bare(text: str) -> str:
    return re.sub(r"\\[nr]|[\W_]", "", text.lower())
