import pytest

from core.errors import Invalid
from operations.settings_guard import join

pytestmark = pytest.mark.django_db


def test_a_worker_needs_a_portal_to_work_for():
    with pytest.raises(Invalid, match="No portal has run"):
        join(serving=False)


def test_another_secret_key_is_refused_until_it_is_called_new(settings):
    join(serving=True)
    first, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    with pytest.raises(Invalid, match="another secret key"):
        join(serving=True)

    join(serving=True, new_key=True)

    settings.SECRET_KEY = first
    with pytest.raises(Invalid, match="another secret key"):
        join(serving=False)


def test_a_worker_must_know_the_sites_address(settings):
    settings.SITE_URL = "https://portal.example.org"
    join(serving=True)
    settings.SITE_URL = "http://127.0.0.1:8000"

    with pytest.raises(Invalid, match=r"Set FIVEGATE_URL=https://portal\.example\.org"):
        join(serving=False)


def test_a_process_with_other_files_is_refused(settings, tmp_path):
    join(serving=True)
    store = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path}}
    settings.STORAGES = settings.STORAGES | {"default": store}

    with pytest.raises(Invalid, match="does not see the installation's files"):
        join(serving=False)
