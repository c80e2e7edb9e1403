from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import blobs
from core.errors import Refused
from core.inputs import from_form
from core.outputs import DataOutput
from core.schema import DOWNLOAD
from engine.audit.report import Finding
from engine.prompts.reading import Term
from implementation import gate, packages, runs
from implementation.api import RunSerializer
from implementation.audits import comparison, queries, services
from implementation.audits.forms import CorrectionForm, WaiverForm
from implementation.models import Caveat, Run
from implementation.queries import package_for, packages_for, run_for
from workflow.api_base import TaskApiView

CorrectionSerializer = from_form(CorrectionForm)
WaiveSerializer = from_form(WaiverForm, "Waive")


class FindingSerializer(DataOutput[Finding]):
    shows = ["id", "blocking", "variant", "message", "cause"]
    code = serializers.CharField()
    mend = serializers.CharField(help_text="What is likely to mend it.")
    others = serializers.SerializerMethodField(help_text="Other signs of the same cause.")

    def get_others(self, finding: Finding) -> list[str]:
        return [other.message for other in finding.others]


class TermSerializer(DataOutput[Term]):
    shows = ["kind", "meaning", "file", "field", "holds", "sentence", "source"]


class FindingDetailSerializer(serializers.Serializer[Any]):
    finding = FindingSerializer()
    files = serializers.SerializerMethodField(help_text="Its file and diff among the run's files.")
    waived_because = serializers.CharField(source="waiver.reason", default=None)

    def get_files(self, shown: queries.Shown) -> list[str]:
        finding = shown.finding
        return [finding.file_path] * shown.has_file + [finding.diff_path] * shown.has_diff


class RunFileSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    hash = serializers.CharField()
    size = serializers.IntegerField()


class WaiverSerializer(serializers.ModelSerializer[Caveat]):
    package = serializers.CharField(source="package.hash")

    class Meta:
        model = Caveat
        fields = ["id", "package", "key", "text", "reason", "created_at"]


class UncheckedSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    text = serializers.CharField()
    settled_because = serializers.CharField(source="caveat.reason", allow_null=True)


class RunChangeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    old = serializers.CharField(allow_null=True)
    new = serializers.CharField(allow_null=True)


class RunComparisonSerializer(serializers.Serializer[Any]):
    fixed = FindingSerializer(many=True)
    not_rechecked = FindingSerializer(many=True, help_text="The later run did not look for them.")
    found = FindingSerializer(many=True)
    remaining = FindingSerializer(many=True)
    scores = RunChangeSerializer(many=True)
    tolerances = RunChangeSerializer(many=True)
    files = RunChangeSerializer(many=True)
    software = RunChangeSerializer(many=True)


class RunApiView(TaskApiView):
    @property
    def run(self) -> Run:
        return run_for(self.access, self.kwargs["run_id"])


class Findings(RunApiView, generics.ListAPIView[Any]):
    queryset = Run.objects.none()
    serializer_class = FindingDetailSerializer

    def get_queryset(self) -> Any:
        run = self.run
        self.access.read_hidden(f"the findings of a run of {run.package}")
        return queries.findings(self.access, run)


class Waive(RunApiView):
    @extend_schema(request=WaiveSerializer, responses={201: WaiverSerializer})
    def post(self, request: Request, pk: int, run_id: int, finding_id: str) -> Response:
        """Let the package pass gate 4 in spite of this finding, if QC countersigns the reason."""
        run = self.run
        waiver = services.waive(run, finding_id, by=self.user, **self.validated(WaiveSerializer))
        return Response(WaiverSerializer(waiver).data, status=201)


class Reading(RunApiView, generics.ListAPIView[Any]):
    queryset = Run.objects.none()
    serializer_class = TermSerializer

    def get_queryset(self) -> Any:
        run = self.run
        self.access.read_hidden(f"what a run of {run.package} understood")
        return run.report.reading if run.report else []


