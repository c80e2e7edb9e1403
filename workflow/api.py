from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import blobs
from core.inputs import from_form
from core.schema import DOWNLOAD
from experts.auth import ApiView
from workflow import drafts, forms, lifecycle, queries, revisions
from workflow.access import Access
from workflow.api_base import (
    TaskAction,
    TaskApiView,
    TaskDetailSerializer,
    TaskSerializer,
    task_response,
)
from workflow.models import PARTS, Entry, Revision, RevisionVariant, Seat, Task


class FileSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    hash = serializers.CharField()
    size = serializers.IntegerField()


class RevisionVariantSerializer(serializers.ModelSerializer[RevisionVariant]):
    id = serializers.IntegerField(source="variant_id")
    files = serializers.SerializerMethodField()

    class Meta:
        model = RevisionVariant
        fields = ["id", "name", "values", "files"]

    @extend_schema_field(FileSerializer(many=True))
    def get_files(self, variant: RevisionVariant) -> list[dict[str, Any]]:
        files = queries.listed_files(self.context["access"], variant)
        return [{"path": p, "hash": blob.hash, "size": blob.size} for p, blob in files.items()]


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    """`evaluation`, `grader_spec` and `note` are empty for those who may not see them."""

    variants = RevisionVariantSerializer(many=True)
    rights = serializers.CharField(source="stated.rights")
    no_personal_data = serializers.BooleanField(source="stated.no_personal_data")

    class Meta:
        model = Revision
        fields = ["number", "hash", "title", *PARTS, "grader_spec", "subfield", "occupations"]
        fields += ["hours", "rights", "no_personal_data", "note", "variants", "created_at"]

    def to_representation(self, revision: Revision) -> dict[str, Any]:
        data = super().to_representation(revision)
        if not self.context["access"].sees_hidden:
            data |= {"evaluation": "", "grader_spec": {}, "note": ""}
        return data


class EntrySerializer(serializers.ModelSerializer[Entry]):
    actor = serializers.SerializerMethodField()
    note = serializers.SerializerMethodField()

    class Meta:
        model = Entry
        fields = ["actor", "text", "note", "link", "from_stage", "to_stage", "created_at"]

    def get_actor(self, entry: Entry) -> str:
        return self.context["access"].name(entry.actor, entry.actor_kind)

    def get_note(self, entry: Entry) -> str:
        return entry.note if self.context["access"].sees_hidden else ""


class SeatSerializer(serializers.ModelSerializer[Seat]):
    task = TaskSerializer()

    class Meta:
        model = Seat
        fields = ["task", "kind", "round", "waiting_since", "due_at"]


class Inbox(ApiView, generics.ListAPIView[Seat]):
    queryset = Seat.objects.none()
    serializer_class = SeatSerializer

    def get_queryset(self) -> QuerySet[Seat]:
        return queries.waiting_for(self.user)


class Tasks(ApiView, generics.ListAPIView[Task]):
    queryset = Task.objects.none()
    serializer_class = TaskSerializer
    filterset_class = queries.TaskFilter
    body = from_form(forms.NewTaskForm)

    def get_queryset(self) -> QuerySet[Task]:
        return queries.task_list(self.user)

    @extend_schema(responses={201: TaskDetailSerializer})
    def post(self, request: Request) -> Response:
        task = drafts.create_task(by=self.user, **self.validated())
        return task_response(Access(task, self.user), status=201)


class TaskDetail(TaskApiView):
    serializer_class = TaskDetailSerializer

    def get(self, request: Request, pk: int) -> Response:
        return task_response(self.access)


class History(TaskApiView, generics.ListAPIView[Entry]):
    queryset = Entry.objects.none()
    serializer_class = EntrySerializer

    def get_queryset(self) -> QuerySet[Entry]:
        return self.access.history()


class RevisionDetail(TaskApiView):
    serializer_class = RevisionSerializer

    def get(self, request: Request, pk: int, number: int) -> Response:
        self.access.require_sight()
        revision = get_object_or_404(self.task.revisions, number=number)
        return Response(self.get_serializer(revision).data)


class File(TaskApiView):
    @extend_schema(responses=DOWNLOAD)
    def get(self, request: Request, pk: int, number: int, variant: str, path: str) -> FileResponse:
        """A file of a revision, or of the draft for revision 0."""
        return blobs.download(queries.read_file(self.access, number, variant, path).open(), path)


class Submit(TaskAction):
    body = from_form(forms.SubmitForm, draft=None)
    service = revisions.submit


class Withdraw(TaskAction):
    body = from_form(forms.WithdrawForm)
    service = lifecycle.withdraw


class Reopen(TaskAction):
    service = lifecycle.reopen
