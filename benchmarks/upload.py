"""Uploads SIZE megabytes (2,048) to a real server, which is killed in mid-chunk halfway through.

`memory_growth_mb` sums, over the web server's and the workers' processes, each one's peak resident
size less its size before the upload. It is the larger of the two halves' sums, and the second half
includes the download. Linux only. With FIVEGATE_S3_BUCKET set, the server uses that bucket.
"""

import hashlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any

MB = 2**20
DRAFT = "/api/v1/tasks/1/draft/"
SET_UP = """
from portal.bootstrap import start_django
start_django()
from experts.models import User
from experts.services import issue_token
from workflow.drafts import create_task
user = User.objects.create(name="Sample Expert", email="expert@example.org", is_expert=True)
create_task(by=user, title="A large file")
print(issue_token(user, name="benchmark"))
"""


class Server:
    def __init__(self, pid: int, port: int, token: str) -> None:
        self.pid, self.port = pid, port
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    @contextmanager
    def request(self, method: str, path: str, body: bytes = b"") -> Iterator[HTTPResponse]:
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, self.headers)
            response = connection.getresponse()
            if response.status >= 400:
                raise RuntimeError(f"{method} {path}: {response.status} {response.read()!r}")
            yield response

    def call(self, method: str, path: str, body: bytes = b"") -> Any:
        with self.request(method, DRAFT + path, body) as response:
            return json.load(response)

    def processes(self) -> list[int]:
        found = [self.pid]
        for pid in found:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                found += map(int, children.read_text().split())
        return found

    def memory(self, field: str) -> float:
        statuses = [Path(f"/proc/{pid}/status").read_text() for pid in self.processes()]
        return sum(int(re.findall(rf"{field}:\s*(\d+)", text)[0]) for text in statuses) / 1024

    def baseline(self) -> float:
        """Once every process has started and the worker has done a job, reset the peaks."""
        warm_up = self.call("POST", "uploads/", describe("warm-up.bin", 1))
        self.finish(self.send(warm_up, until=MB))
        for pid in self.processes():
            Path(f"/proc/{pid}/clear_refs").write_text("5")
        return self.memory("VmRSS")

    def send(self, upload: dict[str, Any], until: int) -> dict[str, Any]:
        while (offset := upload["received"]) < until:
            chunk = content(offset, min(offset + upload["chunk_size"], upload["size"]))
            upload = self.call("PUT", f"uploads/{upload['id']}/?offset={offset}", chunk)
        return upload

    def finish(self, upload: dict[str, Any]) -> None:
        while upload["state"] == "verifying":
            time.sleep(0.1)
            upload = self.call("GET", f"uploads/{upload['id']}/")
        if upload["state"] != "done":
            raise RuntimeError(upload["error"])

    def die_during_a_chunk(self, upload: dict[str, Any]) -> None:
        path = f"{DRAFT}uploads/{upload['id']}/?offset={upload['received']}"
        headers = self.headers | {"Content-Length": str(upload["chunk_size"])}
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("PUT", path, bytes(upload["chunk_size"] // 2), headers)
            for pid in self.processes():
                os.kill(pid, signal.SIGKILL)


def content(start: int, end: int) -> bytes:
    return b"".join(random.Random(n).randbytes(MB) for n in range(start // MB, end // MB))


def describe(name: str, megabytes: int) -> bytes:
    digest = hashlib.sha256()
    for offset in range(0, megabytes * MB, MB):
        digest.update(content(offset, offset + MB))
    file = {"kind": "input", "path": name, "size": megabytes * MB, "sha256": digest.hexdigest()}
    return json.dumps(file).encode()


@contextmanager
def serving(environment: dict[str, str], token: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "portal", "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stdout or () if line.startswith("Fivegate is at"))
            yield Server(process.pid, int(re.findall(r":(\d+)/", line)[0]), token)
        finally:
            process.terminate()


def main(size: int | None, **settings: str) -> dict[str, object]:
    """`settings` may name an empty database, or a file store."""
    megabytes = max(size or 2048, 32)
    file = describe("large.bin", megabytes)
    with tempfile.TemporaryDirectory() as folder:
        elsewhere = ("CELERY_BROKER_URL", "DATABASE_URL", "DJANGO_SETTINGS_MODULE", "FIVEGATE_URL")
        environment = {k: v for k, v in os.environ.items() if k not in elsewhere}
        environment |= settings | {"FIVEGATE_DATA": folder}
        token = subprocess.check_output([sys.executable, "-c", SET_UP], env=environment, text=True)
        with serving(environment, token.strip()) as server:
            before, started = server.baseline(), time.monotonic()
            upload = server.send(server.call("POST", "uploads/", file), until=megabytes * MB // 2)
            seconds, growth = time.monotonic() - started, server.memory("VmHWM") - before
            server.die_during_a_chunk(upload)
        with serving(environment, token.strip()) as server:
            before, started = server.baseline(), time.monotonic()
            resumed = server.call("POST", "uploads/", file)
            server.finish(server.send(resumed, until=megabytes * MB))
            seconds += time.monotonic() - started
            stored = "/api/v1/tasks/1/revisions/0/files/base/input/large.bin"
            with server.request("GET", stored) as download:
                digest = hashlib.file_digest(download, "sha256").hexdigest()
            growth = max(growth, server.memory("VmHWM") - before)
    return {
        "megabytes": megabytes,
        "resumed_at_mb": resumed["received"] // MB,
        "verified": digest == json.loads(file)["sha256"],
        "memory_growth_mb": round(growth, 1),
        "seconds": round(seconds, 1),
    }
