from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.api import JobSerializer
from core.inputs import IF_SENT, from_form
from experts.auth import ApiView
from experts.models import Role
from sourcing import forms, tasks, taxonomy_edits
from taxonomy.api import ClusterSerializer, SubfieldSerializer
from taxonomy.models import Cluster, OnetLoad, Subfield


class OnetLoadSerializer(serializers.ModelSerializer[OnetLoad]):
    class Meta:
        model = OnetLoad
        fields = ["version", "occupations", "tasks", "technologies", "loaded_at"]


class TaggerSerializer(serializers.Serializer[Any]):
    onet = OnetLoadSerializer(allow_null=True)
    has_model = serializers.BooleanField()
    preparation = JobSerializer(allow_null=True)


class AdminView(ApiView):
    role = Role.ADMIN


class Clusters(AdminView):
    body = from_form(forms.ClusterForm)

    @extend_schema(responses={201: ClusterSerializer})
    def post(self, request: Request) -> Response:
        cluster = taxonomy_edits.save_cluster(None, by=self.user, **self.validated())
        return Response(ClusterSerializer(cluster).data, status=201)


class ClusterDetail(AdminView):
    queryset = Cluster.objects.all()
    serializer_class = ClusterSerializer
    body = Clusters.body

    def put(self, request: Request, pk: int) -> Response:
        cluster = taxonomy_edits.save_cluster(self.get_object(), by=self.user, **self.validated())
        return Response(ClusterSerializer(cluster).data)


class Subfields(AdminView):
    body = from_form(forms.NewSubfieldForm)

    @extend_schema(responses={201: SubfieldSerializer})
    def post(self, request: Request) -> Response:
        subfield = taxonomy_edits.add_subfield(by=self.user, **self.validated())
        return Response(SubfieldSerializer(subfield).data, status=201)


class SubfieldDetail(AdminView):
    queryset = Subfield.objects.all()
    body = from_form(
        forms.SubfieldForm,
        "SubfieldChange",
        **dict.fromkeys(forms.SubfieldForm.base_fields, IF_SENT),
    )

    @extend_schema(responses=SubfieldSerializer)
    def patch(self, request: Request, pk: str) -> Response:
        subfield = taxonomy_edits.edit_subfield(self.get_object(), by=self.user, **self.validated())
        return Response(SubfieldSerializer(subfield).data)


class Retirement(AdminView):
    queryset = Subfield.objects.all()
    body = from_form(forms.RetireForm)

    @extend_schema(responses=SubfieldSerializer)
    def post(self, request: Request, pk: str) -> Response:
        subfield = taxonomy_edits.retire(self.get_object(), by=self.user, **self.validated())
        return Response(SubfieldSerializer(subfield).data)

    @extend_schema(responses={200: SubfieldSerializer})
    def delete(self, request: Request, pk: str) -> Response:
        return Response(
            SubfieldSerializer(taxonomy_edits.restore(self.get_object(), by=self.user)).data
        )


class Onet(AdminView):
    parser_classes = [MultiPartParser]
    body = from_form(forms.OnetForm, "OnetUpload")

    @extend_schema(responses={201: OnetLoadSerializer})
    def post(self, request: Request) -> Response:
        load = tasks.upload_onet(by=self.user, **self.validated())
        return Response(OnetLoadSerializer(load).data, status=201)


class Tagger(AdminView):
    serializer_class = TaggerSerializer

    def get(self, request: Request) -> Response:
        return Response(TaggerSerializer(tasks.tagger_status()).data)

    @extend_schema(request=None, responses={202: TaggerSerializer})
    def post(self, request: Request) -> Response:
        """Download the embedding model, in the background."""
        tasks.download_model(by=self.user)
        return Response(TaggerSerializer(tasks.tagger_status()).data, status=202)
