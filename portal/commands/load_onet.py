"""Load all of O*NET's occupations, with their technologies and task statements.

PATH is the Text or Excel download from onetcenter.org/database.html, zipped or unpacked. Loading
a newer release updates the occupations, and removes none that a task may carry.

Example: fivegate load-onet db_30_1_text.zip
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from portal.bootstrap import add_data_argument, start_django


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="the release's zip or folder")
    parser.add_argument(
        "--keywords-only", action="store_true", help="do not download the model or embed O*NET"
    )
    add_data_argument(parser)


def run(args: Namespace) -> int:
    from taxonomy import onet, onet_credit

    release = onet.read_release(args.path)
    start_django(args.data)
    from taxonomy import catalog, live_tagger
    from taxonomy.tagging.embedding import ModelUnavailable

    print(
        f"Loaded {catalog.load_onet(release)}.\n{onet_credit.attribution(release.version)}",
        flush=True,
    )
    if not args.keywords_only:
        print("Embedding O*NET. This takes up to a minute, once.", file=sys.stderr)
        try:
            live_tagger.prepare()
        except ModelUnavailable as error:
            print(f"{error}\nTags will be suggested by keywords alone.", file=sys.stderr)
    return 0
