import pytest
from django.db import transaction

from tests.factories import fresh, person, seat
from workflow import lifecycle, revisions
from workflow.lifecycle import Seen
from workflow.models import Stage


@pytest.fixture
def revised(task, author, draft):
    revisions.submit(task, by=author, seen=Seen.of(task))
    with transaction.atomic():
        lifecycle.move(fresh(task), Stage.CHANGES, "asked for changes", by=None)
    check = {"kind": "text", "file": "memo.txt", "required": ["2400"]}
    edits = {"software": "Any ledger", "evaluation": "Exactly.", "grader_spec": {"checks": [check]}}
    draft.patch("", edits)
    draft.add({"totals.csv": b"new", "memo.txt": b"2400"}, kind="reference")
    draft.delete("files/base/input/ledger.csv")
    draft.add({"journal.csv": b"1"}, kind="input")
    revisions.submit(task, by=author, seen=Seen.of(fresh(task)))
    return fresh(task)


def changes(api, user, task, old=1, new=2):
    return api(user).get(f"/api/v1/tasks/{task.pk}/changes/{old}/{new}/")


def test_a_reviewer_sees_each_changed_word_and_file(api, web, revised):
    reviewer = seat(revised, person("reviewer"), "reviewer").user

    found = changes(api, reviewer, revised).json()

    software, evaluation, grader = found["texts"]
    assert [(span["kind"], span["text"]) for span in software["spans"]] == [
        ("same", "Any "),
        ("removed", "spreadsheet"),
        ("added", "ledger"),
    ]
    assert evaluation["part"] == "Evaluation spec"
    assert grader["spans"][0]["text"].endswith("memo.txt, required: 2400")
    assert [(file["change"], file["path"]) for file in found["files"]] == [
        ("added", "input/journal.csv"),
        ("removed", "input/ledger.csv"),
        ("added", "reference/memo.txt"),
        ("changed", "reference/totals.csv"),
    ]
    page = web(reviewer).get(f"/tasks/{revised.pk}/changes/").text
    assert "Any <del>spreadsheet</del><ins>ledger</ins>" in page


def test_a_blind_solver_sees_no_revision_nor_the_draft(api, revised):
    solver = seat(revised, person("qc"), "solver").user

    assert changes(api, solver, revised).status_code == 403
    assert changes(api, solver, revised, 2, 0).status_code in (403, 404)
