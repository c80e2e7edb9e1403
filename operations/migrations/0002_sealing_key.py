import hashlib
import io

import django.db.models.deletion
from cryptography.fernet import Fernet
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.migrations.exceptions import IrreversibleError

from core.storage import keep


def seal_secrets(apps: Apps, schema_editor: object) -> None:
    if not (factors := list(apps.get_model("mfa", "Authenticator").objects.all())):
        return
    key = Fernet.generate_key()
    sha256 = hashlib.sha256(key).hexdigest()
    keep(f"blobs/{sha256[:2]}/{sha256}", io.BytesIO(key), sha256)
    blob = apps.get_model("core", "Blob").objects.create(hash=sha256, size=len(key))
    apps.get_model("operations", "SealingKey").objects.create(pk=1, blob=blob)
    for factor in factors:
        for name in factor.data.keys() & {"secret", "seed"}:
            factor.data[name] = Fernet(key).encrypt(factor.data[name].encode()).decode()
        factor.save()


def require_no_secrets(apps: Apps, schema_editor: object) -> None:
    if apps.get_model("mfa", "Authenticator").objects.exists():
        raise IrreversibleError("Second factors are encrypted.")


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0002_erased_blobs"),
        ("mfa", "0003_authenticator_type_uniq"),
        ("operations", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="SealingKey",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="core.blob",
                    ),
                ),
            ],
        ),
        migrations.RunPython(seal_secrets, require_no_secrets),
    ]
