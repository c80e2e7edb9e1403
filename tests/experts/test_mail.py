"""What becomes of mail, against a real SMTP server, and what the pages then say."""

import re
import socket
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from core import jobs
from core.errors import Invalid
from core.models import Job
from experts import applications, invitations, services
from experts.models import Application, Invitation
from operations import job_status
from portal.sign_in import reset_link
from taxonomy.models import Subfield
from tests.conftest import ROOT
from tests.factories import ACCOUNTING, fresh, person, run_jobs
from tests.review.factories import mail_to

pytestmark = pytest.mark.django_db


class Mailbox:
    def __init__(self):
        self.taken, self.answer = [], None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return f"550 5.1.1 <{address}>: no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if not self.answer:
            self.taken.append((envelope.rcpt_tos, envelope.content.decode()))
        return self.answer or "250 OK"


@pytest.fixture
def closed_port(settings):
    """Ours until the test ends or a server takes it, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = held.getsockname()
        settings.EMAIL_URL = f"smtp://127.0.0.1:{settings.EMAIL_PORT}"
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        yield held


@pytest.fixture
def smtp(closed_port, settings):
    closed_port.close()
    server = Controller(Mailbox(), "127.0.0.1", settings.EMAIL_PORT, server_hostname="localhost")
    server.start()
    yield server.handler
    server.stop()


def invite(admin, email="new@example.org"):
    invitation = invitations.invite(by=admin, email=email, roles=["expert"])
    jobs.execute(invitation.mail_id)
    return fresh(invitation)


def application(email="new@example.org"):
    subfields = Subfield.objects.filter(pk=ACCOUNTING)
    fields = {"name": "Sample Applicant", "years_of_experience": 9, "evidence": "A licence."}
    applications.apply(user=None, email=email, subfields=subfields, **fields)
    return Application.objects.get(email=email)


def advisor():
    (user := person("reviewer")).advises.add(Subfield.objects.get(pk=ACCOUNTING).cluster)
    return user


def test_an_invitation_says_whether_the_server_took_it_or_bounced_it(smtp, web, api):
    admin = person("admin")
    taken = invite(admin)
    invite(admin, "nobody@example.org")

    ((to, text),) = smtp.taken
    bounce = "No mail was sent. The mail server answered “550 5.1.1 <the address>: no such user”."
    assert (to, taken.link in text) == (["new@example.org"], True)
    assert [
        row["delivery"] for row in api(admin).get("/api/v1/invitations/").json()["results"]
    ] == [
        {"state": "unsent", "text": bounce},
        {"state": "sent", "text": "The mail server took the mail."},
    ]
    assert web(admin).get("/invitations/").text.count("Pass this link on yourself.") == 1


@pytest.mark.parametrize(("answer", "state"), [("451 Later", "sent"), ("554 Spam", "unsent")])
def test_only_a_passing_refusal_is_tried_again(smtp, answer, state):
    smtp.answer = answer
    invitation = invite(person("admin"))
    smtp.answer = None

    jobs.execute(invitation.mail_id)

    assert (fresh(invitation).delivery.state, len(smtp.taken)) == (state, state == "sent")


def test_mail_is_tried_for_a_day_and_an_admin_can_then_run_it_again(closed_port, monkeypatch):
    invitation, waits = invite(person("admin")), []
    assert invitation.delivery.state == "delayed"
    monkeypatch.setattr(jobs, "HANDLERS", {"core.send_mail": jobs.HANDLERS["core.send_mail"]})
    monkeypatch.setattr(jobs, "_announce", lambda job: jobs.execute(job.pk))

    while not (job := fresh(invitation.mail)).ended:
        waits.append(job.deadline - timezone.now())
        monkeypatch.setattr(timezone, "now", lambda at=job.deadline: at)
        jobs.sweep()

    assert timedelta(hours=24) <= job.ended_at - job.created_at <= timedelta(hours=25)
    assert (waits == sorted(waits), waits[-1]) == (True, timedelta(hours=1))
    assert fresh(invitation).delivery.text.startswith("No mail was sent. It was tried for a day.")
    assert list(job_status.retriable()) == [job]


def test_an_invitation_does_not_keep_the_text_of_its_mail(smtp):
    invitation = invite(person("admin"))
    Job.objects.update(ended_at=timezone.now() - timedelta(days=8))

    job_status.prune()

    assert (Job.objects.count(), fresh(invitation).delivery.state) == (0, "unknown")


def test_with_no_server_whoever_answers_an_application_is_told_to_pass_it_on(web, api):
    approved, declined, by = application(), application("other@example.org"), advisor()

    page = web(by).post(approved.get_absolute_url(), {"subfields": [ACCOUNTING]}, follow=True).text
    refusal = web(by).post(declined.get_absolute_url(), {"decline": "tell"}, follow=True).text

    link = Invitation.objects.get().link
    assert ("No mail server is set up. Pass this link on" in page, link in page) == (True, True)
    assert "No mail server is set up. Tell them yourself." in refusal
    lists = [api(who).get("/api/v1/applications/").json()["results"] for who in (by, advisor())]
    assert [[row["link"] for row in rows] for rows in lists] == [[link, ""], ["", ""]]


def test_an_advisor_gets_no_link_to_an_account_with_more_than_the_experts_role(web):
    invitations.invite(by=person("admin"), email="new@example.org", roles=["admin"])

    url = application().get_absolute_url()
    page = web(advisor()).post(url, {"subfields": [ACCOUNTING]}, follow=True).text

    assert ("An admin can pass the link on." in page, "/join/" in page) == (True, False)


def test_an_advisor_gets_no_link_that_the_mail_can_carry(smtp, web):
    found = applications.approve(
        application(), by=(by := advisor()), subfields=Subfield.objects.filter(pk=ACCOUNTING)
    )
    before = web(by).get(found.get_absolute_url()).text
    run_jobs("core.send_mail")

    assert "/join/" not in before + web(by).get(found.get_absolute_url()).text


@pytest.mark.parametrize(
    ("url", "says"), [("", "it cannot send you a link"), ("smtp://x", "If that address has an")]
)
def test_a_reset_claims_no_mail_and_answers_every_address_alike(web, settings, url, says):
    settings.EMAIL_URL = url
    known, unknown = (
        web().post("/accounts/password/reset/", {"email": email}, follow=True).text
        for email in (person("expert").email, "stranger@example.org")
    )

    assert (known == unknown, says in known, "/key/" in known) == (True, True, False)


def test_the_operators_link_sets_a_password_once(web):
    user, client = person("expert"), web()
    link = reset_link(user.email.upper())

    client.post(client.get(link).url, dict.fromkeys(["password1", "password2"], "a new password"))

    assert fresh(user).check_password("a new password")
    assert web().get(link, follow=True).context["token_fail"]
    with pytest.raises(Invalid, match="No active account"):
        reset_link(person("expert", is_active=False).email)


@pytest.mark.parametrize(("demo", "says"), [(True, "no second factor"), (False, "Set a password")])
def test_someone_with_no_password_is_told_why_a_second_factor_is_refused(web, settings, demo, says):
    settings.DEMO = demo
    (user := person("expert")).set_unusable_password()
    user.save()

    assert says in web(user).get("/accounts/2fa/totp/activate/", follow=True).text


def test_mail_names_subfields_in_words():
    admin, expert, subfield = person("admin"), person("expert"), Subfield.objects.get(pk=ACCOUNTING)
    application()
    services.vet(expert, by=admin, subfields=[subfield])

    assert [mail_to(who)[0][1].splitlines()[0] for who in (admin, expert)] == [
        f"Subfields: {subfield}",
        f"You are vetted for: {subfield}",
    ]


def test_no_template_gives_a_time_without_its_zone():
    texts = " ".join(path.read_text() for path in (ROOT / "templates").rglob("*.*"))
    times = re.findall(r'\|(?:date|time):"([^"]*[HGgP][^"]*)"', texts)

    assert times and [each for each in times if not each.endswith(" T")] == []
