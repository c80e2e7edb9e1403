"""A form's large file is sent ahead in chunks. The editor's own are in tests/submissions."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from core.uploads import services as uploads
from core.uploads.models import Upload
from tests.factories import person

PAGE = "/invitations/list/"
PEOPLE = b"email,name\n" + b"".join(b"sample%d@example.org,Sample\n" % n for n in range(10, 22))


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(uploads, "CHUNK_SIZE", 100)


def send_ahead(client, content, until=None):
    upload = client.post("/api/v1/uploads/", {"path": "list.csv", "size": len(content)}).json()
    for offset in range(0, until or len(content), 100):
        url = f"/api/v1/uploads/{upload['id']}/?offset={offset}"
        client.put(url, content[offset : offset + 100], content_type="application/octet-stream")
    return upload["id"]


def stand_in(upload):
    return {"file": SimpleUploadedFile("list.csv", upload.encode(), uploads.STAND_IN)}


def test_a_form_takes_only_its_senders_own_whole_upload(api, web):
    admin, other = person("admin"), person("admin")
    unusable = [send_ahead(api(other), PEOPLE), send_ahead(api(admin), PEOPLE, until=100), "x"]

    answers = [web(admin).post(PAGE, stand_in(upload)) for upload in unusable]

    assert ["list.csv has not arrived" in answer.text for answer in answers] == [True] * 3
    assert api(admin).get(f"/api/v1/uploads/{unusable[0]}/").status_code == 404


def test_a_refused_form_keeps_its_upload(api, web):
    upload = send_ahead(api(admin := person("admin")), b"nothing,useful\n" * 20)

    assert web(admin).post(PAGE, stand_in(upload)).context["form"].errors
    assert Upload.objects.get().state == "done"


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_forms_file_is_resumed_after_a_reload(page_for, tmp_path):
    (file := tmp_path / "list.csv").write_bytes(PEOPLE)
    page, offsets = page_for(person("admin")), []
    page.on("response", lambda r: offsets.extend(re.findall(r"offset=(\d+)", r.url)))
    page.on("dialog", lambda dialog: dialog.accept())

    def send():
        page.goto(PAGE)
        page.get_by_label("List of people").set_input_files(file)
        page.locator("main button.primary").click()

    page.route(cut := re.compile("offset=200"), lambda route: route.abort())
    send()
    expect(page.get_by_text("Paused: no connection.")).to_be_visible()
    page.goto("/")
    page.unroute(cut)
    send()

    expect(page.get_by_role("button", name="Make 12 links")).to_be_visible()
    assert offsets == ["0", "100", "200", "300"]
    assert not Upload.objects.exists()
