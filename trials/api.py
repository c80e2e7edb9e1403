from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import blobs
from core.api import JobSerializer
from core.inputs import from_form
from core.logs import LogView
from core.models import Job
from core.schema import DOWNLOAD
from experts.auth import ApiView
from experts.models import Role
from trials import (
    agents,
    amendments,
    built_in_agent,
    forms,
    queries,
    recording,
    regrading,
    result_imports,
    tiers,
    trajectories,
)
from trials import serializers as shapes
from trials.attempts import Attempt
from trials.models import Grading, Merge, Placement, Trial, Upload
from workflow.api_base import TaskApiView


class Trials(TaskApiView, generics.ListAPIView[Trial]):
    queryset = Trial.objects.none()
    serializer_class = shapes.TrialSerializer

    def get_queryset(self) -> QuerySet[Trial]:
        self.access.require_hidden()
        return queries.trials_of(self.task)

    @extend_schema(request=shapes.TrialCapsSerializer, responses={202: shapes.TrialSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Have the built-in agent try a variant."""
        fields = self.validated(shapes.TrialCapsSerializer)
        trial = built_in_agent.start(self.task, by=self.user, **fields)
        return Response(self.get_serializer(trial).data, status=202)


class TrialDetail(TaskApiView):
    serializer_class = shapes.TrialDetailSerializer

    def get(self, request: Request, pk: int, trial_id: int) -> Response:
        """Each read is recorded as an exposure."""
        return Response(self.get_serializer(queries.read_trial(self.access, trial_id)).data)


class File(TaskApiView):
    @extend_schema(responses=DOWNLOAD)
    def get(self, request: Request, pk: int, trial_id: int, path: str) -> FileResponse:
        """trajectory.json, or a file under output/."""
        return blobs.download(queries.read_file(self.access, trial_id, path).open(), path)


class Log(TaskApiView, LogView):
    def get_job(self) -> Job | None:
        return queries.open_trial(self.access, self.kwargs["trial_id"]).job


class RegradeLog(TaskApiView, LogView):
    def get_job(self) -> Job | None:
        self.access.require_hidden()
        return regrading.last_job(self.task)


class UploadLog(ApiView, LogView):
    role = Role.ADMIN

    def get_job(self) -> Job:
        return get_object_or_404(Upload, pk=self.kwargs["pk"]).job


class Stop(TaskApiView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int, trial_id: int) -> Response:
        built_in_agent.stop(queries.open_trial(self.access, trial_id), by=self.user)
        return Response(status=204)


class OwnMark(TaskApiView):
    serializer_class = shapes.MarkSerializer
    body = from_form(forms.MarkForm)

    def put(self, request: Request, pk: int, trial_id: int) -> Response:
        """Mark the step that went wrong, counted from 1. A fault of the task is reported to QC."""
        trial = queries.open_trial(self.access, trial_id)
        mark = trajectories.mark(trial, by=self.user, **self.validated())
        return Response(self.get_serializer(mark).data)

    def delete(self, request: Request, pk: int, trial_id: int) -> Response:
        trajectories.unmark(queries.open_trial(self.access, trial_id), by=self.user)
        return Response(status=204)


class Correction(TaskApiView):
    body = from_form(
        forms.CorrectionForm,
        package={"default": "", "help_text": "Its hash. Left out, the same one."},
    )

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int, trial_id: int) -> Response:
        """Replace a reported result. The earlier one stays on record."""
        self.user.require(Role.ADMIN)
        amendments.correct(
            queries.open_trial(self.access, trial_id), by=self.user, **self.validated()
        )
        return Response(status=204)


class Withdrawal(TaskApiView):
    body = from_form(forms.ReasonForm, "Amendment")
    service = amendments.withdraw

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int, trial_id: int) -> Response:
        self.user.require(Role.ADMIN)
        trials = Trial.objects.filter(pk=queries.open_trial(self.access, trial_id).pk)
        type(self).service(trials, by=self.user, **self.validated())
        return Response(status=204)


class Restoration(Withdrawal):
    service = amendments.restore


class Regrades(TaskApiView, generics.ListAPIView[Grading]):
    queryset = Grading.objects.none()
    serializer_class = shapes.RegradeSerializer

    def get_queryset(self) -> QuerySet[Grading]:
        self.access.require_hidden()
        return regrading.changes(self.task)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Grade the stored outputs with the present package."""
        return Response(JobSerializer(regrading.start(self.task, by=self.user)).data, status=202)


class Report(ApiView):
    filter_backends = []
    role = Role.ADMIN
    serializer_class = shapes.ReportedTrialsSerializer
    pagination_class = None

    @extend_schema(responses=shapes.TrialLineSerializer(many=True))
    def post(self, request: Request) -> Response:
        """Store trials that were run elsewhere: all of them, or none."""
        body = self.validated()
        attempts = [Attempt(f"Trial {n}", **each) for n, each in enumerate(body["trials"], 1)]
        lines = recording.report(attempts, by=self.user, answers=body["answers"])
        return Response(shapes.TrialLineSerializer(lines, many=True).data)


class UploadView(ApiView):
    role = Role.ADMIN
    queryset = Upload.objects.select_related("job")
    serializer_class = shapes.TrialUploadSerializer


class Uploads(UploadView, generics.ListAPIView[Upload]):
    body = from_form(
        forms.UploadForm,
        "TrialUpload",
        preview=serializers.BooleanField(
            default=False, help_text="Import nothing until it is confirmed."
        ),
    )

    @extend_schema(responses={202: shapes.TrialUploadSerializer})
    def post(self, request: Request) -> Response:
        upload = result_imports.upload(by=self.user, **self.validated())
        return Response(self.get_serializer(upload).data, status=202)


class UploadDetail(UploadView, generics.RetrieveAPIView[Upload]):
    serializer_class = shapes.TrialUploadDetailSerializer


class UploadAgain(UploadView):
    @extend_schema(request=None, responses={202: shapes.TrialUploadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        upload = result_imports.repeat(self.get_object(), by=self.user)
        return Response(self.get_serializer(upload).data, status=202)


class UploadAnswers(UploadView):
    @extend_schema(
        request=shapes.TrialAnswersSerializer, responses={202: shapes.TrialUploadSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Answer its questions. It is then previewed again."""
        body = self.validated(shapes.TrialAnswersSerializer)
        result_imports.answer(self.get_object(), by=self.user, **body)
        return Response(self.get_serializer(self.get_object()).data, status=202)


class UploadConfirm(UploadView):
    @extend_schema(request=None, responses={202: shapes.TrialUploadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Import just what its preview shows."""
        result_imports.confirm(self.get_object(), by=self.user)
        return Response(self.get_serializer(self.get_object()).data, status=202)


class UploadWithdrawal(UploadView):
    body = Withdrawal.body

    @extend_schema(responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Withdraw each trial that it added."""
        body = self.validated()
        amendments.withdraw(self.get_object().trials.all(), by=self.user, **body)
        return Response(status=204)


class Merges(ApiView, generics.ListAPIView[Merge]):
    role = Role.ADMIN
    queryset = Merge.objects.all()
    serializer_class = shapes.MergeSerializer
    body = from_form(
        forms.MergeForm,
        "NewMerge",
        agent=shapes.AgentSerializer(),
        into=shapes.AgentSerializer(),
        harness=None,
        model=None,
    )

    @extend_schema(responses={201: shapes.MergeSerializer})
    def post(self, request: Request) -> Response:
        """Count one agent's trials as another's, or rename it."""
        made = agents.merge(by=self.user, **self.validated())
        return Response(self.get_serializer(made).data, status=201)


class Unmerge(ApiView):
    role = Role.ADMIN

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        agents.unmerge(get_object_or_404(Merge, pk=pk), by=self.user)
        return Response(status=204)


class Tiers(ApiView, generics.ListAPIView[Placement]):
    role = Role.ADMIN
    queryset = Placement.objects.select_related("variant")
    serializer_class = shapes.PlacementSerializer

    @extend_schema(request=shapes.TierChangesSerializer, responses=shapes.TierChangesSerializer)
    def post(self, request: Request) -> Response:
        """Confirm suggestions, or make changes of your own."""
        given = self.validated(shapes.TierChangesSerializer)["changes"]
        changes = [tiers.Change(**fields) for fields in given]
        return Response({"made": tiers.confirm(by=self.user, changes=changes)})


class Suggestions(ApiView):
    filter_backends = []
    role = Role.ADMIN
    serializer_class = shapes.TierChangeSerializer

    @extend_schema(responses=shapes.TierChangeSerializer(many=True))
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(tiers.suggest())
        return self.get_paginated_response(self.get_serializer(page, many=True).data)
