"""Try the portal on this machine, with sample tasks and a one-click sign-in for each role.

Example: fivegate demo --port 8000
"""

import argparse
import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from engine.errors import Invalid
from portal import processes
from portal.bootstrap import add_data_argument, start_django
from portal.env_vars import default_data_folder

# A demo lets anyone in, so it must never reach a real installation through these.
IGNORED = (
    "CELERY_BROKER_URL",
    "DATABASE_URL",
    "EMAIL_URL",
    "FIVEGATE_OIDC_ISSUER",
    "FIVEGATE_S3_BUCKET",
    "FIVEGATE_SECRET_KEY",
    "FIVEGATE_URL",
)
STARTED, READY = "Fivegate demo: started\n", "Fivegate demo: ready\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    add_data_argument(parser)


def run(args: argparse.Namespace) -> int:
    for name in IGNORED:
        os.environ.pop(name, None)
    folder = (args.data or default_data_folder("fivegate-demo")).expanduser().resolve()
    listener = processes.listen("127.0.0.1", args.port)
    marker = _claim(folder)
    start_django(folder)
    finish = _seed(marker) if marker.read_text() != READY else None
    print(f"The demo is at {os.environ['FIVEGATE_URL']}/demo/ (data in {folder})", flush=True)
    processes.supervise(listener, web_workers=1, before_workers=finish)
    return 0


def _seed(marker: Path) -> Callable[[], None]:
    """Make the samples as far as a first release. Returns what is left to do."""
    from portal.demo import seed

    print("Taking the sample tasks through the gates. This happens once.", flush=True)
    team, samples = seed.begin()

    def finish() -> None:
        seed.finish(team, samples)
        marker.write_text(READY)
        print("Every sample task is in place.", flush=True)

    return finish


def _claim(folder: Path) -> Path:
    """Mark the folder as a demo's, and clear what an interrupted first start left in it."""
    marker = folder / "demo"
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.write_text(STARTED)
    if not marker.is_file() or marker.read_text(errors="replace") not in (STARTED, READY):
        raise Invalid(f"{folder} is not a demo's folder. Choose a new or empty one with --data.")
    try:
        fcntl.flock(os.open(marker, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Invalid(f"A demo is already running from {folder}.") from None
    if marker.read_text() == STARTED:
        for path in folder.glob("fivegate.sqlite3*"):
            path.unlink()
        shutil.rmtree(folder / "queue", ignore_errors=True)
    return marker
