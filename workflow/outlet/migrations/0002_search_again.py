from django.apps.registry import Apps
from django.db import migrations


def forget_partial_scans(apps: Apps, schema_editor: object) -> None:
    """More formats are read now. A file is searched again when it is next asked about."""
    apps.get_model("editor", "Scan").objects.filter(state="partial").delete()


class Migration(migrations.Migration):
    dependencies = [("editor", "0001_initial"), ("outlet", "0001_initial")]

    operations = [migrations.RunPython(forget_partial_scans, migrations.RunPython.noop)]
