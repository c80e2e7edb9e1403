from django.urls import include, path

from experts.auth import api_download
from implementation.outside_runs import api, views

pages = [
    path("", views.overview, name="task"),
    path("kit/", views.kit, name="kit"),
    path("runs/", views.runs, name="runs"),
]
api_routes = [
    path("", api.Overview.as_view(), name="api_task"),
    path("kit/", api_download(views.kit), name="api_kit"),
    path("runs/", api_download(views.runs), name="api_runs"),
]

app_name = "outside_runs"
urlpatterns = [
    path("tasks/<int:pk>/implementation/elsewhere/", include(pages)),
    path("api/v1/tasks/<int:pk>/elsewhere/", include(api_routes)),
]
