"""Run the portal: the site, the workers and the scheduler.

On an empty installation it prints a one-time link that creates the first admin.

Example: fivegate serve --port 8000 --data /srv/fivegate
"""

import argparse

from engine.errors import Invalid
from portal import processes
from portal.bootstrap import add_data_argument, alone, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    parser.add_argument("--processes", type=int, default=2, help="how many serve pages")
    parser.add_argument(
        "--web-only", action="store_true", help="leave the jobs to `fivegate worker`"
    )
    parser.add_argument(
        "--new-key",
        action="store_true",
        help="accept a changed secret key, which signs everyone out and voids mailed links",
    )
    add_data_argument(parser)


def run(args: argparse.Namespace) -> int:
    listener = processes.listen(args.host, args.port)
    start_django(args.data)
    from django.conf import settings

    from experts.invitations import founding_invitation
    from operations import settings_guard

    if settings.DEMO:
        raise Invalid(
            f"{settings.DATA_DIR} holds a demo, in which anyone can sign in as an admin. "
            "Choose another folder with --data."
        )
    with alone():
        settings_guard.join(serving=True, new_key=args.new_key)
        invitation = founding_invitation()
    if invitation:
        print(f"Create the first admin with this one-time link: {invitation.link}")
    print(f"Fivegate is at {settings.SITE_URL}/ (data in {settings.DATA_DIR})", flush=True)
    processes.supervise(
        listener, web_workers=max(1, args.processes), with_workers=not args.web_only
    )
    return 0
