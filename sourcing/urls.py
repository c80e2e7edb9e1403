from django.urls import path

import taxonomy.urls  # noqa: F401 (it registers the `tag` converter)
from sourcing.api import recruiting as planning_api
from sourcing.api import taxonomy_edits as editing_api
from sourcing.api.suggestions import Suggestions
from sourcing.views import panels, recruiting, taxonomy_edits

PAGES, API = "admin/taxonomy", "api/v1/admin/taxonomy"

app_name = "sourcing"
urlpatterns = [
    path("wanted/", recruiting.wanted, name="wanted"),
    path("admin/coverage/", recruiting.coverage_map, name="coverage"),
    path("admin/recruiting/", recruiting.recruiting, name="recruiting"),
    path("admin/commissions/", recruiting.commission_list, name="commissions"),
    path("admin/commissions/new/", recruiting.commission, name="commission"),
    path(f"{PAGES}/", taxonomy_edits.taxonomy, name="taxonomy"),
    path(f"{PAGES}/clusters/new/", taxonomy_edits.cluster, name="add_cluster"),
    path(f"{PAGES}/clusters/<int:pk>/", taxonomy_edits.cluster, name="edit_cluster"),
    path(f"{PAGES}/subfields/new/", taxonomy_edits.add_subfield, name="add_subfield"),
    path(f"{PAGES}/subfields/<tag:pk>/", taxonomy_edits.edit_subfield, name="edit_subfield"),
    path(f"{PAGES}/subfields/<tag:pk>/retire/", taxonomy_edits.retire, name="retire"),
    path(f"{PAGES}/subfields/<tag:pk>/restore/", taxonomy_edits.restore, name="restore"),
    path(f"{PAGES}/onet/", taxonomy_edits.onet, name="onet"),
    path(f"{PAGES}/tagger/", taxonomy_edits.download_model, name="download_model"),
    path("tasks/<int:pk>/tags/", panels.suggestions, name="suggestions"),
    path("tasks/<int:pk>/duplicates/", panels.duplicates, name="duplicates"),
    path("api/v1/public/wanted/", planning_api.Wanted.as_view(), name="api_wanted"),
    path("api/v1/coverage/", planning_api.CoverageList.as_view(), name="api_coverage"),
    path("api/v1/recruiting/", planning_api.Recruiting.as_view(), name="api_recruiting"),
    path("api/v1/commissions/", planning_api.Commissions.as_view(), name="api_commissions"),
    path(f"{API}/clusters/", editing_api.Clusters.as_view(), name="api_clusters"),
    path(f"{API}/clusters/<int:pk>/", editing_api.ClusterDetail.as_view(), name="api_cluster"),
    path(f"{API}/subfields/", editing_api.Subfields.as_view(), name="api_subfields"),
    path(f"{API}/subfields/<tag:pk>/", editing_api.SubfieldDetail.as_view(), name="api_subfield"),
    path(
        f"{API}/subfields/<tag:pk>/retirement/",
        editing_api.Retirement.as_view(),
        name="api_retirement",
    ),
    path(f"{API}/onet/", editing_api.Onet.as_view(), name="api_onet"),
    path(f"{API}/tagger/", editing_api.Tagger.as_view(), name="api_tagger"),
    path("api/v1/tasks/<int:pk>/tags/", Suggestions.as_view(), name="api_suggestions"),
]
