import pytest
from playwright.sync_api import expect

from engine.audit.report import Tolerance
from implementation import gate, packages, runs
from tests.factories import run_jobs
from tests.implementation.audits.test_audits import audited, finding
from tests.implementation.factories import engineer_of, packaged_task

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def test_an_engineer_reads_a_finding_waives_it_and_compares_runs(page_for):
    task = packaged_task()
    audited(task)
    loose = finding(
        message="Moving `total` in totals.csv from `12.50` to `12.99` still scores 1.0.",
        file="totals.csv",
        content=b"item,total\npens,12.99\n",
        diff="--- a\n+++ b\n@@ -1,2 +1,2 @@\n item,total\n-pens,12.50\n+pens,12.99\n",
    )
    total = {"variant": "base", "file": "totals.csv", "field": "total", "value": 12.5}
    wide = Tolerance(**total, below=0.49, above=0.49, stated=0.05, agrees=False)
    run = audited(task, loose, tolerances=[wide])
    page = page_for(engineer_of(task))

    page.goto(run.get_absolute_url())
    expect(page.locator(".diff ins")).to_have_text("+pens,12.99")
    expect(page.get_by_role("img", name="Stated ±0.05, measured ±0.49")).to_be_visible()
    page.get_by_role("link", name="Waive with a reason").click()
    page.get_by_label("Why is this acceptable?").fill("Totals are quoted to the dollar.")
    page.get_by_role("button", name="Waive").click()
    expect(page.get_by_text("Totals are quoted to the dollar.")).to_be_visible()
    page.get_by_role("button", name="Compare").click()

    expect(page.get_by_text("Both ran the same files.")).to_be_visible()
    assert gate.blockers(packages.current(task)) == []


def test_an_engineer_corrects_what_the_audit_understood(page_for):
    task = packaged_task()
    run = runs.start(task, by=engineer_of(task))
    run_jobs("implementation.run")
    page = page_for(engineer_of(task))

    page.goto(run.get_absolute_url())
    page.get_by_role("link", name="Correct it").click()
    page.get_by_label("Field").select_option("total")
    page.get_by_label("Statement").select_option("tolerance")
    page.get_by_label("how far a number may be off").fill("2")
    page.get_by_label("Which words say so?").fill("“Near enough” means two dollars here.")
    page.get_by_role("button", name="Correct and audit again").click()
    expect(page.get_by_text("QC will countersign it")).to_be_visible()
    run_jobs("implementation.run")
    page.reload()

    expect(page.get_by_text("Engineer's correction")).to_be_visible()
    expect(page.get_by_text("The grader is stricter than the prompt")).to_be_visible()
