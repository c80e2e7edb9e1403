"""Fifty people work on each stack, first in peace and then while its processes are killed.

SIZE is the length of each round in seconds. docs/benchmarks.md says what each figure counts.
"""

import json
import os
import sys
import tempfile
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any, cast

import requests

from benchmarks.faults import stacks
from benchmarks.faults.stacks import Stack
from benchmarks.faults.users import Client, Expert, found_team
from engine.errors import Invalid

USERS = 50
SECONDS_BETWEEN_KILLS = 7
SECONDS_FOR_JOBS = 300
# A disk of its own that nobody else sees. It needs no root.
SMALL_DISK = 'mkdir -p "$0" && mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"'


def main(size: int | None) -> dict[str, object]:
    results: dict[str, Any] = {}
    for start in (stacks.embedded, stacks.full):
        with tempfile.TemporaryDirectory() as folder, start(Path(folder)) as stack:
            results[start.__name__] = trial(stack, Path(folder), size or 60)
        print(json.dumps(results[start.__name__]), file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        results["full_disk"] = fill_disk(Path(folder))
    names = ("acknowledged", "lost", "doubled", "stuck")
    return {name: sum(each[name] for each in results.values()) for name in names} | results


def trial(stack: Stack, folder: Path, seconds: int) -> dict[str, object]:
    admin, team = found_team(stack.urls, stack.setup_token, USERS)
    with ThreadPoolExecutor(USERS + 1) as pool:

        def start_round() -> list[Any]:
            deadline = time.monotonic() + seconds
            return [pool.submit(expert.work_until, deadline) for expert in team]

        working = start_round()
        time.sleep(seconds / 2)
        _run(stack.settings, "backup", folder / "busy.zip")
        calm = _tally(team, working)

        working, faults, kills = start_round(), cycle(stack.faults.values()), 0
        while kills < len(stack.faults) or not all(each.done() for each in working):
            time.sleep(min(SECONDS_BETWEEN_KILLS, seconds / len(stack.faults)))
            next(faults)()
            kills += 1
        killed = _tally(team, working)
        killed.subtract(calm)
    for web, url in zip(stack.webs, stack.urls, strict=True):
        web.wait_until(Client(url).is_up)
    return {
        **_outcome(admin, team),
        "calm": dict(calm),
        "killed": {**killed, "kills": kills},
        "backup_matches": _restores(stack.spare, folder / "busy.zip"),
    }


def fill_disk(folder: Path) -> dict[str, object]:
    """Write until the embedded stack's disk refuses, then make room and go on."""
    within = ["unshare", "--map-root-user", "--mount", "sh", "-c", SMALL_DISK, folder / "data"]
    with stacks.embedded(folder, within) as stack:
        admin, (expert,) = found_team(stack.urls, stack.setup_token, 1)
        work = expert.create()
        for _ in range(3):
            expert.step(work)
        ballast = Path(f"/proc/{stack.webs[0].process.pid}/root{folder}/data/ballast")
        disk = os.statvfs(ballast.parent)
        ballast.write_bytes(bytes(disk.f_bavail * disk.f_frsize - 2**20))
        errors = Counter[str]()
        for write in (lambda: expert.upload(work, padding=200_000), expert.create):
            for _ in range(2000):
                expert.steps += 1
                try:
                    write()
                except requests.HTTPError as refusal:
                    answer = cast(requests.Response, refusal.response)
                    errors[f"{answer.status_code} {answer.json()['error']['code']}"] += 1
                    break
        ballast.unlink()
        expert.edit(work)
        return {**_outcome(admin, [expert]), "errors": dict(errors)}


def _tally(team: list[Expert], working: list[Any]) -> Counter[str]:
    for each in working:
        each.result()
    statuses = sum((expert.statuses for expert in team), Counter[int]())
    return Counter(
        answers=statuses.total(),
        repeats_refused=statuses[409],
        other_4xx=sum(n for status, n in statuses.items() if 400 <= status < 500 and status != 409),
        server_errors=sum(n for status, n in statuses.items() if status >= 500),
        unanswered=sum(expert.unanswered for expert in team),
    )


def _outcome(admin: Client, team: list[Expert]) -> dict[str, int]:
    def open_jobs() -> int:
        return sum(queue["waiting"] + queue["running"] for queue in admin.every("jobs/queues/"))

    deadline = time.monotonic() + SECONDS_FOR_JOBS
    while (stuck := open_jobs()) and time.monotonic() < deadline:
        time.sleep(1)
    found = sum((expert.audit() for expert in team), Counter[str]())
    return {
        "acknowledged": sum(expert.acknowledged for expert in team),
        "lost": found["lost"],
        "doubled": found["doubled"],
        "stuck": stuck,
        "jobs": admin.call("GET", "jobs/")["count"],
        "jobs_failed": admin.call("GET", "jobs/?state=failed")["count"],
    }


def _restores(settings: dict[str, str], backup: Path) -> bool:
    """Whether a backup of the restored installation has the hashes of the first."""
    _run(settings, "restore", backup)
    _run(settings, "backup", again := backup.with_name("again.zip"))
    return hashes(backup) == hashes(again)


def hashes(backup: Path) -> tuple[object, object]:
    with zipfile.ZipFile(backup) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    return manifest["tables"], manifest["files"]


def _run(settings: dict[str, str], *arguments: object) -> None:
    if (done := stacks.fivegate(settings, *arguments)).returncode:
        raise Invalid(f"`fivegate {arguments[0]}` failed: {done.stderr}")
