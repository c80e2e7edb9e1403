"""Grade a folder of output against one task, in the sandbox and with no server.

PATH is a bundle, a zip of one, or one task's folder. The exit code is 0 with a score, or 2 with
the cause: an error is never a score.

Example:
    fivegate grade my-bundle answers/ --variant base
"""

import argparse
import json
import sys
from pathlib import Path

from engine.archive import list_files
from engine.environments.build import sandbox_for
from engine.environments.steps import BuildFailed
from engine.errors import Invalid
from engine.package import open_packages
from engine.runner import Grade, LoadFailed, open_runner
from engine.sandbox import SANDBOXES, SandboxUnavailable
from portal.commands import _judge
from portal.commands.check import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")
    parser.add_argument("output", type=Path, metavar="OUTPUT")
    parser.add_argument("--task", default="*", metavar="GLOB", help="which, if there are several")
    parser.add_argument("--variant", metavar="NAME", help="which, if there are several")
    parser.add_argument("--sandbox", default="bubblewrap", choices=SANDBOXES)
    parser.add_argument("--json", action="store_true", help="print the score and the feedback")
    _judge.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    try:
        grade = _grade(args)
    except (Invalid, LoadFailed, BuildFailed, SandboxUnavailable, OSError) as error:
        print(printable(str(error)), file=sys.stderr)
        if args.json:
            print(json.dumps({"error": str(error)}))
        return 2
    feedback = [f"{each.check}: {each.message}" for each in grade.feedback]
    if args.json:
        print(json.dumps({"score": grade.score, "feedback": feedback}))
    else:
        print("\n".join([f"Score: {grade.score:g}", *map(printable, feedback)]))
    return 0


def _grade(args: argparse.Namespace) -> Grade:
    if not args.output.is_dir():
        raise Invalid(f"{args.output} is not a folder. Put the files to grade in one.")
    with open_packages(args.path, args.task) as packages:
        package = packages[_the_one([each.task_id for each in packages], None, "task")]
        sandbox = sandbox_for(package, args.sandbox, lambda line: print(line, file=sys.stderr))
        with open_runner(package, sandbox, relay=_judge.relay(args)) as runner:
            names = [variant.name for variant in runner.variants]
            variant = runner.variants[_the_one(names, args.variant, "variant")]
            grade = runner.grade(variant, output=list_files(args.output))
    if grade.score is None:
        raise Invalid(f"There is no score. {grade.error}")
    return grade


def _the_one(names: list[str], chosen: str | None, what: str) -> int:
    if chosen in names or (chosen is None and len(names) == 1):
        return names.index(chosen) if chosen else 0
    problem = f"There is no {what} '{chosen}'" if chosen else f"There are {len(names)} {what}s"
    raise Invalid(f"{problem}. Choose one with --{what}: {', '.join(names[:20])}.")
