from dataclasses import dataclass

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from experts.auth import Request, role_required
from experts.models import Role
from funnel import gates, public_credit, verdicts
from workflow.access import judgeable_tasks, visible_tasks

WIDTH = 200
TONES = {
    "public": "good",
    "private": "info",
    "retired": "model",
    "pending": "warn",
    "closed": "bad",
}


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    tone: str = ""


def stacked(counts: dict[str, int], largest: int) -> list[Bar]:
    bars, x = [], 0.0
    for place, count in counts.items():
        if count:
            bars.append(Bar(round(x, 1), round(WIDTH * count / largest, 1), TONES.get(place, "")))
            x += WIDTH * count / largest
    return bars


@role_required(Role.ADMIN)
def funnel(request: Request) -> HttpResponse:
    tasks = judgeable_tasks(request.user)
    steps, rows = gates.steps(tasks), verdicts.rows(tasks)
    most_tasks = max(step.reached for step in steps)
    most_variants = max((row.total for row in rows), default=0)
    context = {
        "sourcing": gates.sourcing(),
        "steps": [(step, stacked({"": step.reached}, most_tasks)) for step in steps],
        "rows": [(row, stacked(row.variants, most_variants)) for row in rows],
        "places": [
            (label, TONES[place], sum(row.variants[place] for row in rows))
            for place, label in verdicts.PLACES.items()
        ],
        "task_total": sum(row.tasks for row in rows),
        "left_out": visible_tasks(request.user).count() - tasks.count(),
    }
    return render(request, "funnel/funnel.html", context)


@login_not_required
def contributors(request: HttpRequest) -> HttpResponse:
    people = public_credit.contributors()
    groups = {
        "Task authors": people.filter(public_credit.wrote()),
        "Reviewers, engineers and QC": people.filter(public_credit.helped()),
    }
    shown = {heading: members for heading, members in groups.items() if members}
    return render(request, "funnel/contributors.html", {"groups": shown})
