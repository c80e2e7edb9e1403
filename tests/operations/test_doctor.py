import socket

import pytest

from core.models import Job
from operations.doctor import examine
from operations.settings_guard import join

pytestmark = pytest.mark.django_db


def test_working_parts_pass(worker):
    join(serving=True)

    states = {part: finding.state for part, finding in examine(wait=60)}

    parts = ["Database", "Files", "Installation", "Worker", "Sandbox worker", "Jobs"]
    assert [states[part] for part in parts] == ["ok"] * len(parts)
    assert [states[part] for part in ("Mail", "Single sign-on", "Model")] == ["off"] * 3
    assert not Job.objects.exists()


def test_each_broken_part_is_named_with_its_fix(settings, tmp_path):
    (tmp_path / "file").touch()
    store = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "file"}}
    settings.STORAGES = settings.STORAGES | {"default": store}
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = host, port = deaf.getsockname()
        settings.EMAIL_URL = settings.MODEL_URL = settings.OIDC_ISSUER = f"http://{host}:{port}"

        fixes = {part: each.fix for part, each in examine(wait=0) if each.state == "FAIL"}

    hints = {
        "Files": "Let this user write",
        "Worker": "--queues default",
        "Sandbox worker": "--queues sandbox",
        "Mail": "EMAIL_URL",
        "Single sign-on": "FIVEGATE_OIDC_CLIENT_ID",
        "Model": "FIVEGATE_MODEL_URL",
    }
    assert [part for part, hint in hints.items() if hint not in fixes.get(part, "")] == []
