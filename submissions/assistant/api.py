from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.inputs import from_form
from core.outputs import ModelOutput, answers
from submissions.api import DraftView
from submissions.assistant import help_requests, proposals
from submissions.assistant.forms import AskForm
from submissions.assistant.models import Consultation, Proposal
from submissions.serializers import DraftSerializer


class ProposalSerializer(ModelOutput[Proposal]):
    shows = ["id", "field", "value", "state", "replaced"]
    base = serializers.SerializerMethodField(help_text="Send this back to accept.")

    def get_base(self, proposal: Proposal) -> str:
        return proposals.base_of(proposal, self.context["access"].task.draft)


class ConsultationSerializer(ModelOutput[Consultation]):
    """Its remarks and proposals are a model's words."""

    shows = ["id", "kind", "notes", "brief_name", "job", "model", "remarks"]
    proposals = ProposalSerializer(many=True)


class AcceptProposalSerializer(serializers.Serializer[Any]):
    base = serializers.CharField()


class Consultations(DraftView, generics.ListAPIView[Consultation]):
    serializer_class = ConsultationSerializer
    body = from_form(AskForm)

    def get_queryset(self) -> QuerySet[Consultation]:
        return self.task.consultations.select_related("job").prefetch_related("proposals")

    @answers(ConsultationSerializer, 202)
    def post(self, request: Request, pk: int) -> object:
        return help_requests.ask(self.task, by=self.user, **self.validated())


class ConsultationDetail(DraftView):
    def get_object(self) -> Consultation:
        return get_object_or_404(self.task.consultations, pk=self.kwargs["consultation"])

    @answers(ConsultationSerializer)
    def get(self, request: Request, **route: int) -> object:
        return self.get_object()

    @answers(status=204)
    def delete(self, request: Request, **route: int) -> None:
        """Cancel it."""
        help_requests.cancel(self.get_object(), by=self.user)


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
    @answers(status=204, request=None)
    def post(self, request: Request, **route: int) -> None:
        proposals.dismiss(self.get_object(), by=self.user)
