import os
import re
import sys
import time
from contextlib import suppress

import pytest

from engine.capped import Cap, OverCap
from engine.errors import Invalid
from engine.limits import parse

CAP = Cap("book.xlsx", 16_000)


def test_it_runs_in_another_process_that_has_none_of_the_servers_secrets(monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "secret")
    with pytest.raises(OverCap, match="stopped the program that reads it"):
        CAP.run(os.abort)

    assert CAP.run(os.getpid) == CAP.run(os.getpid) != os.getpid()
    assert CAP.run(os.getenv, "SECRET_KEY") is None


def test_a_refusal_and_a_fault_both_reach_the_caller():
    with pytest.raises(Invalid, match="not valid JSON"):
        CAP.run(parse, b"{")
    with pytest.raises(ValueError, match="invalid literal"):
        CAP.run(int, "x")
    with pytest.raises(OverCap, match="stopped the program"):
        CAP.run(sys.exit, 1)


def hoard():
    held = []
    with suppress(MemoryError):
        for _ in range(4000):
            held.append(b"x" * 2**20)


@pytest.mark.parametrize("call", [(hoard,), (bytes, 2**26 + 2**20)], ids=["reading", "result"])
def test_memory_is_capped_even_where_the_reader_would_carry_on(call):
    with pytest.raises(OverCap, match=r"Reading book\.xlsx takes more than 513 MB of memory"):
        CAP.run(*call)

    assert CAP.run(bytes, 2) == b"\0\0"


def test_time_is_capped_even_in_native_code():
    with pytest.raises(OverCap, match=r"takes more than 0\.1 s"):
        Cap("notes.txt", 0, most_seconds=0.1).run(re.findall, "(a+)+b", "a" * 99)


def test_a_pulse_that_raises_stops_the_work():
    def pulse():
        raise KeyboardInterrupt

    helper = CAP.run(os.getpid)
    with pytest.raises(KeyboardInterrupt):
        Cap("book.xlsx", 16_000, pulse=pulse).run(time.sleep, 600)

    with pytest.raises(ProcessLookupError):
        os.kill(helper, 0)
