"""Five real jobs, each from upload to a complete, passing audit in the browser, with no code."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from implementation.builder.models import Tryout
from tests.factories import draft_task, person
from workflow.models import VariantFile

pytestmark = pytest.mark.slow

# What the expert presses, where the proposal asks.
ANSWERS = {
    "valuation": [],
    "routes": ["Yes: any that keeps these rules"],
    "variants": [],
    "parcels": [],
    "board_deck": ["These are the facts"],
}


@pytest.fixture(scope="module")
def jobs(shared_data, tmp_path_factory):
    if not (script := shared_data.parent / "cases/deliverables.py").is_file():
        pytest.skip("The folder of FIVEGATE_TEST_DATA has no cases/deliverables.py beside it.")
    folder = tmp_path_factory.mktemp("jobs")
    subprocess.run([sys.executable, script, folder], check=True)
    return folder


def tried(page, file):
    page.get_by_label("File to try").set_input_files(file)
    with page.expect_response("**/tryout/"):
        page.get_by_role("button", name="Grade it").click()
    expect(page.get_by_label("Keep it as an example")).to_be_visible()
    return Tryout.objects.last().score


@pytest.mark.parametrize("name", ANSWERS)
def test_a_real_job_gets_a_fair_grader_with_no_code(page_for, worker, jobs, name):
    job, author = jobs / name, person("expert")
    words = {"description": (job / "prompt.md").read_text(), "deliverable": "As described."}
    task = draft_task(author, inputs="As described.", **words)
    VariantFile.objects.all().delete()
    page = page_for(author)
    page.goto(f"/tasks/{task.pk}/grader/")
    page.get_by_role("link", name="Upload it as the reference").click()
    for kind in ("input", "reference"):
        for file in sorted((job / kind).iterdir()):
            page.get_by_label(f"Choose {kind} files").set_input_files(file)
            expect(page.get_by_role("button", name=f"Remove {file.name}")).to_be_visible()

    page.goto(f"/tasks/{task.pk}/grader/")
    page.get_by_role("button", name="Propose checks").click()
    expect(page.get_by_text("Start again")).to_be_visible()
    for answer in ANSWERS[name]:
        page.get_by_role("button", name=answer).click()
    expect(page.get_by_role("heading", name="To answer first")).to_have_count(0)

    answers = sorted([*job.glob("right/*/*"), *job.glob("wrong/*/*")])
    for file in answers:
        side, example = file.parts[-3:-1]
        score = tried(page, file)
        assert score == 1 if side == "right" else score < 0.5, example
        page.get_by_label("Keep it as an example").fill(example)
        page.get_by_role("button", name=f"It is {side}").click()
        expect(page.get_by_role("button", name=f"Remove {example}")).to_be_visible()

    audit = page.locator("section", has=page.get_by_role("heading", name="Audit"))
    expect(audit.get_by_role("link", name="Read the whole audit")).to_be_visible(timeout=300_000)
    expect(audit.locator(".badge")).to_have_text("Passed", timeout=1)
    expect(page.locator("#examples .badge.good")).to_have_count(len(answers))
