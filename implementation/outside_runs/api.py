from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request

from core.inputs import from_form
from core.outputs import ModelOutput, answers
from implementation.outside_runs import services
from implementation.outside_runs.forms import AttachForm
from implementation.outside_runs.models import OutsideRuns
from workflow.api_base import TaskApiView


class OutsideRunsSerializer(ModelOutput[OutsideRuns]):
    shows = ["reason", "created_at"]
    package = serializers.CharField(source="package.hash")
    report = serializers.JSONField(source="result")


class Overview(TaskApiView):
    body = from_form(AttachForm)

    @answers(OutsideRunsSerializer)
    def get(self, request: Request, pk: int) -> object:
        """The latest runs of the current package that were made elsewhere."""
        if (outside := services.shown_to(self.access)) is None:
            raise Http404
        return outside

    @answers(OutsideRunsSerializer, 201)
    def post(self, request: Request, pk: int) -> object:
        fields = self.validated()
        return services.attach(self.task, by=self.user, **fields)
