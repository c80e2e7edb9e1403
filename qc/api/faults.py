from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from core.api import ProseField
from experts.auth import ApiView
from qc import faults
from qc.api.fields import VariantField
from qc.api.gate import SendBackSerializer
from qc.models import Fault
from workflow.api_base import MoveSerializer, TaskAction, TaskApiView


class FaultSerializer(serializers.ModelSerializer[Fault]):
    variant = serializers.CharField(allow_null=True)
    reporter = serializers.SerializerMethodField()
    ruling = serializers.SerializerMethodField()

    class Meta:
        model = Fault
        fields = ["id", "variant", "reporter", "text", "state", "ruling", "created_at"]

    def get_reporter(self, fault: Fault) -> str:
        if fault.from_visitor:
            return "A visitor"
        return str(self.context["access"].name(fault.reporter, fault.reporter_kind))

    def get_ruling(self, fault: Fault) -> str:
        return fault.ruling if self.context["access"].sees_hidden else ""


class ReportFaultSerializer(serializers.Serializer[Any]):
    text = ProseField()
    variant = VariantField("Left out, the whole task.")


class VisitorReportSerializer(serializers.Serializer[Any]):
    task = serializers.CharField(help_text="Its id in the bundle, as domain/name.")
    text = ProseField(max_length=faults.VISITORS_TEXT)


class DismissFaultSerializer(serializers.Serializer[Any]):
    reason = ProseField()


class LiftSerializer(MoveSerializer):
    reason = ProseField()
    variant = VariantField("Left out, the whole task.")


class QuarantineSerializer(LiftSerializer):
    fault = serializers.IntegerField(
        required=False, max_value=2**31, help_text="The one report to uphold. Left out, all on it."
    )


class Faults(TaskApiView, generics.ListAPIView[Fault]):
    queryset = Fault.objects.none()
    serializer_class = FaultSerializer

    def get_queryset(self) -> QuerySet[Fault]:
        return faults.shown_to(self.access)

    @extend_schema(request=ReportFaultSerializer, responses={201: FaultSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Report a fault. Anyone who can see the task may."""
        fault = faults.report(self.task, by=self.user, **self.validated(ReportFaultSerializer))
        return Response(self.get_serializer(fault).data, status=201)


class VisitorReport(ApiView):
    permission_classes = [AllowAny]
    serializer_class = VisitorReportSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Request) -> Response:
        """Report a fault in a public task. This needs no account."""
        body = self.validated()
        faults.report_as_visitor(faults.public_task(body["task"]), text=body["text"])
        return Response(status=204)


class Dismiss(TaskApiView):
    serializer_class = DismissFaultSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int, fault: int) -> Response:
        faults.dismiss(self.task, by=self.user, fault=fault, **self.validated())
        return Response(status=204)


class MarkRepaired(TaskApiView):
    serializer_class = DismissFaultSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int, fault: int) -> Response:
        """Close a report of a true fault that has been mended since."""
        faults.mark_repaired(self.task, by=self.user, fault=fault, **self.validated())
        return Response(status=204)


class Quarantine(TaskAction):
    serializer_class = QuarantineSerializer
    service = faults.quarantine


class Lift(TaskAction):
    serializer_class = LiftSerializer
    service = faults.lift


class Repair(TaskAction):
    serializer_class = SendBackSerializer
    service = faults.repair
