"""The pages that `scripts/bench pages` times ask the same few queries at any size."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks._pages_pool import add_tasks, pages
from tests.factories import person

pytestmark = pytest.mark.django_db

QUERIES = {"review_dashboard": 7, "task_list": 6, "search": 6, "review_page": 15, "overview": 13}


def count_queries(client, url):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(url).status_code == 200
    return len(queries)


@pytest.mark.parametrize("size", [3, 120])
def test_query_counts_are_pinned(web, size):
    client, urls = web(person("admin")), pages(add_tasks(size)[0])

    assert {name: count_queries(client, url) for name, url in urls.items()} == QUERIES
