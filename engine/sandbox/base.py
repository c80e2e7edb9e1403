"""What a sandbox back end must provide.

A back end starts one Python program on a sealed machine and hands back its standard input and
output. Everything else travels over that stream: the runner's supervisor, the package, each probe.
So all back ends run the same lifecycle code. One that can mount a folder is given large data so.
"""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from engine.limits import Limits

# The supervisor mounts over these, so they must exist and hold nothing that the program needs.
MOUNT_POINTS = ("/dev/shm", "/home", "/media", "/mnt", "/run", "/tmp", "/var/tmp")
MOUNTED_DATA = "/mnt/data"


class SandboxUnavailable(Exception):
    """The sandbox cannot run here. The message names the command that installs or repairs it."""


@dataclass(frozen=True)
class Stream:
    """The running program's standard output and input, as file descriptors (maybe the same one)."""

    reader: int
    writer: int
    errors: Callable[[], str]  # The end of its standard error, to explain an early exit.


class Sandbox(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def slowdown(self) -> float:
        """How many times slower than the host it runs Python. Time limits are stretched by it."""

    def check(self) -> None:
        """Raise SandboxUnavailable unless `start` can work."""

    def start(self, program: str, limits: Limits) -> AbstractContextManager[Stream]:
        """Run `python3 -c program` (3.11 or later, on Linux 5.14 or later).

        The program runs as a user other than root who may make a user namespace and mount tmpfs
        and a new /proc in it. It has bash, a read-only root with MOUNT_POINTS, a working loopback
        and no other network, and none of the host's variables or files beyond its programs.
        Leaving the context, or the death of this process, ends all of it and leaves nothing.

        The supervisor holds each run to `limits`. A back end that has a ceiling of its own sets it
        with room for `memory_mb` and, as files are kept in memory, for twice `disk_mb`.
        """


@runtime_checkable
class Mounting(Protocol):
    """A back end that can show a folder of the host's to the program."""

    def owner_in(self, parent: Path) -> tuple[int, int] | None:
        """The host's user and group that the program runs as. None if it cannot reach `parent`."""

    def mounting(self, folder: Path) -> Sandbox:
        """The same sandbox, with the folder read-only at MOUNTED_DATA."""


@contextmanager
def piped(command: Sequence[str], *, pass_fds: Sequence[int] = ()) -> Iterator[Stream]:
    """Run a command of the host as a Stream, and kill its process group on leaving."""
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=pass_fds,
            start_new_session=True,
        ) as process,
    ):
        assert process.stdin and process.stdout

        def last_errors() -> str:
            start = max(0, os.fstat(errors.fileno()).st_size - 2000)
            return os.pread(errors.fileno(), 2000, start).decode(errors="replace").strip()

        try:
            yield Stream(process.stdout.fileno(), process.stdin.fileno(), last_errors)
        finally:
            # The end of its input tells the supervisor to stop; it exits once its runs are gone.
            process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=2)
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
