"""The API for applications and for lists of invitations."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from core.inputs import api_field, from_form
from experts import applications, forms, invitation_lists, queries
from experts.api import InvitationSerializer, RolesField, VetterView
from experts.auth import ApiView
from experts.models import Application, Role, User


class ApplicationSerializer(serializers.ModelSerializer[Application]):
    class Meta:
        model = Application
        fields = ["id", *forms.ApplicationForm.base_fields, "state", "approved_subfields", "note"]
        fields += ["created_at", "decided_at"]


class UnvettedSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = ["id", "name", "affiliation", "subfields", "joined_at"]


class InvitationRowSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(help_text="As the spreadsheet shows it.")
    email = serializers.CharField()
    name = serializers.CharField()
    affiliation = serializers.CharField()
    roles = RolesField()
    subfields = api_field(forms.SubfieldsField())
    outcome = serializers.ChoiceField(["invite", "skip", "fault"])
    message = serializers.CharField()


class InvitationTicketSerializer(serializers.Serializer[Any]):
    ticket = serializers.CharField(help_text="Stands for a preview's rows marked `invite`.")


class InvitationPreviewSerializer(InvitationTicketSerializer):
    rows = InvitationRowSerializer(many=True)
    ignored_columns = serializers.ListField(child=serializers.CharField())


class Apply(ApiView):
    permission_classes = [AllowAny]
    body = from_form(forms.ApplicationForm, "Apply")

    @extend_schema(responses={202: None})
    def post(self, request: Request) -> Response:
        user = request.user if isinstance(request.user, User) else None
        applications.apply(user=user, **self.validated())
        return Response(status=202)


class ApplicationView(VetterView):
    queryset = Application.objects.none()

    def get_queryset(self) -> QuerySet[Application]:
        return queries.applications(self.user, self.request.query_params.get("state", ""))


@extend_schema(parameters=[OpenApiParameter("state", enum=Application.State.values)])
class Applications(ApplicationView, generics.ListAPIView[Application]):
    serializer_class = ApplicationSerializer


class Approve(ApplicationView):
    body = from_form(forms.DecisionForm, "ApplicationApprove")

    @extend_schema(responses=ApplicationSerializer)
    def post(self, request: Request, pk: int) -> Response:
        approved = applications.approve(self.get_object(), by=self.user, **self.validated())
        return Response(ApplicationSerializer(approved).data)


class Decline(ApplicationView):
    body = from_form(
        forms.DecisionForm,
        "ApplicationDecline",
        subfields=None,
        tell=serializers.BooleanField(default=True, help_text="Mail the applicant."),
    )

    @extend_schema(responses=ApplicationSerializer)
    def post(self, request: Request, pk: int) -> Response:
        declined = applications.decline(self.get_object(), by=self.user, **self.validated())
        return Response(ApplicationSerializer(declined).data)


class Unvetted(VetterView, generics.ListAPIView[User]):
    queryset = User.objects.none()
    serializer_class = UnvettedSerializer

    def get_queryset(self) -> QuerySet[User]:
        return queries.awaiting_vetting(self.user).prefetch_related("subfields")


class PreviewList(ApiView):
    role = Role.ADMIN
    parser_classes = [MultiPartParser]
    body = from_form(forms.InvitationListForm, file={"help_text": "CSV, TSV or XLSX."})

    @extend_schema(responses=InvitationPreviewSerializer)
    def post(self, request: Request) -> Response:
        preview = invitation_lists.preview(by=self.user, **self.validated())
        return Response(InvitationPreviewSerializer(preview).data)


class SendList(ApiView):
    role = Role.ADMIN
    serializer_class = InvitationTicketSerializer
    pagination_class = None
    filter_backends = []

    @extend_schema(responses={201: InvitationSerializer(many=True)})
    def post(self, request: Request) -> Response:
        sent = invitation_lists.send(by=self.user, **self.validated())
        return Response(InvitationSerializer(sent, many=True).data, status=201)
