import pytest

from core.errors import Forbidden, Refused, Stale
from core.models import Job
from experts import applications, invitations, queries
from experts.models import Application, Invitation
from taxonomy.models import Subfield
from tests.factories import UserFactory, fresh, person

FORM = {
    "name": "Sample Applicant",
    "email": "Applicant@example.org",
    "affiliation": "Sample Works",
    "years_of_experience": 12,
    "subfields": ["6.1", "2.1"],
    "evidence": "Licence 123",
}
PASSWORD = "a long sample phrase"


@pytest.fixture
def admin(db):
    return person("admin")


@pytest.fixture
def advisor(db):
    (user := person("reviewer")).advises.add(6)
    return user


@pytest.fixture
def application(api):
    assert api().post("/api/v1/public/applications/", FORM).status_code == 202
    return Application.objects.get()


def subfields(*ids):
    return list(Subfield.objects.filter(pk__in=ids))


def mailed():
    jobs = Job.objects.filter(name="core.send_mail")
    return sorted(job.arguments["address"] for job in jobs)


def test_an_approved_visitor_is_invited_and_joins_vetted(web, admin, advisor):
    person("reviewer").advises.add(7)
    for _ in range(2):
        web().post("/apply/", FORM)
    application = Application.objects.get()
    assert mailed() == sorted([admin.email, advisor.email])

    web(advisor).post(application.get_absolute_url(), {"subfields": ["6.1"], "note": "Checked"})
    expert = invitations.accept(Invitation.objects.get(), name="Sample", password=PASSWORD)

    vetting = expert.vettings.get()
    assert (expert.email, expert.roles) == ("applicant@example.org", ["expert"])
    assert list(vetting.subfields.all()) == subfields("6.1")
    assert (vetting.vetted_by, vetting.years_of_experience) == (advisor, 12)
    assert (vetting.affiliation, vetting.evidence) == ("Sample Works", "Licence 123\n\nChecked")


def test_a_member_who_applies_is_vetted_at_once_but_not_by_themselves(web, api, admin, advisor):
    web(advisor).post("/apply/", FORM)
    application = Application.objects.get()
    with pytest.raises(Forbidden, match="their own"):
        applications.approve(application, by=advisor, subfields=subfields("6.1"))

    api(admin).post(f"/api/v1/applications/{application.pk}/approve/", {"subfields": ["2.1"]})

    assert fresh(advisor).roles == ["expert", "reviewer"]
    assert [advisor.is_vetted_for(each) for each in subfields("2.1", "6.1")] == [True, False]


def test_a_visitor_cannot_get_an_existing_account_vetted(application, admin):
    owner = UserFactory(email=application.email)

    with pytest.raises(Refused, match="was not signed in"):
        applications.approve(application, by=admin, subfields=subfields("6.1"))

    assert (fresh(application).state, owner.vettings.count()) == ("waiting", 0)


def test_revoking_the_invitation_takes_back_the_approval(application, admin):
    applications.approve(application, by=admin, subfields=subfields("6.1"))
    invitations.revoke(Invitation.objects.get(), by=admin)

    later = invitations.invite(by=admin, email=application.email, roles=["engineer"])

    assert invitations.accept(later, name="Sample", password=PASSWORD).roles == ["engineer"]


def test_an_advisor_acts_only_within_their_cluster(application, advisor, web):
    (elsewhere := person("reviewer")).advises.add(7)

    assert web(elsewhere).get(application.get_absolute_url()).status_code == 404
    assert web(person("reviewer")).get("/vetting/").status_code == 403
    with pytest.raises(Forbidden, match="cluster of: Physics"):
        applications.approve(application, by=advisor, subfields=subfields("2.1"))
    with pytest.raises(Forbidden, match="cluster of: Physics"):
        applications.decline(application, by=advisor)


def test_an_advisor_vets_the_experts_of_their_cluster(api, admin):
    advisor, accountant, physicist = (
        person("qc"),
        UserFactory(is_expert=True),
        person("expert", subfields=["2.1"]),
    )
    accountant.subfields.add("6.1")
    api(admin).put(
        f"/api/v1/people/{advisor.pk}/", {"roles": ["qc"], "subfields": [], "advises": [6]}
    )
    assert list(queries.awaiting_vetting(advisor)) == [accountant]

    statuses = [
        api(advisor).post(f"/api/v1/people/{who.pk}/vettings/", {"subfields": [id_]}).status_code
        for who, id_ in [(accountant, "2.1"), (physicist, "6.1"), (accountant, "6.1")]
    ]

    assert statuses == [403, 404, 201]
    assert list(queries.awaiting_vetting(advisor)) == []


@pytest.mark.parametrize(
    ("button", "mails"), [("tell", ["applicant@example.org"]), ("quietly", [])]
)
def test_an_application_is_declined_once(application, admin, web, button, mails):
    web(admin).post(application.get_absolute_url(), {"decline": button})

    assert mailed() == mails
    with pytest.raises(Stale, match="already declined"):
        applications.approve(application, by=admin, subfields=subfields("6.1"))


def test_a_flood_is_refused_with_the_text_kept(application, web, monkeypatch):
    monkeypatch.setattr(applications, "MAX_PER_HOUR", 1)

    page = web().post("/apply/", FORM | {"evidence": "Licence 456"})

    assert "again in an hour" in page.text
    assert "Licence 456" in page.text
    assert Application.objects.count() == 1


def test_approval_adds_to_an_open_invitation_and_keeps_its_link(admin, advisor, application):
    sent = invitations.invite(
        by=admin, email=application.email, roles=["reviewer"], subfields=subfields("2.1")
    )

    applications.approve(application, by=advisor, subfields=subfields("6.1"))
    assert not fresh(sent).is_shown_to(advisor)
    member = invitations.accept(fresh(sent), name="Sample", password=PASSWORD)

    assert sorted(member.roles) == ["expert", "reviewer"]
    assert set(member.subfields.all()) == set(subfields("2.1", "6.1"))
    assert list(member.vettings.get().subfields.all()) == subfields("6.1")
