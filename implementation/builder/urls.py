from django.urls import include, path

from experts.auth import api_download
from implementation.builder import api, views

pages = [
    path("", views.overview, name="task"),
    path("propose/", views.propose, name="propose"),
    path("cancel/", views.cancel, name="cancel"),
    path("answer/", views.answer, name="answer"),
    path("ungraded/", views.leave_ungraded, name="leave_ungraded"),
    path("examples/", views.keep_example, name="keep_example"),
    path("examples/<int:example>/remove/", views.remove_example, name="remove_example"),
    path("examples/<int:example>/files/<path:path>", views.example_file, name="example_file"),
    path("checks/new/", views.add_check, name="add_check"),
    path("checks/<int:number>/", views.edit_check, name="check"),
    path("checks/<int:number>/remove/", views.remove_check, name="remove_check"),
    path("passing/", views.passing, name="passing"),
    path("audit/", views.audit, name="audit"),
    path("tryout/", views.tryout, name="tryout"),
    path("build/", views.build, name="build"),
]
routes = [
    path("", api.Spec.as_view(), name="api_spec"),
    path("proposal/", api.Proposal.as_view(), name="api_proposal"),
    path("cancel/", api.Cancel.as_view(), name="api_cancel"),
    path("answers/", api.Answers.as_view(), name="api_answers"),
    path("examples/", api.Examples.as_view(), name="api_examples"),
    path("examples/<int:example>/", api.ExampleDetail.as_view(), name="api_example"),
    path(
        "examples/<int:example>/files/<path:path>",
        api_download(views.example_file),
        name="api_example_file",
    ),
    path("audit/", api.Audit.as_view(), name="api_audit"),
    path("tryouts/", api.Tryouts.as_view(), name="api_tryouts"),
    path("tryouts/<int:tryout>/", api.TryoutDetail.as_view(), name="api_tryout"),
    path("build/", api.BuildPackage.as_view(), name="api_build"),
]

app_name = "builder"
urlpatterns = [
    path("tasks/<int:pk>/grader/", include(pages)),
    path("api/v1/tasks/<int:pk>/grader/", include(routes)),
]
