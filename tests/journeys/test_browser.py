"""Five people take one task from an invitation to the public site, on a real `fivegate serve`."""

import re

import pytest
from playwright.sync_api import expect

from tests.factories import ACCOUNTING, INPUT, REFERENCE
from tests.implementation.factories import code, zipped
from tests.journeys.api import LEDGER, PASSWORD
from tests.review.test_browser import choose, fill_review
from tests.serving import empty_portal, wait_for
from tests.submissions import browsing as editor

pytestmark = pytest.mark.slow

TITLE = LEDGER["title"]
CHECKS = [
    "The reference is correct",
    "The result is reproducible",
    "The bounds are fair",
    "The context is enough",
]


@pytest.fixture
def server(tmp_path):
    with empty_portal(tmp_path) as server:
        yield server


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def create_account(page, link, name, **more):
    page.goto(link)
    for label, text in {"Your name": name, "Password": PASSWORD, **more}.items():
        page.get_by_label(label).fill(text)
    press(page, "Create account")
    return page


def invite(admin, page, role):
    address = f"sample@{role.split()[0].lower()}.example"
    admin.goto("/invitations/new/")
    admin.get_by_label("E-mail address").fill(address)
    admin.get_by_label("Expert", exact=True).uncheck()
    admin.get_by_label(role, exact=True).check()
    admin.locator(f"input[name=subfields][value='{ACCOUNTING}']").check()
    press(admin, "Make the link")
    link = admin.get_by_label(f"Link for {address}").input_value()
    return create_account(page, link, f"Sample {role}")


def take_turn(page, action):
    """Wait until the inbox offers the action, and follow it."""

    def offered():
        page.goto("/")
        return page.get_by_role("link", name=action).count()

    wait_for(offered, f"“{action}” in the inbox")
    follow(page, action)


def judge(reviewer, chair, verdict, changes=""):
    take_turn(reviewer, "Write your review")
    expect(reviewer.locator("main")).not_to_contain_text("Sample Expert")
    fill_review(reviewer, verdict, "Everyday work, and easy to check.")
    press(reviewer, "Submit the review")
    take_turn(chair, "Give the verdict")
    choose(chair, "Verdict", verdict)
    chair.get_by_label("Summary for the authors").fill("As the reviewer says.")
    chair.get_by_label("Requested changes").fill(changes)
    press(chair, "Give the verdict")


def write_and_submit(expert):
    follow(expert, "Start a task")
    expert.get_by_label("What was the piece of work?").fill(TITLE)
    press(expert, "Start the draft")
    parts = {
        "Description": LEDGER["description"],
        "Target software": LEDGER["software"],
        "Expected deliverable": LEDGER["deliverable"],
        "Evaluation spec": LEDGER["evaluation"],
    }
    editor.write(expert, parts)
    editor.add_file(expert, "input", "ledger.csv", INPUT)
    editor.add_file(expert, "reference", "totals.csv", REFERENCE)
    editor.give_details(expert)
    press(expert, "Submit for review")


def revise(expert):
    expert.goto("/")
    follow(expert, TITLE)
    expert.get_by_label("Task", exact=True).get_by_role("link", name="Review").click()
    choose(expert, "name the currency", "Changed")
    press(expert, "Save and edit the draft")
    editor.write(expert, {"Description": "Total the euros in ledger.csv for each item."})
    editor.step(expert, "Check and submit")
    press(expert, "Submit for review")


def implement(engineer):
    take_turn(engineer, "Claim it")
    press(engineer, "Claim this task")
    follow(engineer, "Upload a package")
    archive = zipped(code("finance/totals", lenient=True)).read()
    file = {"name": "totals.zip", "mimeType": "application/zip", "buffer": archive}
    engineer.get_by_label("Package", exact=True).set_input_files(file)
    press(engineer, "Upload")

    press(engineer, "Dry-run")
    expect(engineer.get_by_text("Marks without work").first).to_be_visible()
    expect(engineer.get_by_role("log")).to_contain_text(re.compile("empty", re.IGNORECASE))
    follow(engineer, "Back to the package")
    expect(engineer.get_by_role("button", name="Send to QC")).to_be_disabled()

    follow(engineer, "main.py")
    mended = code("finance/totals")["tasks/finance/totals/main.py"].decode()
    engineer.get_by_label("Content").fill(mended)
    press(engineer, "Save as a new package")
    press(engineer, "Dry-run")
    expect(engineer.get_by_text("Passed", exact=True).first).to_be_visible()
    follow(engineer, "Back to the package")
    press(engineer, "Send to QC")


def test_a_task_goes_from_an_invitation_to_the_public_site(server, new_page):
    founder = {"E-mail address": "sample@admin.example"}
    admin = create_account(new_page(server.url), server.setup_link, "Sample Admin", **founder)
    expert, reviewer, engineer, qc = (
        invite(admin, new_page(server.url), role)
        for role in ("Expert", "Reviewer", "Engineer", "QC member")
    )
    admin.goto("/people/?role=admin")
    admin.locator("main").get_by_role("link", name="Sample Admin").click()
    for role in ("Reviewer", "Engineer", "QC member"):
        admin.get_by_label(role, exact=True).uncheck()
    press(admin, "Save")
    take_turn(admin, "Vet this expert")
    press(admin, "Vet this expert")

    write_and_submit(expert)
    judge(reviewer, admin, "Minor revision", changes="Description: name the currency")
    revise(expert)
    judge(reviewer, admin, "Accept")
    implement(engineer)
    take_turn(qc, "Check the task")
    for check in CHECKS:
        qc.get_by_label(check).check()
    press(qc, "Sign the four checks")

    visitor = new_page(server.url)
    visitor.goto("/")
    expect(visitor.locator("main")).not_to_contain_text(TITLE)

    admin.get_by_role("link", name="Admin", exact=True).click()
    follow(admin, "Next release")
    press(admin, "Choose tasks by hand")
    press(admin, f"Pin in: {TITLE}")
    expect(admin.get_by_role("button", name="Publish")).to_be_enabled()
    admin.get_by_label("I understand that publishing cannot be undone").check()
    press(admin, "Publish")

    visitor.reload()
    follow(visitor, TITLE)
    expect(visitor.locator("main")).to_contain_text("Total the euros in ledger.csv")
    expect(visitor.locator("main")).not_to_contain_text(LEDGER["evaluation"])
    visitor.goto("/tasks/1/")
    expect(visitor.get_by_role("heading", name="Sign in")).to_be_visible()
