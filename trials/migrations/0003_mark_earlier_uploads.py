"""Say which uploads were imported before there were previews, and which trials each added."""

from typing import Any

from django.db import migrations


def mark(apps: Any, schema_editor: object) -> None:
    Upload, Trial = apps.get_model("trials", "Upload"), apps.get_model("trials", "Trial")
    Trial.objects.filter(source="run_folder").update(dated=True)
    done = Upload.objects.filter(job__state="done", step="direct")
    for upload in done.iterator():
        added = [line["trial"] for line in upload.report if line["outcome"] == "new"]
        for start in range(0, len(added), 500):
            Trial.objects.filter(pk__in=added[start : start + 500]).update(upload=upload)
    done.update(step="imported")


class Migration(migrations.Migration):
    dependencies = [("trials", "0002_previews_and_amendments")]

    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
