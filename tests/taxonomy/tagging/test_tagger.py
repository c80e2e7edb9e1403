import pytest

from benchmarks.tagging import accuracy, ale_cards
from taxonomy import shipped
from taxonomy.tagging import embedding, offline
from taxonomy.tagging.keywords import SoftwareIndex
from taxonomy.tagging.tagger import Precedents, Suggestion, Tagger, is_embedded
from taxonomy.tagging.text_fit import Query, split_programs


def tagger(embedder=None, onet=None, **options):
    return Tagger(shipped.current_subfields(), offline.occupations(onet), embedder, **options)


def test_keywords_alone_give_tags_with_reasons():
    found = tagger().suggest(Query("Reconcile the ledger", "", ["QuickBooks Online 2024"]))

    assert found.subfields[0] == Suggestion(
        "6.1", "Accounting & Finance", ["Uses QuickBooks Online 2024", "Mentions ledger"]
    )
    assert found.occupations[0] == Suggestion(
        "13-2011.00", "Accountants and Auditors", ["Works in Accounting & Finance"]
    )


def test_onet_brings_occupations_from_outside_the_crosswalk(release_zip):
    found = tagger(onet=release_zip()).suggest(Query("Autumn menu", "Cost recipes", ["ChefTec"]))

    assert found.occupations[0].name == "Chefs and Head Cooks"


def test_a_precedent_lifts_a_tag_and_says_so():
    precedents = Precedents(subfields={"8.3": 9})

    best = tagger().suggest(Query("Ledger", ""), precedents=precedents).subfields[0]

    assert (best.id, best.reasons) == ("8.3", ["People confirmed it for similar tasks"])


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("excel 365", {0: "Microsoft Excel"}),
        ("Autodesk Maya 2024", {1: "Maya"}),
        ("R", {1: "R"}),
        ("C++", {}),
        ("Exc", {}),
        ("2024", {}),
    ],
)
def test_a_program_is_found_whatever_its_maker_and_version(name, found):
    index = SoftwareIndex([["Microsoft Excel", "SAP R/3", "C"], ["Maya", "R"]])

    assert index.find(name) == found


def test_programs_are_split_as_people_list_them():
    text = "- Excel 365, R (4.3, any OS)\n- PSS/E or ETAP."

    assert split_programs(text) == ["Excel 365", "R", "PSS/E", "ETAP"]


def test_a_damaged_model_is_reported(model_cache):
    for name in embedding.FILES:
        (embedding.model_folder() / name).parent.mkdir(parents=True, exist_ok=True)
        (embedding.model_folder() / name).write_text("{")

    with pytest.raises(embedding.ModelUnavailable, match="is damaged"):
        embedding.load()


@pytest.mark.slow
def test_the_model_finds_a_subfield_with_no_word_in_common(embedder):
    best = tagger(embedder).suggest(Query("Sew a blouse", "")).subfields[0]

    assert best.name == "Fashion & Apparel"
    assert [reason.startswith("Close to") for reason in best.reasons] == [True]


@pytest.mark.slow
def test_only_a_patient_tagger_embeds_onet(embedder, release_zip):
    path = release_zip()

    tagger(embedder, path, patient=False)
    assert not is_embedded(offline.occupations(path), embedder)
    tagger(embedder, path)
    assert is_embedded(offline.occupations(path), embedder)


@pytest.mark.slow
def test_accuracy_on_the_cards_of_ale_stays_above_the_floor(embedder, ale_tree):
    result = accuracy(tagger(embedder), ale_cards(ale_tree), "subfields", (1, 3))

    assert result["top_1"] >= 0.62
    assert result["top_3"] >= 0.78
