"""A reviewer's own settings, and the admins' for the gate."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.inputs import IF_SENT, from_form
from core.outputs import answers
from experts.auth import ApiView
from review import forms, preferences
from review.models import Absence, ReviewerProfile, SavedFilter


class Profile(ApiView):
    serializer_class = from_form(
        forms.ProfileForm,
        "ReviewerProfile",
        **dict.fromkeys(forms.ProfileForm.base_fields, IF_SENT),
    )

    @answers(serializer_class)
    def get(self, request: Request) -> object:
        return ReviewerProfile.of(self.user)

    def put(self, request: Request) -> Response:
        preferences.update_profile(by=self.user, **self.validated())
        return self.get(request)

    patch = put


class Absences(ApiView, generics.ListAPIView[Absence]):
    serializer_class = from_form(forms.AbsenceForm, id=serializers.IntegerField(read_only=True))

    def get_queryset(self) -> QuerySet[Absence]:
        return self.user.absences.all()

    @answers(serializer_class, 201)
    def post(self, request: Request) -> object:
        return preferences.add_absence(by=self.user, **self.validated())


class RemoveAbsence(ApiView):
    @answers(status=204)
    def delete(self, request: Request, pk: int) -> None:
        get_object_or_404(self.user.absences, pk=pk).delete()


class SavedFilters(ApiView, generics.ListAPIView[SavedFilter]):
    serializer_class = from_form(forms.SavedFilterForm, id=serializers.IntegerField(read_only=True))

    def get_queryset(self) -> QuerySet[SavedFilter]:
        return self.user.saved_filters.all()

    @answers(serializer_class, 201)
    def post(self, request: Request) -> object:
        return preferences.save_filter(by=self.user, **self.validated())


class RemoveSavedFilter(ApiView):
    @answers(status=204)
    def delete(self, request: Request, pk: int) -> None:
        get_object_or_404(self.user.saved_filters, pk=pk).delete()
