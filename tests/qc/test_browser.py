import pytest
from playwright.sync_api import expect

from implementation import packages, runs, services
from portal.first_run import fit_quorums
from tests.factories import INPUT, REFERENCE, fresh, person, run_jobs
from tests.implementation.factories import engineer_of, packaged_task
from tests.qc.factories import seat_committee
from workflow.lifecycle import Seen
from workflow.models import Stage


@pytest.mark.slow
def test_a_blind_solve_exposes_a_wrong_reference(page_for, transactional_db, tmp_path):
    # The expert missed the second purchase of fuel. No audit can know that.
    wrong = REFERENCE.replace(b"405", b"310")
    task = packaged_task(files={"input/ledger.csv": INPUT, "reference/totals.csv": wrong})
    runs.start(task, by=engineer_of(task))
    run_jobs("implementation.run")
    package = packages.current(task).hash
    services.hand_over(task, by=engineer_of(task), seen=Seen.of(task), package=package)
    fit_quorums(4)
    member, solver = page_for(*seat_committee(fresh(task))), page_for(person("expert"))

    member.goto(f"/tasks/{task.pk}/qc/")
    expect(member.get_by_text("times, and scored 1 each")).to_be_visible()
    member.get_by_role("link", name="Ask for a blind solve").click()
    member.get_by_role("button", name="Ask for it").click()
    expect(member.get_by_role("button", name="Sign the four checks")).to_be_disabled()
    run_jobs("qc.prepare_solve")

    solver.goto("/")
    solver.get_by_role("link", name="Solve the task blind").click()
    expect(solver.get_by_text("Total input/ledger.csv by item.")).to_be_visible()
    (work := tmp_path / "totals.csv").write_bytes(REFERENCE)
    solver.get_by_label("Your work").set_input_files(work)
    solver.get_by_role("button", name="Hand in").click()
    expect(solver.get_by_text("there is nothing more to do")).to_be_visible()
    run_jobs("qc.grade_solve")
    solver.reload()
    expect(solver.get_by_text("Scored 0")).to_be_visible()
    expect(solver.get_by_role("main")).not_to_contain_text("310")

    member.get_by_role("link", name="The blind solve").click()
    difference = member.get_by_role("region", name="totals.csv: total", exact=True)
    expect(difference.locator("tbody tr > *")).to_have_text(["item fuel", "310", "405"])
    difference.get_by_label("A wrong reference").check()
    member.get_by_label("How you know").fill("310 and 95 make 405.")
    member.get_by_role("button", name="Settle the differences").click()
    expect(member.get_by_label("The expert")).to_be_checked()
    member.get_by_role("button", name="Send it back").click()
    expect(member.get_by_text("The task has gone back.")).to_be_visible()

    assert fresh(task).stage == Stage.CHANGES
    assert "A wrong reference in totals.csv: total" in task.history.last().note
