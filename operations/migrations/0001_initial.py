import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Installation',
            fields=[
                ('id', models.PositiveSmallIntegerField(default=1, editable=False, primary_key=True, serialize=False)),
                ('marker', models.UUIDField(default=uuid.uuid4)),
                ('key_digest', models.CharField(max_length=64)),
                ('url', models.CharField(max_length=300)),
            ],
            options={
                'abstract': False,
            },
        ),
    ]
