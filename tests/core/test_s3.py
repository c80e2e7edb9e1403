import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError

from core.outages import UNAVAILABLE, recognise
from core.uploads.s3 import LeanS3Storage


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield LeanS3Storage(
            bucket_name="files",
            endpoint_url=f"http://127.0.0.1:{server.server_port}",
            access_key="a",
            secret_key="b",
            region_name="us-east-1",
            client_config=Config(proxies={}, retries={"total_max_attempts": 1}),
        )
        server.shutdown()


def test_a_read_streams_and_goes_on_after_a_dropped_connection():
    content, starts = os.urandom(2**21), []

    class Store(BaseHTTPRequestHandler):
        def do_GET(self):
            starts.append(start := int(self.headers["Range"][6:].partition("-")[0]))
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.send_header("Content-Length", len(content) - start)
            self.end_headers()
            self.wfile.write(content[start : None if starts[1:] else 2**20])

    with serving(Store) as storage, storage.open("large") as file:
        assert (file.read(10), starts) == (content[:10], [0])
        assert (file.read(), len(starts)) == (content[10:], 2)


@pytest.mark.parametrize(
    ("status", "outage"), [(503, UNAVAILABLE), (None, UNAVAILABLE), (403, None)]
)
def test_a_store_that_is_busy_or_hangs_up_is_an_outage(status, outage):
    class Store(BaseHTTPRequestHandler):
        def do_GET(self):
            if status:
                self.send_error(status)

    with serving(Store) as storage, pytest.raises((OSError, BotoCoreError)) as raised:
        storage.open("any")

    assert recognise(raised.value) == outage


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_does_not_speak_on_its_parents_connection():
    """There, one process took another's "200 OK" to mean that its file was stored already."""
    ports = {}

    class Store(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_HEAD(self):
            ports[self.path.rpartition("/")[2]] = self.client_address[1]
            self.send_response(200)
            self.end_headers()

    with serving(Store) as storage:
        storage.exists("before")
        storage.size("before")
        if not (child := os.fork()):
            try:
                storage.exists("by-client")
                storage.size("by-bucket")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        storage.exists("after")

    assert ports["before"] == ports["after"] != ports["by-client"] == ports["by-bucket"]
