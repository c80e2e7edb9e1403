import re
import time

import pytest
import requests
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.db import connection
from django.test import Client

from core.models import Job
from experts import invitations
from experts.models import User
from experts.services import issue_token
from operations import account_closure
from tests.factories import person
from tests.portal.provider import CLIENT, SECRET, Provider

PASSWORD = "a sample password"
ADDRESS = "sample@example.org"


@pytest.fixture
def member(db):
    (user := person("reviewer", email=ADDRESS)).set_password(PASSWORD)
    user.save()
    return user


@pytest.fixture
def provider(db, settings):
    with Provider() as provider:
        app = {"provider_id": "sso", "name": "Sample SSO", "client_id": CLIENT, "secret": SECRET}
        app["settings"] = {"server_url": provider.url, "oauth_pkce_enabled": True}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APP": app}}
        provider.claims = {"sub": "1", "email": ADDRESS.title(), "email_verified": True}
        yield provider


def sign_in(client, password=PASSWORD, **options):
    return client.post("/accounts/login/", {"login": ADDRESS, "password": password}, **options)


def single_sign_on(client):
    link = re.search(r'href="([^"]+)">Continue with Sample', client.get("/accounts/login/").text)[1]
    there = requests.get(client.get(link).url, allow_redirects=False, timeout=30)
    return client.get(there.headers["Location"])


def who(client):
    return client.get("/api/v1/me/").json().get("email")


def code(secret, ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + ahead))


def turn_on_second_factor(client):
    sign_in(client)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    shown = client.get("/accounts/2fa/totp/activate/").context
    assert 'fill="white"' in shown["totp_svg"]
    secret = shown["form"].secret
    client.post("/accounts/2fa/totp/activate/", {"code": code(secret)})
    return secret


def test_five_wrong_passwords_lock_the_account_for_every_address_and_process(web, member):
    for n in range(5):
        sign_in(web(), "wrong", REMOTE_ADDR=f"192.0.2.{n}")

    client = web()
    assert "Too many failed login attempts" in sign_in(client).text
    assert who(client) is None
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM cache")  # so the count was in the database, and nowhere else
    sign_in(client)
    assert who(client) == ADDRESS


def test_a_second_factor_is_asked_for_until_an_admin_resets_it(web, member):
    secret = turn_on_second_factor(web())

    client = web()
    assert sign_in(client).url == "/accounts/2fa/authenticate/"
    client.post("/accounts/2fa/authenticate/", {"code": code(secret, ahead=9)})
    assert who(client) is None
    client.post("/accounts/2fa/authenticate/", {"code": code(secret, ahead=1)})
    assert who(client) == ADDRESS

    account_closure.reset_sign_in(member, by=person("admin"))
    assert who(client) is None
    assert sign_in(client).url == "/"


def test_a_second_factor_is_not_in_the_database_and_outlasts_the_secret_key(web, member, settings):
    secret = turn_on_second_factor(web())
    settings.SECRET_KEY = "another"

    sign_in(client := web())
    client.post("/accounts/2fa/authenticate/", {"code": code(secret, ahead=1)})

    assert who(client) == ADDRESS
    assert secret not in str(list(Authenticator.objects.values("data")))


@pytest.mark.parametrize("how", ["change", "reset", "admin", "none"])
def test_api_tokens_end_with_the_password_or_a_reset_of_sign_in(web, member, how):
    script = Client(headers={"Authorization": f"Bearer {issue_token(member, name='script')}"})
    new = {"oldpassword": PASSWORD} | dict.fromkeys(["password1", "password2"], "another password")
    client = web()

    if how == "reset":
        client.post("/accounts/password/reset/", {"email": ADDRESS})
        mail = Job.objects.get(name="core.send_mail").arguments["body"]
        client.post(client.get(re.search(r"http\S+/key/\S+", mail)[0]).url, new)
    elif how == "admin":
        account_closure.reset_sign_in(member, by=person("admin"))
    else:
        sign_in(client)
        client.post("/accounts/password/change/", new if how == "change" else {})

    assert who(script) == (ADDRESS if how == "none" else None)


