"""Runs a package's start() or evaluate() in a Harbor container, where there is no Fivegate.

An export puts this file beside the runner's `cua_bench.py` and `hooks.py`, and a `plan.json`.
"""

import asyncio
import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import cua_bench
import hooks

HERE = Path(__file__).resolve().parent
PLAN = json.loads((HERE / "plan.json").read_text(encoding="utf-8"))
WHERE = {name: Path(path) for name, path in PLAN["folders"].items()}
LOGS = Path("/logs/verifier")
# All of this user's processes are killed, so it is an id that nothing else runs as.
STRANGER = 60613


class Container(cua_bench.Interface):
    async def execute_isolated(
        self, command: Sequence[str], files: dict[str, bytes], stdin: bytes, timeout: float
    ) -> dict[str, Any]:
        """The solver's program runs as a user who can read neither reference nor grader."""
        for hidden in (HERE.parent, WHERE["reference"]):
            hidden.chmod(0o700)
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            give(Path(folder), STRANGER)
            try:
                return cua_bench.capture(
                    command,
                    stdin=stdin,
                    timeout=timeout,
                    cwd=folder,
                    env={"PATH": os.environ["PATH"], "HOME": folder},
                    user=STRANGER,
                    group=STRANGER,
                    extra_groups=[],
                )
            finally:
                end_processes(STRANGER)


def give(folder: Path, user: int) -> None:
    for path in (folder, *folder.rglob("*")):
        os.chown(path, user, user, follow_symlinks=False)
        if not path.is_symlink():
            path.chmod(0o755)


def end_processes(user: int) -> None:
    subprocess.run(["sh", "-c", "kill -9 -1"], user=user, stderr=subprocess.DEVNULL, check=False)


def stage(name: str) -> None:
    WHERE[name].mkdir(parents=True, exist_ok=True)
    if (source := HERE.parent / name).is_dir():
        shutil.copytree(source, WHERE[name], dirs_exist_ok=True)


def call(role: str) -> Any:
    for name in ("cua_bench.computers", "cua_bench.computers.base", "cua_bench.computers.remote"):
        sys.modules[name] = cua_bench
    sys.modules["computer"] = cua_bench
    vars(cua_bench)["RemoteDesktopSession"] = cua_bench.DesktopSession
    module = hooks.load_module(HERE.parent / "bundle", PLAN["task_id"])
    session = cua_bench.DesktopSession(Container())
    return asyncio.run(hooks.call_hook(module, role, PLAN["variant_index"], session))


def start() -> None:
    for name in ("input", "software", "output"):
        stage(name)
    call("start")
    solver = pwd.getpwnam(PLAN["solver"]).pw_uid
    for name in ("task", "output"):
        WHERE[name].mkdir(parents=True, exist_ok=True)
        give(WHERE[name], solver)
    for name in ("input", "software", "reference"):
        if WHERE[name].exists():
            give(WHERE[name], 0)
    # As in /tmp: the solver may add files here, but not move those of others.
    os.chown(WHERE["task"], 0, 0)
    WHERE["task"].chmod(0o1777)


def evaluate() -> None:
    """Writes no reward unless there is a score, so that Harbor shows an error as an error."""
    with suppress(KeyError):
        end_processes(pwd.getpwnam(PLAN["solver"]).pw_uid)
    output, reference = WHERE["output"], WHERE["reference"]
    try:
        for folder in (output, reference):
            if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
                folder.unlink()
        if reference.exists() and reference.stat().st_uid != os.geteuid():
            shutil.rmtree(reference)
        for path in list(output.rglob("*")):
            if path.is_symlink() or not (path.is_file() or path.is_dir()):
                path.unlink()
        stage("output")
        stage("reference")
        score = hooks.to_score(call("evaluate"))
    finally:
        for name in ("reward.txt", "reward.json"):
            (LOGS / name).unlink(missing_ok=True)
    LOGS.mkdir(parents=True, exist_ok=True)
    (LOGS / "reward.txt").write_text(f"{score}\n")


if __name__ == "__main__":
    {"start": start, "evaluate": evaluate}[sys.argv[1]]()
