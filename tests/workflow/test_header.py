import pytest

from implementation.services import report_gap
from tests.factories import accepted_task, fresh, person
from workflow.drafts import create_task, save_draft
from workflow.lifecycle import Seen, withdraw
from workflow.revisions import submit


@pytest.mark.parametrize(("is_vetted", "gate"), [(False, 1), (True, 2)])
def test_a_draft_stands_at_gate_1_until_an_author_is_vetted(web, is_vetted, gate):
    author = person("expert")
    if not is_vetted:
        author.vettings.all().delete()
    task = create_task(by=author, title="Ledger")

    assert web(author).get(task.get_absolute_url()).context["gate"] == gate


def test_a_task_that_left_the_path_shows_the_gates_that_it_passed(web):
    task = accepted_task(author := person("expert"))
    withdraw(task, by=author, seen=Seen.of(task), reason="Out of date.")

    page = web(author).get(task.get_absolute_url()).text

    assert (page.count(", passed"), 'aria-current="step"' in page) == (3, False)


def test_the_turn_says_that_a_task_has_come_back(web):
    task = accepted_task(author := person("expert"), engineer=(engineer := person("engineer")))
    report_gap(task, by=engineer, seen=Seen.of(task), gap="Which rate applies?")
    assert "Make the requested changes" in web(author).get("/").text

    save_draft(task := fresh(task), by=author, evaluation="Within a cent.")
    submit(task, by=author, seen=Seen.of(task))
    assert "Update the package" in web(engineer).get("/").text
