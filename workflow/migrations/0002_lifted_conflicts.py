from django.db import migrations

from workflow.migrations._moving import take_over


class Migration(migrations.Migration):
    dependencies = [("workflow", "0001_initial")]

    operations = take_over("review", ["liftedconflict"])
