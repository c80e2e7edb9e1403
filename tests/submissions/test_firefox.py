"""The editor in Firefox, through WebDriver: Playwright drives only its own build of Firefox."""

import re
import shutil
import subprocess
import time

import pytest
import requests
from django.conf import settings

from core.uploads import services as uploads
from tests.factories import fresh

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]
PATIENCE = 60


class Firefox:
    def __init__(self, url):
        self.url, self.http = url, requests.Session()
        self.http.trust_env = False

    def call(self, path, method="post", **body):
        answer = self.http.request(method, self.url + path, json=body, timeout=2 * PATIENCE)
        assert answer.ok, answer.text
        return answer.json()["value"]

    def on(self, selector, action, **body):
        (element,) = self.call("/element", using="css selector", value=selector).values()
        return self.call(f"/element/{element}/{action}", **body)

    def run(self, script):
        return self.call("/execute/sync", script=script, args=[])


@pytest.fixture
def firefox():
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    if not (program and shutil.which("geckodriver")):
        pytest.skip("Put firefox and geckodriver on the PATH.")
    with subprocess.Popen(["geckodriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            address = re.search(r"Listening on (\S+)", driver.stdout.readline())[1]
            browser = Firefox(f"http://{address}/session")
            wanted = {
                "moz:firefoxOptions": {"binary": program, "args": ["-headless"]},
                "timeouts": {"implicit": PATIENCE * 1000},
            }
            browser.url += "/" + browser.call("", capabilities={"alwaysMatch": wanted})["sessionId"]
            yield browser
            browser.call("", "delete")
        finally:
            driver.terminate()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_text_outlasts_a_dropped_connection_and_a_large_file_arrives(
    firefox, live_server, web, author, task, worker, tmp_path, monkeypatch
):
    monkeypatch.setattr(uploads, "CHUNK_SIZE", 1000)
    (scan := tmp_path / "scan.bin").write_bytes(bytes(range(250)) * 10)
    name = settings.SESSION_COOKIE_NAME
    firefox.call("/url", url=f"{live_server.url}/healthz")
    firefox.call("/cookie", cookie={"name": name, "value": web(author).cookies[name].value})
    firefox.call("/url", url=f"{live_server.url}/tasks/{task.pk}/edit/")

    firefox.run("window.fetch = () => Promise.reject(new TypeError())")
    firefox.on("[name=inputs]", "value", text="  scan.bin\nand its key")
    until(lambda: "No connection." in firefox.run("return document.body.innerText"))
    firefox.call("/refresh")
    until(lambda: fresh(task.draft).inputs == "  scan.bin\nand its key")

    firefox.on(".savebar button", "click")
    until(
        lambda: firefox.run("return location.href + document.readyState").endswith("files/complete")
    )
    firefox.on("[data-dropzone] [name=files]", "value", text=str(scan))
    arrived = task.variants.get().files.filter(kind="input", path="scan.bin")
    until(arrived.exists)

    assert arrived.get().blob.read() == scan.read_bytes()
