from django.urls import path

from funnel import api, views

app_name = "funnel"
urlpatterns = [
    path("funnel/", views.funnel, name="funnel"),
    path("contributors/", views.contributors, name="contributors"),
    path("api/v1/funnel/", api.Funnel.as_view(), name="api_funnel"),
    path("api/v1/public/contributors/", api.Contributors.as_view(), name="api_contributors"),
]
