from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("workflow", "0003_terms_and_called_off_seats")]

    operations = [migrations.AddField("variant", "folder", models.TextField(blank=True))]
