import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.request import urlopen

import pytest

from benchmarks.faults.services import free_ports
from tests.serving import FIVEGATE, ROOT, clean_environment, running, wait_for

# `fivegate serve`, whose first job lasts for as long as a file is there.
BUSY = """
import pathlib, sys, time
from portal import bootstrap, cli
bootstrap.start_django(data := pathlib.Path(sys.argv[1]))
from core import jobs

@jobs.handler("sample.long", "A long job")
def long(job):
    (data / "busy").touch()
    while (data / "busy").exists():
        time.sleep(0.1)

jobs.enqueue("sample.long")
cli.main(["serve", "--port", sys.argv[2], "--processes", "1"])
"""


def fivegate(*arguments):
    done = subprocess.run(
        [*FIVEGATE, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=ROOT,
        env=clean_environment(DATABASE_URL=""),
        timeout=120,
    )
    return done.returncode, done.stderr


def test_the_demo_refuses_a_folder_that_is_not_a_demos_and_leaves_it_alone(tmp_path):
    (tmp_path / "fivegate.sqlite3").write_text("real work")

    status, message = fivegate("demo", "--port", 0, "--data", tmp_path)

    assert (status, "is not a demo's folder" in message) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["real work"]


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, message = fivegate("serve", "--port", port, "--data", tmp_path)

    assert (status, f"Cannot listen on 127.0.0.1:{port}" in message) == (2, True)


@pytest.mark.django_db
def test_only_a_demo_signs_people_in_with_one_click(web):
    assert web().post("/demo/", {"as": "admin"}).status_code == 404


@pytest.mark.slow
def test_first_requests_at_once_get_the_schema_and_a_killed_server_frees_its_port(tmp_path):
    def schema(url):
        with urlopen(f"{url}/api/v1/schema/") as response:
            return response.read()

    def is_free():
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return True

    (port,) = free_ports(1)
    own = {"DATABASE_URL": "", "CELERY_BROKER_URL": "", "FIVEGATE_URL": f"http://127.0.0.1:{port}"}
    command = [sys.executable, "-c", BUSY, tmp_path, str(port)]
    with running(*command, log=tmp_path / "log", env=clean_environment(**own)) as server:
        try:
            with ThreadPoolExecutor(3) as pool:
                assert len(set(pool.map(schema, [server.url] * 3))) == 1
            wait_for((tmp_path / "busy").exists, "the job to start")
            server.process.kill()

            assert wait_for(is_free, "the port", seconds=30)
        finally:
            (tmp_path / "busy").unlink(missing_ok=True)
