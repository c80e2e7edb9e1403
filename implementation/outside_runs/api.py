from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import blobs
from core.inputs import from_form
from core.schema import DOWNLOAD
from implementation.outside_runs import services
from implementation.outside_runs.forms import AttachForm
from implementation.outside_runs.models import OutsideRuns
from workflow.api_base import TaskApiView


class OutsideRunsSerializer(serializers.ModelSerializer[OutsideRuns]):
    package = serializers.CharField(source="package.hash")
    report = serializers.JSONField(source="result")

    class Meta:
        model = OutsideRuns
        fields = ["package", "reason", "report", "created_at"]


class Overview(TaskApiView):
    serializer_class = OutsideRunsSerializer
    body = from_form(AttachForm)

    def get(self, request: Request, pk: int) -> Response:
        """The latest runs of the current package that were made elsewhere."""
        if (outside := services.shown_to(self.access)) is None:
            raise Http404
        return Response(self.get_serializer(outside).data)

    @extend_schema(responses={201: OutsideRunsSerializer})
    def post(self, request: Request, pk: int) -> Response:
        fields = self.validated()
        outside = services.attach(self.task, by=self.user, **fields)
        return Response(self.get_serializer(outside).data, status=201)


class Kit(TaskApiView):
    @extend_schema(responses=DOWNLOAD)
    def get(self, request: Request, pk: int) -> FileResponse:
        """The current package, with an agent and an experiment for ALE's runner."""
        return blobs.download(services.read_kit(self.access), f"{self.task.slug}-kit.zip")


class Runs(TaskApiView):
    @extend_schema(responses=DOWNLOAD)
    def get(self, request: Request, pk: int) -> FileResponse:
        """The run folders, as they were uploaded."""
        return blobs.download(*services.read_runs(self.access))
