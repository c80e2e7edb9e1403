"""A reviewer's own settings, and the admins' for the gate."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers

from core.api import ProseField
from experts.auth import ApiView
from review import preferences
from review.models import Absence, ReviewerProfile, SavedFilter


class ReviewerProfileSerializer(serializers.ModelSerializer[ReviewerProfile]):
    expertise = ProseField(max_length=5000, required=False)

    class Meta:
        model = ReviewerProfile
        fields = ["max_open", "expertise", "time_zone", "wants_digest"]


class Profile(ApiView, generics.RetrieveUpdateAPIView[ReviewerProfile]):
    serializer_class = ReviewerProfileSerializer

    def get_object(self) -> ReviewerProfile:
        return ReviewerProfile.of(self.user)

    def perform_update(self, serializer: Any) -> None:
        serializer.instance = preferences.update_profile(by=self.user, **serializer.validated_data)


class AbsenceSerializer(serializers.ModelSerializer[Absence]):
    class Meta:
        model = Absence
        fields = ["id", "first_day", "last_day"]


class AbsenceView(ApiView):
    queryset = Absence.objects.none()
    serializer_class = AbsenceSerializer

    def get_queryset(self) -> QuerySet[Absence]:
        return self.user.absences.all()


class Absences(AbsenceView, generics.ListCreateAPIView[Absence]):
    def perform_create(self, serializer: Any) -> None:
        serializer.instance = preferences.add_absence(by=self.user, **serializer.validated_data)


class RemoveAbsence(AbsenceView, generics.DestroyAPIView[Absence]):
    pass


class SavedFilterSerializer(serializers.ModelSerializer[SavedFilter]):
    class Meta:
        model = SavedFilter
        fields = ["id", "name", "query"]


class SavedFilterView(ApiView):
    queryset = SavedFilter.objects.none()
    serializer_class = SavedFilterSerializer

    def get_queryset(self) -> QuerySet[SavedFilter]:
        return self.user.saved_filters.all()


class SavedFilters(SavedFilterView, generics.ListCreateAPIView[SavedFilter]):
    def perform_create(self, serializer: Any) -> None:
        serializer.instance = preferences.save_filter(by=self.user, **serializer.validated_data)


class RemoveSavedFilter(SavedFilterView, generics.DestroyAPIView[SavedFilter]):
    pass
