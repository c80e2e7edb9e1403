"""These tests walk the table in tests/leaks/routes, so a new route is covered once it is there."""

import os
import shutil
from functools import cache
from urllib.parse import urlsplit

import pytest
from django.db import connections
from django.test import Client
from playwright.sync_api import sync_playwright

from tests.browser import PATIENCE_MS, QUIET
from tests.leaks.planting import planted_world
from tests.leaks.walking import undone

SITE = "http://localhost"
# Those with the most to do on a page come first.
ROLES = ["author", "engineer", "reviewer", "chair", "qc", "solver", "admin", "visitor"]
# `wait_for_function` would first load Playwright's own large script into each page.
SETTLED = """async patience => {
    while (document.querySelector(".htmx-request")) {
        if (performance.now() > patience) throw new Error("A part of the page never loaded.");
        await new Promise(resolve => setTimeout(resolve, 10));
    }
}"""


@pytest.fixture(scope="package")
def world(django_db_setup, django_db_blocker):
    yield from planted_world(django_db_setup, django_db_blocker)


@pytest.fixture
def clients(db, world):
    """A signed-in client for each role."""
    clients = {role: Client(raise_request_exception=False) for role in ROLES}
    for role, client in clients.items():
        if user := getattr(world.people, role, None):
            client.force_login(user)
    return clients


@pytest.fixture
def database(clients):
    """Under Playwright's event loop, Django would open another connection in each callback."""
    return connections["default"]


@pytest.fixture
def browser(database, monkeypatch):
    """For one test only, so that its event loop lies within the test's transaction."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    path = os.environ.get("FIVEGATE_TEST_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        connections["default"] = database
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def show(new_page, clients, database):
    """`show(url, role, response)` is a page whose requests are answered in this process.

    So they see the test's rows.
    """
    page, showing = new_page(SITE, viewport={"width": 375, "height": 800}), {}

    def fetch(path, role, headers=None):
        connections["default"] = database
        with undone(clients[role]):
            response = clients[role].get(path, headers=headers)
        return {
            "status": response.status_code,
            "headers": dict(response.headers),
            "body": response.getvalue(),
        }

    static = cache(lambda path: fetch(path, "visitor"))

    def answer(route, request):
        path = request.url.removeprefix(SITE)
        if request.is_navigation_request() and "response" in showing:
            response = showing.pop("response")
            route.fulfill(headers=dict(response.headers), body=response.content)
        elif urlsplit(request.url).path.startswith("/static/"):
            route.fulfill(**static(path))
        elif request.method == "GET" and request.url.startswith(f"{SITE}/"):
            htmx = {name: value for name, value in request.headers.items() if name[:3] == "hx-"}
            route.fulfill(**fetch(path, showing["role"], htmx))
        else:
            route.fulfill(status=204)

    page.route("**/*", answer)

    def shown(url, role, response):
        showing.update(role=role, response=response)
        page.goto(url)
        page.evaluate(SETTLED, PATIENCE_MS)
        return page

    shown.page = page
    yield shown
    page.unroute_all(behavior="ignoreErrors")
