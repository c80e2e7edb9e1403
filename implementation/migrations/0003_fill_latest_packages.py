from django.db import migrations
from django.db.migrations.state import StateApps
from django.db.models import Max


def fill(apps: StateApps, schema_editor: object) -> None:
    latest = apps.get_model("implementation", "LatestPackage")
    packages = apps.get_model("implementation", "Package").objects.exclude(revision=None)
    last = packages.order_by().values_list("task").annotate(Max("pk"))
    latest.objects.bulk_create(latest(task_id=task, package_id=package) for task, package in last)


class Migration(migrations.Migration):
    dependencies = [("implementation", "0002_latest_package")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
