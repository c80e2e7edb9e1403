"""Starting Django from a command, on the installation that its arguments name."""

import argparse
import fcntl
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from engine.errors import Invalid


def add_data_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="the folder for the database and files (default: under ~/.local/share)",
    )


def start_django(data: Path | None = None, *, migrate: bool = True) -> None:
    """Models can be imported only after this."""
    import django
    from django.core.management import call_command
    from django.db import OperationalError

    from operations.schema_versions import migrations_due

    if data:
        os.environ["FIVEGATE_DATA"] = str(data)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
    django.setup()
    if migrate:
        try:
            with alone():
                if migrations_due():
                    call_command("migrate", verbosity=0, skip_checks=True)
        except OperationalError as error:
            raise Invalid(f"The database cannot be used: {error}\nTry `fivegate doctor`.") from None


@contextmanager
def alone() -> Iterator[None]:
    """Of the processes that start together on one database, only one is in here at a time."""
    from django.conf import settings
    from django.db import connection, connections

    if connection.vendor == "sqlite":
        with (settings.DATA_DIR / "start.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    # A transaction holds it, on a connection of its own: a pooler keeps no session for us.
    with closing(connections.create_connection("default")) as holder:
        holder.set_autocommit(False)
        holder.cursor().execute("SELECT pg_advisory_xact_lock(hashtext('fivegate'))")
        yield
