import io
import threading
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from core import blobs
from core.errors import Invalid
from core.models import Blob, Job
from core.uploads import services as uploads
from experts.models import User
from operations import backup_tables, backups, schema_versions
from portal.cli import main
from tests.factories import REFERENCE, fresh, person, submitted_task
from workflow.models import Task
from workflow.search import matching

pytestmark = pytest.mark.django_db(transaction=True)

AWKWARD = {"z": [1e22, 0.1, -0.0, 2**70, None], "a": "é\u2028😀\n"}


@pytest.fixture
def lose_everything(settings, tmp_path):
    def lose():
        backup_tables.empty(backup_tables.tables())
        store = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "new"}}
        settings.STORAGES = settings.STORAGES | {"default": store}

    return lose


def test_a_restored_installation_has_the_same_rows_and_files_and_goes_on(tmp_path, lose_everything):
    task = submitted_task()
    job = Job.objects.create(name="sample", arguments=AWKWARD, deadline=timezone.now())
    fields = {"name": "a", "size": 3, "handler": "operations.check_worker", "destination": {}}
    upload = uploads.begin(owner_id=task.authors.get().pk, **fields)
    uploads.receive(upload, io.BytesIO(b"abc"), offset=0)
    before = backups.back_up(tmp_path / "a.zip")
    lose_everything()

    backups.restore(tmp_path / "a.zip")

    after = backups.back_up(tmp_path / "b.zip")
    assert (after.tables, after.files) == (before.tables, before.files)
    assert (fresh(job).arguments, fresh(job).deadline) == (AWKWARD, job.deadline)
    assert REFERENCE in [blob.read() for blob in Blob.objects.all()]
    assert uploads.assemble(fresh(upload)).read() == b"abc"
    assert list(matching(Task.objects.all(), "ledger")) == [task]
    assert submitted_task().pk > task.pk
    assert (tmp_path / "a.zip").stat().st_mode & 0o777 == 0o600


def test_a_snapshot_neither_sees_nor_holds_up_a_writer():
    def write():
        person(subfields=())
        connection.close()

    with backup_tables.snapshot():
        assert list(backup_tables.read(Blob)) == []
        (writer := threading.Thread(target=write)).start()
        writer.join()
        assert list(backup_tables.read(User)) == []

    assert User.objects.count() == 1


@pytest.mark.parametrize("member", ["files/", "tables/experts_user.", "manifest"])
def test_a_damaged_backup_restores_nothing(tmp_path, lose_everything, member):
    person(subfields=(), name="Sample")
    blobs.store(b"Sample")
    backups.back_up(good := tmp_path / "good.zip")
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in source.namelist():
            content = source.read(name)
            changed = content.replace(b"Sample", b"Simple").replace(b"backup-1", b"backup-0")
            bad.writestr(name, changed if name.startswith(member) else content)
    lose_everything()

    with pytest.raises(Invalid, match="is damaged"):
        backups.restore(tmp_path / "bad.zip")

    assert (User.objects.count(), Blob.objects.count()) == (0, 0)


def test_nothing_is_overwritten(tmp_path):
    person(subfields=())
    backups.back_up(path := tmp_path / "a.zip")

    with pytest.raises(Invalid, match="exists"):
        backups.back_up(path)
    with pytest.raises(Invalid, match="is in use"):
        backups.restore(path)


def test_a_backup_goes_on_past_lost_files_and_says_whose_they_are(
    tmp_path, lose_everything, capsys
):
    files = {"input/lost.csv": b"Lost.", "input/rots.csv": b"Rots.", "reference/a.csv": b"Stays."}
    task = submitted_task(files=files)
    lost, rots, stays = map(blobs.store, files.values())
    default_storage.delete(lost.storage_name)
    Path(default_storage.path(rots.storage_name)).write_bytes(b"Rot")

    statuses = [main(["backup", str(tmp_path / "a.zip")])]
    said = capsys.readouterr().err
    whose = f"It belongs to task {task.pk} “{task}” by {task.authors.get().email}, as"
    lose_everything()
    statuses += [main(["restore", str(tmp_path / "a.zip")])]

    assert statuses == [1, 1]
    assert f"{lost.storage_name}, which is lost. {whose} lost.csv" in said
    assert f"{rots.storage_name}, which is damaged. {whose} rots.csv" in said
    assert capsys.readouterr().err == said
    assert (fresh(task).title, stays.read()) == (task.title, b"Stays.")


def test_a_backup_from_a_later_version_is_refused(tmp_path, lose_everything, monkeypatch):
    monkeypatch.setattr(schema_versions, "current", lambda: {"core": "9999_later"})
    backups.back_up(tmp_path / "a.zip")
    lose_everything()

    with pytest.raises(Invalid, match="from a later version"):
        backups.restore(tmp_path / "a.zip")
