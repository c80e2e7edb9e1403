"""Reading a task's review."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from review import queries
from review.models import Advice, Change, Decision, Thread, Verdict
from workflow.api_base import TaskApiView
from workflow.models import Seat


class ShownReviewSerializer(serializers.Serializer[Any]):
    reviewer = serializers.CharField()
    vote = serializers.ChoiceField(Verdict.choices)
    scores = serializers.DictField(child=serializers.IntegerField())
    for_authors = serializers.CharField()
    confidence = serializers.CharField(help_text="Empty outside the committee.")
    for_committee = serializers.CharField(help_text="Empty outside the committee.")


class ShownCommentSerializer(serializers.Serializer[Any]):
    writer = serializers.CharField()
    text = serializers.CharField()
    created_at = serializers.DateTimeField()


class ShownThreadSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="thread.pk")
    part = serializers.CharField(source="thread.part")
    audience = serializers.ChoiceField(Thread.Audience.choices, source="thread.audience")
    comments = ShownCommentSerializer(many=True)


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    class Meta:
        model = Decision
        fields = ["verdict", "summary", "created_at"]


class ChangeSerializer(serializers.ModelSerializer[Change]):
    class Meta:
        model = Change
        fields = ["id", "part", "text", "made", "answer"]


class AdviceSerializer(serializers.ModelSerializer[Advice]):
    error = serializers.CharField(source="job.error", default="")

    class Meta:
        model = Advice
        fields = ["model", "content", "error"]


class CommitteeSeatSerializer(serializers.ModelSerializer[Seat]):
    name = serializers.CharField(source="user.name")

    class Meta:
        model = Seat
        fields = ["id", "kind", "user", "name", "due_at", "ended_at"]


class RoundSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(source="round.number")
    revision = serializers.IntegerField(source="round.revision.number")
    revision_hash = serializers.CharField(source="round.revision.hash")
    open = serializers.BooleanField(source="round.is_open")
    reviews = ShownReviewSerializer(many=True, help_text="Empty until you may read them.")
    reviews_hash = serializers.CharField(help_text="For the chair, to send with the verdict.")
    decision = DecisionSerializer(source="round.decision", allow_null=True)
    changes = ChangeSerializer(source="round.changes", many=True)
    response = serializers.CharField()
    threads = ShownThreadSerializer(many=True)
    advice = AdviceSerializer(allow_null=True, help_text="A model's words; never a vote.")
    seats = CommitteeSeatSerializer(many=True, help_text="For the chair and independent admins.")


class Rounds(TaskApiView):
    serializer_class = RoundSerializer
    filter_backends = []

    @extend_schema(responses=RoundSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        page = self.paginate_queryset(queries.rounds_of(self.access))
        return self.get_paginated_response(RoundSerializer(page, many=True).data)
