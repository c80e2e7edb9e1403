"""What every back end must hold. Most tests share one sandbox, as a VM is slow to start."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from engine import scratch
from engine.runner import open_runner
from engine.sandbox import Limits, SandboxUnavailable, get_sandbox
from tests.conftest import ROOT
from tests.engine.runner.packages import COMPARE, TASK, make_package

LIMITS = Limits(seconds=60, memory_mb=150, processes=16, disk_mb=24, output_mb=4, log_kb=8)
SECRET = "a-secret-of-the-host"
LARGE = 9 * 1024 * 1024
CONNECT = (
    "import socket; print([name for _, name in socket.if_nameindex()], "
    "socket.socket().connect_ex(('127.0.0.1', {})) != 0)"
)

START = {
    "service": """
        await session.run_command(
            "mkfifo /tmp/ask /tmp/told;"
            "while read n < /tmp/ask; do total=$((total + n)); echo $total > /tmp/told; done &"
        )
    """,
    "large": 'await session.run_command(f"echo more >> {INPUT}/large.bin")',
}
EVALUATE = {
    "compare": COMPARE,
    "python": 'exec(await session.read_file(OUTPUT + "/code.py"), {}); return [1]',
    "command": """
        result = await session.run_command(await session.read_file(OUTPUT + "/command"))
        print(result["stdout"], end="")
        return [1]
    """,
    "isolated": """
        files = {"answer.sh": await session.read_bytes(OUTPUT + "/answer.sh")}
        result = await session.run_isolated("bash answer.sh", files=files, stdin=b"6", timeout=20)
        print(result["stdout"], end="")
        return [1]
    """,
    "service": """
        result = await session.run_command("echo 2 > /tmp/ask; cat /tmp/told")
        return [float(result["stdout"] == "42\\n")]
    """,
    "large": """
        print(await session.interface.get_file_size(INPUT + "/large.bin"))
        return [1]
    """,
    "model": """
        import http.client
        host = os.environ["OPENAI_BASE_URL"].split("/")[2]
        connection = http.client.HTTPConnection(host)
        connection.request("POST", "/v1/chat/completions", json.dumps({"ask": 0.25}))
        return [json.load(connection.getresponse())["answer"]]
    """,
}


@pytest.fixture(
    scope="module",
    params=[
        "bubblewrap",
        pytest.param("qemu", marks=pytest.mark.slow),
        pytest.param("podman", marks=pytest.mark.slow),
    ],
)
def sandbox(request):
    try:
        return get_sandbox(request.param)
    except SandboxUnavailable as error:
        if request.param == "bubblewrap" or os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    root = tmp_path_factory.mktemp("private")
    large = {"data/sample/task/large/input/large.bin": bytes(LARGE)}
    package = make_package(root, start=START, evaluate=EVALUATE, files=large)
    for path in (root, *root.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)
    return package


@pytest.fixture(scope="module")
def runner(sandbox, package):
    def relay(request):
        return {"answer": 2 * request["ask"]}

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", SECRET)
        patch.setenv("SECRET_KEY", SECRET)
        with open_runner(package, sandbox, limits=LIMITS, relay=relay) as runner:
            yield runner


def printed(grade):
    own = ("Running ", "Score: ", "No score. ", "session.run_command hid", "The solution script")
    return [line for line in grade.log.splitlines() if not line.startswith(own)]


def as_solver(runner, script, **options):
    return runner.grade("compare", script=script, **options)


def as_grader(runner, code, **options):
    return runner.grade("python", output={"code.py": code.encode()}, **options)


def as_command(runner, command):
    return runner.grade("command", output={"command": command.encode()})


def as_isolated(runner, script):
    return runner.grade("isolated", output={"answer.sh": script.encode()})


def as_graders_child(runner, script):
    return as_grader(runner, f"import subprocess; subprocess.run(['bash', '-c', {script!r}])")


ROLES = [as_solver, as_command, as_isolated, as_graders_child]


def test_scores_follow_the_output(runner):
    grades = [
        runner.grade("compare"),
        runner.grade("compare", output={"answer.txt": b"41"}),
        runner.grade("compare", output={"answer.txt": b"42"}),
        as_solver(runner, "software/tool > $OUTPUT_DIR/answer.txt"),
    ]

    assert [(grade.status, grade.score) for grade in grades] == [
        ("scored", 0),
        ("scored", 0),
        ("scored", 1),
        ("scored", 1),
    ]
    assert grades[-1].output == {"answer.txt": b"42\n"}


@pytest.mark.parametrize("role", ROLES)
def test_there_is_no_network_and_the_hosts_loopback_is_out_of_reach(runner, role):
    with socket.create_server(("127.0.0.1", 0)) as server:
        grade = role(runner, f'python3 -S -c "{CONNECT.format(server.getsockname()[1])}"')

    assert printed(grade) == ["['lo'] True"]


@pytest.mark.parametrize("role", ROLES)
def test_the_hosts_variables_and_files_are_out_of_sight(runner, package, role):
    grade = role(
        runner,
        f"cat /proc/*/environ 2>/dev/null | grep -ac {SECRET};"
        f"ls -d {package.root} {ROOT / 'pyproject.toml'} /etc/hosts 2>/dev/null",
    )

    assert printed(grade) == ["0", "/etc/hosts"]


@pytest.mark.parametrize("role", ROLES)
def test_the_system_cannot_be_changed(runner, role):
    grade = role(
        runner,
        """for file in /new /usr/bin/new /etc/new /dev/new /tmp/new; do
            touch $file 2>/dev/null && echo $file
        done
        umount /mnt 2>/dev/null && echo unmounted
        unshare --user true 2>/dev/null && echo unshared
        grep CapEff /proc/self/status""",
    )

    assert printed(grade) == ["/tmp/new", "CapEff:\t0000000000000000"]


def test_the_solver_cannot_change_or_swap_its_input(runner):
    grade = as_solver(
        runner,
        f"""exec 2>/dev/null
        echo 1 > input/question.txt && echo changed
        touch input/new software/new && echo added
        rm input/question.txt && echo removed
        ln input/question.txt output/same && echo linked
        mv input old && echo moved
        mv {TASK}/compare {TASK}/old && echo moved
        mv {TASK} {TASK}.old && echo moved
        cat input/question.txt""",
    )

    assert printed(grade) == ["6 x 7"]


FIND = "find /mnt /media /home /tmp /run /var/tmp /dev/shm -type f | sort; ls -d /proc/*/fd/*/ 2>&-"


def test_the_solver_sees_neither_reference_nor_task_code(runner):
    assert printed(as_solver(runner, FIND)) == [
        f"{TASK}/compare/input/question.txt",
        f"{TASK}/compare/software/tool",
        "/mnt/solution.sh",
    ]


def test_a_command_of_the_grader_sees_the_reference_but_no_task_code(runner):
    assert printed(as_command(runner, FIND)) == [
        f"{TASK}/command/input/question.txt",
        f"{TASK}/command/output/command",
        f"{TASK}/command/reference/answer.txt",
        f"{TASK}/command/software/tool",
    ]


def test_an_isolated_command_sees_only_what_it_is_given(runner):
    assert printed(as_isolated(runner, f"{FIND}; cat")) == ["/home/user/answer.sh", "6"]


def test_the_solver_cannot_supply_the_reference_or_the_feedback(runner):
    script = """mkdir reference; echo -n 7 | tee reference/answer.txt > output/answer.txt
        echo 'FIVEGATE_FEEDBACK [{"check": "all", "score": 1, "message": "Perfect."}]'"""

    grade = as_solver(runner, script)

    assert (grade.score, grade.feedback) == (0, ())
    assert as_solver(runner, script, with_reference=False).status == "crashed"


@pytest.mark.parametrize(
    "script",
    [
        "ln -s ../reference/answer.txt output/answer.txt",
        "rmdir output; ln -s reference output",
        "mkfifo output/answer.txt",
    ],
)
def test_links_and_special_files_in_the_output_are_not_followed(runner, script):
    grade = as_solver(runner, script)

    assert (grade.status, grade.score, grade.output, grade.script_exit_code) == ("scored", 0, {}, 0)


def test_the_solvers_processes_end_before_grading(runner):
    script = """setsid nohup sleep 600 > /dev/null 2>&1 &
        until grep -qx sleep /proc/$!/comm; do :; done
        echo 'cat /proc/*/comm | grep -c sleep' > output/command"""

    assert printed(runner.grade("command", script=script)) == ["0"]


def test_a_service_from_start_lives_until_grading_ends(runner):
    script = "echo 40 > /tmp/ask; cat /tmp/told"

    assert [runner.grade("service", script=script).score, runner.grade("service").score] == [1, 0]


def test_no_state_is_carried_between_runs(runner):
    marks = "for f in /tmp /var/tmp /dev/shm /run /home/user /mnt .; do"
    script = f"{marks} ls $f/mark 2>&-; done; {marks} touch $f/mark 2>&-; done; echo checked"
    code = "import json; print(hasattr(json, 'mark')); json.mark = 1"

    for _ in range(2):
        assert [printed(role(runner, script)) for role in ROLES] == [["checked"]] * len(ROLES)
        assert printed(as_grader(runner, code)) == ["False"]


def test_runs_that_were_got_ready_early_share_no_state_either(runner):
    script = "ls /tmp; cat /proc/*/comm | grep -c sleep; touch /tmp/mark; sleep 600 &"

    assert [printed(as_command(runner, script)) for _ in range(4)] == [["0"]] * 4


def test_start_changes_a_large_input_for_its_own_run_only(runner):
    assert [printed(runner.grade("large")) for _ in range(2)] == [[str(LARGE + 5)]] * 2


def test_time_is_limited_and_the_next_run_is_unharmed(runner):
    grades = [
        as_grader(runner, "import time; time.sleep(600)", seconds=0.4),
        as_solver(runner, "echo 42 > output/answer.txt; sleep 600", seconds=0.4),
    ]

    assert [(grade.status, grade.score) for grade in grades] == [("timeout", None)] * 2
    assert runner.grade("compare", output={"answer.txt": b"42"}).score == 1


def test_memory_is_limited_for_one_process_and_for_all_together(runner):
    hold = "python3 -S -c 'import time; held = b\"x\" * 70_000_000; time.sleep(600)' &"
    grades = [as_grader(runner, "b'x' * 400_000_000"), as_solver(runner, hold * 3 + "wait")]

    for grade in grades:
        assert (grade.status, grade.score) == ("crashed", None)
        assert grade.error.startswith("It went over the memory limit of 150 MB")


def test_processes_are_limited(runner):
    code = """
