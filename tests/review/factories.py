"""Tasks at each point of gate 3, made through its services."""

from core.models import Job
from review import decisions, reviews
from review.assignment import services
from review.models import ReviewPolicy
from tests.factories import fresh, submitted_task
from workflow import drafts, revisions
from workflow.lifecycle import Seen
from workflow.models import Task

REVIEW = {
    "representative": 4,
    "complex": 4,
    "verifiable": 5,
    "vote": "accept",
    "confidence": 3,
    "for_authors": "Clear, and easy to check.",
}


def set_policy(**choices):
    ReviewPolicy.store(**choices)


def assigned_task(author=None, **fields):
    """In review, with whoever automatic assignment chose."""
    task = submitted_task(author, **fields)
    services.assign(Task.objects.filter(pk=task.pk))
    return fresh(task)


def seated(task, kind):
    return [seat.user for seat in task.seats.open().filter(kind=kind).order_by("user_id")]


def review(task, by, vote="accept", **fields):
    task = fresh(task)
    return reviews.submit_review(
        task, by=by, seen=Seen.of(task), **REVIEW | {"vote": vote} | fields
    )


def decide(task, by, verdict="accept", summary="As the reviewers say.", **fields):
    task = fresh(task)
    return decisions.decide(
        task, by=by, seen=Seen.of(task), verdict=verdict, summary=summary, **fields
    )


def resubmit(task, **fields):
    author = task.authors.get()
    drafts.save_draft(task, by=author, **fields)
    revisions.submit(task, by=author, seen=Seen.of(fresh(task)))
    services.assign(Task.objects.filter(pk=task.pk))
    return fresh(task)


def mail_to(user):
    jobs = Job.objects.filter(name="core.send_mail", arguments__address=user.email)
    return [(job.arguments["subject"], job.arguments["body"]) for job in jobs.order_by("pk")]
