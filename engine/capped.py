"""Reading what users send, in a helper process that is held to a cap on memory and time.

    table = Cap(name, len(data)).run(read_table, data, name)

The function must be importable without Django being set up, and its arguments and result must
pickle. This guards against cost and crashes. It is no sandbox: no user's code may run here.
"""

import gc
import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import gettempdir
from typing import Any, ParamSpec, TypeVar

from engine.errors import Invalid

MB = 2**20
SECONDS, SECONDS_PER_MB, MOST_SECONDS = 10, 20, 1800
MEMORY, MEMORY_PER_BYTE, MOST_MEMORY = 512 * MB, 100, 4096 * MB
RESULT_SHARE = 8  # A result may take this part of the cap on memory, as the caller must hold it.
KEPT_IDLE, KEPT_UP_TO = 2, 256 * MB
TICK = 0.02
ROOT = Path(__file__).parents[1]

P = ParamSpec("P")
T = TypeVar("T")


class OverCap(Invalid):
    """The input cost more than its cap, or crashed a native decoder."""


@dataclass(frozen=True)
class Cap:
    """The allowance for an input of `size` bytes. `name` is for messages.

    `pulse` is called while the work goes on, and stops it by raising.
    """

    name: str
    size: int
    most_seconds: float = MOST_SECONDS
    pulse: Callable[[], None] | None = None

    @property
    def seconds(self) -> float:
        """Of processor time, so that a busy machine refuses nothing that a quiet one reads."""
        return min(SECONDS + SECONDS_PER_MB * self.size / MB, self.most_seconds)

    @property
    def memory(self) -> int:
        return min(MEMORY + MEMORY_PER_BYTE * self.size, MOST_MEMORY)

    def run(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """The function's result or its exception, or else OverCap."""
        if _Helper.is_this_process:
            return function(*args, **kwargs)
        outcome, value = _Helper.take().ask(self, pickle.dumps((function, args, kwargs)))
        if outcome == "returned":
            return value
        if outcome == "raised":
            raise value
        if outcome == "crashed":
            raise OverCap(f"{self.name} is damaged: it stopped the program that reads it.")
        cost = (
            f"{round(self.seconds, 1):g} s"
            if outcome == "time"
            else f"{self.memory // MB:,} MB of memory"
        )
        raise OverCap(
            f"Reading {self.name} takes more than {cost}, the limit for a file of its size. "
            "Save it again with only the content that is needed, or split it up."
        )


class _Helper:
    """It lasts from call to call, since importing a reader's library takes longer than reading."""

    idle: list["_Helper"] = []
    is_this_process = False

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", f"import {__name__} as it; it.serve({theirs.fileno()})"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_environment(),
                cwd=ROOT,
                start_new_session=True,
            )
        self.line = Connection(ours.detach())

    @classmethod
    def take(cls) -> "_Helper":
        with suppress(IndexError):
            while (helper := cls.idle.pop()).process.poll() is not None:
                helper.line.close()
            return helper
        return cls()

    def ask(self, cap: Cap, call: bytes) -> tuple[str, Any]:
        is_fit, most = False, self.held() + cap.memory
        # The helper's own timer counts no time that it spends waiting.
        deadline = time.monotonic() + 60 + 10 * cap.seconds
        try:
            self.line.send(replace(cap, pulse=None))
            self.line.send_bytes(call)
            # Not a resource limit: a reader could catch that MemoryError, and go on with less.
            while not self.line.poll(TICK):
                if cap.pulse:
                    cap.pulse()
                if self.held() > most:
                    return "memory", None
                if time.monotonic() > deadline:
                    return "time", None
            answer = self.line.recv_bytes()
            is_fit = self.held() < KEPT_UP_TO
            return pickle.loads(answer)
        except (EOFError, ConnectionError):
            if (code := self.process.wait()) >= 0:
                raise RuntimeError(f"The helper that reads files exited with {code}.") from None
            return "time" if code == -signal.SIGPROF else "crashed", None
        finally:
            if is_fit and len(self.idle) < KEPT_IDLE:
                self.idle.append(self)
            else:
                self.line.close()
                self.process.kill()
                self.process.wait()

    def held(self) -> int:
        with suppress(OSError):  # Only Linux tells.
            pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
            return int(pages) * resource.getpagesize()
        return 0


os.register_at_fork(after_in_child=_Helper.idle.clear)


def _environment() -> dict[str, str]:
    """None of the server's secrets."""
    kept = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "TZ")
    given = {name: os.environ[name] for name in kept if name in os.environ}
    return given | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "TMPDIR": gettempdir()}


def collect_rarely() -> None:
    """At Python's default, a third of the time to read a long table goes on looking for cycles."""
    gc.set_threshold(100_000)


def serve(descriptor: int) -> None:
    collect_rarely()
    _Helper.is_this_process = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # For the case that the caller dies, and stops watching.
        resource.setrlimit(resource.RLIMIT_DATA, (4 * MOST_MEMORY, 4 * MOST_MEMORY))
    line = Connection(descriptor)
    with suppress(EOFError, ConnectionError):
        while True:
            line.send_bytes(_answer(line.recv(), line.recv_bytes()))


def _answer(cap: Cap, call: bytes) -> bytes:
    try:
        function, args, kwargs = pickle.loads(call)
        signal.setitimer(signal.ITIMER_PROF, cap.seconds)  # Its signal ends the process.
        answer = pickle.dumps(("returned", function(*args, **kwargs)))
        if len(answer) > cap.memory // RESULT_SHARE:
            raise MemoryError
        return answer
    except MemoryError:
        return pickle.dumps(("memory", None))
    except Exception as error:
        if not isinstance(error, Invalid):
            error.add_note(traceback.format_exc())
        return pickle.dumps(("raised", error))
    except BaseException:  # Such as a panic in a library that is written in Rust.
        return pickle.dumps(("crashed", None))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
