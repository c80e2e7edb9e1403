"""A reviewer's own settings, and the admins' for the gate."""

from typing import Any

from django.db.models import QuerySet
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


AbsenceSerializer = from_form(forms.AbsenceForm, id=serializers.IntegerField(read_only=True))


class AbsenceView(ApiView):
    serializer_class = AbsenceSerializer

    def get_queryset(self) -> QuerySet[Absence]:
        return self.user.absences.all()


class Absences(AbsenceView, generics.ListCreateAPIView[Absence]):
    def perform_create(self, serializer: Any) -> None:
        serializer.instance = preferences.add_absence(by=self.user, **serializer.validated_data)


class RemoveAbsence(AbsenceView, generics.DestroyAPIView[Absence]):
    pass


SavedFilterSerializer = from_form(
    forms.SavedFilterForm, id=serializers.IntegerField(read_only=True)
)


class SavedFilterView(ApiView):
    serializer_class = SavedFilterSerializer

    def get_queryset(self) -> QuerySet[SavedFilter]:
        return self.user.saved_filters.all()


class SavedFilters(SavedFilterView, generics.ListCreateAPIView[SavedFilter]):
    def perform_create(self, serializer: Any) -> None:
        serializer.instance = preferences.save_filter(by=self.user, **serializer.validated_data)


class RemoveSavedFilter(SavedFilterView, generics.DestroyAPIView[SavedFilter]):
    pass
