import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from botocore.config import Config

from core.uploads.s3 import LeanS3Storage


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

    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        storage = LeanS3Storage(
            bucket_name="files",
            endpoint_url=f"http://127.0.0.1:{server.server_port}",
            access_key="a",
            secret_key="b",
            region_name="us-east-1",
            client_config=Config(proxies={}),
        )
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
        server.shutdown()

    assert ports["before"] == ports["after"] != ports["by-client"] == ports["by-bucket"]
