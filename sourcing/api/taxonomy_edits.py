from typing import Any

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request

from core.inputs import IF_SENT, from_form
from core.outputs import JobSerializer, ModelOutput, answers
from experts.auth import AdminView
from sourcing import forms, tasks, taxonomy_edits
from taxonomy.api import ClusterSerializer, SubfieldSerializer
from taxonomy.models import Cluster, OnetLoad, Subfield


class OnetLoadSerializer(ModelOutput[OnetLoad]):
    shows = ["version", "occupations", "tasks", "technologies", "loaded_at"]


class TaggerSerializer(serializers.Serializer[Any]):
    onet = OnetLoadSerializer(allow_null=True)
    has_model = serializers.BooleanField()
    preparation = JobSerializer(allow_null=True)


class Clusters(AdminView):
    body = from_form(forms.ClusterForm)

    @answers(ClusterSerializer, 201)
    def post(self, request: Request) -> object:
        return taxonomy_edits.save_cluster(None, by=self.user, **self.validated())


class ClusterDetail(AdminView):
    queryset = Cluster.objects.all()
    body = Clusters.body

    @answers(ClusterSerializer)
    def put(self, request: Request, pk: int) -> object:
        return taxonomy_edits.save_cluster(self.get_object(), by=self.user, **self.validated())


class Subfields(AdminView):
    body = from_form(forms.NewSubfieldForm)

    @answers(SubfieldSerializer, 201)
    def post(self, request: Request) -> object:
        return taxonomy_edits.add_subfield(by=self.user, **self.validated())


class SubfieldDetail(AdminView):
    queryset = Subfield.objects.all()
    body = from_form(
        forms.SubfieldForm,
        "SubfieldChange",
        **dict.fromkeys(forms.SubfieldForm.base_fields, IF_SENT),
    )

    @answers(SubfieldSerializer)
    def patch(self, request: Request, pk: str) -> object:
        return taxonomy_edits.edit_subfield(self.get_object(), by=self.user, **self.validated())


class Retirement(AdminView):
    queryset = Subfield.objects.all()
    body = from_form(forms.RetireForm)

    @answers(SubfieldSerializer)
    def post(self, request: Request, pk: str) -> object:
        return taxonomy_edits.retire(self.get_object(), by=self.user, **self.validated())

    @answers(SubfieldSerializer)
    def delete(self, request: Request, pk: str) -> object:
        return taxonomy_edits.restore(self.get_object(), by=self.user)


class Onet(AdminView):
    parser_classes = [MultiPartParser]
    body = from_form(forms.OnetForm, "OnetUpload")

    @answers(OnetLoadSerializer, 201)
    def post(self, request: Request) -> object:
        return tasks.upload_onet(by=self.user, **self.validated())


class Tagger(AdminView):
    @answers(TaggerSerializer)
    def get(self, request: Request) -> object:
        return tasks.tagger_status()

    @answers(TaggerSerializer, 202, request=None)
    def post(self, request: Request) -> object:
        """Download the embedding model, in the background."""
        tasks.download_model(by=self.user)
        return tasks.tagger_status()
