"""Running a solver's program away from the reference."""

import posixpath
import shlex
import uuid
from collections.abc import Mapping
from typing import Any

from engine.errors import CannotGrade, Invalid
from engine.grading.work import Work

MAX_OUTPUT_BYTES = 8 * 2**20
INTERPRETERS = {"py": "python3", "sh": "sh", "js": "node", "r": "Rscript", "rb": "ruby"}


def command_for(name: str) -> str:
    """What runs this file, or "" if it is no script."""
    interpreter = INTERPRETERS.get(name.rpartition(".")[2].lower())
    path = shlex.quote(f"./{name}" if name.startswith("-") else name)
    return f"{interpreter} {path}" if interpreter else ""


async def run_isolated(
    work: Work, command: str, files: Mapping[str, bytes], stdin: bytes, timeout: float
) -> dict[str, Any]:
    """Run a command in a folder that holds only `files`: stdout, stderr, return_code, timed_out."""
    if hasattr(work.session, "run_isolated"):
        return await work.session.run_isolated(
            command, files=dict(files), stdin=stdin, timeout=timeout
        )
    return await _run_on_the_solvers_machine(work, command, files, stdin, timeout)


def printed_by(run: dict[str, Any], seconds: float) -> str:
    if run["timed_out"]:
        raise Invalid(f"took more than {seconds:g} s")
    if run["return_code"]:
        last_line = run["stderr"].strip().rpartition("\n")[2][:200]
        raise Invalid(f"ended with status {run['return_code']}" + (last_line and f" ({last_line})"))
    return run["stdout"]


async def _run_on_the_solvers_machine(
    work: Work, command: str, files: Mapping[str, bytes], stdin: bytes, timeout: float
) -> dict[str, Any]:
    """ALE's own runner has no second sandbox, so namespaces hide the reference."""
    session, quote = work.session, shlex.quote
    shell = session.interface.run_command
    root = f"/tmp/case-{uuid.uuid4().hex}"
    run = f"sh -c {quote(command)}"
    # The inner namespace locks the mount that the outer one lays over the reference.
    cover = f"mount -t tmpfs none {quote(work.reference_dir)} && exec unshare -Ur"
    hidden = "unshare -Urmnpf --kill-child --mount-proc sh -c"
    if (await shell(f"{hidden} {quote(f'{cover} true')}")).returncode:
        raise CannotGrade(
            "This machine allows no user namespaces, so the program under test could read the "
            "reference. Allow them, or grade it in Fivegate."
        )
    run = f"{hidden} {quote(f'{cover} {run}')}"
    try:
        staged = {"stdin": stdin} | {f"work/{name}": data for name, data in files.items()}
        for name, data in staged.items():
            await session.interface.create_dir(posixpath.dirname(f"{root}/{name}"))
            await session.write_bytes(f"{root}/{name}", data)
        finished = await shell(
            f"cd {root}/work && timeout -s KILL {timeout:g} {run} <../stdin >../out 2>../err; "
            "echo $?"
        )
        if not finished.stdout.strip().isdigit():
            raise CannotGrade(f"The program could not be started: {finished.stderr[-300:]}")
        code = int(finished.stdout)
        result: dict[str, Any] = {"return_code": code, "timed_out": code == 137}
        for stream, name in (("stdout", "out"), ("stderr", "err")):
            kept = f"{root}.{name}"
            await shell(f"timeout 5 head -c {MAX_OUTPUT_BYTES} {root}/{name} >{kept}")
            result[stream] = (await session.read_bytes(kept)).decode(errors="replace")
        return result
    finally:
        await shell(f"rm -rf {root} {root}.out {root}.err")
