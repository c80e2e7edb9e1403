"""PostgreSQL behind a real PgBouncer in transaction mode, which keeps no session for a client."""

import os
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import pytest
from psycopg.conninfo import conninfo_to_dict

from benchmarks.faults import hashes, services
from benchmarks.faults.stacks import FIVEGATE, environment, fivegate
from tests.serving import empty_database, running

pytestmark = pytest.mark.slow

# The reset after each transaction makes whatever leans on a session fail every time, not by chance.
CONFIG = """
[databases]
portal = host={host} port={port} user={user} dbname={dbname}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_reset_query_always = 1
"""


@pytest.fixture
def pooled(tmp_path):
    with empty_database() as database:
        if not (database and shutil.which("pgbouncer")):
            pytest.skip("Set DATABASE_URL to a PostgreSQL, and put pgbouncer on the PATH.")
        (port,) = services.free_ports(1)
        config = tmp_path / "pgbouncer.ini"
        config.write_text(CONFIG.format(listen=port, **conninfo_to_dict(database["DATABASE_URL"])))
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        url = f"postgres://portal@127.0.0.1:{port}/portal"
        with services.Program(["pgbouncer", *user, config], tmp_path / "pooler.log") as pooler:
            pooler.wait_until(lambda: "process up" in pooler.log.read_text())
            yield database, {"DATABASE_URL": url}


def test_two_processes_start_together_and_a_backup_is_the_same_as_without_it(pooled, tmp_path):
    direct, through = pooled
    own = {"FIVEGATE_DATA": str(tmp_path / "data"), "FIVEGATE_SECRET_KEY": secrets.token_hex(32)}

    def serve(name):
        command = (*FIVEGATE, "serve", "--web-only", "--port", "0")
        with (
            running(*command, log=tmp_path / name, env=environment(own | through)) as server,
            urlopen(server.setup_link) as page,
        ):
            return page.status

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(serve, ["one.log", "two.log"])) == [200, 200]
    for name, database in ("direct.zip", direct), ("pooled.zip", through):
        done = fivegate(own | database, "backup", tmp_path / name)
        assert done.returncode == 0, done.stdout + done.stderr

    assert hashes(tmp_path / "pooled.zip") == hashes(tmp_path / "direct.zip")
