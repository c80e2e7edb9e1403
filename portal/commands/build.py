"""Build a task's package from a job's folder, with no server.

JOB holds prompt.md, input/ and reference/, and may hold spec.json, right/NAME/ and wrong/NAME/.
With no spec.json, one is proposed. Where the proposal cannot tell, it asks: correct the printed
spec, remove each question that it then answers, and save it as spec.json. The exit code is 0, or 2
with the cause.

Example:
    fivegate build my-job --out my-bundle && fivegate check my-bundle
"""

import argparse
import json
import shutil
import sys
from pathlib import Path

from engine.archive import write_folder
from engine.builder import GraderSpec, build, describe
from engine.builder.jobs import read_job, spec_of
from engine.errors import CannotGrade, Invalid
from portal.commands.check import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=Path, metavar="JOB")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the bundle's folder"
    )
    parser.add_argument("--json", action="store_true", help="print the spec and its questions")


def run(args: argparse.Namespace) -> int:
    try:
        spec = _build(args.job, args.out)
    except (Invalid, CannotGrade, OSError) as error:
        print(printable(str(error)), file=sys.stderr)
        if args.json:
            print(json.dumps({"error": str(error)}))
        return 2
    questions = [asked.text for asked in spec.questions]
    if args.json:
        print(json.dumps({"spec": spec.model_dump(mode="json"), "questions": questions}))
    else:
        lines = [*map(describe, spec.checks), *(f"Question: {text}" for text in questions)]
        print("\n".join(map(printable, lines)))
    return 0


def _build(job: Path, out: Path) -> GraderSpec:
    task = read_job(job)
    spec = spec_of(job, task)
    try:
        files = build(task, spec)
    except Invalid as error:
        if not spec.questions:
            raise
        print(
            printable(f"No bundle is written until the questions are answered. {error}"),
            file=sys.stderr,
        )
        files = {}
    # What an earlier build of this job left would be taken for part of this one.
    for top in ("tasks", "data"):
        if (earlier := out / top / task.task_id).exists():
            if job.resolve().is_relative_to(earlier.resolve()):
                raise Invalid(
                    f"The job lies in {earlier}, which a build replaces. Choose another --out."
                )
            shutil.rmtree(earlier)
    write_folder(files, out)
    return spec
