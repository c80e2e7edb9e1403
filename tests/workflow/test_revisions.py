import pytest
from django.db import models

from tests.factories import submitted_task
from workflow.models import Draft, Revision, Spec
from workflow.revisions import content_hash, draft_hash

pytestmark = pytest.mark.django_db

# As the first version of Fivegate stored them.
PLAIN = "8dc6815dfab0e4e0ddc713cd9ec874543fb783fd91799bf66a567fd51cc588ce"
FULL = "6c46a7c4861bff7117a3b52ef1c05207b5284732e96588b6ed26169949576e8a"


def hashes(task):
    return draft_hash(task), content_hash(task.revision, task.revision.variants.all())


def test_the_same_content_has_the_hash_that_the_first_version_gave_it():
    plain = submitted_task()
    full = submitted_task(title="Größe", inputs="A ledger.", hours=12, rights_note="Mine.")

    assert (plain.revision.hash, full.revision.hash) == (PLAIN, FULL)
    assert (hashes(plain), hashes(full)) == ((PLAIN, PLAIN), (FULL, FULL))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (models.TextField(blank=True), "Mind the rounding."),
        (models.IntegerField(null=True), 0),
        (models.BooleanField(default=True), False),
    ],
)
def test_a_new_field_changes_a_hash_only_once_it_is_filled_in(monkeypatch, field, value):
    task = submitted_task()
    field.set_attributes_from_name("added")
    monkeypatch.setattr(Spec._meta, "fields", (*Spec._meta.fields, field))
    for stored in (Draft, Revision):  # as its migration leaves every row
        monkeypatch.setattr(stored, "added", field.get_default(), raising=False)

    assert hashes(task) == (PLAIN, PLAIN)

    task.draft.added = value

    assert [each == PLAIN for each in hashes(task)] == [False, True]
    assert task.draft.own_fields()["added"] == value
