from django.urls import include, path

from submissions.assistant import api, policy, views
from workflow import policies

pages = [
    path("", views.assistant, name="task"),
    path("<int:consultation>/cancel/", views.cancel, name="cancel"),
    path("proposals/<int:proposal>/", views.decide, name="decide"),
]
draft_api = [
    path("consultations/", api.Consultations.as_view(), name="api_consultations"),
    path(
        "consultations/<int:consultation>/",
        api.ConsultationDetail.as_view(),
        name="api_consultation",
    ),
    path("proposals/<int:proposal>/accept/", api.Accept.as_view(), name="api_accept"),
    path("proposals/<int:proposal>/dismiss/", api.Dismiss.as_view(), name="api_dismiss"),
]

app_name = "assistant"
urlpatterns = [
    path("tasks/<int:pk>/edit/assistant/", include(pages)),
    path("admin/model/", policies.page, policy.PAGE, name="settings"),
    path("api/v1/tasks/<int:pk>/draft/", include(draft_api)),
    path(
        "api/v1/model-policy/",
        policies.PolicyApi.as_view(form_class=policy.PolicyForm),
        name="api_policy",
    ),
]
