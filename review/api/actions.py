"""What people do in one task's review."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api import ProseField
from core.autosave import Edit
from core.inputs import REQUIRED, api_field, from_form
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

    @extend_schema(responses=SavedReviewSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Keep each field of your unfinished review that no other tab changed since `base`."""
        edits = {name: Edit(**edit) for name, edit in self.validated()["edits"].items()}
        outcomes = reviews.autosave(self.task, by=self.user, edits=edits)
        return Response(SavedReviewSerializer({"outcomes": outcomes}).data)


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
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, seat: int) -> Response:
        seating.replace(self.task, by=self.user, seat=seat)
        return Response(status=204)


class ConflictSerializer(serializers.ModelSerializer[Conflict]):
    name = serializers.CharField(source="user.name")

    class Meta:
        model = Conflict
        fields = ["id", "user", "name", "reason"]


class Conflicts(TaskApiView):
    body = from_form(
        forms.ConflictForm,
        "NewConflict",
        email={"default": "", "help_text": "Leave it out for your own conflict."},
    )
    filter_backends = []

    @extend_schema(responses=ConflictSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Empty for all but independent admins."""
        page = self.paginate_queryset(queries.conflicts_of(self.access))
        return self.get_paginated_response(ConflictSerializer(page, many=True).data)

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        conflicts.declare(self.task, by=self.user, **self.validated())
        return Response(status=204)


class LiftConflict(TaskApiView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, conflict: int) -> Response:
        found = get_object_or_404(queries.conflicts_of(self.access), pk=conflict)
        conflicts.lift(found, by=self.user)
        return Response(status=204)


class StartThread(TaskAction):
    body = from_form(forms.ThreadForm, "NewThread")
    service = discussion.start_thread


class Reply(TaskApiView):
    body = from_form(forms.CommentForm, "NewComment")

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int, thread: int) -> Response:
        discussion.reply(queries.thread_of(self.access, thread), by=self.user, **self.validated())
        return Response(status=204)


class AnswerSerializer(serializers.Serializer[Any]):
    made = serializers.BooleanField()
    answer = ProseField(default="")


class AnswerChange(TaskApiView):
    serializer_class = AnswerSerializer

    @extend_schema(responses=ChangeSerializer)
    def put(self, request: Request, pk: int, change: int) -> Response:
        found = get_object_or_404(Change, round__task=self.task, pk=change)
        author_response.answer(found, by=self.user, **self.validated())
        return Response(ChangeSerializer(found).data)


class AskForAdvice(TaskApiView):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, pk: int) -> Response:
        """Ask the model for a first pass. It appears in the round as `advice`."""
        model_advice.ask(self.task, by=self.user)
        return Response(status=202)
