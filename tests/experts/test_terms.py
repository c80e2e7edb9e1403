import pytest

from core.errors import Forbidden, Refused
from experts import terms
from portal.inbox import errands
from tests.factories import draft_task, fresh, person, submitted_task
from tests.releases.factories import pool_task, release_of
from workflow import revisions, seats
from workflow.lifecycle import Seen

pytestmark = pytest.mark.django_db

WORDS = {"licence": "A sample licence.", "confidentiality": "Tell nobody.", "credit": "By name."}


def publish(**changes):
    return terms.publish(by=person("admin"), **WORDS | changes)


def test_an_admin_writes_versions_that_anyone_reads_and_that_never_change(web, api):
    admin = web(person("admin"))
    assert api().get("/api/v1/public/terms/").status_code == 404
    for words in (WORDS, WORDS, WORDS | {"licence": "Another."}):
        admin.post("/admin/terms/", words)

    now = api().get("/api/v1/public/terms/").json()
    assert (now["number"], now["licence"]) == (2, "Another.")
    assert "A sample licence." in web().get("/terms/1/").text
    with pytest.raises(Forbidden):
        terms.publish(by=person("expert"), **WORDS)


def test_every_author_accepts_the_version_in_force_before_a_submission(web, api):
    earlier, task = submitted_task(), draft_task(author := person("expert"))
    seats.add_author(task, coauthor := person("expert"))
    publish()
    terms.accept(coauthor, version=1)
    publish(credit="By name and affiliation.")

    assert api(author).post("/api/v1/me/terms/", {"version": 1}).status_code == 409
    back = web(author).post("/terms/?next=/tasks/", {"version": 2, "wants_credit": "on"}).url
    with pytest.raises(Refused, match=f"contributor terms. Still to do so: {coauthor}.$"):
        revisions.submit(task, by=author, seen=Seen.of(task))
    assert [[e.title for e in errands(p)] for p in (author, coauthor)] == [
        [],
        ["Contributor terms"],
    ]

    api(coauthor).post("/api/v1/me/terms/", {"version": 2})
    revision = revisions.submit(task, by=author, seen=Seen.of(task))
    assert (revision.terms_id, fresh(earlier).revision.terms_id) == (2, None)
    assert (back, fresh(author).wants_credit) == ("/tasks/", True)


def test_a_release_credits_those_who_asked_and_gives_the_licence_that_they_accepted(web, api):
    publish()
    authors = person("expert"), person("expert")
    for author, asks in zip(authors, (True, False), strict=True):
        terms.accept(author, version=1, wants_credit=asks)
    release = release_of(*map(pool_task, authors))
    publish(licence="A later one.")

    url, task = release.get_absolute_url(), release.listings.first().get_absolute_url()
    assert api().get(f"/api/v1/public{url}").json()["credits"] == [authors[0].name]
    assert [author.name in web().get(url).text for author in authors] == [True, False]
    assert api().get(f"/api/v1/public{task}").json()["licence"] == "A sample licence."


def test_the_profile_opens_as_it_is_saved_so_that_saving_it_keeps_the_wish_for_credit(web):
    form = web(expert := person("expert", wants_credit=True)).get("/profile/").context["form"]

    assert form.initial == {"name": expert.name, "affiliation": "", "wants_credit": True}
