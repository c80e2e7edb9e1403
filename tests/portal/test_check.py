import json
import subprocess
import sys

from benchmarks.planted.development.other import CULPRIT
from benchmarks.planted.sample import zipped
from tests.conftest import ROOT

LENIENT = CULPRIT.changed("lenient", "", (".strip() == (await ref", ".strip()[:4] == (await ref"))
WITHOUT_DJANGO = (
    "import sys; sys.modules['django'] = None; from portal.cli import main; sys.exit(main())"
)


def check(*arguments):
    command = [sys.executable, "-c", WITHOUT_DJANGO, "check", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT)


def test_a_zip_that_passes_gives_one_json_object_and_progress_on_stderr(tmp_path):
    files = CULPRIT.write(tmp_path).files()
    (archive := tmp_path / "bundle.zip").write_bytes(
        zipped({n: p.read_bytes() for n, p in files.items()})
    )

    done = check(archive, "--json")

    (task,) = json.loads(done.stdout)["tasks"]
    assert (done.returncode, done.stderr.splitlines()[0]) == (0, "[1/1] sample/task")
    assert [task[key] for key in ("task", "loaded", "verdict", "findings")] == [
        "sample/task",
        True,
        "pass",
        [],
    ]
    assert task["probes"] == len(task["scores"]) > 20


def test_a_blocking_finding_exits_with_one_and_leaves_its_file(tmp_path):
    folder = LENIENT.write(tmp_path / "bundle").folder

    done = check(folder, "--evidence", tmp_path / "evidence")

    assert done.returncode == 1
    assert "BLOCKING wrong_answer_passes\n    The right words count" in done.stdout
    assert "`S-077` for `S-07`" in done.stdout
    assert "S-077\n" in [path.read_text() for path in tmp_path.glob("evidence/**/answer.txt")]


def test_a_path_with_no_task_exits_with_two(tmp_path):
    done = check(tmp_path, "--json")

    assert (done.returncode, json.loads(done.stdout)["tasks"]) == (2, [])
    assert "holds no task" in done.stderr


def test_a_task_that_could_not_be_checked_exits_with_three(tmp_path):
    folder = CULPRIT.write(tmp_path).folder
    (folder / "main.py").write_text("import a_library_that_is_absent")

    done = check(folder)

    assert (done.returncode, done.stdout.split(" (")[0]) == (3, "sample/task: incomplete")
