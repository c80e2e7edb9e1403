import os
import subprocess
import sys
import tempfile
from pathlib import Path

from engine import scratch

HOLDER = """
import tempfile, sys
from engine import scratch
with scratch.own_folder(), tempfile.TemporaryDirectory() as folder:
    open(folder + "/reference.csv", "w").close()
    print(flush=True)
    sys.stdin.read()
"""


def test_a_killed_process_loses_its_files_to_the_next_and_a_live_one_keeps_them(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "unrelated").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        holder.stdout.readline()
        scratch.sweep()
        assert len(list(tmp_path.rglob("reference.csv"))) == 1
        holder.kill()

    with scratch.own_folder():
        assert list(tmp_path.rglob("reference.csv")) == []
    assert [path.name for path in tmp_path.iterdir()] == ["unrelated"]
