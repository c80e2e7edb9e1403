import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from core.uploads import services as uploads
from tests.factories import ACCOUNTANTS, INPUT, REFERENCE, fresh
from tests.submissions import browsing
from workflow import drafts, revisions
from workflow.lifecycle import Seen
from workflow.models import Stage

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


TYPED = "Travel is billed at half rate.\nRound to the cent."


@pytest.fixture
def page(page_for, author, task):
    page = page_for(author)
    page.goto(f"/tasks/{task.pk}/edit/")
    return page


def description(page):
    return page.get_by_label("Description", exact=True)


def wait_until_saved(page):
    expect(page.get_by_text("All changes saved.")).to_be_visible()


def test_an_expert_goes_from_a_title_to_a_submitted_revision(page_for, author):
    task = drafts.create_task(by=author, title="Total the ledger")
    page = page_for(author)
    page.goto(f"/tasks/{task.pk}/edit/")

    page.get_by_label("Description", exact=True).fill("Total **each** item.")
    page.locator("#description").get_by_text("Preview").click()
    expect(page.locator("#description .prose strong")).to_have_text("each")
    browsing.write(
        page,
        {
            "Target software": "Any spreadsheet",
            "Expected deliverable": "totals.csv",
            "Evaluation spec": "Every total matches.",
        },
    )
    browsing.add_file(page, "input", "ledger.csv", INPUT)
    browsing.add_file(page, "reference", "totals.csv", REFERENCE)
    page.locator("summary", has_text="totals.csv").click()
    expect(page.get_by_role("cell", name="2400")).to_be_visible()
    browsing.give_details(page)
    expect(page.locator("#prompt")).to_contain_text("ledger.csv")
    page.get_by_role("button", name="Submit for review").click()
    expect(page.get_by_text("You submitted revision 1")).to_be_visible()

    task = fresh(task)
    assert (task.stage, task.revision.description) == (Stage.REVIEW, "Total **each** item.")
    assert list(task.revision.variants.get().manifest) == [
        "input/ledger.csv",
        "reference/totals.csv",
    ]


def test_a_suggested_occupation_is_confirmed_with_one_click(page, task):
    browsing.step(page, "Field and rights")
    suggestion = page.locator(f"[data-pick=occupations]:not([value='{ACCOUNTANTS}'])").first
    code = suggestion.get_attribute("value")

    suggestion.click()
    wait_until_saved(page)

    assert {occupation.pk for occupation in task.draft.occupations.all()} == {ACCOUNTANTS, code}


def test_no_text_is_lost_to_a_dropped_connection_and_a_reload(page, task):
    page.route("**/autosave/", lambda route: route.abort())
    description(page).fill(TYPED)
    expect(page.get_by_text("No connection.")).to_be_visible()
    page.get_by_label("Target software").fill("Typed a moment before")

    page.reload()
    expect(description(page)).to_have_value(TYPED)
    page.unroute("**/autosave/")
    wait_until_saved(page)

    saved = fresh(task.draft)
    assert (saved.description, saved.software) == (TYPED, "Typed a moment before")
    assert page.evaluate("Object.keys(localStorage).filter((key) => /^draft/.test(key))") == []


def test_typing_on_after_a_lost_answer_is_no_clash(page, task):
    page.route("**/autosave/", lambda route: (route.fetch(), route.abort()))
    description(page).fill("Travel")
    expect(page.get_by_text("No connection.")).to_be_visible()

    description(page).fill(TYPED)
    page.unroute_all(behavior="wait")
    wait_until_saved(page)

    assert fresh(task.draft).description == TYPED


def test_no_text_is_lost_to_an_expired_sign_in(page, author, task):
    author.set_password("a sample password")
    author.save()
    Session.objects.all().delete()

    description(page).fill(TYPED)
    page.get_by_role("link", name="sign in again").click()
    page.locator("[name=login]").fill(author.email)
    page.locator("[name=password]").fill("a sample password")
    page.get_by_role("button", name="Sign in").click()

    wait_until_saved(page)
    expect(description(page)).to_have_value(TYPED)
    assert fresh(task.draft).description == TYPED


def test_no_text_is_lost_to_a_second_tab(page, task):
    second = page.context.new_page()
    second.goto(page.url)
    # Held back, or it would fetch the first tab's text on gaining the focus, and nothing clash.
    second.route("**/autosave/", lambda route: route.abort())
    description(second).fill("From the second tab.")
    second.get_by_label("Target software").fill("Calc")
    description(page).fill("From the first tab.")
    page.get_by_label("Title").fill("Fee audit")
    wait_until_saved(page)

    second.unroute("**/autosave/")
    expect(second.get_by_role("alert")).to_contain_text("From the first tab.")
    expect(second.get_by_label("Title")).to_have_value("Fee audit")
    second.reload()
    second.get_by_role("button", name="Keep both").click()
    wait_until_saved(second)

    saved = fresh(task.draft)
    assert (saved.title, saved.software) == ("Fee audit", "Calc")
    assert saved.description == "From the first tab.\n\nFrom the second tab."