class Corrections(TaskApiView, generics.ListAPIView[Any]):
    queryset = Run.objects.none()
    serializer_class = TermSerializer

    def get_queryset(self) -> Any:
        package = package_for(self.access, self.kwargs["hash"])
        self.access.read_hidden(f"the corrections of {package}")
        return packages.corrections(package)

    @extend_schema(request=CorrectionSerializer, responses={201: RunSerializer})
    def post(self, request: Request, pk: int, hash: str) -> Response:
        """Say what the task's words state. It makes a new package, and audits that."""
        fields = self.validated(CorrectionSerializer)
        run = services.correct(self.task, by=self.user, package=hash, **fields)
        return Response(RunSerializer(run).data, status=201)


class TakeBack(TaskApiView):
    @extend_schema(responses=RunSerializer)
    def delete(self, request: Request, pk: int, hash: str, number: int) -> Response:
        """Remove a correction, counted from 1. It makes a new package, and audits that."""
        run = services.take_back(self.task, by=self.user, package=hash, number=number)
        return Response(RunSerializer(run).data)


class Waivers(TaskApiView, generics.ListAPIView[Caveat]):
    queryset = Caveat.objects.none()
    serializer_class = WaiverSerializer

    def get_queryset(self) -> QuerySet[Caveat]:
        self.access.read_hidden("the waived findings")
        waivers = Caveat.objects.filter(kind=Caveat.Kind.WAIVER).select_related("package")
        return waivers.filter(package__in=packages_for(self.access))


class Unchecked(TaskApiView, generics.ListAPIView[Any]):
    queryset = Run.objects.none()
    serializer_class = UncheckedSerializer

    def get_queryset(self) -> Any:
        package = package_for(self.access, self.kwargs["hash"])
        self.access.read_hidden(f"what was not checked of {package}")
        return gate.remainder(package)


class Settle(TaskApiView):
    @extend_schema(request=WaiveSerializer, responses={201: WaiverSerializer})
    def post(self, request: Request, pk: int, hash: str, item_id: str) -> Response:
        """Let the package pass gate 4 with this unchecked, if QC countersigns the reason."""
        fields = self.validated(WaiveSerializer)
        caveat = services.settle(self.task, by=self.user, package=hash, item_id=item_id, **fields)
        return Response(WaiverSerializer(caveat).data, status=201)


class Files(RunApiView, generics.ListAPIView[Any]):
    queryset = Run.objects.none()
    serializer_class = RunFileSerializer

    def get_queryset(self) -> Any:
        files = blobs.load(self.run.files)
        return [{"path": path, "hash": b.hash, "size": b.size} for path, b in files.items()]


class File(RunApiView):
    @extend_schema(operation_id="tasks_runs_file_download", responses=DOWNLOAD)
    def get(self, request: Request, pk: int, run_id: int, path: str) -> FileResponse:
        return blobs.download(queries.read_file(self.access, self.run, path).open(), path)


class Cancel(RunApiView):
    @extend_schema(request=None, responses=RunSerializer)
    def post(self, request: Request, pk: int, run_id: int) -> Response:
        runs.cancel(self.run, by=self.user)
        return Response(RunSerializer(self.run).data)


class Repeat(RunApiView):
    @extend_schema(request=None, responses={201: RunSerializer})
    def post(self, request: Request, pk: int, run_id: int) -> Response:
        """Run the same package again, if it is still the current one."""
        return Response(RunSerializer(runs.repeat(self.run, by=self.user)).data, status=201)


class Compare(RunApiView):
    serializer_class = RunComparisonSerializer

    def get(self, request: Request, pk: int, run_id: int, other_id: int) -> Response:
        """What changed from this run to the other."""
        old, new = self.run, run_for(self.access, other_id)
        if not (old.report and new.report):
            raise Refused("Only runs that ended with a report can be compared.")
        self.access.read_hidden(f"the reports of runs of {old.package} and {new.package}")
        return Response(RunComparisonSerializer(comparison.compare(old, new)).data)
