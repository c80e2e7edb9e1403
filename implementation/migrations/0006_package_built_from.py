from typing import Any

from django.db import migrations, models


def move_to_packages(apps: Any, schema_editor: Any) -> None:
    packages = apps.get_model("implementation", "Package").objects
    for latest in apps.get_model("implementation", "LatestPackage").objects.exclude(built_from=""):
        packages.filter(pk=latest.package_id).update(built_from=latest.built_from)


class Migration(migrations.Migration):
    dependencies = [
        ("implementation", "0005_corrections"),
    ]

    operations = [
        migrations.AddField(
            model_name="package",
            name="built_from",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.RunPython(move_to_packages, migrations.RunPython.noop),
        migrations.RemoveField(model_name="latestpackage", name="built_from"),
    ]
