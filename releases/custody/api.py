from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api import JobSerializer
from core.inputs import REQUIRED, from_form
from core.schema import DOWNLOAD
from releases import queries, takedowns
from releases.api import AdminView
from releases.custody import canaries, exposure, forms, private_sets, rulings, sweeps
from releases.models import PrivateSet, Recheck, Release, Sweep, Takedown
from releases.pools import Pool
from workflow.api_base import TaskApiView
from workflow.models import Exposure, Task
from workflow.outlet.models import Concern


class CanaryTaskSerializer(serializers.ModelSerializer[Task]):
    class Meta:
        model = Task
        fields = ["id", "title", "canary"]


SeenBySerializer = from_form(forms.SeenByForm)


class ExposedTaskSerializer(serializers.ModelSerializer[Task]):
    readers = serializers.IntegerField()
    providers = serializers.IntegerField()
    exports = serializers.IntegerField()
    last_seen = serializers.DateTimeField(allow_null=True)

    class Meta:
        model = Task
        fields = ["id", "title", "readers", "providers", "exports", "last_seen"]


class ExposureSerializer(serializers.ModelSerializer[Exposure]):
    who = serializers.SerializerMethodField()
    kind = serializers.CharField(help_text="read, model or export.")

    class Meta:
        model = Exposure
        fields = ["who", "kind", "what", "recipient", "created_at"]

    def get_who(self, row: Exposure) -> str:
        return exposure.who(self.context["access"], row)


class VariantPoolSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    pool = serializers.ChoiceField(Pool.choices)


class TaskPoolSerializer(serializers.Serializer[Any]):
    variants = VariantPoolSerializer(many=True)
    releases: Any = serializers.SlugRelatedField(
        "number", many=True, queryset=Release.objects.none()
    )


class TakedownSerializer(serializers.ModelSerializer[Takedown]):
    made_by = serializers.CharField(source="made_by.name", read_only=True)

    class Meta:
        model = Takedown
        fields = ["id", "task", "ground", "reason", "made_by", "created_at", "erased_at"]
        read_only_fields = ["task", "created_at", "erased_at"]


class OutgoingQuestionSerializer(serializers.Serializer[Any]):
    concern = serializers.ChoiceField(Concern.choices)
    path = serializers.CharField()
    hash = serializers.CharField()
    detail = serializers.CharField()
    goes_out = serializers.BooleanField()
    reason = serializers.CharField(source="ruling.reason", allow_null=True)


class OutgoingSerializer(serializers.Serializer[Any]):
    questions = OutgoingQuestionSerializer(many=True)
    waiting = serializers.ListField(child=serializers.CharField(), help_text="Not yet searched.")
    unread = serializers.ListField(child=serializers.CharField(), help_text="Not searched whole.")


class PrivateSetSerializer(serializers.ModelSerializer[PrivateSet]):
    with_references = serializers.BooleanField(default=False)
    variants = serializers.IntegerField(source="admissions.count", read_only=True)
    left_out = serializers.DictField(child=serializers.CharField(), read_only=True)
    job = JobSerializer(read_only=True)

    class Meta:
        model = PrivateSet
        fields = ["id", "recipient", "with_references", "variants", "left_out", "job", "created_at"]
        read_only_fields = ["created_at"]


class SweepSerializer(serializers.ModelSerializer[Sweep]):
    tasks = serializers.IntegerField()
    passed = serializers.IntegerField()
    quarantined = serializers.IntegerField()
    left = serializers.IntegerField()

    class Meta:
        model = Sweep
        fields = ["id", "tasks", "passed", "quarantined", "left", "created_at"]


class RecheckSerializer(serializers.ModelSerializer[Recheck]):
    task = serializers.IntegerField(source="package.task_id")
    outcome = serializers.CharField(help_text=f"Empty, or: {', '.join(Recheck.Outcome.values)}.")
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Recheck
        fields = ["task", "outcome", "detail", "job"]


class Canary(AdminView):
    body = from_form(forms.CanaryForm, "CanaryText")
    pagination_class = None

    @extend_schema(responses=CanaryTaskSerializer(many=True))
    def post(self, request: Request) -> Response:
        tasks = canaries.tasks_in(by=self.user, **self.validated())
        return Response(CanaryTaskSerializer(tasks, many=True).data)


class Exposures(AdminView):
    serializer_class = ExposedTaskSerializer

    @extend_schema(parameters=[SeenBySerializer], responses=ExposedTaskSerializer(many=True))
    def get(self, request: Request) -> Response:
        (query := SeenBySerializer(data=request.query_params)).is_valid(raise_exception=True)
        return self.paged(exposure.private_tasks(self.user, **query.validated_data))


class TaskExposure(TaskApiView):
    serializer_class = ExposureSerializer
    filter_backends = ()

    @extend_schema(responses=ExposureSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        page = self.paginate_queryset(exposure.record_of(self.access))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class TaskPool(TaskApiView):
    serializer_class = TaskPoolSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(queries.standing(self.access)).data)


class TakeDown(TaskApiView):
    serializer_class = TakedownSerializer
    body = from_form(forms.TakedownForm)

    @extend_schema(responses={201: TakedownSerializer})
    def post(self, request: Request, pk: int) -> Response:
        takedown = takedowns.take_down(self.access.task, by=self.user, **self.validated())
        return Response(self.get_serializer(takedown).data, status=201)


class Erase(TaskApiView):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, pk: int) -> Response:
        """Erase, for good, the files that a takedown kept."""
        takedowns.erase(self.access.task, by=self.user)
        return Response(status=202)


class Outgoing(TaskApiView):
    """The files and texts that go out only once a person has cleared them."""

    serializer_class = OutgoingSerializer
    body = from_form(
        forms.RulingForm,
        "OutgoingRuling",
        hashes=serializers.ListField(child=serializers.CharField(max_length=64), allow_empty=False),
        goes_out=REQUIRED,
    )

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(rulings.questions_for(self.access)).data)

    def post(self, request: Request, pk: int) -> Response:
        rulings.rule(self.task, by=self.user, **self.validated())
        return self.get(request, pk)


class Takedowns(AdminView):
    serializer_class = TakedownSerializer

    @extend_schema(responses=TakedownSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.paged(Takedown.objects.select_related("made_by"))


class PrivateSets(AdminView):
    serializer_class = PrivateSetSerializer
    body = from_form(forms.PrivateSetForm)

    @extend_schema(responses=PrivateSetSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.paged(PrivateSet.objects.select_related("job").defer("parts"))

    @extend_schema(responses={201: PrivateSetSerializer})
    def post(self, request: Request) -> Response:
        made = private_sets.request(by=self.user, **self.validated())
        return Response(self.get_serializer(made).data, status=201)


class PrivateSetArchive(AdminView):
    @extend_schema(responses=DOWNLOAD)
    def get(self, request: Request, pk: int) -> FileResponse:
        return private_sets.deliver(get_object_or_404(PrivateSet, pk=pk), by=self.user)


class Sweeps(AdminView):
    serializer_class = SweepSerializer

    @extend_schema(responses=SweepSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.paged(queries.sweeps())

    @extend_schema(request=None, responses={201: SweepSerializer})
    def post(self, request: Request) -> Response:
        sweep = queries.sweeps().get(pk=sweeps.start(by=self.user).pk)
        return Response(self.get_serializer(sweep).data, status=201)


class Rechecks(AdminView):
    serializer_class = RecheckSerializer

    @extend_schema(responses=RecheckSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        return self.paged(queries.rechecks(get_object_or_404(Sweep, pk=pk)))