def test_a_reset_link_is_mailed_by_a_job_and_sets_a_new_password(web, member):
    (client := web()).post("/accounts/password/reset/", {"email": ADDRESS})
    mail = Job.objects.get(name="core.send_mail", arguments__address=ADDRESS).arguments

    form = client.get(re.search(r"http\S+/key/\S+", mail["body"])[0]).url
    client.post(form, {"password1": "another password", "password2": "another password"})
    sign_in(client, "another password")

    assert who(client) == ADDRESS


def test_single_sign_on_finds_the_account_and_leaves_its_password(web, member, provider):
    single_sign_on(first := web())
    provider.claims["email"] = "renamed@example.org"
    single_sign_on(second := web())
    sign_in(third := web())

    assert [who(first), who(second), who(third)] == [ADDRESS] * 3


def test_single_sign_on_accepts_an_open_invitation(web, provider):
    invitations.invite(by=person("admin"), email=ADDRESS, roles=["qc"])
    provider.claims["name"] = "Sample Member"

    single_sign_on(client := web())

    user = User.objects.get(email=who(client))
    assert (user.name, user.roles, user.has_usable_password()) == ("Sample Member", ["qc"], False)
    client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    sign_in(other := web())
    assert who(other) == ADDRESS


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({"email": "stranger@example.org"}, "has no account or open invitation"),
        ({"email_verified": False}, "did not confirm your e-mail address"),
        ({}, "belongs to another identity"),
    ],
)
def test_single_sign_on_turns_others_away(web, member, provider, claims, reason):
    single_sign_on(web())
    provider.claims |= {"sub": "2", **claims}

    page = single_sign_on(client := web())

    assert (page.status_code, who(client), User.objects.count()) == (403, None, 1)
    assert reason in page.text


@pytest.mark.parametrize(
    ("claims", "signed_in"),
    [
        ({"preferred_username": ADDRESS}, ADDRESS),
        ({"email": ADDRESS, "preferred_username": "s@example.net", "xms_edov": True}, ADDRESS),
        ({"email": ADDRESS, "preferred_username": "s@example.net"}, None),
        ({"preferred_username": ADDRESS, "idp": "https://guests.example.net/"}, None),
        ({"preferred_username": ADDRESS, "tid": "another"}, None),
    ],
)
def test_entra_is_believed_for_an_address_at_a_proved_domain(
    web, member, provider, claims, signed_in
):
    provider.issuer = f"{provider.url}/tenant/v2.0"
    provider.claims = {"sub": "1", "tid": "tenant", **claims}

    single_sign_on(client := web())

    assert who(client) == signed_in


def test_single_sign_on_cannot_add_an_identity_to_whoever_is_signed_in(web, member, provider):
    client = web(other := person("admin"))
    there = client.get("/accounts/oidc/sso/login/?process=connect").url
    back = requests.get(there, allow_redirects=False, timeout=30).headers["Location"]

    assert client.get(back).status_code == 403
    assert not account_closure.has_single_sign_on(other)


def test_single_sign_on_skips_neither_the_second_factor_nor_deactivation(web, member, provider):
    turn_on_second_factor(web())
    assert single_sign_on(web()).url == "/accounts/2fa/authenticate/"

    account_closure.deactivate(member, by=person("admin"))
    assert single_sign_on(web()).url == "/accounts/inactive/"


def test_a_token_for_another_client_is_refused(web, member, provider):
    provider.audience, client = "another-client", web()

    assert "Single sign-on failed" in single_sign_on(client).text
    assert who(client) is None


def test_a_provider_that_is_down_gives_a_page_that_says_so(web, provider):
    provider.broken = True

    assert "could not be reached" in web().get("/accounts/oidc/sso/login/").text
