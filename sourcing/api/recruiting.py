from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from core.inputs import from_form
from experts.auth import ApiView
from experts.models import Role
from sourcing import commissions, coverage
from sourcing.forms import CommissionForm
from taxonomy.api import ClusterSerializer, TextListField
from taxonomy.models import Subfield
from workflow.api_base import TaskSerializer
from workflow.models import Task


class CoverageSerializer(serializers.Serializer[Any]):
    subfield = serializers.CharField(source="subfield.id")
    name = serializers.CharField(source="subfield.name")
    target = serializers.IntegerField(source="subfield.target")
    tasks = serializers.DictField(child=serializers.IntegerField())
    gap = serializers.IntegerField()
    experts = serializers.IntegerField()
    reviewers = serializers.IntegerField()
    qc_members = serializers.IntegerField()
    invited = serializers.IntegerField()
    uncovered_reviews = serializers.IntegerField()
    experts_needed = serializers.IntegerField()
    reviewers_needed = serializers.IntegerField()
    qc_members_needed = serializers.IntegerField()


class WantedSerializer(serializers.ModelSerializer[Subfield]):
    cluster = ClusterSerializer()
    software = TextListField()

    class Meta:
        model = Subfield
        fields = ["id", "name", "cluster", "description", "software"]


class CoverageList(ApiView, generics.ListAPIView[Any]):
    serializer_class = CoverageSerializer
    filter_backends = []

    def get_queryset(self) -> Any:
        return coverage.coverage(self.user)


class Recruiting(CoverageList):
    """The subfields that need people, the most urgent first."""

    def get_queryset(self) -> Any:
        return coverage.recruiting(self.user)


class Wanted(generics.ListAPIView[Any]):
    permission_classes = [AllowAny]
    serializer_class = WantedSerializer
    filter_backends = []

    def get_queryset(self) -> Any:
        return coverage.wanted()


class Commissions(ApiView, generics.ListAPIView[Task]):
    role = Role.ADMIN
    queryset = Task.objects.none()
    serializer_class = TaskSerializer
    body = from_form(CommissionForm)

    def get_queryset(self) -> QuerySet[Task]:
        return commissions.commissions(self.user)

    @extend_schema(responses={201: TaskSerializer})
    def post(self, request: Request) -> Response:
        task = commissions.commission(by=self.user, **self.validated())
        return Response(TaskSerializer(task).data, status=201)
