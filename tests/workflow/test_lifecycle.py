import pytest
from django.core import mail

from core.errors import Forbidden, Refused, Stale
from implementation.services import report_gap
from taxonomy.models import Subfield
from tests.factories import accepted_task, draft_task, fresh, person, run_jobs, submitted_task
from workflow import drafts, lifecycle, revisions
from workflow.lifecycle import Seen
from workflow.models import Stage

pytestmark = pytest.mark.django_db


def submit(task, **options):
    task = fresh(task)
    revisions.submit(task, by=task.authors.get(), seen=Seen.of(task), **options)
    return fresh(task)


def sent_back():
    task = accepted_task(engineer=(engineer := person("engineer")))
    report_gap(task, by=engineer, seen=Seen.of(task), gap="Which rate applies?")
    return fresh(task), engineer


def test_submitting_freezes_the_draft_and_passes_the_turn():
    task = submit(draft_task(title="Total the ledger"))

    assert (task.stage, task.slug) == ("review", f"business_finance/total_the_ledger_{task.pk}")
    assert list(task.revision.variants.get().manifest) == [
        "input/ledger.csv",
        "reference/totals.csv",
    ]
    assert not task.seats.waiting().exists()
    with pytest.raises(Refused, match="cannot be edited now"):
        drafts.save_draft(task, by=task.authors.get(), title="Another")
    with pytest.raises(TypeError, match="cannot be changed"):
        task.revision.save()


def test_the_hash_is_of_the_content_alone():
    first, same, other = submitted_task(), submitted_task(), submitted_task(hours=3)

    assert first.revision.hash == same.revision.hash != other.revision.hash


def test_an_expert_submits_only_where_they_are_vetted():
    task = draft_task(subfield=Subfield.objects.get(pk="1.10"))

    with pytest.raises(Refused, match="be vetted for Urban & Spatial Planning"):
        submit(task)


def test_a_draft_without_a_statement_of_rights_is_refused():
    with pytest.raises(Refused, match="right to publish"):
        submit(draft_task(rights=""))


def test_a_change_to_the_bounds_returns_to_the_same_engineer_and_says_so():
    task, engineer = sent_back()
    drafts.save_draft(task, by=task.authors.get(), evaluation="Within a cent.")

    task = submit(task)

    assert (task.stage, task.seats.waiting().get().user) == ("implementation", engineer)
    assert task.history.last().text.startswith("carried the acceptance of revision 1 over")


@pytest.mark.parametrize("part", ["description", "software", "deliverable"])
def test_a_change_to_the_work_itself_returns_to_review(part):
    task, _ = sent_back()
    drafts.save_draft(task, by=task.authors.get(), **{part: "Something else."})

    task = submit(task)

    assert (task.stage, task.accepted) == ("review", None)


def test_an_unchanged_draft_needs_a_note():
    task, _ = sent_back()

    with pytest.raises(Refused, match="Nothing has changed since revision 1"):
        submit(task)
    assert submit(task, note="The rate is in the ledger.").revision.number == 2


def test_a_move_from_a_stale_page_changes_nothing():
    task = submitted_task()

    with pytest.raises(Stale, match="now “In review”, at revision 1"):
        lifecycle.withdraw(task, by=task.authors.get(), seen=Seen("draft", 0), reason="No time.")

    assert fresh(task).stage == "review"


@pytest.mark.parametrize("to", [Stage.QC, Stage.ADMITTED, Stage.IMPLEMENTATION])
def test_no_move_skips_review(to):
    with pytest.raises(Refused):
        lifecycle.move(submitted_task(), to, "skipped", by=None)


def test_a_withdrawn_task_starts_again_from_the_first_gate():
    task = accepted_task(engineer=(engineer := person("engineer")))
    author = task.authors.get()
    with pytest.raises(Forbidden):
        lifecycle.withdraw(task, by=engineer, seen=Seen.of(task), reason="Too hard.")

    lifecycle.withdraw(task, by=author, seen=Seen.of(task), reason="The client objects.")
    assert not task.seats.waiting().exists()
    lifecycle.reopen(task, by=author, seen=Seen.of(fresh(task)))

    assert submit(task, note="The client agrees.").stage == "review"


def test_the_author_is_told_when_it_is_their_turn():
    task, engineer = sent_back()

    run_jobs("core.send_mail")

    message = mail.outbox[-1]
    assert (message.to, message.subject) == ([task.authors.get().email], f"Your turn: {task}")
    assert f"{engineer} found a gap in the spec" in message.body
    assert "Which rate applies?" in message.body


def test_a_step_of_one_gate_is_refused_at_another():
    task = submitted_task()

    assert lifecycle.lock(task, at=Stage.REVIEW) == task
    with pytest.raises(Refused, match="is “In review”, not “In QC”"):
        lifecycle.lock(task, at=Stage.QC)


def test_a_lifted_quarantine_puts_back_the_stage_its_date_and_the_turn():
    task = accepted_task(engineer=(engineer := person("engineer")))
    arrived = task.history.get(to_stage="implementation").created_at
    quarantine = lifecycle.move(task, Stage.QUARANTINED, "quarantined the task", by=None)
    assert not task.seats.waiting().exists()

    assert lifecycle.lift_quarantine(task, by=person("qc"), reason="A false alarm.") == quarantine

    assert (fresh(task).stage, fresh(task).moved_at) == ("implementation", arrived)
    assert task.seats.waiting().get().user == engineer
