import pytest

from core.errors import Invalid
from implementation.builder import queries, services
from tests.factories import INPUT, REFERENCE, draft_task, fresh
from tests.implementation.builder.test_services import TABLE, grader

pytestmark = pytest.mark.django_db
CHOICES = [{"label": "I have added a check"}, {"label": "It must match", "checks": [TABLE]}]
QUESTION = {"text": "How is it judged?", "file": "totals.csv", "choices": CHOICES}


def test_a_spec_of_questions_alone_is_not_built_until_an_answer_gives_it_a_check(api, web):
    task = draft_task()
    client, url = api(author := task.authors.get()), f"/api/v1/tasks/{task.pk}/grader/"

    saved = client.put(url, {"spec": {"checks": [], "questions": [QUESTION]}}, format="json")
    page = web(author).get(f"/tasks/{task.pk}/grader/")
    early, chosen, again = (
        client.post(f"{url}answers/", {"question": 1, "choice": choice}).json()
        for choice in (1, 2, 2)
    )

    assert saved.json()["audit"] is None
    assert page.text.index("How is it judged?") < page.text.index("How the work is judged")
    assert early["error"]["message"] == "totals.csv has no check yet. Add one, and then answer."
    assert (chosen["spec"]["questions"], chosen["audit"]["finished"]) == ([], False)
    assert again["error"]["message"] == "There is no such question or answer. Reload the page."


def test_a_deliverable_is_unchecked_until_it_has_a_check_or_needs_none():
    files = {"input/ledger.csv": INPUT, "reference/totals.csv": REFERENCE}
    task = draft_task(
        deliverable="Send totals.csv and memo.md.",
        files=files | {"reference/memo.md": b"Rent is the most."},
        grader_spec={"checks": [TABLE], "questions": [QUESTION]},
    )
    author = task.authors.get()
    assert queries.unchecked(grader(task, author)) == ["memo.md"]

    services.leave_ungraded(task, by=author, file="memo.md")
    services.put_check(fresh(task), by=author, version="", number=1, check=TABLE | {"weight": 2})
    kept = grader(task, author)
    memo = {"kind": "text", "file": "memo.md", "required": ["Rent"]}
    services.put_check(fresh(task), by=author, version="", number=None, check=memo)

    assert queries.unchecked(kept) == []
    assert (kept.spec.not_graded, len(kept.spec.questions)) == (["memo.md"], 1)
    assert grader(task, author).spec.not_graded == []


def test_a_threshold_is_shown_with_what_no_skill_earns_and_refused_if_that_meets_it():
    truth = "id,label\n" + "".join(f"r{n},{'yes' if n < 2 else 'no'}\n" for n in range(10))
    task = draft_task(files={"input/ledger.csv": INPUT, "reference/totals.csv": truth.encode()})
    author = task.authors.get()

    def save(value):
        check = {"kind": "metric", "file": "totals.csv", "keys": ["id"], "column": "label"}
        check["thresholds"] = [{"metric": "accuracy", "value": value}]
        services.save_spec(fresh(task), by=author, spec={"checks": [check]})

    save(0.9)
    with pytest.raises(Invalid, match="no skill"):
        save(0.7)

    [listed] = queries.listed_checks(grader(task, author))
    assert listed.check.thresholds[0].value == 0.9
    assert any("no skill" in note and "is 0.8 " in note for note in listed.advice.notes)