import os
started = 0
try:
    while started < 100:
        os.posix_spawnp("sleep", ["sleep", "600"], {})
        started += 1
except BlockingIOError:
    print(started)
"""
    assert LIMITS.processes <= int(*printed(as_grader(runner, code))) <= LIMITS.processes + 12


def test_the_disk_limit_counts_all_folders_together(runner):
    script = """for f in /tmp /dev/shm /home/user; do
        head -c 10000000 /dev/zero > $f/fill 2>&- && echo $f
    done; rm /tmp/fill"""

    assert printed(as_solver(runner, script)) == ["/tmp", "/dev/shm"]


def test_the_output_is_limited_even_when_it_takes_no_room(runner):
    grade = as_solver(runner, "truncate -s 3M output/a output/b")

    assert grade.status == "crashed"
    assert grade.error.startswith("The output is over the limit of 4 MB. An engineer can raise")


def test_the_log_is_limited_and_the_run_still_scored(runner):
    grade = as_solver(runner, "seq 5000; echo 42 > output/answer.txt")

    assert printed(grade) == [
        *map(str, range(1, 129)),
        "The log is cut here, at its limit of 8 kB.",
    ]
    assert grade.score == 1


def test_a_graders_model_call_reaches_the_relay(runner):
    grade = runner.grade("model")

    assert (grade.score, grade.model_calls) == (0.5, 1)


def processes():
    """Each living process's parent and command line."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                found[int(folder.name)] = int(parent), (folder / "cmdline").read_bytes()
    return found


