from django.urls import include, path

from core.logs import api_log, log_page
from implementation.environments import api, policy, views
from workflow import policies

pages = [
    path("", views.environment, name="task"),
    path("limits/", views.limits, name="limits"),
    path("builds/", views.start_build, name="start_build"),
    path("builds/<int:build_id>/", views.build, name="build"),
    path("builds/<int:build_id>/log/", log_page(views.build_job), name="build_log"),
    path("builds/<int:build_id>/cancel/", views.cancel_build, name="cancel_build"),
]
api_routes = [
    path("", api.Environment.as_view(), name="api_environment"),
    path("limits/", api.Limits.as_view(), name="api_limits"),
    path("builds/", api.Builds.as_view(), name="api_builds"),
    path("builds/<int:build_id>/", api.BuildDetail.as_view(), name="api_build"),
    path("builds/<int:build_id>/log/", api_log(views.build_job), name="api_build_log"),
    path("builds/<int:build_id>/cancel/", api.CancelBuild.as_view(), name="api_cancel_build"),
]

app_name = "environments"
urlpatterns = [
    path("tasks/<int:pk>/implementation/environment/", include(pages)),
    path("admin/sandboxes/", policies.page, policy.PAGE, name="policy"),
    path("api/v1/tasks/<int:pk>/environment/", include(api_routes)),
    path("api/v1/sandbox-policy/", policy.PolicyApi.as_view(), name="api_policy"),
]
