import django.db.models.deletion
import django.utils.timezone
import workflow.models.task
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
        ('taxonomy', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(choices=[('draft', 'Draft'), ('review', 'In review'), ('changes', 'Changes requested'), ('implementation', 'In implementation'), ('qc', 'In QC'), ('admitted', 'Admitted'), ('quarantined', 'Quarantined'), ('rejected', 'Rejected'), ('withdrawn', 'Withdrawn')], default='draft', max_length=16)),
                ('origin', models.CharField(choices=[('external', 'External'), ('commissioned', 'Commissioned'), ('imported', 'Imported')], default='external', max_length=16)),
                ('canary', models.CharField(default=workflow.models.task.new_canary, max_length=64, unique=True)),
                ('slug', models.CharField(blank=True, max_length=200, null=True, unique=True)),
                ('title', models.CharField(max_length=200)),
                ('search_text', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('moved_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('subfield', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='taxonomy.subfield')),
            ],
        ),
        migrations.CreateModel(
            name='Revision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True)),
                ('inputs', models.TextField(blank=True)),
                ('software', models.TextField(blank=True)),
                ('deliverable', models.TextField(blank=True)),
                ('evaluation', models.TextField(blank=True)),
                ('grader_spec', models.JSONField(blank=True, default=dict)),
                ('hours', models.PositiveIntegerField(blank=True, null=True, verbose_name='hours that the work took')),
                ('rights', models.CharField(blank=True, choices=[('own', 'It is my own work, and I am free to publish it'), ('permission', 'Its owner has given permission to publish it'), ('open', 'It uses only public-domain or openly licensed material')], max_length=12)),
                ('rights_note', models.TextField(blank=True, verbose_name='sources, licences and permissions')),
                ('no_personal_data', models.BooleanField(default=False)),
                ('number', models.PositiveIntegerField()),
                ('hash', models.CharField(max_length=64)),
                ('note', models.TextField(blank=True, verbose_name='what changed')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('occupations', models.ManyToManyField(blank=True, related_name='+', to='taxonomy.occupation')),
                ('subfield', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='taxonomy.subfield')),
                ('submitted_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['task_id', 'number'],
            },
        ),
        migrations.CreateModel(
            name='SubmissionPolicy',
            fields=[
                ('id', models.PositiveSmallIntegerField(default=1, editable=False, primary_key=True, serialize=False)),
                ('double_blind', models.BooleanField(default=True, verbose_name="hide authors' names from reviewers, engineers and QC")),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Exposure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('read', 'Read'), ('model', 'Sent to a model'), ('export', 'Exported')], max_length=10)),
                ('what', models.TextField()),
                ('recipient', models.CharField(blank=True, max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exposures', to='submissions.task')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.AddField(
            model_name='task',
            name='accepted',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='submissions.revision'),
        ),
        migrations.AddField(
            model_name='task',
            name='revision',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='submissions.revision'),
        ),
        migrations.AddField(
            model_name='revision',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='revisions', to='submissions.task'),
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('actor_kind', models.CharField(blank=True, choices=[('author', 'Author'), ('reviewer', 'Reviewer'), ('chair', 'Chair'), ('engineer', 'Engineer'), ('qc', 'QC member'), ('solver', 'Blind solver')], max_length=10)),
                ('text', models.CharField(max_length=500)),
                ('note', models.TextField(blank=True)),
                ('link', models.CharField(blank=True, max_length=200)),
                ('audience', models.CharField(choices=[('everyone', 'Everyone who sees the task'), ('insiders', 'Those who may see the reference'), ('authors', 'The authors'), ('committee', 'Independent admins and the chair')], default='everyone', max_length=10)),
                ('from_stage', models.CharField(blank=True, choices=[('draft', 'Draft'), ('review', 'In review'), ('changes', 'Changes requested'), ('implementation', 'In implementation'), ('qc', 'In QC'), ('admitted', 'Admitted'), ('quarantined', 'Quarantined'), ('rejected', 'Rejected'), ('withdrawn', 'Withdrawn')], max_length=16)),
                ('to_stage', models.CharField(blank=True, choices=[('draft', 'Draft'), ('review', 'In review'), ('changes', 'Changes requested'), ('implementation', 'In implementation'), ('qc', 'In QC'), ('admitted', 'Admitted'), ('quarantined', 'Quarantined'), ('rejected', 'Rejected'), ('withdrawn', 'Withdrawn')], max_length=16)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='history', to='submissions.task')),
                ('revision', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='submissions.revision')),
            ],
            options={
                'verbose_name_plural': 'entries',
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Seat',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('author', 'Author'), ('reviewer', 'Reviewer'), ('chair', 'Chair'), ('engineer', 'Engineer'), ('qc', 'QC member'), ('solver', 'Blind solver')], max_length=10)),
                ('round', models.PositiveSmallIntegerField(default=1)),
                ('waiting_since', models.DateTimeField(blank=True, null=True)),
                ('due_at', models.DateTimeField(blank=True, null=True)),
                ('ended_at', models.DateTimeField(blank=True, null=True)),
                ('revoked', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='seats', to='submissions.task')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='seats', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Variant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80)),
                ('values', models.JSONField(blank=True, default=dict)),
                ('in_draft', models.BooleanField(default=True)),
                ('quarantined', models.BooleanField(default=False)),
                ('ever_public', models.BooleanField(default=False)),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='variants', to='submissions.task')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='RevisionVariant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80)),
                ('values', models.JSONField(default=dict)),
                ('manifest', models.JSONField(default=dict)),
                ('hash', models.CharField(max_length=64)),
                ('revision', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='variants', to='submissions.revision')),
                ('variant', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='submissions.variant')),
            ],
            options={
                'ordering': ['variant_id'],
            },
        ),
        migrations.CreateModel(
            name='VariantFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('input', 'Input'), ('reference', 'Reference')], max_length=10)),
                ('path', models.CharField(max_length=500)),
                ('blob', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.blob')),
                ('variant', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='submissions.variant')),
            ],
            options={
                'ordering': ['kind', 'path'],
            },
        ),
        migrations.CreateModel(
            name='Draft',
            fields=[
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True)),
                ('inputs', models.TextField(blank=True)),
                ('software', models.TextField(blank=True)),
                ('deliverable', models.TextField(blank=True)),
                ('evaluation', models.TextField(blank=True)),
                ('grader_spec', models.JSONField(blank=True, default=dict)),
                ('hours', models.PositiveIntegerField(blank=True, null=True, verbose_name='hours that the work took')),
                ('rights', models.CharField(blank=True, choices=[('own', 'It is my own work, and I am free to publish it'), ('permission', 'Its owner has given permission to publish it'), ('open', 'It uses only public-domain or openly licensed material')], max_length=12)),
                ('rights_note', models.TextField(blank=True, verbose_name='sources, licences and permissions')),
                ('no_personal_data', models.BooleanField(default=False)),
                ('task', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='draft', serialize=False, to='submissions.task')),
                ('version', models.PositiveIntegerField(default=1)),
                ('saved_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('occupations', models.ManyToManyField(blank=True, related_name='+', to='taxonomy.occupation')),
                ('subfield', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='taxonomy.subfield')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Conflict',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='conflicts', to=settings.AUTH_USER_MODEL)),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='conflicts', to='submissions.task')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('task', 'user'), name='one_conflict')],
            },
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['stage', '-moved_at'], name='submissions_stage_aeb5ba_idx'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['-moved_at'], name='submissions_moved_a_1d5182_idx'),
        ),
        migrations.AddConstraint(
            model_name='revision',
            constraint=models.UniqueConstraint(fields=('task', 'number'), name='one_revision'),
        ),
        migrations.AddConstraint(
            model_name='seat',
            constraint=models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('task', 'user', 'kind'), name='one_open_seat'),
        ),
        migrations.AddConstraint(
            model_name='variant',
            constraint=models.UniqueConstraint(fields=('task', 'name'), name='one_variant_name'),
        ),
        migrations.AddConstraint(
            model_name='revisionvariant',
            constraint=models.UniqueConstraint(fields=('revision', 'variant'), name='one_frozen_variant'),
        ),
        migrations.AddConstraint(
            model_name='variantfile',
            constraint=models.UniqueConstraint(fields=('variant', 'kind', 'path'), name='one_file_a_path'),
        ),
    ]