def test_a_dropped_folder_is_resumed_after_a_reload(page, task, worker, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "CHUNK_SIZE", 1000)
    files = {"may/input/scan.bin": bytes(range(250)) * 14, "may/reference/totals.csv": REFERENCE}
    for path, content in files.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_bytes(content)
    offsets = []
    page.on("response", lambda r: offsets.extend(re.findall(r"offset=(\d+)", r.url)))
    page.on("dialog", lambda dialog: dialog.accept())

    def drop_the_folder():
        page.goto(f"/tasks/{task.pk}/edit/files/")
        page.get_by_text("Make each a variant").click()
        (zone := page.get_by_text("Drop the folder here")).scroll_into_view_if_needed()
        box, devtools = zone.bounding_box(), page.context.new_cdp_session(page)
        data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            event = {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
            devtools.send("Input.dispatchDragEvent", event)

    page.route(cut := re.compile("offset=2000"), lambda route: route.abort())
    drop_the_folder()
    expect(page.get_by_text("Paused: no connection.")).to_be_visible()
    page.reload()
    expect(page.get_by_text("stopped at 57%")).to_be_visible()
    page.unroute(cut)
    drop_the_folder()
    expect(page.get_by_role("link", name="may", exact=True)).to_be_visible()

    assert offsets == ["0", "1000", "2000", "3000"]
    stored = task.variants.get(name="may").files.all()
    assert {f"may/{file.kind}/{file.path}": file.blob.read() for file in stored} == files


def test_a_corrected_field_is_saved_before_a_link_is_followed(page_for, author, task):
    page = page_for(author, latency=250)
    page.goto(f"/tasks/{task.pk}/edit/details/")
    page.get_by_label("Hours").fill("2.5")
    expect(page.get_by_text("A marked field is not saved yet.")).to_be_visible()
    browsing.step(page, "Check and submit")
    expect(page.get_by_role("button", name="Submit for review")).to_be_disabled()

    browsing.step(page, "Field and rights")
    expect(page.get_by_text("A marked field is not saved yet.")).to_be_visible()
    page.get_by_label("Hours").fill("14")
    browsing.step(page, "Check and submit")

    assert fresh(task.draft).hours == 14
    page.get_by_role("button", name="Submit for review").dblclick(delay=60)
    expect(page.get_by_text("You submitted revision 1")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_coauthor_can_read_what_they_typed_while_the_task_was_submitted(page, author, task):
    revisions.submit(task, by=author, seen=Seen.of(task))
    description(page).fill(TYPED)
    expect(page.get_by_text("so it cannot be edited now")).to_be_visible()

    page.reload()

    kept = page.get_by_role("region", name="Text that was not saved")
    expect(kept.locator("dt, dd")).to_have_text(["Description", TYPED])
    page.on("dialog", lambda dialog: dialog.accept())
    kept.get_by_role("button", name="Discard it").click()
    expect(kept).to_have_count(0)


def test_a_preview_works_after_signing_in_again(page, live_server):
    page.context.add_cookies([{"name": "csrftoken", "value": "n" * 32, "url": live_server.url}])

    description(page).fill("Total **each** item.")
    page.locator("#description").get_by_text("Preview").click()

    expect(page.locator("#description .prose strong")).to_have_text("each")


def test_values_outlast_an_upload_and_nothing_is_destroyed_unasked(page, author, task):
    drafts.save_draft(task, by=author, description="For {{month}} at {{site}}.")
    page.goto(f"/tasks/{task.pk}/edit/files/")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))

    page.get_by_label("{{month}}").fill("May")
    browsing.add_file(page, "input", "rates.csv", b"1")
    page.get_by_role("button", name="Remove rates.csv").click()
    with page.expect_event("dialog"):
        browsing.add_file(page, "input", "rates.csv", b"2")
    page.get_by_label("{{site}}").fill("Leeds")
    page.get_by_role("link", name="Continue").click()
    page.wait_for_url("**/grader/")

    assert asked == [
        "Remove “rates.csv” from the draft?",
        "The draft already has “rates.csv”. Replace?",
    ]
    assert task.variants.get().values == {"month": "May", "site": "Leeds"}
    assert task.variants.get().files.get(path="rates.csv").blob.read() == b"1"
