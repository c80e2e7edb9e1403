"""Print a link with which one person sets a new password, for when mail cannot reach them.

Whoever has the link can set that password, so first make sure who is asking. It works once, for
three days, and leaves a second factor in place.

Example: fivegate reset-link someone@example.org --data /srv/fivegate
"""

import argparse

from portal.bootstrap import add_data_argument, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("email", help="the account's address")
    add_data_argument(parser)


def run(args: argparse.Namespace) -> int:
    start_django(args.data, migrate=False)
    from portal.sign_in import reset_link

    print(reset_link(args.email))
    return 0
