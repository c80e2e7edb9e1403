from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request

from core.inputs import from_form
from core.outputs import ModelOutput, answers
from experts.auth import ApiView
from qc import faults, forms
from qc.api.gate import SendBack
from qc.models import Fault
from workflow.api_base import TaskAction, TaskApiView


class FaultSerializer(ModelOutput[Fault]):
    shows = ["id", "text", "state", "created_at"]
    variant = serializers.CharField(allow_null=True)
    reporter = serializers.SerializerMethodField()
    ruling = serializers.SerializerMethodField()

    def get_reporter(self, fault: Fault) -> str:
        if fault.from_visitor:
            return "A visitor"
        return str(self.context["access"].name(fault.reporter, fault.reporter_kind))

    def get_ruling(self, fault: Fault) -> str:
        return fault.ruling if self.context["access"].sees_hidden else ""


class Faults(TaskApiView, generics.ListAPIView[Fault]):
    serializer_class = FaultSerializer
    body = from_form(forms.ReportForm, "ReportFault")

    def get_queryset(self) -> QuerySet[Fault]:
        return faults.shown_to(self.access)

    @answers(FaultSerializer, 201)
    def post(self, request: Request, pk: int) -> object:
        """Report a fault. Anyone who can see the task may."""
        return faults.report(self.task, by=self.user, **self.validated())


class VisitorReport(ApiView):
    permission_classes = [AllowAny]
    body = from_form(
        forms.VisitorReportForm,
        task=serializers.CharField(help_text="Its id in the bundle, as domain/name."),
    )

    @answers(status=204)
    def post(self, request: Request) -> None:
        """Report a fault in a public task. This needs no account."""
        body = self.validated()
        faults.report_as_visitor(faults.public_task(body["task"]), text=body["text"])


class Dismiss(TaskApiView):
    body = from_form(forms.DismissForm, "DismissFault")

    @answers(status=204)
    def post(self, request: Request, pk: int, fault: int) -> None:
        faults.dismiss(self.task, by=self.user, fault=fault, **self.validated())


class MarkRepaired(TaskApiView):
    body = from_form(forms.RepairedForm)

    @answers(status=204)
    def post(self, request: Request, pk: int, fault: int) -> None:
        """Close a report of a true fault that has been mended since."""
        faults.mark_repaired(self.task, by=self.user, fault=fault, **self.validated())


class Quarantine(TaskAction):
    body = from_form(forms.QuarantineForm)
    service = faults.quarantine


class Lift(TaskAction):
    body = from_form(forms.LiftForm)
    service = faults.lift


class Repair(TaskAction):
    body = SendBack.body
    service = faults.repair
