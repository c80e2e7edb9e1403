"""Reading a task's review."""

from datetime import date
from typing import Any

from rest_framework import generics, serializers

from core.outputs import DataOutput, ModelOutput
from review import queries
from review.availability import absence_from
from review.models import Advice, Change, Decision, Thread
from workflow.api_base import TaskApiView
from workflow.models import Seat


class ShownReviewSerializer(DataOutput[queries.ReviewView]):
    shows = ["reviewer", "vote", "scores", "for_authors"]
    confidence = serializers.CharField(help_text="Empty outside the committee.")
    for_committee = serializers.CharField(help_text="Empty outside the committee.")


class ShownCommentSerializer(DataOutput[queries.CommentView]):
    shows = ["writer", "text", "created_at"]


class ShownThreadSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="thread.pk")
    part = serializers.CharField(source="thread.part")
    audience = serializers.ChoiceField(Thread.Audience.choices, source="thread.audience")
    comments = ShownCommentSerializer(many=True)


class DecisionSerializer(ModelOutput[Decision]):
    shows = ["verdict", "summary", "created_at"]


class ChangeSerializer(ModelOutput[Change]):
    shows = ["id", "part", "text", "made", "answer"]


class AdviceSerializer(ModelOutput[Advice]):
    shows = ["model", "content"]
    error = serializers.CharField(source="job.error", default="")


class CommitteeSeatSerializer(ModelOutput[Seat]):
    shows = ["id", "kind", "user", "due_at", "ended_at"]
    name = serializers.CharField(source="user.name")
    away_until = serializers.SerializerMethodField(help_text="If they are away before it is due.")

    def get_away_until(self, seat: Seat) -> date | None:
        return absence.last_day if (absence := absence_from(seat)) else None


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


class Rounds(TaskApiView, generics.ListAPIView[Any]):
    serializer_class = RoundSerializer

    def get_queryset(self) -> Any:
        return queries.rounds_of(self.access)
