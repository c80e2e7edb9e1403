from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from experts.auth import ApiView
from experts.models import Role, User
from funnel import gates, public_credit, verdicts
from workflow.access import judgeable_tasks


def seconds(help_text: str) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=f"{help_text} In seconds.")


class FunnelSourcingSerializer(serializers.Serializer[Any]):
    invited = serializers.IntegerField()
    unvetted = serializers.IntegerField()
    vetted = serializers.IntegerField()
    median_to_join = seconds("From an expert's invitation to their account.")


class FunnelStepSerializer(serializers.Serializer[Any]):
    stage = serializers.CharField()
    reached = serializers.IntegerField()
    now = serializers.IntegerField()
    median_wait = seconds("Of the tasks that are there now.")
    longest_wait = seconds("Of the tasks that are there now.")
    median_stay = seconds("Of the stays that have ended.")


class FunnelVerdictSerializer(serializers.Serializer[Any]):
    origin = serializers.CharField()
    verdict = serializers.CharField(help_text="The latest, or empty.")
    tasks = serializers.IntegerField()
    variants = serializers.DictField(child=serializers.IntegerField(), help_text="By pool.")


class FunnelSerializer(serializers.Serializer[Any]):
    sourcing = FunnelSourcingSerializer()
    steps = FunnelStepSerializer(many=True)
    verdicts = FunnelVerdictSerializer(many=True)


class ContributorSerializer(serializers.ModelSerializer[User]):
    wrote = serializers.BooleanField(help_text="Is an author of an admitted task.")
    helped = serializers.BooleanField(help_text="Has reviewed, built or checked a task.")

    class Meta:
        model = User
        fields = ["name", "affiliation", "wrote", "helped"]


class Funnel(ApiView):
    role = Role.ADMIN
    serializer_class = FunnelSerializer

    def get(self, request: Request) -> Response:
        """Without the tasks that you wrote, or with which you are in conflict."""
        tasks = judgeable_tasks(self.user)
        funnel = {
            "sourcing": gates.sourcing(),
            "steps": gates.steps(tasks),
            "verdicts": verdicts.rows(tasks),
        }
        return Response(self.get_serializer(funnel).data)


class Contributors(generics.ListAPIView[User]):
    permission_classes = [AllowAny]
    queryset = User.objects.none()
    serializer_class = ContributorSerializer

    def get_queryset(self) -> QuerySet[User]:
        return public_credit.contributors()
