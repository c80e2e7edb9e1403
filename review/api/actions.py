"""What people do in one task's review."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import generics, serializers
from rest_framework.request import Request

from core.api import ProseField
from core.autosave import Edit
from core.inputs import REQUIRED, api_field, from_form
from core.outputs import ModelOutput, answers
from review import (
    author_response,
    decisions,
    discussion,
    forms,
    model_advice,
    queries,
    reviews,
    seating,
)
from review.api.rounds import ChangeSerializer
from review.models import Change
from submissions.serializers import AutosaveSerializer, OutcomeSerializer
from workflow import conflicts
from workflow.api_base import TaskAction, TaskApiView
from workflow.models import Conflict


class SubmitReview(TaskAction):
    """Hand in your review or, until the verdict, change it."""

    body = from_form(forms.ReviewForm, "NewReview")
    service = reviews.submit_review


class SavedReviewSerializer(serializers.Serializer[Any]):
    outcomes = serializers.DictField(child=OutcomeSerializer())


class Autosave(TaskApiView):
    serializer_class = AutosaveSerializer

    @answers(SavedReviewSerializer)
    def post(self, request: Request, pk: int) -> object:
        """Keep each field of your unfinished review that no other tab changed since `base`."""
        edits = {name: Edit(**edit) for name, edit in self.validated()["edits"].items()}
        outcomes = reviews.autosave(self.task, by=self.user, edits=edits)
        return {"outcomes": outcomes}


class RequestedChangeSerializer(serializers.Serializer[Any]):
    text = ProseField(max_length=2000)
    part = api_field(forms.ThreadForm.base_fields["part"])

    def validate(self, data: dict[str, str]) -> decisions.Requested:
        return decisions.Requested(**data)


class Decide(TaskAction):
    body = from_form(
        forms.DecisionForm,
        "NewDecision",
        changes=RequestedChangeSerializer(many=True, required=False),
    )
    service = decisions.decide


class AskForResponse(TaskAction):
    """Show the authors their reviews ahead of the verdict."""

    service = decisions.ask_for_response


class Respond(TaskAction):
    body = from_form(forms.CommentForm, "Response")
    service = author_response.respond


class Decline(TaskAction):
    body = from_form(forms.DeclineForm)
    service = seating.decline


class Appoint(TaskAction):
    body = from_form(forms.AppointForm, "Appointment", kind=REQUIRED)
    service = seating.appoint


class ReplaceSeat(TaskApiView):
    @answers(status=204)
    def delete(self, request: Request, pk: int, seat: int) -> None:
        seating.replace(self.task, by=self.user, seat=seat)


class ConflictSerializer(ModelOutput[Conflict]):
    shows = ["id", "user", "reason"]
    name = serializers.CharField(source="user.name")


class Conflicts(TaskApiView, generics.ListAPIView[Any]):
    """The list is empty for all but independent admins."""

    serializer_class = ConflictSerializer
    body = from_form(
        forms.ConflictForm,
        "NewConflict",
        email={"default": "", "help_text": "Leave it out for your own conflict."},
    )

    def get_queryset(self) -> Any:
        return queries.conflicts_of(self.access)

    @answers(status=204)
    def post(self, request: Request, pk: int) -> None:
        conflicts.declare(self.task, by=self.user, **self.validated())


class LiftConflict(TaskApiView):
    @answers(status=204)
    def delete(self, request: Request, pk: int, conflict: int) -> None:
        found = get_object_or_404(queries.conflicts_of(self.access), pk=conflict)
        conflicts.lift(found, by=self.user)


class StartThread(TaskAction):
    body = from_form(forms.ThreadForm, "NewThread")
    service = discussion.start_thread


class Reply(TaskApiView):
    body = from_form(forms.CommentForm, "NewComment")

    @answers(status=204)
    def post(self, request: Request, pk: int, thread: int) -> None:
        discussion.reply(queries.thread_of(self.access, thread), by=self.user, **self.validated())


class AnswerSerializer(serializers.Serializer[Any]):
    made = serializers.BooleanField()
    answer = ProseField(default="")


class AnswerChange(TaskApiView):
    serializer_class = AnswerSerializer

    @answers(ChangeSerializer)
    def put(self, request: Request, pk: int, change: int) -> object:
        found = get_object_or_404(Change, round__task=self.task, pk=change)
        author_response.answer(found, by=self.user, **self.validated())
        return found


class AskForAdvice(TaskApiView):
    @answers(status=202, request=None)
    def post(self, request: Request, pk: int) -> None:
        """Ask the model for a first pass. It appears in the round as `advice`."""
        model_advice.ask(self.task, by=self.user)
