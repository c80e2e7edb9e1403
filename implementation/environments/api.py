from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import Refused
from core.inputs import FormSerializer
from core.outputs import ModelOutput, answers
from implementation import packages
from implementation.environments import forms, queries, services
from implementation.environments.models import Build
from workflow.api_base import TaskApiView


class EnvironmentBuildSerializer(ModelOutput[Build]):
    shows = ["id", "hash", "sandbox", "job"]


class EnvironmentBuildDetailSerializer(EnvironmentBuildSerializer):
    shows = ["declared", "versions"]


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

    @answers(EnvironmentSerializer)
    def get(self, request: Request, pk: int) -> object:
        """The software that the current package declares."""
        return self.declared()

    @answers(SavedEnvironmentSerializer)
    def put(self, request: Request, pk: int) -> object:
        """Replace the declaration. This makes a new package, and starts a build if one is due."""
        build = services.declare(self.task, by=self.user, **self.validated())
        return {**self.declared(), "build": build}

    def declared(self) -> dict[str, Any]:
        self.access.require_hidden()
        if not (package := packages.current(self.task)):
            raise Refused(services.NO_PACKAGE)
        return {"base": package.hash, **queries.read_declared(self.access, package)}


class Limits(TaskApiView):
    serializer_class = RunLimitsSerializer

    @answers(RunLimitsSerializer)
    def get(self, request: Request, pk: int) -> object:
        """What a run of the current package may use. A null follows the size of its data."""
        self.access.require_hidden()
        if not (package := packages.current(self.task)):
            raise Refused(services.NO_PACKAGE)
        found = queries.read_limits(self.access, package)
        shown: dict[str, Any] = {name: limit.stated for name, limit in found.items()}
        shown["base"] = package.hash
        shown["in_force"] = {name: limit.in_force for name, limit in found.items()}
        shown["ceiling"] = {name: limit.ceiling for name, limit in found.items()}
        return shown

    def put(self, request: Request, pk: int) -> Response:
        """Replace the limits. This makes a new package."""
        services.set_limits(self.task, by=self.user, **self.validated())
        return self.get(request, pk)


class Builds(TaskApiView, generics.ListAPIView[Build]):
    serializer_class = EnvironmentBuildSerializer

    def get_queryset(self) -> QuerySet[Build]:
        return queries.builds_for(self.access)

    @answers(EnvironmentBuildSerializer, 201, request=None)
    def post(self, request: Request, pk: int) -> object:
        """Build what the current package declares."""
        return services.start_build(self.task, by=self.user)


class BuildDetail(TaskApiView):
    @answers(EnvironmentBuildDetailSerializer)
    def get(self, request: Request, pk: int, build_id: int) -> object:
        build = queries.build_for(self.access, build_id)
        self.access.read_hidden("the declaration of a build")
        return build


class CancelBuild(TaskApiView):
    @answers(EnvironmentBuildSerializer, request=None)
    def post(self, request: Request, pk: int, build_id: int) -> object:
        build = queries.build_for(self.access, build_id)
        services.cancel_build(build, by=self.user)
        build.job.refresh_from_db()
        return build
