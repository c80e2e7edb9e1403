import pytest

from releases import proposed_release
from tests.factories import person
from tests.releases.factories import pool_task, release_of
from workflow.models import Task

pytestmark = pytest.mark.django_db


def test_a_visitors_report_names_the_released_title_and_returns_to_the_task(web):
    task = pool_task(title="Fuel ledger")
    listing = release_of(task).listings.get()
    Task.objects.filter(pk=task.pk).update(title="A private repair")
    url = f"/faults/{task.slug}/"

    page = web().get(url).text
    sent = web().post(url, {"text": "Fuel looks low."})

    assert ("Fuel ledger" in page, "A private repair" in page) == (True, False)
    assert sent.url == listing.get_absolute_url()


def test_a_proposal_says_when_it_adds_and_retires_nothing(web):
    public, private, admin = pool_task(), pool_task(), person("admin")
    release_of(public)
    words = "adds no task and retires none"

    proposed_release.propose(by=admin, tasks=[])
    assert words in web(admin).get("/admin/releases/next/").text

    web(admin).post("/admin/releases/next/adjust/", {"add": private.pk})
    assert words not in web(admin).get("/admin/releases/next/").text
