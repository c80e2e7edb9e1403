from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request

from core.outputs import DataOutput, ModelOutput, answers
from experts.auth import AdminView
from experts.models import User
from funnel import gates, public_credit, verdicts
from workflow.access import judgeable_tasks


def seconds(help_text: str) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=f"{help_text} In seconds.")


class FunnelSourcingSerializer(DataOutput[gates.Sourcing]):
    shows = ["invited", "unvetted", "vetted"]
    median_to_join = seconds("From an expert's invitation to their account.")


class FunnelStepSerializer(DataOutput[gates.Step]):
    shows = ["stage", "reached", "now"]
    median_wait = seconds("Of the tasks that are there now.")
    longest_wait = seconds("Of the tasks that are there now.")
    median_stay = seconds("Of the stays that have ended.")


class FunnelVerdictSerializer(DataOutput[verdicts.Row]):
    shows = ["origin", "tasks"]
    verdict = serializers.CharField(help_text="The latest, or empty.")
    variants = serializers.DictField(child=serializers.IntegerField(), help_text="By pool.")


class FunnelSerializer(serializers.Serializer[Any]):
    sourcing = FunnelSourcingSerializer()
    steps = FunnelStepSerializer(many=True)
    verdicts = FunnelVerdictSerializer(many=True)


class ContributorSerializer(ModelOutput[User]):
    shows = ["name", "affiliation"]
    wrote = serializers.BooleanField(help_text="Is an author of an admitted task.")
    helped = serializers.BooleanField(help_text="Has reviewed, built or checked a task.")


class Funnel(AdminView):
    @answers(FunnelSerializer)
    def get(self, request: Request) -> object:
        """Without the tasks that you wrote, or with which you are in conflict."""
        tasks = judgeable_tasks(self.user)
        return {
            "sourcing": gates.sourcing(),
            "steps": gates.steps(tasks),
            "verdicts": verdicts.rows(tasks),
        }


class Contributors(generics.ListAPIView[User]):
    permission_classes = [AllowAny]
    serializer_class = ContributorSerializer

    def get_queryset(self) -> QuerySet[User]:
        return public_credit.contributors()
