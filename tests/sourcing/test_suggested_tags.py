import pytest
from bs4 import BeautifulSoup

from core.models import Job
from taxonomy.models import Subfield
from tests.core.llm.fixtures import chat  # noqa: F401
from tests.core.llm.server import answers, fails
from tests.factories import draft_task, person, run_jobs, seat, submitted_task
from workflow.models import Exposure

pytestmark = pytest.mark.django_db

KILN = {
    "title": "Kiln firing schedule",
    "description": "Plan the ramps, soaks and cooling of a glaze firing for stoneware bowls.",
    "deliverable": "A firing log",
}


@pytest.fixture
def advice(api):
    def read(task, user=None):
        return api(user or task.authors.get()).get(f"/api/v1/tasks/{task.pk}/tags/").json()

    return read


def submit_kiln(author):
    subfield = Subfield.objects.get(pk="8.3")
    task = submitted_task(author, subfield=subfield, occupations=["27-1013.00"], **KILN)
    run_jobs("sourcing.find_duplicates")
    return task


def test_a_draft_gets_suggestions_with_reasons_and_buttons(web):
    task = draft_task(
        title="Qubit error correction", description="", deliverable="", software="Stim"
    )

    page = web(task.authors.get()).get(f"/tasks/{task.pk}/tags/")

    assert BeautifulSoup(page.text, "html.parser").select('[data-pick=subfield][value="9.7"]')
    assert "Uses Stim. Mentions " in page.text
    assert "keywords alone" in page.text


def test_an_admins_edit_reaches_the_next_suggestion(advice):
    task = draft_task(**KILN | {"software": "KilnMaster"})
    assert advice(task)["subfields"][0]["id"] != "7.2"

    Subfield.objects.filter(pk="7.2").update(topics=["kiln glaze firing"], software=["KilnMaster"])

    assert advice(task)["subfields"][0]["id"] == "7.2"


def test_confirmed_tags_improve_suggestions_and_a_twin_is_named(advice):
    author = person("expert", subfields=["8.3"])
    task = draft_task(author, **KILN)
    assert advice(task)["subfields"][0]["id"] != "8.3"

    earlier = submit_kiln(author)

    found = advice(task)
    assert (found["subfields"][0]["id"], found["occupations"][0]["id"]) == ("8.3", "27-1013.00")
    assert found["subfields"][0]["reasons"] == ["People confirmed it for similar tasks"]
    assert [twin["id"] for twin in found["near_duplicates"]] == [earlier.pk]
    assert advice(draft_task(author))["near_duplicates"] == []


def test_a_hidden_twin_changes_nothing_for_authors_or_reviewers_but_admins_are_told(advice, web):
    admin, reviewer = person("admin"), person("reviewer")
    task = submit_kiln(person("expert", subfields=["8.3"]))
    seat(task, reviewer, "reviewer")
    before = [advice(task), advice(task, reviewer)]

    twin = submit_kiln(person("expert", subfields=["8.3"]))

    assert [advice(task), advice(task, reviewer)] == before
    assert web(reviewer).get(f"/tasks/{task.pk}/duplicates/").text == ""
    assert twin.get_absolute_url() in web(admin).get(f"/tasks/{task.pk}/duplicates/").text
    mails = Job.objects.filter(arguments__subject__startswith="A possible duplicate")
    assert [job.arguments["address"] for job in mails] == [admin.email]


def test_a_chat_model_reorders_the_candidates_and_adds_none(advice, api, chat):  # noqa: F811
    task = draft_task(evaluation="The secret total is 405.")
    before = [tag["id"] for tag in advice(task)["subfields"]]
    chat.behave = answers({"subfields": ["99.9", before[2]], "occupations": []})

    api(task.authors.get()).post(f"/api/v1/tasks/{task.pk}/tags/")
    run_jobs("sourcing.rerank")

    assert [tag["id"] for tag in advice(task)["subfields"]] == [before[i] for i in (2, 0, 1, 3, 4)]
    assert Exposure.objects.get(kind="model").what == "Re-ranking tags"
    assert "405" not in str(chat.requests)


def test_a_model_that_fails_leaves_the_suggestions_and_says_why(web, chat):  # noqa: F811
    task = draft_task()
    client, chat.behave = web(task.authors.get()), fails(500)

    assert "Asking the model" in client.post(f"/tasks/{task.pk}/tags/").text
    run_jobs("sourcing.rerank")

    page = client.get(f"/tasks/{task.pk}/tags/")
    assert "The model server failed" in page.text
    assert "Accounting &amp; Finance" in page.text


def test_with_no_chat_model_reranking_is_refused(api):
    task = draft_task()

    response = api(task.authors.get()).post(f"/api/v1/tasks/{task.pk}/tags/")

    assert response.json()["error"]["message"] == "No model is set up on this portal."
