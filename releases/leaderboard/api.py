from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request

from core.outputs import DataOutput, answers
from experts.auth import AdminView, ApiView
from releases.leaderboard.contamination import MEASURES, Comparison, Gap, compare
from releases.leaderboard.intervals import Estimate
from releases.leaderboard.standings import Standing, standings
from releases.public.queries import find_release
from trials.models import Tier


class EstimateSerializer(DataOutput[Estimate]):
    """A mean with its 95% interval, clustered by task. One task alone gives no interval."""

    shows = ["value", "low", "high"]


class StandingSerializer(DataOutput[Standing]):
    shows = ["harness", "model", "tasks", "variants", "trials"]
    rank = serializers.IntegerField(allow_null=True, help_text="Null if it tried too few.")
    full_pass = EstimateSerializer()
    near_pass = EstimateSerializer(help_text="The share that score 0.95 or more.")
    mean_score = EstimateSerializer()
    cost_usd = EstimateSerializer(allow_null=True)
    seconds = EstimateSerializer(allow_null=True)


class AgentGapSerializer(DataOutput[Gap]):
    shows = ["agent", "public_tasks", "private_tasks", "suspect"]
    public = EstimateSerializer()
    private = EstimateSerializer()
    gap = EstimateSerializer()


class ContaminationSerializer(DataOutput[Comparison]):
    shows = ["clusters", "r"]
    gaps = AgentGapSerializer(many=True)


class TierQuery(serializers.Serializer[Any]):
    tier = serializers.ChoiceField(Tier.choices, required=False)


class MeasureQuery(serializers.Serializer[Any]):
    measure = serializers.ChoiceField(list(MEASURES), default="score")


@extend_schema(parameters=[TierQuery])
class Leaderboard(ApiView, generics.ListAPIView[Any]):
    permission_classes = [AllowAny]
    serializer_class = StandingSerializer

    def get_queryset(self) -> Any:
        return standings(find_release(self.kwargs["number"]), **self.query(TierQuery))


class Contamination(AdminView):
    @answers(ContaminationSerializer, parameters=[MeasureQuery])
    def get(self, request: Request) -> object:
        return compare(self.query(MeasureQuery)["measure"])
