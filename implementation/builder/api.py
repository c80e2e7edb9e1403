from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.inputs import REQUIRED, from_form
from core.outputs import DataOutput, JobSerializer, ModelOutput, answers
from engine.builder import requirements
from implementation.builder import builds, examples, forms, proposed_checks, queries, services
from implementation.builder.graders import Grader
from implementation.builder.models import Build, Tryout
from implementation.builder.schema import SpecField
from implementation.models import Package
from workflow.access import Access
from workflow.api_base import TaskApiView

SPEC = "See docs/reference/graders.md. Empty where an engineer is to write the grader."
ANY_VERSION = {"default": "", "help_text": "If given, it must be the current one."}


class GraderAuditSerializer(ModelOutput[Build]):
    job = JobSerializer(help_text="The build. Its error says why the checks cannot be built.")
    run = serializers.IntegerField(source="run.pk", allow_null=True)
    verdict = serializers.CharField(source="run.verdict", allow_null=True)
    finished = serializers.SerializerMethodField()

    def get_finished(self, build: Build) -> bool:
        return build.open_job is None


class GraderSpecSerializer(serializers.Serializer[Any]):
    spec = SpecField(help_text=SPEC)


class GraderExampleSerializer(DataOutput[queries.Judged]):
    shows = ["variant", "is_misjudged"]
    id = serializers.IntegerField(source="example.pk")
    name = serializers.CharField(source="example.name")
    is_right = serializers.BooleanField(source="example.is_right")
    files = serializers.DictField(source="example.files", child=serializers.CharField())
    score = serializers.FloatField(allow_null=True, help_text="In the audit of these checks.")


class CheckNotesSerializer(DataOutput[queries.Listed]):
    shows = ["secrets"]
    title = serializers.CharField(source="check.title")
    notes = serializers.ListField(source="advice.notes", child=serializers.CharField())
    refusal = serializers.CharField(source="advice.refusal", help_text="Why it cannot be built.")
    drafted_by = serializers.CharField(help_text="The model that drafted it, if one did.")


class GraderSerializer(serializers.Serializer[Grader]):
    spec = SpecField(source="stored", help_text=SPEC)
    version = serializers.CharField()
    can_edit = serializers.BooleanField()
    model_share = serializers.FloatField(source="spec.model_share", default=0)
    requirements = serializers.SerializerMethodField(
        help_text="What the prompt says of the checks."
    )
    audit = GraderAuditSerializer(source="build", allow_null=True)
    proposal = JobSerializer(
        source="proposal.job", allow_null=True, help_text="Null once its checks are in `spec`."
    )
    checks = serializers.SerializerMethodField()
    unchecked = serializers.SerializerMethodField(help_text="Deliverables that no check reads.")
    examples = serializers.SerializerMethodField()

    def get_requirements(self, grader: Grader) -> str:
        return requirements(grader.spec) if grader.spec and grader.checks else ""

    @extend_schema_field(CheckNotesSerializer(many=True))
    def get_checks(self, grader: Grader) -> Any:
        return [CheckNotesSerializer(each).data for each in queries.listed_checks(grader)]

    get_unchecked = staticmethod(queries.unchecked)

    @extend_schema_field(GraderExampleSerializer(many=True))
    def get_examples(self, grader: Grader) -> Any:
        return [GraderExampleSerializer(each).data for each in queries.judged_examples(grader)]


class CheckFeedbackSerializer(serializers.Serializer[Any]):
    check = serializers.CharField()
    score = serializers.FloatField()
    message = serializers.CharField()


class TryoutSerializer(ModelOutput[Tryout]):
    shows = ["id", "variant", "uploaded_name", "job", "score", "created_at"]
    feedback = CheckFeedbackSerializer(many=True)


class BuiltPackageSerializer(ModelOutput[Package]):
    shows = ["id", "hash", "slug", "source", "created_at"]


class GraderView(TaskApiView):
    def grader_response(self, status: int = 200) -> Response:
        self.task.refresh_from_db()
        access = Access(self.task, self.user)
        access.read_hidden("the grader spec")
        return Response(GraderSerializer(Grader(access)).data, status)


class Spec(GraderView):
    body = from_form(
        forms.VersionForm, "SaveGrader", version=ANY_VERSION, spec=SpecField(help_text=SPEC)
    )

    @extend_schema(responses=GraderSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The draft's spec for its authors while they can edit it; otherwise the revision's."""
        return self.grader_response()

    @extend_schema(responses=GraderSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Replace the spec. The grader is then built and audited."""
        services.save_spec(self.task, by=self.user, **self.validated())
        return self.grader_response()


class Proposal(GraderView):
    body = from_form(forms.VersionForm, "GraderVersion", version=ANY_VERSION)

    @extend_schema(responses=GraderSpecSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Checks proposed from the task's words and files. Nothing is saved."""
        grader = Grader(self.access)
        grader.require_editable()
        self.access.read_hidden("checks proposed from the reference")
        return Response({"spec": proposed_checks.proposed(grader).model_dump(mode="json")})

    @extend_schema(responses={202: GraderSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Replace the spec with a proposed one, as a job. Read the grader until it has ended."""
        proposed_checks.start(self.task, by=self.user, **self.validated())
        return self.grader_response(202)


class Cancel(GraderView):
    @extend_schema(request=None, responses=GraderSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Stop the proposal that is under way, or else the build or its audit."""
        builds.cancel(self.task, by=self.user)
        return self.grader_response()


class Answers(GraderView):
    body = from_form(forms.AnswerForm, "GraderAnswer", version=ANY_VERSION)

    @extend_schema(responses=GraderSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Answer an open question. Those after it move up."""
        services.answer(self.task, by=self.user, **self.validated())
        return self.grader_response()


class Examples(GraderView):
    body = from_form(forms.KeepForm, "KeepExample", is_right=REQUIRED)

    @extend_schema(responses={201: GraderSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Keep a tried file as a right or a wrong answer. The grader is then audited again."""
        examples.keep(self.task, by=self.user, **self.validated())
        return self.grader_response(201)


class ExampleDetail(GraderView):
    @answers(status=204, request=None)
    def delete(self, request: Request, pk: int, example: int) -> None:
        examples.remove(self.task, by=self.user, example=example)


class Audit(GraderView):
    @extend_schema(request=None, responses={202: GraderSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Build and audit the grader again."""
        builds.audit(self.task, by=self.user)
        return self.grader_response(202)


class Tryouts(TaskApiView):
    body = from_form(
        forms.TryForm, "TryFile", variant={"default": "", "help_text": "By default, the first."}
    )
    parser_classes = [MultiPartParser]

    @answers(TryoutSerializer, 202)
    def post(self, request: Request, pk: int) -> object:
        """Grade a file in the sandbox. Read the tryout until its job has ended."""
        return builds.try_file(self.task, by=self.user, **self.validated())


class TryoutDetail(TaskApiView):
    @answers(TryoutSerializer)
    def get(self, request: Request, pk: int, tryout: int) -> object:
        return get_object_or_404(queries.own_tryouts(Grader(self.access)), pk=tryout)


class BuildPackage(TaskApiView):
    @answers(BuiltPackageSerializer, 201, request=None)
    def post(self, request: Request, pk: int) -> object:
        """Build the engineer's next package from the spec, or with none, from proposed checks."""
        return services.build_package(self.task, by=self.user)
