import pytest
from playwright.sync_api import expect

from releases.models import Listing, Move
from tests.factories import person
from tests.releases.factories import own_files, pool_task


@pytest.mark.slow
def test_an_admin_swaps_the_planners_choice_and_publishes(page_for, worker):
    tasks = {pool_task(title="Ledger one"), pool_task(title="Ledger two")}
    page = page_for(person("admin"))
    page.goto("/admin/releases/next/")
    page.get_by_role("button", name="Propose the next release").click()
    expect(page.get_by_text("The scan found no withheld answer")).to_be_visible()
    (other,) = tasks - {planned := Move.objects.get().task}

    page.get_by_role("link", name=f"Swap: {planned}").click()
    page.get_by_role("button", name=f"Swap in: {other}").click()
    expect(page.get_by_text("Is held back")).to_be_visible()
    page.get_by_label("I understand that publishing cannot be undone").check()
    page.get_by_role("button", name="Publish the release").click()

    expect(page.get_by_text("Release 1 is published.")).to_be_visible()
    assert Listing.objects.get().task == other


@pytest.mark.slow
def test_a_qc_member_sees_what_the_search_found_and_clears_it(page_for, worker):
    files = own_files() | {"input/clients.csv": b"someone@sample-clinic.org"}
    task = pool_task(files=files, extra={"tasks/{slug}/scripts/score.py": b"# Scores."})
    page = page_for(task.seats.filter(kind="qc")[0].user)
    page.goto(f"/tasks/{task.pk}/qc/")

    page.get_by_label("base/input/clients.csv").check()
    page.get_by_label("What did you find").first.fill("The clinic is invented.")
    page.get_by_role("button", name="Clear them").first.click()

    expect(page.get_by_text("Cleared", exact=True)).to_be_visible()
    expect(page.get_by_text("No ruling")).to_be_visible()
