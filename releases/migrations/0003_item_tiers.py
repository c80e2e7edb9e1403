from typing import Any

from django.db import migrations, models


def freeze_tiers(apps: Any, schema_editor: Any) -> None:
    """The current release keeps its leaderboard. A past one gets the tiers of its bundle."""
    latest = apps.get_model("releases", "Release").objects.order_by("number").last()
    placements = apps.get_model("trials", "Placement").objects.order_by("tier")
    for item in apps.get_model("releases", "Item").objects.select_related("listing"):
        if item.listing.release_id == latest.pk:
            item.tiers = [each.tier for each in placements.filter(variant=item.variant_id)]
        else:
            item.tiers = item.listing.tiers
        item.save(update_fields=["tiers"])


class Migration(migrations.Migration):
    dependencies = [("releases", "0002_one_way_out"), ("trials", "0001_initial")]

    operations = [
        migrations.AddField("item", "tiers", models.JSONField(default=list)),
        migrations.RunPython(freeze_tiers, migrations.RunPython.noop),
    ]
