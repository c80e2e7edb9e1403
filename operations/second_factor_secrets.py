"""Second factors' secrets, encrypted under a key that is in the file store and not the database.

The site's secret key would not do: a restore, or `--new-key`, would lock their owners out.
"""

from cryptography.fernet import Fernet

from core import blobs
from operations.models import SealingKey


def seal(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def unseal(sealed: str) -> str:
    return _cipher().decrypt(sealed).decode()


def _cipher() -> Fernet:
    if not SealingKey.objects.exists():
        new = SealingKey(pk=1, blob=blobs.store(Fernet.generate_key()))
        SealingKey.objects.bulk_create([new], ignore_conflicts=True)
    return Fernet(SealingKey.objects.get().blob.read())
