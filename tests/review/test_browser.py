import pytest
from playwright.sync_api import expect

from tests.factories import fresh, run_jobs
from tests.review.factories import assigned_task, review, seated

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def open_review(page_for, user, task):
    page = page_for(user)
    page.goto(f"/tasks/{task.pk}/review/")
    return page


def choose(page, group, option):
    page.get_by_role("group", name=group).get_by_label(option, exact=True).check()


def fill_review(page, vote, notes):
    for criterion in ("Representative", "Complex", "Verifiable"):
        choose(page, criterion, "Mostly")
    page.get_by_label("Notes for the authors").fill(notes)
    choose(page, "Your vote", vote)
    choose(page, "Confidence", "I know the field")


def test_a_split_vote_is_flagged_discussed_and_settled_by_the_chair(case, page_for):
    following = assigned_task(title="Quarry leases")
    first = open_review(page_for, case.first, case.task)
    fill_review(first, "Strong accept", "Real work, well specified.")
    expect(first.get_by_text("All changes saved.")).to_be_visible()
    first.evaluate("localStorage.clear()")
    first.reload()
    expect(first.get_by_label("Notes for the authors")).to_have_value("Real work, well specified.")
    first.get_by_role("button", name="Submit and go to the next").click()
    expect(first.get_by_role("heading", level=1)).to_have_text(following.title)

    second = open_review(page_for, case.second, case.task)
    expect(second.get_by_text("Real work, well specified.")).to_have_count(0)
    fill_review(second, "Reject", "One pivot table does it.")
    second.get_by_role("button", name="Submit the review").click()
    expect(second.get_by_text("Real work, well specified.")).to_be_visible()
    second.get_by_text("Start a thread").click()
    second.get_by_label("About").select_option(label="Expected deliverable")
    second.get_by_label("Comment").fill("Is this more than one operation?")
    second.get_by_role("button", name="Post", exact=True).click()
    expect(second.get_by_text("Committee only")).to_be_visible()

    chair = page_for(case.chair)
    chair.goto("/review/?flag=split")
    expect(chair.locator("tbody tr")).to_have_count(1)
    chair.get_by_role("link", name=case.task.title).click()
    expect(chair.get_by_text("Split vote")).to_be_visible()
    expect(chair.get_by_text("Is this more than one operation?")).to_be_visible()
    choose(chair, "Verdict", "Borderline accept")
    chair.get_by_label("Summary for the authors").fill("Simple, but it is the real job.")
    chair.get_by_role("button", name="Give the verdict").click()
    expect(chair.get_by_text("In implementation").first).to_be_visible()

    author = open_review(page_for, case.author, case.task)
    expect(author.get_by_text("One pivot table does it.")).to_be_visible()
    expect(author.locator("main")).not_to_contain_text("Sample Reviewer")
    expect(author.locator("main")).not_to_contain_text("more than one operation")


def test_a_revision_round_answers_its_checklist(case, page_for):
    for reviewer in (case.first, case.second):
        review(case.task, reviewer, "minor_revision")
    chair = open_review(page_for, case.chair, case.task)
    choose(chair, "Verdict", "Minor revision")
    chair.get_by_label("Summary for the authors").fill("Nearly there.")
    chair.get_by_label("Requested changes").fill("Description: name the currency\nAdd more rows")
    chair.get_by_role("button", name="Give the verdict").click()
    expect(chair.get_by_text("Not answered yet")).to_have_count(2)

    author = page_for(case.author)
    author.goto(case.task.get_absolute_url())
    expect(author.get_by_text("answer 2 requested changes")).to_be_visible()
    author.get_by_label("Task", exact=True).get_by_role("link", name="Review").click()
    choose(author, "name the currency", "Changed")
    choose(author, "Add more rows", "Not changed")
    author.get_by_role("button", name="Save the answers").click()
    expect(author.get_by_role("alert")).to_contain_text("Say why you did not make the change")
    author.get_by_label("What you did, or why not").last.fill("That is the whole ledger.")
    author.get_by_role("button", name="Save the answers").click()
    author.get_by_role("button", name="Save and edit the draft").click()
    author.locator("textarea[name=description]").fill("Total the euros in ledger.csv by item.")
    expect(author.get_by_text("All changes saved.")).to_be_visible()
    author.goto(f"/tasks/{case.task.pk}/edit/submit/")
    author.get_by_role("button", name="Submit").click()
    expect(author.get_by_text("In review").first).to_be_visible()
    run_jobs("review.assign")

    first = open_review(page_for, case.first, case.task)
    since = first.locator("section", has=first.get_by_role("heading", name="Since round 1"))
    expect(since.locator(".badge")).to_have_text(["Changed", "Not changed"])
    expect(since).to_contain_text("That is the whole ledger.")
    expect(since.locator("ins").first).to_contain_text("euros")
    fill_review(first, "Accept", "Thank you.")
    first.get_by_role("button", name="Submit the review").click()
    expect(first.get_by_text("Your review is in.")).to_be_visible()
    review(case.task, case.second)

    chair.reload()
    choose(chair, "Verdict", "Accept")
    chair.get_by_label("Summary for the authors").fill("Ready to build.")
    chair.get_by_role("button", name="Give the verdict").click()
    expect(chair.get_by_text("Verdict on revision 2")).to_be_visible()
    assert fresh(case.task).accepted.number == 2


def test_the_chairs_ticks_outlast_turning_the_page(case, page_for):
    tasks = [case.task, assigned_task(title="Quarry leases")]
    for task in tasks:
        for reviewer in seated(task, "reviewer"):
            review(task, reviewer)
    page = page_for(case.admin)
    page.goto("/review/?q=Quarry")
    page.get_by_label("Tick all on this page").check()

    page.goto("/review/?q=ledger+by+item")
    page.get_by_label(f"Choose {case.task}").check()
    expect(page.get_by_text("2 ticked, 1 of them not on this page")).to_be_visible()
    page.get_by_role("button", name="Decide the ticked tasks").click()
    choose(page, "Verdict", "Accept")
    page.get_by_label("Summary").fill("Ready to build.")
    page.get_by_role("button", name="Preview the mail").click()
    page.get_by_role("button", name="Give 2 verdicts").click()

    expect(page.get_by_text("Decided 2 of 2.")).to_be_visible()
    page.wait_for_function("() => !Object.keys(localStorage).some(key => /^form/.test(key))")
