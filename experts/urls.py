from django.urls import path

from experts import api, application_views, recruiting_api, terms_views, views

app_name = "experts"
urlpatterns = [
    path("people/", views.people, name="people"),
    path("people/<int:pk>/", views.person, name="person"),
    path("people/<int:pk>/vet/", views.vet, name="vet"),
    path("people/<int:pk>/unvet/", views.unvet, name="unvet"),
    path("terms/", terms_views.read, name="terms"),
    path("terms/<int:number>/", terms_views.read, name="terms_version"),
    path("admin/terms/", terms_views.write, name="write_terms"),
    path("invitations/", views.invitation_list, name="invitations"),
    path("invitations/new/", views.invite, name="invite"),
    path("invitations/<int:pk>/revoke/", views.revoke_invitation, name="revoke_invitation"),
    path("invitations/list/", views.invite_list, name="invite_list"),
    path("invitations/list/send/", views.send_list, name="send_list"),
    path("apply/", application_views.apply, name="apply"),
    path("apply/received/", application_views.received, name="applied"),
    path("vetting/", application_views.vetting, name="vetting"),
    path("vetting/applications/<int:pk>/", application_views.application, name="application"),
    path("join/<str:token>/", views.accept, name="accept"),
    path("profile/", views.profile, name="profile"),
    path("profile/tokens/", views.tokens, name="tokens"),
    path("profile/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
    path("api/v1/me/", api.Me.as_view(), name="api_me"),
    path("api/v1/me/tokens/", api.Tokens.as_view(), name="api_tokens"),
    path("api/v1/me/tokens/<int:pk>/", api.Token.as_view(), name="api_token"),
    path("api/v1/people/", api.People.as_view(), name="api_people"),
    path("api/v1/people/<int:pk>/", api.Person.as_view(), name="api_person"),
    path("api/v1/people/<int:pk>/vettings/", api.Vettings.as_view(), name="api_vettings"),
    path("api/v1/people/<int:pk>/unvettings/", api.Unvettings.as_view(), name="api_unvettings"),
    path("api/v1/public/terms/", api.CurrentTerms.as_view(), name="api_current_terms"),
    path("api/v1/terms/", api.AllTerms.as_view(), name="api_terms"),
    path("api/v1/me/terms/", api.AcceptTerms.as_view(), name="api_accept_terms"),
    path("api/v1/invitations/", api.Invitations.as_view(), name="api_invitations"),
    path("api/v1/invitations/<int:pk>/", api.InvitationDetail.as_view(), name="api_invitation"),
    path("api/v1/invitations/accept/", api.Accept.as_view(), name="api_accept"),
    path(
        "api/v1/invitations/preview/", recruiting_api.PreviewList.as_view(), name="api_preview_list"
    ),
    path("api/v1/invitations/send/", recruiting_api.SendList.as_view(), name="api_send_list"),
    path("api/v1/people/unvetted/", recruiting_api.Unvetted.as_view(), name="api_unvetted"),
    path("api/v1/public/applications/", recruiting_api.Apply.as_view(), name="api_apply"),
    path("api/v1/applications/", recruiting_api.Applications.as_view(), name="api_applications"),
    path(
        "api/v1/applications/<int:pk>/approve/",
        recruiting_api.Approve.as_view(),
        name="api_approve",
    ),
    path(
        "api/v1/applications/<int:pk>/decline/",
        recruiting_api.Decline.as_view(),
        name="api_decline",
    ),
]
