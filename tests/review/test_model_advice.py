import json

import pytest

from core.errors import Refused
from review import model_advice
from tests.core.llm.fixtures import chat  # noqa: F401
from tests.core.llm.server import answers, fails
from tests.factories import run_jobs

FIRST_PASS = {
    "representative": "Routine bookkeeping.",
    "complex": "One pivot table.",
    "verifiable": "Exact totals.",
    "concerns": ["No currency is named."],
}


def screen(web, case, user):
    return web(user).get(f"/tasks/{case.task.pk}/review/").text


def test_a_first_pass_is_labelled_kept_from_authors_and_never_a_vote(case, chat, web):  # noqa: F811
    chat.behave = answers(FIRST_PASS)

    run_jobs("review.advise")

    assert "No currency is named." in (page := screen(web, case, case.first))
    assert "Written by sample-model" in page
    assert "No currency" not in screen(web, case, case.author)
    assert "still needs 2 of its 2 reviews" in screen(web, case, case.chair)
    assert case.task.exposures.get().kind == "model"
    sent = json.dumps(chat.requests)
    assert case.task.revision.description in sent
    assert case.task.revision.evaluation not in sent


def test_a_failure_is_shown_and_can_be_tried_again(case, chat, web):  # noqa: F811
    chat.behave = fails(503)
    run_jobs("review.advise")
    assert "The model server failed" in screen(web, case, case.chair)

    chat.behave = answers(FIRST_PASS)
    model_advice.ask(case.task, by=case.chair)
    run_jobs("review.advise")

    assert "One pivot table." in screen(web, case, case.chair)


def test_with_no_model_the_screen_says_so(case, web):
    run_jobs("review.advise")

    assert "No model is set up" in screen(web, case, case.first)
    with pytest.raises(Refused, match="No model is set up"):
        model_advice.ask(case.task, by=case.first)
