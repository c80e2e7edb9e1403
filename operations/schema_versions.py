"""The tables of an earlier version, so that its backups can be restored and then migrated."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.apps.registry import Apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.exceptions import IrreversibleError
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from core.errors import Invalid

FIRST_APPS = (
    *("assistant", "builder", "core", "editor", "elsewhere", "environments", "exchange", "experts"),
    *("implementation", "llm", "operations", "qc", "releases", "review", "sourcing"),
    *("submissions", "taxonomy", "trials", "uploads"),
)
FIRST = dict.fromkeys(FIRST_APPS, "0001_initial") | {
    "account": "0009_emailaddress_unique_primary_email",
    "auth": "0012_alter_user_first_name_max_length",
    "contenttypes": "0002_remove_content_type_name",
    "mfa": "0003_authenticator_type_uniq",
    "sessions": "0001_initial",
    "socialaccount": "0006_alter_socialaccount_extra_data",
}


def current() -> dict[str, str]:
    return dict(MigrationLoader(None).graph.leaf_nodes())


def applied() -> Apps:
    """The models of whichever version made this database."""
    loader = MigrationLoader(connection)
    return loader.project_state([n for n in loader.applied_migrations if n in loader.graph]).apps


def migrations_due() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def as_of(migrations: Mapping[str, str] | None) -> Iterator[Apps]:
    """An empty database has that version's tables within the block, and today's after it."""
    executor = MigrationExecutor(connection)
    graph, targets = executor.loader.graph, list((migrations or FIRST).items())
    if any(target not in graph.nodes for target in targets):
        raise Invalid("This backup is from a later version of Fivegate. Restore it with that one.")
    wanted = {node for target in targets for node in graph.forwards_plan(target)}
    later = executor.loader.applied_migrations.keys() - wanted
    order = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    undo = [(step, True) for step, _ in reversed(order) if (step.app_label, step.name) in later]
    try:
        if undo:
            executor.migrate([], plan=undo)
    except IrreversibleError:
        raise Invalid(
            "This backup is from an earlier version than this database. Give it a new folder with "
            "--data, or a database with no tables."
        ) from None
    MigrationExecutor(connection).migrate(targets)
    yield executor.loader.project_state(targets).apps
    call_command("migrate", verbosity=0, skip_checks=True)
