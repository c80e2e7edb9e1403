from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api import JobSerializer
from core.inputs import from_form
from submissions.api import DraftView
from submissions.assistant import help_requests, proposals
from submissions.assistant.forms import AskForm
from submissions.assistant.models import Consultation, Proposal
from submissions.serializers import DraftSerializer


class ProposalSerializer(serializers.ModelSerializer[Proposal]):
    base = serializers.SerializerMethodField(help_text="Send this back to accept.")

    class Meta:
        model = Proposal
        fields = ["id", "field", "value", "state", "base", "replaced"]

    def get_base(self, proposal: Proposal) -> str:
        return proposals.base_of(proposal, self.context["access"].task.draft)


class ConsultationSerializer(serializers.ModelSerializer[Consultation]):
    """Its remarks and proposals are a model's words."""

    job = JobSerializer()
    proposals = ProposalSerializer(many=True)

    class Meta:
        model = Consultation
        fields = ["id", "kind", "notes", "brief_name", "job", "model", "remarks", "proposals"]


class AcceptProposalSerializer(serializers.Serializer[Any]):
    base = serializers.CharField()


class Consultations(DraftView, generics.ListAPIView[Consultation]):
    queryset = Consultation.objects.none()
    serializer_class = ConsultationSerializer
    body = from_form(AskForm)

    def get_queryset(self) -> QuerySet[Consultation]:
        return self.task.consultations.select_related("job").prefetch_related("proposals")

    @extend_schema(responses={202: ConsultationSerializer})
    def post(self, request: Request, pk: int) -> Response:
        asked = help_requests.ask(self.task, by=self.user, **self.validated())
        return Response(self.get_serializer(asked).data, 202)


class ConsultationDetail(DraftView):
    serializer_class = ConsultationSerializer

    def get_object(self) -> Consultation:
        return get_object_or_404(self.task.consultations, pk=self.kwargs["consultation"])

    def get(self, request: Request, **route: int) -> Response:
        return Response(self.get_serializer(self.get_object()).data)

    def delete(self, request: Request, **route: int) -> Response:
        """Cancel it."""
        help_requests.cancel(self.get_object(), by=self.user)
        return Response(status=204)


class ProposalView(DraftView):
    def get_object(self) -> Proposal:
        return get_object_or_404(Proposal, consultation__task=self.task, pk=self.kwargs["proposal"])


class Accept(ProposalView):
    serializer_class = AcceptProposalSerializer

    @extend_schema(responses=DraftSerializer)
    def post(self, request: Request, **route: int) -> Response:
        proposals.accept(self.get_object(), by=self.user, **self.validated())
        return self.draft_response()


class Dismiss(ProposalView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **route: int) -> Response:
        proposals.dismiss(self.get_object(), by=self.user)
        return Response(status=204)
