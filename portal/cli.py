"""The `fivegate` command. Each module of `portal.commands` is one subcommand."""

import argparse
import pkgutil
import sys
from importlib import import_module

from engine import scratch
from engine.capped import collect_rarely
from engine.errors import Invalid
from portal import commands


def main(argv: list[str] | None = None) -> int:
    collect_rarely()
    argv = sys.argv[1:] if argv is None else argv
    args = parser_for(argv).parse_args(argv)
    try:
        with scratch.own_folder():
            return args.run(args)
    except Invalid as error:
        print(f"fivegate: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def parser_for(argv: list[str]) -> argparse.ArgumentParser:
    modules = {
        module.name.rstrip("_").replace("_", "-"): module.name
        for module in pkgutil.iter_modules(commands.__path__)
        if not module.name.startswith("_")
    }
    parser = argparse.ArgumentParser(
        prog="fivegate", description="Turn experts' real work into benchmark tasks for AI agents."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    # Only the command that was asked for is imported, so that each starts quickly.
    for name in [argv[0]] if argv and argv[0] in modules else modules:
        command = import_module(f"{commands.__name__}.{modules[name]}")
        about = command.__doc__ or ""
        subparser = subparsers.add_parser(
            name,
            help=about.partition("\n")[0],
            description=about,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser
