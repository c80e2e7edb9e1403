"""Narrowing a list by the query string."""

from typing import Any

import django_filters
from django.db.models import QuerySet


class FilterSet(django_filters.FilterSet):
    """A filter that is not understood matches nothing, where django-filter would drop it."""

    @property
    def qs(self) -> QuerySet[Any]:
        return self.queryset.none() if self.errors else super().qs
