import django.db.models.deletion
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def find_whom_notes_name(apps: Apps, schema_editor: object) -> None:
    about_a_seat = models.Q(text__startswith="seated a ") | models.Q(text__regex="^took a.* away$")
    entries = apps.get_model("submissions", "Entry").objects  # type: ignore[misc]
    for entry in entries.filter(about_a_seat):
        if seat := entry.task.seats.filter(user__name=entry.note).first():
            entry.about_id = seat.user_id
        elif entry.task.seats.filter(user__email__endswith="@anonymised.invalid").exists():
            entry.note = "A former member"
        entry.save()


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0002_sealed_and_paused_seats"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="about",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.RunPython(find_whom_notes_name, migrations.RunPython.noop),
    ]
