"""Signing in, through allauth: the routes that we take from it, and who may use single sign-on."""

import logging
import secrets
from typing import Any

from allauth.account import urls as account
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount import views as social
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import include, path, reverse
from requests import RequestException

from core.errors import Forbidden, Invalid
from experts import invitations
from experts.models import Invitation, User
from operations import second_factor_secrets

logger = logging.getLogger(__name__)

# Accounts come from invitations, and an address is who was invited: so no sign-up, and no change.
ACCOUNT_PAGES = {
    "login",
    "logout",
    "inactive",
    "reauthenticate",
    "change_password",
    "set_password",
    "reset_password",
    "reset_password_done",
    "reset_password_from_key",
    "reset_password_from_key_done",
}


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return second_factor_secrets.seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        return second_factor_secrets.unseal(encrypted_text)

    def build_totp_svg(self, url: str) -> str:
        """On white: with no background, the black code cannot be scanned on a dark page."""
        svg = super().build_totp_svg(url)
        return svg.replace("<path", '<rect width="100%" height="100%" fill="white"/><path', 1)


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, login: SocialLogin) -> None:
        """Tie a new identity to the account, or the open invitation, that has its address."""
        if login.state.get("process", "login") != "login":
            raise Forbidden("Single sign-on can only be used to sign in.")
        if login.is_existing:
            return
        verified = [each.email.lower() for each in login.email_addresses if each.verified]
        verified = verified or _vouched_by_entra(login.account.extra_data.get("id_token", {}))
        if not verified:
            raise Forbidden("Your provider did not confirm your e-mail address. Use a password.")
        with transaction.atomic():
            user = User.objects.filter(email=verified[0]).first() or _join(verified[0], login)
            # An organisation may give a leaver's address to someone new.
            if SocialAccount.objects.filter(user=user).exists():
                raise Forbidden(
                    f"The account of {user.email} belongs to another identity at your provider. "
                    "If it is yours, ask an admin to reset how you sign in."
                )
            login.connect(request, user)


def _vouched_by_entra(claims: dict[str, Any]) -> list[str]:
    """Entra sends no `email_verified`, and its `email` alone can be set to anything.

    `xms_edov` says that the address is at a domain that its tenant has proved. So is the name that
    a tenant's own member signs in with; a guest's token names another provider in `idp`.
    """
    email, name = (str(claims.get(key, "")).lower() for key in ("email", "preferred_username"))
    if not claims.get("tid") or f"/{claims['tid']}/" not in claims["iss"]:
        return []
    if email and claims.get("xms_edov") in (True, "1", "true"):
        return [email]
    return [name] if "@" in name and claims.get("idp", claims["iss"]) == claims["iss"] else []


def _join(email: str, login: SocialLogin) -> User:
    invitation = Invitation.objects.open().filter(email=email).first()
    if invitation is None:
        raise Forbidden(f"{email} has no account or open invitation. Ask an admin to invite you.")
    name = invitation.name or login.account.get_provider_account().get_user_data().get("name")
    name = str(name or email.partition("@")[0])[:150]
    user = invitations.accept(invitation, name=name, password=secrets.token_urlsafe())
    user.set_unusable_password()
    user.save(update_fields=["password"])
    return user


def reset_link(email: str) -> str:
    """For the operator alone: with it, an admin could act as whoever judges their own task."""
    user = User.objects.filter(email=email.lower(), is_active=True).first()
    if user is None:
        raise Invalid(f"No active account has the address {email}.")
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return settings.SITE_URL + reverse("account_reset_password_from_key", kwargs=key)


@login_not_required
def start_single_sign_on(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        return oidc.login(request, provider_id)
    except RequestException as error:
        logger.warning("The OpenID Connect provider did not answer: %s", error)
        return render(request, "socialaccount/authentication_error.html", status=502)


urlpatterns = [
    *(page for page in account.urlpatterns if page.name.removeprefix("account_") in ACCOUNT_PAGES),
    path("2fa/", include("allauth.mfa.urls")),
    path("oidc/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
    path("oidc/<slug:provider_id>/login/", start_single_sign_on, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
]
