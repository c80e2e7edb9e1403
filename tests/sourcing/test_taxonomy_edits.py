import pytest

from core.errors import Invalid, Refused
from sourcing import taxonomy_edits
from taxonomy import catalog
from taxonomy.models import Occupation, Subfield
from tests.factories import ACCOUNTING, draft_task, fresh, person, submitted_task
from workflow.revisions import draft_hash, missing

API = "/api/v1/admin/taxonomy"


@pytest.fixture
def admin(db):
    return person("admin")


def subfield(id_):
    return Subfield.objects.get(pk=id_)


def test_a_renamed_subfield_keeps_its_tasks_and_survives_an_upgrade(web, admin):
    task = submitted_task()
    form = {"name": "Books", "description": "Ledgers.", "target": 4, "software": "Xero\r\n\r\nSage"}
    form["occupations"] = "tax preparers\n13-2011 Accountants"

    web(admin).post(f"/admin/taxonomy/subfields/{ACCOUNTING}/", form)
    catalog.install()

    books = fresh(task).subfield
    assert (books.name, books.target, books.software) == ("Books", 4, ["Xero", "Sage"])
    assert [row.occupation_id for row in books.crosswalk.all()] == ["13-2082.00", "13-2011.00"]
    assert draft_hash(fresh(task)) == task.revision.hash


def test_a_new_subfield_takes_an_id_that_was_never_used(api, admin):
    client = api(admin)
    body = {"cluster": 6, "name": "Real Estate", "description": "Leases."}

    added = client.post(f"{API}/subfields/", body).json()
    again = client.post(f"{API}/subfields/", body | {"name": "real estate"}).json()
    cluster = client.post(f"{API}/clusters/", {"name": "3D Things"}).json()

    assert (added["id"], added["code"]) == ("6.9", "real_estate")
    assert again["error"]["message"] == "“Real Estate” is already the name of 6.9. Choose another."
    assert cluster == {"id": 15, "code": "field_15", "name": "3D Things"}
    assert api().get("/api/v1/taxonomy/subfields/").json()["count"] == 56


def test_retiring_hands_tasks_and_people_to_the_successor(admin):
    draft, submitted, reviewer = draft_task(), submitted_task(), person("reviewer")

    taxonomy_edits.retire(subfield(ACCOUNTING), by=admin, successor=subfield("6.3"))
    taxonomy_edits.retire(subfield("6.3"), by=admin, successor=subfield("6.2"))

    draft, submitted = fresh(draft), fresh(submitted)
    assert (draft.draft.subfield_id, missing(draft)) == ("6.2", [])
    assert (submitted.subfield_id, submitted.revision.subfield_id) == ("6.2", ACCOUNTING)
    assert draft_hash(submitted) == submitted.revision.hash
    assert reviewer in subfield("6.2").people.all()
    assert [each.id for each in subfield("6.2").predecessors.all()] == ["6.1", "6.3", "6.8"]


def test_a_subfield_in_use_needs_a_current_successor(admin):
    draft_task()

    with pytest.raises(Refused, match="Choose a successor"):
        taxonomy_edits.retire(subfield(ACCOUNTING), by=admin)
    for successor in (ACCOUNTING, "6.8"):
        with pytest.raises(Invalid, match="another current subfield"):
            taxonomy_edits.retire(subfield(ACCOUNTING), by=admin, successor=subfield(successor))


def test_an_unused_subfield_is_retired_and_restored(api, admin):
    url = f"{API}/subfields/8.3/retirement/"

    assert api(admin).post(url, {}).json()["current"] is False
    assert api(admin).delete(url).json()["current"] is True
    assert api(person("reviewer")).post(url, {}).status_code == 403


def test_an_unknown_occupation_is_named(web, admin):
    form = {"name": "Books", "description": "Ledgers.", "target": 4, "occupations": "99-0000.00"}

    page = web(admin).post(f"/admin/taxonomy/subfields/{ACCOUNTING}/", form)

    assert "“99-0000.00” is not the code or title of an occupation" in page.text
    assert not Occupation.objects.filter(pk="99-0000.00").exists()
