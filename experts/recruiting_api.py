"""The API for applications and for lists of invitations."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import AllowAny
from rest_framework.request import Request

from core.inputs import api_field, from_form
from core.outputs import DataOutput, ModelOutput, answers
from experts import applications, forms, invitation_lists, queries
from experts.api import DeliverySerializer, InvitationSerializer, VetterView
from experts.auth import AdminView, ApiView
from experts.models import Application, User


class ApplicationSerializer(ModelOutput[Application]):
    shows = ["id", *forms.ApplicationForm.base_fields, "state", "approved_subfields", "note"]
    shows += ["created_at", "decided_at"]
    delivery = serializers.SerializerMethodField(help_text="Of a refusal, or of the invitation.")
    link = serializers.SerializerMethodField(help_text="The invitation's, if you may pass it on.")

    @extend_schema_field(DeliverySerializer(allow_null=True))
    def get_delivery(self, application: Application) -> Any:
        told = application.invitation or application
        return DeliverySerializer(told.delivery).data if told.mail else None

    def get_link(self, application: Application) -> str:
        found = application.invitation
        return found.link if found and found.is_shown_to(self.context["request"].user) else ""


class UnvettedSerializer(ModelOutput[User]):
    shows = ["id", "name", "affiliation", "subfields", "joined_at"]


class InvitationRowSerializer(DataOutput[invitation_lists.Row]):
    shows = ["email", "name", "affiliation", "roles", "outcome", "message"]
    number = serializers.IntegerField(help_text="As the spreadsheet shows it.")
    subfields = api_field(forms.SubfieldsField())


class InvitationTicketSerializer(serializers.Serializer[Any]):
    ticket = serializers.CharField(help_text="Stands for a preview's rows marked `invite`.")


class InvitationPreviewSerializer(InvitationTicketSerializer):
    rows = InvitationRowSerializer(many=True)
    ignored_columns = serializers.ListField(child=serializers.CharField())


class Apply(ApiView):
    permission_classes = [AllowAny]
    body = from_form(forms.ApplicationForm, "Apply")

    @answers(status=202)
    def post(self, request: Request) -> None:
        user = request.user if isinstance(request.user, User) else None
        applications.apply(user=user, **self.validated())


class ApplicationView(VetterView):
    def get_queryset(self) -> QuerySet[Application]:
        return queries.applications(self.user, self.request.query_params.get("state", ""))


@extend_schema(parameters=[OpenApiParameter("state", enum=Application.State.values)])
class Applications(ApplicationView, generics.ListAPIView[Application]):
    serializer_class = ApplicationSerializer


class Approve(ApplicationView):
    body = from_form(forms.DecisionForm, "ApplicationApprove")

    @answers(ApplicationSerializer)
    def post(self, request: Request, pk: int) -> object:
        return applications.approve(self.get_object(), by=self.user, **self.validated())


class Decline(ApplicationView):
    body = from_form(
        forms.DecisionForm,
        "ApplicationDecline",
        subfields=None,
        tell=serializers.BooleanField(default=True, help_text="Mail the applicant."),
    )

    @answers(ApplicationSerializer)
    def post(self, request: Request, pk: int) -> object:
        return applications.decline(self.get_object(), by=self.user, **self.validated())


class Unvetted(VetterView, generics.ListAPIView[User]):
    serializer_class = UnvettedSerializer

    def get_queryset(self) -> QuerySet[User]:
        return queries.awaiting_vetting(self.user).prefetch_related("subfields")


class PreviewList(AdminView):
    parser_classes = [MultiPartParser]
    body = from_form(forms.InvitationListForm, file={"help_text": "CSV, TSV or XLSX."})

    @answers(InvitationPreviewSerializer)
    def post(self, request: Request) -> object:
        return invitation_lists.preview(by=self.user, **self.validated())


class SendList(AdminView):
    serializer_class = InvitationTicketSerializer
    pagination_class = None

    @answers(InvitationSerializer, 201, many=True)
    def post(self, request: Request) -> object:
        return invitation_lists.send(by=self.user, **self.validated())
