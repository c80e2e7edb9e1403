from datetime import timedelta

from django.utils import timezone

from core.jobs import Lease, handler
from review import model_advice, reminders
from review.assignment import services
from review.models import Batch
from workflow.models import Task


@handler("review.assign", "Assign reviewers")
def assign(job: Lease, *, task_id: int) -> None:
    services.assign(Task.objects.filter(pk=task_id))


@handler("review.fill_seats", "Fill empty review seats", every=timedelta(minutes=2))
def fill_seats(job: Lease) -> None:
    """Seats that nobody could take are offered again as people join, return or finish reviews."""
    services.free_lost_seats()
    services.assign(Task.objects.all())


@handler("review.run_batch", "Assign a batch of reviews")
def run_batch(job: Lease, *, batch_id: int) -> None:
    services.run_batch(Batch.objects.get(pk=batch_id))


@handler("review.remind", "Send reminders and digests", every=timedelta(minutes=30))
def remind(job: Lease) -> None:
    reminders.remind(timezone.now())
    reminders.send_digests(timezone.now())


@handler("review.advise", "Advise reviewers")
def advise(job: Lease, *, task_id: int) -> None:
    model_advice.advise(job, Task.objects.get(pk=task_id))
