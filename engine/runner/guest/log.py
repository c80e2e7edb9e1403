"""Turns what a run prints into a bounded number of bounded lines."""

import os
from collections.abc import Callable

from .wire import MB

FEEDBACK = b"FIVEGATE_FEEDBACK "
MAX_LINE = 4000
LEAST_COST_OF_A_LINE = 64  # The host does some work for each line, however short.


class Log:
    def __init__(self, size: int, send: Callable[[list[str]], None]) -> None:
        self._size, self._left, self._send = size, size, send
        self._unfinished: dict[int, bytes] = {}
        self.feedback = ""

    def read(self, pipe: int, *, from_grader: bool, is_last: bool = False) -> bool:
        """Pass on the lines that wait in the pipe. False once it has ended."""
        try:
            data = os.read(pipe, MB)
        except BlockingIOError:
            if not is_last:
                return True
            data = b""
        *lines, rest = (self._unfinished.pop(pipe, b"") + data).split(b"\n")
        if rest and (is_last or not data or len(rest) > MB):
            lines.append(rest)
        else:
            self._unfinished[pipe] = rest
        shown = []
        for line in lines:
            if from_grader and line.startswith(FEEDBACK):
                self.feedback = line.removeprefix(FEEDBACK).decode(errors="replace")
            elif self._left > 0:
                text = line[:MAX_LINE].decode(errors="replace").rstrip("\r")
                shown.append(text + " […]" if len(line) > MAX_LINE else text)
                self._left -= max(min(len(line), MAX_LINE) + 1, LEAST_COST_OF_A_LINE)
                if self._left <= 0:
                    shown.append(f"The log is cut here, at its limit of {self._size // 1024} kB.")
        if shown:
            self._send(shown)
        return bool(data)
