"""Keeps out a process whose settings differ: it would lose files, or mail links that fail."""

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils.crypto import salted_hmac

from core.errors import Invalid
from operations.models import Installation


def join(*, serving: bool, new_key: bool = False) -> None:
    """Call as a process starts. The first sets the terms, and a web server may move the site."""
    installation = Installation.objects.first()
    if installation is None:
        if not serving:
            raise Invalid(
                "No portal has run on this database. Give this worker the site's DATABASE_URL or "
                "--data, or start `fivegate serve` first."
            )
        installation = Installation(key_digest=_key_digest())
        try:
            default_storage.save(installation.marker_name, ContentFile(b""))
        except Exception as error:
            raise _unusable(error) from error
    if new_key:
        installation.key_digest = _key_digest()
    if serving:
        installation.url = settings.SITE_URL
    require_agreement(installation)
    installation.save()


def require_agreement(installation: Installation) -> None:
    if installation.key_digest != _key_digest():
        raise Invalid(
            "This process has another secret key than the installation. Set FIVEGATE_SECRET_KEY "
            "to the site's (if it has none set, it is in the file secret_key of its data folder). "
            "To change the key, start `fivegate serve --new-key` once."
        )
    if installation.url != settings.SITE_URL:
        raise Invalid(f"The site is at another address. Set FIVEGATE_URL={installation.url}")
    try:
        found = default_storage.exists(installation.marker_name)
    except Exception as error:
        raise _unusable(error) from error
    if not found:
        raise Invalid(
            "This process does not see the installation's files. Give it the site's "
            "FIVEGATE_S3_BUCKET, or on the same machine its --data. To move the files, use "
            "`fivegate backup` and `fivegate restore`."
        )


def _key_digest() -> str:
    # The digest is stored, so with another salt no existing installation would start.
    return salted_hmac("portal.operations.installation", "", algorithm="sha256").hexdigest()


def _unusable(error: Exception) -> Invalid:
    return Invalid(f"The file store cannot be used: {error}\nTry `fivegate doctor`.")
