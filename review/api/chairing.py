"""Work across tasks: the chair's table, verdicts and assignment in bulk, and workloads."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api import JobSerializer
from core.inputs import from_form
from experts.auth import ApiView
from experts.models import Role
from review import chair_table, decisions, workload
from review.assignment import bulk_previews, services
from review.forms import BulkDecisionForm
from review.models import Batch, Round, Verdict


class BallotSerializer(serializers.Serializer[Any]):
    reviewer = serializers.CharField()
    vote = serializers.ChoiceField(Verdict.choices, allow_null=True)


class RowSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="round.pk")
    task = serializers.IntegerField(source="round.task_id")
    title = serializers.CharField(source="round.task.title")
    subfield = serializers.CharField(source="round.task.subfield_id", allow_null=True)
    number = serializers.IntegerField(source="round.number")
    state = serializers.CharField(help_text="The verdict, once there is one.")
    ballots = BallotSerializer(many=True)
    chair = serializers.CharField()
    mean = serializers.FloatField(source="round.mean", allow_null=True)
    spread = serializers.IntegerField(source="round.spread")
    split = serializers.BooleanField(source="round.is_split")
    opened_at = serializers.DateTimeField(source="round.opened_at")
    due_at = serializers.DateTimeField(source="round.due_at", allow_null=True)
    overdue = serializers.BooleanField()


class TableView(ApiView):
    queryset = Round.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = chair_table.RoundFilter

    def get_queryset(self) -> QuerySet[Round]:
        return chair_table.listed(self.user)


class Table(TableView):
    @extend_schema(responses=RowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The rounds that you chair; for an admin, all those of which you are independent."""
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        return self.get_paginated_response(
            RowSerializer(chair_table.rows(page or []), many=True).data
        )


class Export(TableView):
    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY}, filters=True)
    def get(self, request: Request, extension: str) -> HttpResponse:
        found = chair_table.RoundFilter(request.query_params, self.get_queryset())
        return chair_table.export(found, extension, by=self.user)


class BulkOutcomeSerializer(serializers.Serializer[Any]):
    round = serializers.IntegerField(source="round.pk")
    refusal = serializers.CharField()
    subject = serializers.CharField()
    body = serializers.CharField()


class DecideMany(ApiView):
    body = from_form(
        BulkDecisionForm,
        rounds=serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=2**31)),
        confirm=serializers.BooleanField(
            default=False, help_text="Without it, only a preview. With it, just what that showed."
        ),
    )
    pagination_class = None
    filter_backends = []

    @extend_schema(responses=BulkOutcomeSerializer(many=True))
    def post(self, request: Request) -> Response:
        outcomes = decisions.decide_many(by=self.user, **self.validated())
        return Response(BulkOutcomeSerializer(outcomes, many=True).data)


class PlaceSerializer(serializers.Serializer[Any]):
    user = serializers.IntegerField(source="person.pk")
    name = serializers.CharField(source="person.name")
    kind = serializers.CharField()
    affinity = serializers.IntegerField(help_text="Out of 100.")
    held = serializers.BooleanField()


class PlannedSerializer(serializers.Serializer[Any]):
    task = serializers.IntegerField(source="round.task_id")
    places = PlaceSerializer(many=True)
    empty = serializers.IntegerField()


class BatchSerializer(serializers.ModelSerializer[Batch]):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Batch
        fields = ["id", "state", "job", "created_at"]


class BatchDetailSerializer(BatchSerializer):
    plan = serializers.SerializerMethodField()

    class Meta(BatchSerializer.Meta):
        fields = [*BatchSerializer.Meta.fields, "plan"]

    @extend_schema_field(PlannedSerializer(many=True))
    def get_plan(self, batch: Batch) -> Any:
        return PlannedSerializer(bulk_previews.planned(batch), many=True).data


class BatchView(ApiView):
    role = Role.ADMIN
    queryset = Batch.objects.none()

    def get_queryset(self) -> QuerySet[Batch]:
        return bulk_previews.batches(self.user)


class Batches(BatchView, generics.ListAPIView[Batch]):
    serializer_class = BatchSerializer

    @extend_schema(request=None, responses={201: BatchDetailSerializer})
    def post(self, request: Request) -> Response:
        """Preview an assignment of every empty seat."""
        return Response(BatchDetailSerializer(services.preview(by=self.user)).data, 201)


class BatchDetail(BatchView, generics.RetrieveAPIView[Batch]):
    serializer_class = BatchDetailSerializer


class BatchAction(BatchView):
    service: Callable[..., None]

    @extend_schema(request=None, responses={202: BatchSerializer})
    def post(self, request: Request, pk: int) -> Response:
        type(self).service(self.get_object(), by=self.user)
        return Response(BatchSerializer(self.get_object()).data, 202)


class ApplyBatch(BatchAction):
    service = services.apply


class UndoBatch(BatchAction):
    service = services.undo


class WorkloadSerializer(serializers.Serializer[Any]):
    user = serializers.IntegerField(source="person.pk")
    name = serializers.CharField(source="person.name")
    load = serializers.IntegerField()
    away = serializers.BooleanField()
    open = serializers.IntegerField()
    chairing = serializers.IntegerField()
    overdue = serializers.IntegerField()
    done = serializers.IntegerField()
    declined = serializers.IntegerField()
    median_days = serializers.FloatField(allow_null=True)


class AgreementSerializer(serializers.Serializer[Any]):
    measure = serializers.CharField()
    alpha = serializers.FloatField(allow_null=True, help_text="Krippendorff's, ordinal.")
    rounds = serializers.IntegerField()


class StatisticsSerializer(serializers.Serializer[Any]):
    reviewers = WorkloadSerializer(many=True)
    agreement = AgreementSerializer(many=True)


class Statistics(ApiView):
    serializer_class = StatisticsSerializer

    def get(self, request: Request) -> Response:
        found = {
            "reviewers": workload.workloads(self.user),
            "agreement": workload.agreement(self.user),
        }
        return Response(StatisticsSerializer(found).data)
