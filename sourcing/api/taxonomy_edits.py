from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.api import JobSerializer, ProseField
from experts.auth import ApiView
from experts.models import Role
from sourcing import tasks, taxonomy_edits
from sourcing.api.recruiting import subfield_field
from sourcing.forms import MAX_DESCRIPTION, MAX_LINES, MAX_TARGET
from taxonomy.api import ClusterSerializer, SubfieldSerializer, TextListField
from taxonomy.models import Cluster, Occupation, OnetLoad, Subfield


class SubfieldChangeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=120, required=False)
    description = ProseField(max_length=MAX_DESCRIPTION, required=False)
    target = serializers.IntegerField(min_value=0, max_value=MAX_TARGET, required=False)
    topics = TextListField(max_length=MAX_LINES, required=False)
    software = TextListField(max_length=MAX_LINES, required=False)
    occupations = serializers.PrimaryKeyRelatedField(
        many=True,
        queryset=Occupation.objects.all(),
        pk_field=serializers.CharField(),
        required=False,
        help_text="The most typical first.",
    )


class NewSubfieldSerializer(SubfieldChangeSerializer):
    cluster = serializers.PrimaryKeyRelatedField(queryset=Cluster.objects.all())
    name = serializers.CharField(max_length=120)
    description = ProseField(max_length=MAX_DESCRIPTION)


class RetireSerializer(serializers.Serializer[Any]):
    successor = subfield_field(required=False, allow_null=True)


class OnetUploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="The release's Text or Excel zip.")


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
    serializer_class = ClusterSerializer

    @extend_schema(responses={201: ClusterSerializer})
    def post(self, request: Request) -> Response:
        cluster = taxonomy_edits.save_cluster(None, by=self.user, **self.validated())
        return Response(ClusterSerializer(cluster).data, status=201)


class ClusterDetail(AdminView):
    queryset = Cluster.objects.all()
    serializer_class = ClusterSerializer

    def put(self, request: Request, pk: int) -> Response:
        cluster = taxonomy_edits.save_cluster(self.get_object(), by=self.user, **self.validated())
        return Response(ClusterSerializer(cluster).data)


class Subfields(AdminView):
    serializer_class = NewSubfieldSerializer

    @extend_schema(responses={201: SubfieldSerializer})
    def post(self, request: Request) -> Response:
        subfield = taxonomy_edits.add_subfield(by=self.user, **self.validated())
        return Response(SubfieldSerializer(subfield).data, status=201)


class SubfieldDetail(AdminView):
    queryset = Subfield.objects.all()
    serializer_class = SubfieldChangeSerializer

    @extend_schema(responses=SubfieldSerializer)
    def patch(self, request: Request, pk: str) -> Response:
        subfield = taxonomy_edits.edit_subfield(self.get_object(), by=self.user, **self.validated())
        return Response(SubfieldSerializer(subfield).data)


class Retirement(AdminView):
    queryset = Subfield.objects.all()
    serializer_class = RetireSerializer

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
    serializer_class = OnetUploadSerializer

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
