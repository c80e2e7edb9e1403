"""Test each configured part, and name the fix for any that fails.

Run it with the settings of the process that you doubt. It sends no mail and no private text.
It exits with 1 if a part failed.

Example: fivegate doctor --data /srv/fivegate
"""

import argparse
import textwrap

from portal.bootstrap import add_data_argument, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--wait", type=float, default=20, metavar="SECONDS", help="how long workers have to answer"
    )
    add_data_argument(parser)


def run(args: argparse.Namespace) -> int:
    start_django(args.data, migrate=False)
    from operations.doctor import examine

    failed = False
    for part, finding in examine(args.wait):
        print(f"{finding.state:<5} {part}: {finding.text}", flush=True)
        if finding.fix:
            print(textwrap.indent(f"Fix: {finding.fix}", " " * 6))
        failed |= finding.state == "FAIL"
    return int(failed)
