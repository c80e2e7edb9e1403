import pytest

from portal.cli import main
from taxonomy import catalog, live_tagger
from taxonomy.models import Occupation, OnetLoad, OnetProfile
from taxonomy.onet import read_release
from taxonomy.tagging.text_fit import Query
from tests.factories import ACCOUNTANTS, draft_task, person, run_jobs

pytestmark = pytest.mark.django_db


def test_the_command_loads_every_occupation(shared_data, capsys):
    assert main(["load-onet", str(shared_data / "onet"), "--keywords-only"]) == 0

    out = capsys.readouterr().out
    assert "O*NET 30.1: 1,016 occupations, 18,796 task statements and 32,773 technology" in out
    assert "CC BY 4.0" in out
    assert (Occupation.objects.count(), OnetProfile.objects.count()) == (1016, 1016)


def test_an_upload_adds_occupations_and_removes_none(web, api, release_zip):
    client, before = web(person("admin")), Occupation.objects.count()

    for _ in range(2):
        with release_zip().open("rb") as file:
            client.post("/admin/taxonomy/onet/", {"file": file})

    chefs = api().get("/api/v1/taxonomy/occupations/35-1011.00/").json()
    assert (chefs["soc_code"], chefs["onet"]["technologies"]) == ("35-1011", ["ChefTec"])
    assert api().get("/api/v1/taxonomy/occupations/19-2012.00/").json()["onet"] is None
    assert Occupation.objects.count() == before + 1
    assert "O*NET 99.1 Database" in web().get("/taxonomy/occupations/35-1011.00/").text


def test_a_faulty_upload_loads_nothing(web, release_zip):
    with release_zip({"Technology Skills.txt": None}).open("rb") as file:
        page = web(person("admin")).post("/admin/taxonomy/onet/", {"file": file})

    assert "There is no Technology Skills.txt" in page.text
    assert not OnetLoad.objects.exists()


def test_a_model_that_cannot_be_downloaded_is_reported(web, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    client = web(person("admin"))

    client.post("/admin/taxonomy/tagger/")
    run_jobs()

    assert "could not be downloaded" in client.get("/admin/taxonomy/onet/").text


def test_a_draft_shows_which_of_its_programs_onet_lists(api, release_zip):
    catalog.load_onet(read_release(release_zip()))
    task = draft_task(software="Excel 365 and GnuCash")

    (listing,) = api(task.authors.get()).get(f"/api/v1/tasks/{task.pk}/tags/").json()["software"]

    assert listing["occupation"]["code"] == ACCOUNTANTS
    assert (listing["listed"], listing["unlisted"]) == (
        {"Excel 365": "Microsoft Excel"},
        ["GnuCash"],
    )


@pytest.mark.slow
def test_another_machine_gets_the_model_that_a_worker_prepared(
    embedder, release_zip, monkeypatch, tmp_path
):
    catalog.load_onet(read_release(release_zip()))
    live_tagger.prepare()

    monkeypatch.setenv("FIVEGATE_MODEL_CACHE", str(tmp_path / "elsewhere"))
    found = live_tagger.tagger().suggest(Query("Dinner dishes for a restaurant", ""), limit=20)

    reasons = {tag.name: tag.reasons for tag in found.occupations}
    assert reasons["Chefs and Head Cooks"][0].startswith("Close to")
