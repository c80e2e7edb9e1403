from django.urls import include, path

from implementation.audits import api, views

pages = [
    path("cancel/", views.cancel, name="cancel"),
    path("again/", views.repeat, name="repeat"),
    path("compare/", views.compare, name="compare"),
    path("files/<path:path>", views.file, name="file"),
    path("download/<path:path>", views.download, name="download"),
    path("findings/<slug:finding_id>/waive/", views.waive, name="waive"),
]
api_routes = [
    path("cancel/", api.Cancel.as_view(), name="api_cancel"),
    path("again/", api.Repeat.as_view(), name="api_repeat"),
    path("compare/<int:other_id>/", api.Compare.as_view(), name="api_compare"),
    path("files/", api.Files.as_view(), name="api_files"),
    path("files/<path:path>", api.File.as_view(), name="api_file"),
    path("reading/", api.Reading.as_view(), name="api_reading"),
    path("findings/", api.Findings.as_view(), name="api_findings"),
    path("findings/<slug:finding_id>/waiver/", api.Waive.as_view(), name="api_waive"),
]

app_name = "audits"
UNCHECKED = "packages/<slug:hash>/unchecked/"
CORRECTIONS = "packages/<slug:hash>/corrections/"
urlpatterns = [
    path(f"tasks/<int:pk>/implementation/{CORRECTIONS}", views.correct, name="correct"),
    path(
        f"tasks/<int:pk>/implementation/{CORRECTIONS}<int:number>/",
        views.take_back,
        name="take_back",
    ),
    path(f"api/v1/tasks/<int:pk>/{CORRECTIONS}", api.Corrections.as_view(), name="api_corrections"),
    path(
        f"api/v1/tasks/<int:pk>/{CORRECTIONS}<int:number>/",
        api.TakeBack.as_view(),
        name="api_take_back",
    ),
    path(f"tasks/<int:pk>/implementation/{UNCHECKED}<slug:item_id>/", views.settle, name="settle"),
    path(f"api/v1/tasks/<int:pk>/{UNCHECKED}", api.Unchecked.as_view(), name="api_unchecked"),
    path(
        f"api/v1/tasks/<int:pk>/{UNCHECKED}<slug:item_id>/", api.Settle.as_view(), name="api_settle"
    ),
    path("tasks/<int:pk>/implementation/runs/<int:run_id>/", include(pages)),
    path("api/v1/tasks/<int:pk>/runs/<int:run_id>/", include(api_routes)),
    path("api/v1/tasks/<int:pk>/waivers/", api.Waivers.as_view(), name="api_waivers"),
]
