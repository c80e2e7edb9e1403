import hashlib
from pathlib import Path

import pytest
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core import blobs
from core.errors import Gone, Invalid, Unconfirmed
from core.models import Blob
from core.outages import UNAVAILABLE, recognise
from core.storage import DurableStorage

pytestmark = pytest.mark.django_db


def test_the_same_content_is_kept_once_under_its_hash(tmp_path):
    (path := tmp_path / "copy").write_bytes(b"ledger")

    first, second = blobs.store(b"ledger"), blobs.store(path)

    assert first.hash == second.hash == hashlib.sha256(b"ledger").hexdigest()
    assert [(blob.size, blob.read()) for blob in Blob.objects.all()] == [(6, b"ledger")]


def test_content_that_is_not_what_was_announced_is_refused():
    with pytest.raises(Invalid, match="Send it again"):
        blobs.store(b"damaged", expect="0" * 64)

    assert not Blob.objects.exists()


def test_a_write_that_breaks_off_leaves_no_file():
    class Breaking(File):
        def chunks(self, chunk_size=None):
            yield b"half"
            raise OSError("The disk is full.")

    with pytest.raises(OSError, match="full"):
        default_storage.save("broken/file", Breaking(None))

    assert default_storage.listdir("broken") == ([], [])


@pytest.mark.parametrize("kept", [None, b"GET /next HTTP/1.1"])
def test_a_write_that_the_store_does_not_give_back_is_not_acknowledged(monkeypatch, kept):
    save = DurableStorage._save

    def careless(storage, name, content):
        return save(storage, name, ContentFile(kept)) if kept else name

    monkeypatch.setattr(DurableStorage, "_save", careless)

    with pytest.raises(Unconfirmed) as raised:
        blobs.store(b"never kept")

    assert (Blob.objects.count(), recognise(raised.value)) == (0, UNAVAILABLE)


def test_a_lost_or_damaged_file_is_mended_by_sending_it_again():
    blob = blobs.store(b"will be lost")
    (path := Path(default_storage.path(blob.storage_name))).unlink()
    with pytest.raises(Gone, match="Upload that file again"):
        blob.read()
    path.write_bytes(b"will be rot!")

    assert blobs.store(b"will be lost").read() == b"will be lost"
