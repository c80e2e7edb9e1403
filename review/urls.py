from django.urls import include, path, re_path

from review import policy
from review.api import actions, rounds
from review.api import chairing as chairing_api
from review.api import preferences as preferences_api
from review.views import chairing, preferences, task
from workflow import policies

EXPORT = r"^export\.(?P<extension>csv|xlsx)$"

task_pages = [
    path("", task.tab, name="task"),
    path("submit/", task.review, name="submit"),
    path("decide/", task.decide, name="decide"),
    path("ask-for-response/", task.ask_for_response, name="ask_for_response"),
    path("respond/", task.respond, name="respond"),
    path("threads/", task.start_thread, name="start_thread"),
    path("threads/<int:thread>/", task.reply, name="reply"),
    path("advice/", task.ask_for_advice, name="ask_for_advice"),
    path("decline/", task.decline, name="decline"),
    path("seats/", task.appoint, name="appoint"),
    path("seats/<int:seat>/replace/", task.replace, name="replace"),
    path("conflicts/", task.declare_conflict, name="declare_conflict"),
    path("conflicts/<int:conflict>/lift/", task.lift_conflict, name="lift_conflict"),
]
pages = [
    path("", chairing.chairs_table, name="table"),
    re_path(EXPORT, chairing.export, name="export"),
    path("filters/", chairing.save_filter, name="save_filter"),
    path("filters/<int:pk>/remove/", chairing.remove_filter, name="remove_filter"),
    path("decide/", chairing.decide_many, name="decide_many"),
    path("assignments/", chairing.batches, name="batches"),
    path("assignments/<int:pk>/", chairing.batch, name="batch"),
    path("reviewers/", chairing.reviewers, name="reviewers"),
    path("preferences/", preferences.profile, name="profile"),
    path("absences/", preferences.add_absence, name="add_absence"),
    path("absences/<int:pk>/remove/", preferences.remove_absence, name="remove_absence"),
    path("settings/", policies.page, policy.PAGE, name="settings"),
]
task_api = [
    path("rounds/", rounds.Rounds.as_view(), name="api_rounds"),
    path("review/", actions.SubmitReview.as_view(), name="api_review"),
    path("review/autosave/", actions.Autosave.as_view(), name="api_autosave"),
    path("review/advice/", actions.AskForAdvice.as_view(), name="api_advice"),
    path("decision/", actions.Decide.as_view(), name="api_decision"),
    path("review/ask-for-response/", actions.AskForResponse.as_view(), name="api_ask_for_response"),
    path("review/response/", actions.Respond.as_view(), name="api_respond"),
    path("review/changes/<int:change>/", actions.AnswerChange.as_view(), name="api_answer"),
    path("review/threads/", actions.StartThread.as_view(), name="api_threads"),
    path("review/threads/<int:thread>/comments/", actions.Reply.as_view(), name="api_reply"),
    path("review/decline/", actions.Decline.as_view(), name="api_decline"),
    path("review/seats/", actions.Appoint.as_view(), name="api_seats"),
    path("review/seats/<int:seat>/", actions.ReplaceSeat.as_view(), name="api_seat"),
    path("conflicts/", actions.Conflicts.as_view(), name="api_conflicts"),
    path("conflicts/<int:conflict>/", actions.LiftConflict.as_view(), name="api_conflict"),
]
api = [
    path("rounds/", chairing_api.Table.as_view(), name="api_table"),
    re_path(EXPORT, chairing_api.Export.as_view(), name="api_export"),
    path("decisions/", chairing_api.DecideMany.as_view(), name="api_decide_many"),
    path("assignments/", chairing_api.Batches.as_view(), name="api_batches"),
    path("assignments/<int:pk>/", chairing_api.BatchDetail.as_view(), name="api_batch"),
    path("assignments/<int:pk>/apply/", chairing_api.ApplyBatch.as_view(), name="api_apply"),
    path("assignments/<int:pk>/undo/", chairing_api.UndoBatch.as_view(), name="api_undo"),
    path("statistics/", chairing_api.Statistics.as_view(), name="api_statistics"),
    path("preferences/", preferences_api.Profile.as_view(), name="api_profile"),
    path("absences/", preferences_api.Absences.as_view(), name="api_absences"),
    path("absences/<int:pk>/", preferences_api.RemoveAbsence.as_view(), name="api_absence"),
    path("filters/", preferences_api.SavedFilters.as_view(), name="api_filters"),
    path("filters/<int:pk>/", preferences_api.RemoveSavedFilter.as_view(), name="api_filter"),
    path(
        "settings/", policies.PolicyApi.as_view(form_class=policy.PolicyForm), name="api_settings"
    ),
]

app_name = "review"
urlpatterns = [
    path("tasks/<int:pk>/review/", include(task_pages)),
    path("review/", include(pages)),
    path("api/v1/tasks/<int:pk>/", include(task_api)),
    path("api/v1/review/", include(api)),
]
