from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from core.outputs import JobSerializer, answers
from sourcing import tasks
from taxonomy.api import OccupationSerializer, TextListField
from workflow.api_base import TaskApiView, TaskSerializer


class SuggestedTagSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    name = serializers.CharField()
    reasons = TextListField()


class SoftwareListingSerializer(serializers.Serializer[Any]):
    occupation = OccupationSerializer()
    listed = serializers.DictField(
        child=serializers.CharField(), help_text="The task's name for a program, and O*NET's."
    )
    unlisted = TextListField()


class TagAdviceSerializer(serializers.Serializer[Any]):
    subfields = SuggestedTagSerializer(many=True)
    occupations = SuggestedTagSerializer(many=True)
    software = SoftwareListingSerializer(many=True)
    near_duplicates = TaskSerializer(many=True)
    by_meaning = serializers.BooleanField(help_text="False while there is no embedding model.")
    reranking = JobSerializer(allow_null=True, help_text="Once done, the order is a chat model's.")


class Suggestions(TaskApiView):
    @answers(TagAdviceSerializer)
    def get(self, request: Request, pk: int) -> object:
        from sourcing.suggested_tags import advise  # late, as it needs NumPy

        return advise(self.access)

    @answers(status=202, request=None)
    def post(self, request: Request, pk: int) -> None:
        """Ask the chat model to re-rank the suggestions, in the background."""
        tasks.request_reranking(self.task, by=self.user)
