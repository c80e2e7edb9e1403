import pytest
from django.test import Client

from core.errors import Forbidden, Invalid, Refused
from experts import invitations, services
from experts.models import Application, Invitation
from operations import account_closure, backup_tables
from review import seating
from tests.factories import accepted_task, draft_task, fresh, person, run_jobs, seat, submitted_task
from workflow.lifecycle import Seen

pytestmark = pytest.mark.django_db


def test_deactivating_ends_every_way_in_even_after_reactivating(web, api):
    admin, leaver = person("admin"), person("admin")
    pages, token = web(leaver), services.issue_token(leaver, name="script")
    invitations.invite(by=leaver, email="friend@example.org", roles=["admin"])

    off = api(admin).post(f"/api/v1/people/{leaver.pk}/account/deactivate/").json()
    web(admin).post(f"/people/{leaver.pk}/account/reactivate/")

    assert (off["is_active"], fresh(leaver).is_active) == (False, True)
    assert pages.get("/api/v1/me/").status_code == 401
    assert (
        Client(headers={"Authorization": f"Bearer {token}"}).get("/api/v1/me/").status_code == 401
    )
    assert not Invitation.objects.open().exists()


def test_a_deactivated_engineers_task_is_offered_again():
    task = accepted_task(engineer=(engineer := person("engineer")))

    account_closure.deactivate(engineer, by=person("admin"))

    assert [seat.user for seat in task.seats.open().filter(kind="engineer")] == [None]


def test_a_former_expert_reads_their_draft_but_neither_edits_nor_submits_it(api):
    task = draft_task(author := person("expert"))
    services.set_roles(author, by=person("admin"), roles=[], subfields=[])
    client, url = api(fresh(author)), f"/api/v1/tasks/{task.pk}/"

    answers = [
        client.get(url),
        client.patch(f"{url}draft/", {"title": "Another"}),
        client.post(f"{url}submit/", {"stage": "draft", "revision": 0}),
    ]

    assert [answer.status_code for answer in answers] == [200, 403, 403]


@pytest.mark.parametrize("role", ["reviewer", "engineer", "qc"])
def test_a_seat_gives_nothing_once_its_role_is_taken_away(api, role):
    seat(task := submitted_task(), holder := person(role), role)
    before = api(holder).get(url := f"/api/v1/tasks/{task.pk}/").status_code

    services.set_roles(holder, by=person("admin"), roles=["expert"], subfields=[])

    assert (before, api(fresh(holder)).get(url).status_code) == (200, 404)


def test_a_former_engineers_task_is_offered_again():
    task = accepted_task(engineer=(engineer := person("engineer")))

    services.set_roles(engineer, by=person("admin"), roles=["expert"], subfields=[])
    run_jobs("operations.free_builds")

    assert [seat.user for seat in task.seats.open().filter(kind="engineer")] == [None]


def test_one_admin_is_always_left():
    first, second = person("admin"), person("admin")
    with pytest.raises(Forbidden, match="their own account"):
        account_closure.deactivate(first, by=first)
    account_closure.deactivate(fresh(second), by=first)

    with pytest.raises(Forbidden, match="just been deactivated"):
        account_closure.deactivate(first, by=second)


def test_anonymising_leaves_the_work_and_no_trace_of_the_person_in_any_table(web):
    admin, traces = person("admin"), {"name": "Zqname", "affiliation": "Zqplace"}
    address = "zqaddress@example.org"
    invitation = invitations.invite(by=admin, email=address, roles=["expert"], **traces)
    leaver = invitations.accept(invitation, password="a sample password", **traces)
    Application.objects.create(email=address, years_of_experience=3, evidence="Zqcv", **traces)
    services.vet(leaver, by=admin, subfields=admin.subfields.all(), evidence="Zqcv")
    task = submitted_task(leaver)
    services.set_roles(leaver, by=admin, roles=["reviewer"], subfields=[])
    other = submitted_task()
    seating.appoint(other, by=admin, seen=Seen.of(other), person=leaver, kind="reviewer")
    seating.replace(other, by=admin, seat=other.seats.get(user=leaver).pk)
    services.update_profile(leaver, name="Zqrenamed", affiliation="", wants_credit=False)
    account_closure.deactivate(leaver, by=admin)

    web(admin).post(f"/people/{leaver.pk}/account/", {"email": address})

    rows = [
        line.lower()
        for table in backup_tables.tables().values()
        for line in backup_tables.read(table)
    ]
    words = (b"zqname", b"zqplace", b"zqaddress", b"zqcv", b"zqrenamed")
    assert [row for row in rows if any(word in row for word in words)] == []
    assert task.authors.get().name == f"Former member {leaver.pk}"
    with pytest.raises(Refused, match="cannot be undone"):
        account_closure.reactivate(leaver, by=admin)


def test_anonymising_needs_a_deactivated_account_and_its_address():
    admin, leaver = person("admin"), person("expert")
    with pytest.raises(Refused, match="Deactivate"):
        account_closure.anonymise(leaver, by=admin, email=leaver.email)
    account_closure.deactivate(leaver, by=admin)

    with pytest.raises(Invalid, match="Nothing was erased"):
        account_closure.anonymise(leaver, by=admin, email=admin.email)
