"""A text field that is added to `Spec` needs no other code."""

import pytest
from django.db import models

from submissions import checklist, revision_diffs
from tests.factories import submitted_task
from workflow.access import Access
from workflow.models import Draft, Revision, Spec

pytestmark = pytest.mark.django_db

TEXT = "Mind the rounding."


@pytest.fixture
def task(monkeypatch):
    """A submitted task whose draft and revision hold a field that has no column."""
    task = submitted_task()
    field = models.TextField("Sample note", blank=True, help_text="What else is there to know?")
    field.set_attributes_from_name("added")
    monkeypatch.setattr(Spec._meta, "fields", (*Spec._meta.fields, field))
    monkeypatch.setattr(Revision, "added", TEXT, raising=False)
    monkeypatch.setattr(Draft, "added", "", raising=False)
    return task


def test_the_editor_and_the_drafts_api_have_it(task, monkeypatch, web, api):
    monkeypatch.setattr(Draft, "added", TEXT)
    task.stage = "changes"
    task.save()
    author = task.authors.get()

    field = web(author).get(f"/tasks/{task.pk}/edit/details/").context["form"]["added"]

    assert (field.label, field.help_text) == ("Sample note", "What else is there to know?")
    assert field.value() == TEXT
    assert api(author).get(f"/api/v1/tasks/{task.pk}/draft/").json()["added"] == TEXT


@pytest.mark.parametrize("sees_hidden", [True, False])
def test_only_those_who_see_the_evaluation_spec_read_it(task, monkeypatch, web, api, sees_hidden):
    monkeypatch.setattr(Access, "sees_hidden", sees_hidden)
    reader = task.authors.get()

    page = web(reader).get(f"/tasks/{task.pk}/revisions/1/")
    revision = api(reader).get(f"/api/v1/tasks/{task.pk}/revisions/1/").json()
    changes = revision_diffs.compare(Access(task, reader), 1, 0)

    assert (page.status_code, TEXT in page.text) == (200, sees_hidden)
    assert revision["added"] == (TEXT if sees_hidden else "")
    assert [change.label for change in changes.texts] == ["Sample note"] * sees_hidden


def test_the_checklist_finds_an_authors_name_in_it(task):
    task.draft.added = f"Ask {task.authors.get().name}."

    found = [(each.code, each.about) for each in checklist.advise(task) if each.about == "added"]

    assert found == [("names_author", "added")]
