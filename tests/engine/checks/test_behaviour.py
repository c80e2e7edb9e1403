import asyncio
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import CannotGrade
from engine.grading.isolation import run_isolated
from engine.grading.work import Work
from tests.engine.builder import kinds
from tests.engine.builder.kinds import KINDS, example
from tests.engine.builder.running import running


@pytest.fixture(scope="module")
def doubling(tmp_path_factory):
    reference, [check] = KINDS["behaviour"]
    spec = kinds.spec(check | {"command": "sh double.py", "seconds": 1})
    with running(tmp_path_factory.mktemp("bundle"), kinds.task(reference), spec) as runner:
        yield lambda program: runner.grade("base", output={"double.py": program})


@pytest.mark.parametrize(
    ("program", "score", "message"),
    [
        (
            b"echo 4.2e1",
            0.5,
            "1 of 2 cases are right. Case b printed '4.2e1' on line 1, not '0.7'.",
        ),
        (b"echo oops >&2; exit 3", 0, "Case a ended with status 3 (oops)"),
        (b"sleep 30", 0, "Case a took more than 1 s, so no later case was run."),
        (b"cat /media/user/data/agenthle/samples/fees/base/reference/cases/a.out", 0, "status 1"),
    ],
    ids=["partly right", "fails", "hangs", "looks for the reference"],
)
def test_a_program_is_judged_by_what_it_prints(doubling, program, score, message):
    grade = doubling(program)

    assert grade.score == score
    assert message in grade.feedback[0].message


@settings(max_examples=8)
@given(st.binary(max_size=30))
def test_nothing_that_a_program_prints_crashes_the_grader(doubling, printed):
    octal = "".join(f"\\{byte:03o}" for byte in printed)

    assert doubling(f"printf '{octal}'".encode()).score in (0, 0.5)


def test_a_measure_is_scaled_between_the_baseline_and_the_expert(tmp_path):
    with running(tmp_path, *example("measure")) as runner:
        grades = [
            runner.grade("base", output={"tour.txt": tour}) for tour in (b"14 3 27 58", b"3 3 3 3")
        ]

    assert [grade.score for grade in grades] == [pytest.approx((112 - 66) / (112 - 55)), 0]


class PlainSession:
    """ALE's session, which has no second sandbox, on this machine."""

    @property
    def interface(self):
        return self

    async def run_command(self, command):
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        return SimpleNamespace(stdout=done.stdout, stderr=done.stderr, returncode=done.returncode)

    async def create_dir(self, path):
        Path(path).mkdir(parents=True, exist_ok=True)

    async def write_bytes(self, path, data):
        Path(path).write_bytes(data)

    async def read_bytes(self, path):
        return Path(path).read_bytes()


def test_with_no_second_sandbox_the_reference_is_still_hidden(tmp_path):
    (tmp_path / "answer.out").write_text("42")
    work = Work(PlainSession(), "", "", str(tmp_path))
    command = f"cat - lib/a.txt; ls {tmp_path}; exit 4"

    run = asyncio.run(run_isolated(work, command, {"lib/a.txt": b"file"}, b"stdin ", 5))

    assert run == {"stdout": "stdin file", "stderr": "", "return_code": 4, "timed_out": False}


def test_with_no_namespaces_it_refuses_to_run_the_program(tmp_path, monkeypatch):
    (unshare := tmp_path / "unshare").write_text("#!/bin/sh\nexit 1\n")
    unshare.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    work = Work(PlainSession(), "", "", str(tmp_path))

    with pytest.raises(CannotGrade, match="no user namespaces"):
        asyncio.run(run_isolated(work, f"touch {tmp_path}/ran", {}, b"", 5))

    assert not (tmp_path / "ran").exists()
