from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from core.inputs import from_form
from experts.auth import ApiView
from qc import faults, forms
from qc.api.gate import SendBack
from qc.models import Fault
from workflow.api_base import TaskAction, TaskApiView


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


class Faults(TaskApiView, generics.ListAPIView[Fault]):
    queryset = Fault.objects.none()
    serializer_class = FaultSerializer
    body = from_form(forms.ReportForm, "ReportFault")

    def get_queryset(self) -> QuerySet[Fault]:
        return faults.shown_to(self.access)

    @extend_schema(responses={201: FaultSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Report a fault. Anyone who can see the task may."""
        fault = faults.report(self.task, by=self.user, **self.validated())
        return Response(self.get_serializer(fault).data, status=201)


class VisitorReport(ApiView):
    permission_classes = [AllowAny]
    body = from_form(
        forms.VisitorReportForm,
        task=serializers.CharField(help_text="Its id in the bundle, as domain/name."),
    )

    @extend_schema(responses={204: None})
    def post(self, request: Request) -> Response:
        """Report a fault in a public task. This needs no account."""
        body = self.validated()
        faults.report_as_visitor(faults.public_task(body["task"]), text=body["text"])
        return Response(status=204)


class Dismiss(TaskApiView):
    body = from_form(forms.DismissForm, "DismissFault")

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int, fault: int) -> Response:
        faults.dismiss(self.task, by=self.user, fault=fault, **self.validated())
        return Response(status=204)


class MarkRepaired(TaskApiView):
    body = from_form(forms.RepairedForm)

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int, fault: int) -> Response:
        """Close a report of a true fault that has been mended since."""
        faults.mark_repaired(self.task, by=self.user, fault=fault, **self.validated())
        return Response(status=204)


class Quarantine(TaskAction):
    body = from_form(forms.QuarantineForm)
    service = faults.quarantine


class Lift(TaskAction):
    body = from_form(forms.LiftForm)
    service = faults.lift


class Repair(TaskAction):
    body = SendBack.body
    service = faults.repair
