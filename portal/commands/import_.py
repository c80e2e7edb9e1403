"""Import tasks in ALE's format, from a folder or an archive.

With a path alone, this shows what would happen and changes nothing. To import, also say which
stage the tasks enter and whether they have ever been public. Importing again changes nothing.

Examples:
    fivegate import agents-last-exam/
    fivegate import agents-last-exam/ --stage implementation --ever-public yes

Exit status: 0 if no task was left out, 1 if any was, 2 if nothing could be read.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from engine.errors import Invalid
from portal.bootstrap import add_data_argument, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="an ALE tree, a zip or tar of one, or one task")
    parser.add_argument("--task", default="*", metavar="GLOB", help="only these, as 'legal/*'")
    parser.add_argument("--stage", choices=["draft", "review", "implementation", "qc"])
    parser.add_argument(
        "--ever-public", choices=["yes", "no"], help="yes is permanent: they are never held-out"
    )
    parser.add_argument(
        "--rights", choices=["own", "permission", "open"], help="your right to publish them"
    )
    parser.add_argument("--rights-note", default="", metavar="TEXT", help="sources and licences")
    parser.add_argument("--no-personal-data", action="store_true", help="state that they hold none")
    parser.add_argument("--json", action="store_true", help="print the report as one JSON object")
    add_data_argument(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.stage) != bool(args.ever_public):
        raise Invalid(
            "To import, give both --stage and --ever-public. For a preview, give neither."
        )
    start_django(args.data)
    from exchange.import_plan import tally
    from exchange.imports import Terms, import_tree
    from exchange.models import Outcome

    terms = None
    if args.stage:
        terms = Terms(
            stage=args.stage,
            ever_public=args.ever_public == "yes",
            rights=args.rights or "",
            rights_note=args.rights_note,
            no_personal_data=args.no_personal_data,
        )
    lines = import_tree(args.path, terms, by=None, log=lambda text: None, glob=args.task)
    if args.json:
        print(json.dumps({"preview": not terms, "tasks": [asdict(line) for line in lines]}))
    else:
        for line in lines:
            print(f"{line.outcome_label:<13} {line.slug}")
            for remark in line.remarks:
                print(f"{'':<13}   {remark}")
        print(", ".join(f"{count} {label.lower()}" for label, count in tally(lines).items()) + ".")
        if not terms:
            print("This was a preview. To import, add --stage and --ever-public.")
    return int(any(line.outcome == Outcome.REFUSED for line in lines))
