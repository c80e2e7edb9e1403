import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Scan',
            fields=[
                ('blob', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='core.blob')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('whole', 'Whole'), ('partial', 'Partial')], default='waiting', max_length=10)),
                ('names', models.JSONField(default=list)),
                ('sightings', models.JSONField(default=list)),
            ],
        ),
    ]
