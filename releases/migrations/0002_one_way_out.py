from django.apps.registry import Apps
from django.db import migrations, models
from django.utils import timezone


def note_what_takedowns_cover(apps: Apps, schema_editor: object) -> None:
    for takedown in apps.get_model("releases", "Takedown").objects.all():
        last = takedown.listings.aggregate(n=models.Max("revision__number", default=0))
        takedown.last_revision = last["n"]
        takedown.save()


def bundle_private_sets_again(apps: Apps, schema_editor: object) -> None:
    """They were never scanned, and withheld references by folder names alone."""
    made = apps.get_model("releases", "PrivateSet").objects.exclude(archive=None)
    jobs = apps.get_model("core", "Job").objects.filter(pk__in=made.values("job"))
    jobs.update(state="queued", attempts=0, ended_at=None, deadline=timezone.now())
    made.update(archive=None)


class Migration(migrations.Migration):
    dependencies = [
        ("releases", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="privateset",
            name="left_out",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="privateset",
            name="parts",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="takedown",
            name="erased_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="takedown",
            name="erases",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="takedown",
            name="last_revision",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.RunPython(note_what_takedowns_cover, migrations.RunPython.noop),
        migrations.RunPython(bundle_private_sets_again, migrations.RunPython.noop),
    ]
