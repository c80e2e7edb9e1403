"""Export tasks as an ALE bundle, or as Harbor tasks.

The export holds references and graders, and is recorded as an exposure of each task. The same
packages always give the same bytes. Only its owner can read it.

Examples:
    fivegate export pool.zip --stage admitted --recipient "Example Lab"
    fivegate export harbor-tasks/ --format harbor --task 'legal/*'

Exit status: 0 if no task was left out, 1 if any was, 2 if nothing was written.
"""

import argparse
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.archive import Content, write_folder, write_zip
from engine.errors import Invalid
from portal.bootstrap import add_data_argument, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="a new file that ends in .zip, or a new folder")
    parser.add_argument("--format", choices=["ale", "harbor"], default="ale")
    parser.add_argument(
        "--task", action="append", metavar="GLOB", help="only these, as 'legal/*'; can be repeated"
    )
    parser.add_argument("--stage", help="only the tasks at this stage, such as admitted")
    parser.add_argument("--recipient", default="", help="who it is for, for the exposure record")
    add_data_argument(parser)


def run(args: argparse.Namespace) -> int:
    path: Path = args.path
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise Invalid(f"{path} already exists. Name a new file, or an empty folder.")
    start_django(args.data)
    from exchange import exports
    from workflow.models import Stage, Task

    tasks = Task.objects.exclude(slug=None)
    if args.stage:
        if args.stage not in Stage.values:
            raise Invalid(f"'{args.stage}' is not a stage. They are: {', '.join(Stage.values)}.")
        tasks = tasks.filter(stage=args.stage)
    if args.task:
        tasks = tasks.filter(slug__in=_matching([str(task.slug) for task in tasks], args.task))
    chosen, lacking = exports.current_packages(tasks)
    with exports.gather(chosen, args.format, log=lambda text: None) as contents:
        recipient = args.recipient.strip() or "Whoever ran `fivegate export` on the server"
        exports.send(contents.packages, args.format, by=None, recipient=recipient)
        _write(contents.files, path.resolve())
    for slug, why in (left_out := lacking | contents.left_out).items():
        print(f"Left out {slug}. {why}")
    print(f"Wrote {len(contents.packages)} of {len(chosen) + len(lacking)} tasks to {path}.")
    return int(bool(left_out))


def _matching(slugs: list[str], globs: list[str]) -> set[str]:
    matching = set()
    for glob in globs:
        found = {s for s in slugs if fnmatchcase(s, glob) or fnmatchcase(s.partition("/")[2], glob)}
        if not found:
            raise Invalid(f"No task matches '{glob}'.")
        matching |= found
    return matching


def _write(files: Mapping[str, Content], path: Path) -> None:
    """All or nothing, so that a failure leaves no half of an export to be passed on."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".fivegate-") as scratch:
            made = Path(scratch, "export")
            if path.suffix.lower() == ".zip":
                with made.open("wb") as file:
                    write_zip(files, file)
            else:
                write_folder(files, made)
            made.chmod(0o700 if made.is_dir() else 0o600)
            made.replace(path)
    except OSError as error:
        raise Invalid(f"{path} could not be written: {error.strerror}.") from None
