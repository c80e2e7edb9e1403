from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from experts.auth import ApiView
from experts.models import Role
from releases.leaderboard.contamination import MEASURES, compare
from releases.leaderboard.standings import standings
from releases.public.queries import find_release
from trials.models import Tier


class EstimateSerializer(serializers.Serializer[Any]):
    """A mean with its 95% interval, clustered by task. One task alone gives no interval."""

    value = serializers.FloatField()
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)


class StandingSerializer(serializers.Serializer[Any]):
    rank = serializers.IntegerField(allow_null=True, help_text="Null if it tried too few.")
    harness = serializers.CharField()
    model = serializers.CharField()
    full_pass = EstimateSerializer()
    near_pass = EstimateSerializer(help_text="The share that score 0.95 or more.")
    mean_score = EstimateSerializer()
    cost_usd = EstimateSerializer(allow_null=True)
    seconds = EstimateSerializer(allow_null=True)
    tasks = serializers.IntegerField()
    variants = serializers.IntegerField()
    trials = serializers.IntegerField()


class AgentGapSerializer(serializers.Serializer[Any]):
    agent = serializers.CharField()
    public = EstimateSerializer()
    private = EstimateSerializer()
    gap = EstimateSerializer()
    public_tasks = serializers.IntegerField()
    private_tasks = serializers.IntegerField()
    suspect = serializers.BooleanField()


class TrackingSerializer(serializers.Serializer[Any]):
    cluster = serializers.CharField()
    agents = serializers.IntegerField()
    public = serializers.FloatField()
    pool = serializers.FloatField()
    error = serializers.FloatField()


class ContaminationSerializer(serializers.Serializer[Any]):
    gaps = AgentGapSerializer(many=True)
    clusters = TrackingSerializer(many=True)
    r = serializers.FloatField(allow_null=True)


class TierQuery(serializers.Serializer[Any]):
    tier = serializers.ChoiceField(Tier.choices, required=False)


class MeasureQuery(serializers.Serializer[Any]):
    measure = serializers.ChoiceField(list(MEASURES), default="score")


class Leaderboard(ApiView):
    filter_backends = []
    permission_classes = [AllowAny]
    serializer_class = StandingSerializer

    @extend_schema(parameters=[TierQuery], responses=StandingSerializer(many=True))
    def get(self, request: Request, number: int) -> Response:
        (query := TierQuery(data=request.query_params)).is_valid(raise_exception=True)
        page = self.paginate_queryset(standings(find_release(number), **query.validated_data))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class Contamination(ApiView):
    role = Role.ADMIN
    serializer_class = ContaminationSerializer

    @extend_schema(parameters=[MeasureQuery])
    def get(self, request: Request) -> Response:
        (query := MeasureQuery(data=request.query_params)).is_valid(raise_exception=True)
        return Response(self.get_serializer(compare(query.validated_data["measure"])).data)
