"""The kernel's models began in `submissions`. This takes them over, with their rows."""

from workflow.migrations._moving import take_over
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

MODELS = [
    *("task", "draft", "variant", "variantfile", "revision", "revisionvariant", "statement"),
    *("seat", "conflict", "entry", "exposure", "submissionpolicy"),
]





def drop_search_index(apps: Apps, schema_editor: Any) -> None:
    """SQLite's names its table in a string. `workflow.search` makes it again after `migrate`."""
    if schema_editor.connection.vendor == "sqlite":
        for event in ("insert", "delete", "update"):
            schema_editor.execute(f"DROP TRIGGER IF EXISTS task_search_{event}")
        schema_editor.execute("DROP TABLE IF EXISTS task_search")





class Migration(migrations.Migration):
    # Every migration that knows these models by their first app.
    dependencies = [
        ("assistant", "0001_initial"),
        ("builder", "0002_proposals_and_examples"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("elsewhere", "0001_initial"),
        ("environments", "0002_ceilings"),
        ("exchange", "0001_initial"),
        ("implementation", "0004_built_from"),
        ("outlet", "0002_search_again"),
        ("qc", "0003_mark_earlier_records"),
        ("releases", "0002_one_way_out"),
        ("review", "0002_bulk_previews"),
        ("sourcing", "0001_initial"),
        ("submissions", "0004_later_statements"),
        ("trials", "0003_mark_earlier_uploads"),
    ]

    operations = [
        migrations.RunPython(drop_search_index, drop_search_index),
        *take_over("submissions", MODELS),
        migrations.RenameIndex("task", "workflow_ta_stage_4a76b7_idx", "submissions_stage_aeb5ba_idx"),
        migrations.RenameIndex("task", "workflow_ta_moved_a_169075_idx", "submissions_moved_a_1d5182_idx"),
    ]
