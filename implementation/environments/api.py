from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api import JobSerializer
from core.errors import Refused
from core.inputs import FormSerializer
from core.logs import LogView
from core.models import Job
from implementation import packages
from implementation.environments import forms, queries, services
from implementation.environments.models import Build
from workflow.api_base import TaskApiView


class EnvironmentBuildSerializer(serializers.ModelSerializer[Build]):
    job = JobSerializer()

    class Meta:
        model = Build
        fields = ["id", "hash", "sandbox", "job"]


class EnvironmentBuildDetailSerializer(EnvironmentBuildSerializer):
    class Meta(EnvironmentBuildSerializer.Meta):
        fields = [*EnvironmentBuildSerializer.Meta.fields, "declared", "versions"]


class EnvironmentSerializer(FormSerializer):
    form = forms.DeclarationForm


class SavedEnvironmentSerializer(EnvironmentSerializer):
    build = EnvironmentBuildSerializer(allow_null=True)


class RunLimitsSerializer(FormSerializer):
    form = forms.LimitsForm
    in_force = serializers.DictField(child=serializers.FloatField(), read_only=True)
    ceiling = serializers.DictField(child=serializers.IntegerField(), read_only=True)


class Environment(TaskApiView):
    serializer_class = EnvironmentSerializer

    def get(self, request: Request, pk: int) -> Response:
        """The software that the current package declares."""
        return Response(EnvironmentSerializer(self.declared()).data)

    @extend_schema(responses=SavedEnvironmentSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Replace the declaration. This makes a new package, and starts a build if one is due."""
        build = services.declare(self.task, by=self.user, **self.validated())
        return Response(SavedEnvironmentSerializer({**self.declared(), "build": build}).data)

    def declared(self) -> dict[str, Any]:
        self.access.require_hidden()
        if not (package := packages.current(self.task)):
            raise Refused(services.NO_PACKAGE)
        return {"base": package.hash, **queries.read_declared(self.access, package)}


class Limits(TaskApiView):
    serializer_class = RunLimitsSerializer

    def get(self, request: Request, pk: int) -> Response:
        """What a run of the current package may use. A null follows the size of its data."""
        self.access.require_hidden()
        if not (package := packages.current(self.task)):
            raise Refused(services.NO_PACKAGE)
        found = queries.read_limits(self.access, package)
        shown: dict[str, Any] = {name: limit.stated for name, limit in found.items()}
        shown["base"] = package.hash
        shown["in_force"] = {name: limit.in_force for name, limit in found.items()}
        shown["ceiling"] = {name: limit.ceiling for name, limit in found.items()}
        return Response(RunLimitsSerializer(shown).data)

    def put(self, request: Request, pk: int) -> Response:
        """Replace the limits. This makes a new package."""
        services.set_limits(self.task, by=self.user, **self.validated())
        return self.get(request, pk)


class Builds(TaskApiView, generics.ListAPIView[Build]):
    queryset = Build.objects.none()
    serializer_class = EnvironmentBuildSerializer

    def get_queryset(self) -> QuerySet[Build]:
        return queries.builds_for(self.access)

    @extend_schema(request=None, responses={201: EnvironmentBuildSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Build what the current package declares."""
        build = services.start_build(self.task, by=self.user)
        return Response(EnvironmentBuildSerializer(build).data, status=201)


class BuildDetail(TaskApiView):
    serializer_class = EnvironmentBuildDetailSerializer

    def get(self, request: Request, pk: int, build_id: int) -> Response:
        build = queries.build_for(self.access, build_id)
        self.access.read_hidden("the declaration of a build")
        return Response(EnvironmentBuildDetailSerializer(build).data)


class BuildLog(TaskApiView, LogView):
    def get_job(self) -> Job:
        build = queries.build_for(self.access, self.kwargs["build_id"])
        self.access.read_hidden(f"the log of build {build.pk}", polled=True)
        return build.job


class CancelBuild(TaskApiView):
    serializer_class = EnvironmentBuildSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: int, build_id: int) -> Response:
        build = queries.build_for(self.access, build_id)
        services.cancel_build(build, by=self.user)
        build.job.refresh_from_db()
        return Response(EnvironmentBuildSerializer(build).data)
