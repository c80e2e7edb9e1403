"""Write the database and every stored file to one zip, while the portal serves.

The file holds every private task and password hash, and only its owner can read it.

Example: fivegate backup fivegate-2027-01-31.zip --data /srv/fivegate

Exit status: 0 if it is whole, 1 if it lacks files that the store has lost, 2 if none was written.
"""

import argparse
import sys
from pathlib import Path

from engine.errors import Invalid
from portal.bootstrap import add_data_argument, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the zip to write")
    add_data_argument(parser)


def run(args: argparse.Namespace) -> int:
    start_django(args.data, migrate=False)
    from core.outages import explained
    from operations.backups import back_up
    from operations.schema_versions import migrations_due

    with explained():
        if migrations_due():
            raise Invalid(
                "There is no installation of this version here. Give the site's --data or "
                "DATABASE_URL, and back up with the version that serves it."
            )
        manifest = back_up(args.file)
    print(f"Backed up {manifest}, to {args.file}.")
    for loss in manifest.losses:
        print(loss, file=sys.stderr)
    return int(bool(manifest.losses))
