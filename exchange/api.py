from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import blobs
from core.api import JobSerializer
from core.errors import Invalid
from core.inputs import FormSerializer, from_form
from core.logs import LogView
from core.models import Job
from core.schema import DOWNLOAD
from exchange import exports, forms, imports
from exchange.models import Export, Import, Outcome
from experts.auth import ApiView
from experts.models import Role
from workflow.access import visible_tasks


def texts() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField())


class ImportLineSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    outcome = serializers.ChoiceField(Outcome.choices)
    title = serializers.CharField()
    task = serializers.IntegerField(allow_null=True)
    subfield = serializers.CharField()
    variants = texts()
    tiers = texts()
    has_data = serializers.BooleanField()
    flags = texts()
    notes = texts()


class ImportTermsSerializer(FormSerializer):
    form = forms.TermsForm
    # Nullable, or a form that leaves it out would be read as "never public".
    ever_public = serializers.BooleanField(allow_null=True, help_text="True is permanent.")

    def validate_ever_public(self, answer: bool | None) -> bool:
        if answer is None:
            raise serializers.ValidationError("Say whether these tasks have ever been public.")
        return answer


class ImportSerializer(serializers.ModelSerializer[Import]):
    job = JobSerializer()
    terms = ImportTermsSerializer(allow_null=True, help_text="Null until it is confirmed.")

    class Meta:
        model = Import
        fields = ["id", "name", "job", "terms"]


class ImportDetailSerializer(ImportSerializer):
    report = ImportLineSerializer(many=True)

    class Meta(ImportSerializer.Meta):
        fields = [*ImportSerializer.Meta.fields, "report"]


class ExportSerializer(serializers.ModelSerializer[Export]):
    job = JobSerializer()
    sha256 = serializers.CharField(source="archive_id", allow_null=True)
    left_out = serializers.DictField(child=serializers.CharField())

    class Meta:
        model = Export
        fields = ["id", "format", "recipient", "job", "sha256", "left_out"]


class ImportLog(ApiView, LogView):
    role = Role.ADMIN

    def get_job(self) -> Job:
        return get_object_or_404(Import, pk=self.kwargs["pk"]).job


class ExportLog(ApiView, LogView):
    def get_job(self) -> Job:
        return get_object_or_404(exports.exports_of(self.user), pk=self.kwargs["pk"]).job


class ImportView(ApiView):
    role = Role.ADMIN
    queryset = Import.objects.select_related("job")


class Imports(ImportView, generics.ListAPIView[Import]):
    serializer_class = ImportSerializer
    body = from_form(forms.UploadForm, "ImportUpload")

    @extend_schema(responses={202: ImportSerializer})
    def post(self, request: Request) -> Response:
        """Upload a tree. When its job is done, its report is the preview."""
        upload = imports.upload(by=self.user, **self.validated())
        return Response(self.get_serializer(upload).data, status=202)


class ImportDetail(ImportView, generics.RetrieveAPIView[Import]):
    serializer_class = ImportDetailSerializer


class Confirm(ImportView):
    serializer_class = ImportTermsSerializer

    @extend_schema(responses={202: ImportSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Import what the preview showed. When the new job is done, the report says what it did."""
        upload = imports.confirm(self.get_object(), by=self.user, **self.validated())
        return Response(ImportSerializer(upload).data, status=202)


class ExportView(ApiView):
    queryset = Export.objects.none()
    serializer_class = ExportSerializer

    def get_queryset(self) -> QuerySet[Export]:
        return exports.exports_of(self.user)


class Exports(ExportView, generics.ListAPIView[Export]):
    body = from_form(
        forms.ExportForm,
        "NewExport",
        tasks=serializers.ListField(
            child=serializers.IntegerField(min_value=1, max_value=2**31), allow_empty=False
        ),
        recipient={"default": "", "allow_blank": True},
    )

    @extend_schema(responses={202: ExportSerializer})
    def post(self, request: Request) -> Response:
        fields = self.validated()
        wanted = set(fields.pop("tasks"))
        tasks = visible_tasks(self.user).filter(pk__in=wanted)
        if missing := wanted - set(tasks.values_list("pk", flat=True)):
            raise Invalid(f"There is no task {min(missing)}, or you may not see it.")
        export = exports.request(tasks, by=self.user, **fields)
        return Response(self.get_serializer(export).data, status=202)


class ExportDetail(ExportView, generics.RetrieveAPIView[Export]):
    pass


class Archive(ExportView):
    @extend_schema(responses=DOWNLOAD)
    def get(self, request: Request, pk: int) -> FileResponse:
        """Each download is recorded as an exposure of every task in it."""
        return blobs.download(*exports.deliver(self.get_object(), by=self.user))
