import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.models import Receipt
from experts.models import ApiToken
from experts.services import issue_token
from tests.factories import draft_task, person
from workflow.models import Task

pytestmark = pytest.mark.django_db


@pytest.fixture
def sender(api):
    """`sender()` posts as a new expert, always with the same key."""

    def new():
        secret = issue_token(person("expert"), name="A script")
        headers = {"Authorization": f"Bearer {secret}", "Idempotency-Key": "first"}
        return lambda path, **body: api().post(f"/api/v1/{path}", body, headers=headers)

    return new


def test_a_repeated_post_acts_once_and_gets_the_same_answer(sender):
    post = sender()

    first, again = post("tasks/", title="Ledger"), post("tasks/", title="Ledger")

    assert (again.status_code, again.json()) == (201, first.json())
    assert Task.objects.count() == 1


def test_a_key_belongs_to_its_sender(sender):
    sender()("tasks/", title="Ledger")
    sender()("tasks/", title="Ledger")

    assert Task.objects.count() == 2


def test_a_key_cannot_be_used_for_another_request(sender):
    (post := sender())("tasks/", title="Ledger")

    assert post("tasks/", title="Other").json()["error"]["code"] == "key_reused"


def test_a_refusal_does_not_use_up_the_key(sender):
    post = sender()

    assert (post("tasks/").status_code, post("tasks/", title="Ledger").status_code) == (400, 201)


def test_a_request_that_was_cut_off_is_not_run_again(sender):
    (post := sender())("tasks/", title="Ledger")
    Receipt.objects.update(status=None)

    assert post("tasks/", title="Ledger").json()["error"]["code"] == "in_progress"
    assert Task.objects.count() == 1


def test_a_stored_answer_does_not_reveal_a_new_token(sender):
    secret = sender()("me/tokens/", name="Another").json()["api_token"]

    assert secret.encode() not in bytes(Receipt.objects.get().answer)


def test_a_revoked_token_is_not_given_its_old_answer(sender):
    (post := sender())("tasks/", title="Ledger")
    ApiToken.objects.all().delete()

    assert post("tasks/", title="Ledger").status_code == 401


def test_another_file_under_the_same_key_is_not_acknowledged(api):
    task = draft_task()
    secret = issue_token(task.authors.get(), name="A script")
    headers = {"Authorization": f"Bearer {secret}", "Idempotency-Key": "first"}

    def upload(content):
        form = {"kind": "input", "files": SimpleUploadedFile("a.txt", content * 3_000_000)}
        url = f"/api/v1/tasks/{task.pk}/draft/files/"
        return api().post(url, form, format="multipart", headers=headers).status_code

    assert [upload(b"1"), upload(b"1"), upload(b"2")] == [201, 201, 422]
    assert task.variants.get().files.get(path="a.txt").blob.read() == b"1" * 3_000_000
