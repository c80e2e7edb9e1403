"""static/js/kept.js where the server's side changes. tests/everywhere tries it on every form."""

import pytest
from playwright.sync_api import expect

from implementation import packages
from tests.implementation.factories import add_package, engineer_of, packaged_task, task_in_qc
from tests.qc.factories import seat_committee

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def test_a_stale_edit_comes_back_beside_the_new_file_and_goes_once_saved(page_for):
    notes = f"tasks/{(task := packaged_task()).slug}/notes.txt"
    opened = add_package(task, {notes: b"Old"})
    page = page_for(engineer_of(task), latency=250)
    page.goto(url := f"/tasks/{task.pk}/implementation/packages/{opened.hash}/files/{notes}")
    page.get_by_label("Content").fill("Mine")
    add_package(task, {notes: b"Theirs"})
    page.get_by_role("button", name="Save as a new package").click()
    expect(page.get_by_role("alert")).to_contain_text("The package changed")
    page.wait_for_load_state()

    page.reload()
    page.get_by_role("button", name="Keep both").click()
    page.get_by_role("button", name="Save as a new package").dblclick(delay=60)

    expect(page.get_by_text(f"Saved {notes}.")).to_be_visible()
    assert task.packages.count() == 4
    page.wait_for_load_state()
    add_package(task, {notes: (saved := packages.current(task)).hash.encode()})
    page.goto(url)
    expect(page.get_by_label("Content")).to_have_value(saved.hash)


def test_ticks_outlast_another_button_but_do_not_carry_over_to_another_package(page_for):
    page = page_for(*seat_committee(task := task_in_qc())[:1])
    page.goto(f"/tasks/{task.pk}/qc/")
    tick, note = (
        page.get_by_label("The reference is correct"),
        page.get_by_label("What you checked"),
    )
    tick.check()
    note.fill("Added it up.")

    with page.expect_navigation():
        page.get_by_role("button", name="Run it again").click()
    page.goto(f"/tasks/{task.pk}/qc/")
    expect(tick).to_be_checked()

    def another_package(route):
        text = route.fetch().text().replace(packages.current(task).hash, "0" * 64)
        route.fulfill(body=text, content_type="text/html; charset=utf-8")

    page.route("**/qc/", another_package)
    page.reload()
    expect(note).to_have_value("Added it up.")
    expect(tick).not_to_be_checked()
