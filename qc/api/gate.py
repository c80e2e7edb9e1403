from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from core.inputs import REQUIRED, api_field, from_form
from core.outputs import ModelOutput, answers
from implementation import gate as implementation
from implementation import packages
from implementation.api import RunSerializer
from implementation.models import Caveat
from qc import forms, gate, queries, seating, services
from workflow.api_base import TaskAction, TaskApiView
from workflow.models import Seat, Stage


class QcCaveatSerializer(ModelOutput[Caveat]):
    shows = ["id", "text", "reason"]
    kind = serializers.CharField()


class QcSeatSerializer(ModelOutput[Seat]):
    shows = ["id", "due_at"]
    kind = serializers.CharField()
    name = serializers.SerializerMethodField()
    signed = serializers.SerializerMethodField()

    def get_name(self, seat: Seat) -> str:
        return str(self.context["access"].name(seat.user, seat.kind))

    def get_signed(self, seat: Seat) -> bool:
        return hasattr(seat, "signoff")


class QcSerializer(serializers.Serializer[Any]):
    package = serializers.CharField(allow_null=True, help_text="The hash that a member signs.")
    run = serializers.IntegerField(allow_null=True, help_text="The audit that counts.")
    caveats = QcCaveatSerializer(many=True)
    seats = QcSeatSerializer(many=True)
    blockers = serializers.ListField(child=serializers.CharField())
    quarantined_variants = serializers.ListField(child=serializers.CharField())


class Overview(TaskApiView):
    @answers(QcSerializer)
    def get(self, request: Request, pk: int) -> object:
        """What there is to sign, who sits, and what holds the task back."""
        task = self.task
        shown = self.access.sees_hidden and queries.round_of(task)
        package = packages.current(task) if shown else None
        run = implementation.deciding_run(package) if package else None
        if caveats := list(package.all_caveats()) if package else []:
            self.access.read_hidden(f"the caveats of {package}")
        return {
            "package": package and package.hash,
            "run": run and run.pk,
            "caveats": caveats,
            "seats": queries.seats_shown_to(self.access),
            "blockers": gate.blockers(task) if task.stage == Stage.QC else [],
            "quarantined_variants": queries.quarantined_variants(task),
        }


class Sign(TaskAction):
    """Sign the four checks. The quorum's last signature admits the task."""

    body = from_form(forms.SignForm, checks=REQUIRED)
    service = services.sign


class SendBack(TaskAction):
    body = from_form(forms.SendBackForm)
    service = services.send_back


class Decline(TaskAction):
    body = from_form(forms.DeclineForm, "QcDecline")
    service = seating.decline


class Appoint(TaskAction):
    body = from_form(
        forms.AppointForm,
        "QcAppoint",
        kind=None,
        role=api_field(forms.AppointForm.base_fields["kind"], source="kind"),
    )
    service = seating.appoint


class Replace(TaskApiView):
    @answers(status=204)
    def delete(self, request: Request, pk: int, seat: int) -> None:
        """Take a seat away. The next best person gets it."""
        seating.replace(self.task, by=self.user, seat=seat)


class Rerun(TaskApiView):
    @answers(RunSerializer, 201, request=None)
    def post(self, request: Request, pk: int) -> object:
        """Audit the package again."""
        return services.rerun(self.task, by=self.user)