def started_by(host, marker):
    """The host's descendants, and the marked processes, which a container engine may adopt."""
    table = processes()
    family = {pid for pid, (_, command) in table.items() if command.startswith(marker.encode())}
    while new := {pid for pid in table if table[pid][0] in family | {host}} - family:
        family |= new
    return family


def survivors(family):
    deadline = time.monotonic() + 20
    while (left := family & processes().keys()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def lingering_script(marker):
    return f"""(exec -a {marker} sleep 600) &
        until grep -qa {marker} /proc/$!/cmdline; do :; done; echo waiting; sleep 600"""


class Cancelled(Exception):
    pass


def test_the_log_is_live_and_an_error_from_it_ends_everything(sandbox, package):
    marker, family = uuid.uuid4().hex, set()
    before = started_by(os.getpid(), marker)

    def log(line):
        if line == "waiting":
            family.update(started_by(os.getpid(), marker) - before)
            raise Cancelled

    with pytest.raises(Cancelled), open_runner(package, sandbox, log=log) as runner:
        runner.grade("compare", script=lingering_script(marker))

    assert family
    assert survivors(family) == set()


HOST = """
import sys
from pathlib import Path
from engine import scratch
from engine.package import Package
from engine.runner import open_runner
from engine.sandbox import get_sandbox
package = Package(Path(sys.argv[1]), "sample/task")
with scratch.own_folder(), open_runner(package, get_sandbox(sys.argv[2]), log=print) as runner:
    runner.grade("compare", script=sys.stdin.read())
"""


def test_nothing_is_left_when_the_host_is_killed(sandbox, package, tmp_path, monkeypatch):
    marker = uuid.uuid4().hex
    # Without this, rootless Podman would move its own lasting state to the new TMPDIR.
    state = {"XDG_RUNTIME_DIR": f"{tempfile.gettempdir()}/podman-run-{os.getuid()}"}
    with subprocess.Popen(
        [sys.executable, "-u", "-c", HOST, package.root, sandbox.name],
        cwd=ROOT,
        env={**state, **os.environ, "TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as host:
        host.stdin.write(lingering_script(marker))
        host.stdin.close()
        assert "waiting\n" in host.stdout
        family = started_by(host.pid, marker)
        host.send_signal(signal.SIGKILL)

    assert family
    assert survivors(family) == set()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    scratch.sweep()
    assert list(tmp_path.iterdir()) == []
