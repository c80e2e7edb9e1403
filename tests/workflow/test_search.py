import pytest

from taxonomy.models import Subfield
from tests.factories import draft_task, person
from workflow import drafts
from workflow.models import Task
from workflow.search import matching

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("TURBINE mesh", True),
        ("turb", True),
        ("blades.stl", True),
        ("stl", True),
        ("müller", True),
        ('"mesh" (turbine*) & ! \'', True),
        ("turbine ledger", False),
        ("urbine", False),
        ("tolerance", False),
        ("***", False),
    ],
)
def test_every_word_must_begin_a_word_of_the_task(text, found):
    task = draft_task(
        title="Turbine mesh",
        description="Mesh input/blades.stl, as Müller does.",
        evaluation="A secret tolerance.",
    )

    assert list(matching(Task.objects.all(), text)) == ([task] if found else [])


def test_the_index_follows_an_edit():
    task = draft_task(title="Turbine")

    drafts.save_draft(task, by=task.authors.get(), title="Compressor")

    assert [matching(Task.objects.all(), word).count() for word in ("turbine", "compr")] == [0, 1]


def test_a_filter_that_is_not_understood_lists_nothing(web):
    task, client = draft_task(), web(person("admin"))
    retired = Subfield.objects.filter(current=False).first()

    assert list(client.get("/tasks/").context["page"]) == [task]
    answer = client.get("/tasks/", {"subfield": retired.pk})

    assert list(answer.context["page"]) == []
    assert "That subfield is retired" in answer.text
