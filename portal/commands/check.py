"""Dry-run and audit task packages, with no server.

PATH is a bundle, a zip of one, or one task's folder. The exit code is 0 if every task passes,
1 if a finding blocks, 2 if the check could not run, and 3 if nothing blocks but a task could not be
checked in full.

Example:
    fivegate check my-bundle --task 'legal/*' --evidence findings/
"""

import argparse
import json
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from engine.archive import safe_path
from engine.audit import Report, audit
from engine.environments.build import sandbox_for
from engine.environments.steps import BuildFailed
from engine.errors import Invalid
from engine.package import Package, open_packages
from engine.prompts.reading import grouped
from engine.runner import Relay
from engine.sandbox import SANDBOXES, SandboxUnavailable, get_sandbox
from portal.commands import _judge

OTHERS_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")
    parser.add_argument("--task", default="*", metavar="GLOB", help="only tasks whose id matches")
    parser.add_argument("--sandbox", default="bubblewrap", choices=SANDBOXES)
    parser.add_argument("--json", action="store_true", help="print the report as one JSON object")
    parser.add_argument(
        "--evidence", type=Path, metavar="DIR", help="save the file and diff behind each finding"
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show every probe and what the package prints"
    )
    _judge.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    reports = []
    try:
        relay = _judge.relay(args)
        with open_packages(args.path, args.task) as packages:
            get_sandbox(args.sandbox)
            for number, package in enumerate(packages, 1):
                print(f"[{number}/{len(packages)}] {package.task_id}", file=sys.stderr, flush=True)
                reports.append(
                    _check(package, args.sandbox, relay, _progress(verbose=args.verbose))
                )
                print(_erase(), end="", file=sys.stderr, flush=True)
                if not args.json:
                    print(render(reports[-1]), flush=True)
        if args.evidence:
            for report in reports:
                for name, content in report.files().items():
                    path = args.evidence / report.task / safe_path(name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
    except (Invalid, SandboxUnavailable, OSError) as error:
        print(error, file=sys.stderr)
        if args.json:
            print(json.dumps({"tasks": [], "error": str(error)}))
        return 2
    verdicts = Counter(report.verdict for report in reports)
    if args.json:
        print(json.dumps({"tasks": [report.model_dump(mode="json") for report in reports]}))
    elif len(reports) > 1:
        counts = ", ".join(f"{verdicts[name]} {name}" for name in ("pass", "fail", "incomplete"))
        print(f"{len(reports)} tasks: {counts}.")
    return 1 if verdicts["fail"] else 3 if verdicts["incomplete"] else 0


def _check(
    package: Package, sandbox: str, relay: Relay | None, log: Callable[[str], None]
) -> Report:
    try:
        return audit(package, sandbox_for(package, sandbox, log), log=log, relay=relay)
    except (Invalid, BuildFailed, SandboxUnavailable) as error:
        return Report(task=package.task_id, unchecked=[f"Its environment is not ready. {error}"])


def _erase() -> str:
    return "\r\x1b[K" if sys.stderr.isatty() else ""


def _progress(*, verbose: bool) -> Callable[[str], None]:
    """Every line; or one line that a terminal redraws; or, in a pipe, every fiftieth."""
    seen = 0

    def log(line: str) -> None:
        nonlocal seen
        seen += 1
        line = printable(line)
        if not verbose and _erase():
            width = shutil.get_terminal_size().columns - 1
            print(_erase() + line[:width], end="", file=sys.stderr, flush=True)
        elif verbose or seen % 50 == 0:
            print(line, file=sys.stderr, flush=True)

    return log


def printable(text: str) -> str:
    """A package's words must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def render(report: Report) -> str:
    def paragraph(text: str, lead: str = "") -> str:
        first, rest = f"    {lead}", " " * (4 + len(lead))
        return textwrap.fill(printable(text), 100, initial_indent=first, subsequent_indent=rest)

    lines = [f"{report.task}: {report.verdict} ({report.probes} probes, {report.seconds:.1f} s)"]
    for finding in report.blocking + report.warnings:
        variant = f" [{finding.variant}]" if len(report.variants) > 1 else ""
        lines.append(f"  {'BLOCKING' if finding.blocking else 'warning'} {finding.code}{variant}")
        lines.append(paragraph(finding.message))
        lines += [paragraph(other.message, "- ") for other in finding.others[:OTHERS_SHOWN]]
        if hidden := len(finding.others[OTHERS_SHOWN:]):
            lines.append(paragraph(f"and {hidden} more, which --json lists", "- "))
        lines += [paragraph(finding.mend, "Mend: ")] * bool(finding.mend)
    for reason in report.unchecked:
        if all(reason != finding.message for finding in report.findings):
            lines += ["  not checked", paragraph(reason)]
    if said := [row for row in grouped(report.reading) if row.term.source != "spec"]:
        lines.append("  understood")
        lines += [
            paragraph(f"{r.where}: {r.term.meaning}. “{r.term.sentence}”", "- ") for r in said
        ]
    if report.tolerances:
        lines.append("  tolerances")
    for found in report.tolerances:
        where = f"{printable(found.name)} at {found.value:g}"
        lines.append(f"    {where}: measured {found.measured}, stated {found.stated_text}")
    return "\n".join(lines) + "\n"
