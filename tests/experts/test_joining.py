import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.factories import person


@pytest.mark.parametrize("server", ["", "smtp://mail.example"])
def test_mail_is_promised_only_if_there_is_a_mail_server(web, settings, server):
    settings.EMAIL_URL = server
    client = web(person("admin"))

    assert ("you get a mail" in client.get("/").text) == bool(server)
    assert ("Send invitation" in client.get("/invitations/new/").text) == bool(server)
    file = SimpleUploadedFile("list.csv", b"email\none@example.org\n")
    preview = client.post("/invitations/list/", {"file": file}).text
    assert ("Send 1 invitation" if server else "Make 1 link") in preview


@pytest.mark.parametrize(
    ("roles", "welcome"),
    [
        (["reviewer", "qc"], "Welcome. Your roles are: Reviewer, QC member."),
        (
            ["expert"],
            "Welcome. Your role is: Expert. You can start a task now, and submit it once an admin "
            "has vetted you.",
        ),
    ],
)
def test_a_newcomer_is_told_their_roles(web, client, roles, welcome):
    admin = web(person("admin"))
    made = admin.post("/invitations/new/", {"email": "a@b.example", "roles": roles}, follow=True)
    link = re.findall(r"/join/[^/]+/", made.text)[0]

    page = client.post(link, {"name": "Sample", "password": "a sample password"}, follow=True)

    assert [str(message) for message in page.context["messages"]] == [welcome]
