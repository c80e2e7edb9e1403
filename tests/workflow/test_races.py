"""Two people act on one task at the same moment, each on a database connection of their own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection

from tests.factories import accepted_task, fresh, person
from workflow import lifecycle

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def together(monkeypatch):
    """Sends the requests at once. The first to get the lock holds it while the other arrives."""
    start, check = threading.Barrier(2), lifecycle.Seen.of
    both_checked = threading.Barrier(2)

    def slow_check(task):
        with suppress(threading.BrokenBarrierError):
            both_checked.wait(timeout=0.5)  # only a broken lock lets both get here together
        return check(task)

    def send(request):
        try:
            start.wait()
            return request()
        finally:
            connection.close()

    def run(*requests):
        monkeypatch.setattr(lifecycle.Seen, "of", slow_check)
        with ThreadPoolExecutor(2) as pool:
            return sorted(pool.map(send, requests), key=lambda response: response.status_code)

    return run


def test_two_moves_at_once_give_one_move_and_one_refusal(api, together):
    task = accepted_task(engineer=(engineer := person("engineer")))
    author, url = task.authors.get(), f"/api/v1/tasks/{task.pk}"
    seen = {"stage": "implementation", "revision": 1}

    moved, refused = together(
        lambda: api(author).post(f"{url}/withdraw/", seen | {"reason": "No time."}),
        lambda: api(engineer).post(f"{url}/gap/", seen | {"gap": "Which rate?"}),
    )

    assert (moved.status_code, refused.status_code) == (200, 409)
    assert refused.json()["error"]["message"].startswith("Someone else acted first")
    assert task.history.filter(from_stage="implementation").get().to_stage == fresh(task).stage


def test_two_claims_at_once_seat_one_engineer(api, together):
    task, first, second = accepted_task(), person("engineer"), person("engineer")
    url, seen = f"/api/v1/tasks/{task.pk}/claim/", {"stage": "implementation", "revision": 1}

    won, lost = together(lambda: api(first).post(url, seen), lambda: api(second).post(url, seen))

    assert (won.status_code, lost.status_code) == (200, 409)
    assert lost.json()["error"]["message"] == "An engineer has already claimed this task."
    assert task.history.filter(text="claimed the task").count() == 1
