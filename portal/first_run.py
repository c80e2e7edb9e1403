"""The first admin's one-time link: their account, and quorums that suit the team."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from drf_spectacular.utils import extend_schema
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from core.inputs import REQUIRED, from_form
from core.pages import attempt, bind
from experts import invitations
from experts.api import AccountSerializer, link_token, new_account
from experts.auth import ApiView, sign_in
from experts.forms import AcceptForm
from experts.models import Invitation, User
from qc.models import QcPolicy
from review.models import ReviewPolicy


def fit_quorums(team_size: int) -> None:
    """Ask for as many reviews and signatures as leave people free for the other gates."""
    ReviewPolicy.store(quorum=1 if team_size <= 4 else 2 if team_size <= 8 else 3)
    QcPolicy.store(quorum=1 if team_size <= 6 else 2)


@transaction.atomic
def set_up(invitation: Invitation, *, team_size: int, **account: Any) -> User:
    fit_quorums(team_size)
    return invitations.accept(invitation, **account)


class SetUpForm(AcceptForm):
    email = forms.EmailField(label="E-mail address", max_length=254)
    team_size = forms.IntegerField(
        label="How many people will work here?",
        help_text="It sets how many reviews and QC signatures a task needs, which you can change "
        "later. Nobody judges their own work, so plan for at least four.",
        min_value=1,
        initial=4,
    )

    field_order = ["name", "email", "affiliation", "password"]


@login_not_required
def page(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find(token, founding=True)
    form = bind(SetUpForm, request)
    if founded := attempt(form, set_up, invitation):
        sign_in(request, founded.result)
        messages.success(request, "Fivegate is ready. Next, invite your team.")
        return redirect("experts:invite")
    context = {
        "form": form,
        "heading": "Set up Fivegate",
        "lead": "This link works once. It makes you the first admin, with every role.",
        "button": "Create account",
    }
    return render(request, "form_page.html", context)


class SetUp(ApiView):
    permission_classes = [AllowAny]
    body = from_form(SetUpForm, token=link_token(), team_size=REQUIRED)

    @extend_schema(responses={201: AccountSerializer})
    def post(self, request: Request) -> Response:
        fields = self.validated()
        return new_account(set_up(invitations.find(fields.pop("token"), founding=True), **fields))
