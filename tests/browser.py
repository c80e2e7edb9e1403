"""Fixtures for tests in a real Chromium."""

import os
import shutil
import threading

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE_MS = 60_000
LATENCY_MS = int(os.environ.get("FIVEGATE_TEST_LATENCY_MS", 0))


@pytest.fixture(scope="module")
def browser():
    # Playwright runs an event loop in this thread, which Django would take for async code.
    # For one module only, as `asyncio.run` cannot be called while that loop is there.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        expect.set_options(timeout=PATIENCE_MS)
        path = os.environ.get("FIVEGATE_TEST_CHROMIUM") or shutil.which("chromium")
        chromium = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """`new_page(url)` is a page with its own cookies. A script error or CSP breach fails."""
    contexts, faults = [], []

    def open_page(base_url, latency=LATENCY_MS, **options):
        contexts.append(context := browser.new_context(base_url=base_url, **options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        page = context.new_page()
        if latency:
            link = {"latency": latency, "downloadThroughput": -1, "uploadThroughput": -1}
            devtools = context.new_cdp_session(page)
            devtools.send("Network.enable")
            devtools.send("Network.emulateNetworkConditions", link | {"offline": False})
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page_for(live_server, new_page):
    """`page_for(user)` is a page on the live server, signed in as that person."""

    def open_page(user=None, **options):
        page = new_page(live_server.url, **options)
        if user:
            (client := Client()).force_login(user)
            name = settings.SESSION_COOKIE_NAME
            cookie = {"name": name, "value": client.cookies[name].value, "url": live_server.url}
            page.context.add_cookies([cookie])
        return page

    return open_page


@pytest.fixture
def worker(transactional_db):
    """Does queued jobs in the background, for tests on the live server."""
    from tests.factories import run_jobs

    stopped = threading.Event()

    def work():
        try:
            while not stopped.wait(0.05):
                run_jobs()
        finally:
            connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stopped.set()
    thread.join()
