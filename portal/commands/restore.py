"""Fill an empty installation from a backup, and check every row and file against its hash.

The settings say where to: with DATABASE_URL and FIVEGATE_S3_BUCKET set, this moves an installation
from SQLite and a folder to PostgreSQL and S3.

Example: fivegate restore fivegate-2027-01-31.zip --data /srv/fivegate

Exit status: 0 if it is whole, 1 if it was made with files missing, 2 if nothing was restored.
"""

import argparse
import sys
from pathlib import Path

from portal.bootstrap import add_data_argument, alone, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a zip that `fivegate backup` wrote")
    parser.add_argument("--check", action="store_true", help="only test that the backup is whole")
    add_data_argument(parser)


def run(args: argparse.Namespace) -> int:
    start_django(args.data, migrate=False)
    from core.outages import explained
    from operations.backups import restore, verify

    with explained():
        if args.check:
            manifest = verify(args.file)
        else:
            with alone():
                manifest = restore(args.file)
    print(f"{'Checked' if args.check else 'Restored'} {manifest}. Every hash matches.")
    for loss in manifest.losses:
        print(loss, file=sys.stderr)
    return int(bool(manifest.losses))
