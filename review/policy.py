"""The admins' choices for the gate."""

from typing import Any

from django.db import transaction
from django.forms import model_to_dict

from core.jobs import enqueue
from experts.models import Role, User
from review.models import ReviewPolicy
from workflow.models import SubmissionPolicy


def current() -> dict[str, Any]:
    return model_to_dict(ReviewPolicy.load()) | {
        "double_blind": SubmissionPolicy.load().double_blind
    }


@transaction.atomic
def update(*, by: User, double_blind: bool | None = None, **choices: Any) -> None:
    by.require(Role.ADMIN)
    ReviewPolicy.objects.update_or_create(pk=1, defaults=choices)
    if double_blind is not None:
        SubmissionPolicy.objects.update_or_create(pk=1, defaults={"double_blind": double_blind})
    enqueue("review.fill_seats")


def fit_to_team(size: int) -> None:
    """Ask for as many reviews as leave people free to write, chair, build and QC the task."""
    quorum = 1 if size <= 4 else 2 if size <= 8 else 3
    ReviewPolicy.objects.update_or_create(pk=1, defaults={"quorum": quorum})
