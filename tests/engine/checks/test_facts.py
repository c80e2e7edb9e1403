import pytest

from engine.checks.facts import statements
from engine.grading.advice import advised
from engine.shapes.documents import Block, Document
from engine.shapes.figures import figures
from tests.engine.builder.jobs import Job
from tests.engine.formats.samples import deck

PROMPT = (
    "Send deck.pptx, of at most three slides, on whether to Lease or Buy. Give each one's net "
    "benefit, accurate to £5,000, and recommend one."
)
TABLE = [["Option", "Net benefit"], ["Lease", "£1,240,000"], ["Buy", "£860,000"]]
ADVICE = ["We recommend Lease."]


@pytest.fixture(scope="module")
def job():
    return Job(PROMPT, {"deck.pptx": deck(TABLE, ADVICE)})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("£1.24m", 1_240_000),
        ("1,240k", 1_240_000),
        ("EUR 1.24 million", 1_240_000),
        ("1 240 000", 1_240_000),
        ("1.240.000,50 €", 1_240_000.5),
        ("-$2.5bn", -2.5e9),
        ("12.5 per cent", 0.125),
        ("on 2026-03-31, in A-101, it was 7.", 7),
    ],
)
def test_a_figure_is_read_by_its_value(text, value):
    assert [float(found.value) for found in figures(text)] == [value]


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (["We recommend leasing rather than buying."], {"Lease"}),
        (["Choose Lease, not Buy."], {"Lease"}),
        (["The board should approve Lease and drop Buy."], {"Lease"}),
        (["Recommendation", "Lease the vans."], {"Lease"}),
        (["Lease is the better deal."], {"Lease"}),
        (["Buy has the best terms, but we recommend Lease."], {"Lease"}),
        (["The verdict is in. It is Lease."], {"Lease"}),
        (["**Recommended: Lease.** Buy is unsuccessful."], {"Lease"}),
        (["We should ship Lease and retire Buy."], {"Lease"}),
        (["We recommend Lease and Buy."], {"Lease", "Buy"}),
        (["We do not recommend Lease."], set()),
        (["We advise against Lease; Buy should go ahead."], {"Buy"}),
        (["We recommend Lease or Buy."], set()),
        (["Should we choose Lease?"], set()),
        (["We recommend Lease.", "We also recommend Buy."], {"Lease", "Buy"}),
        (["Lease costs less. Buy costs more over the whole term."], set()),
    ],
)
def test_what_a_text_advises(lines, options):
    assert advised(Document(list(map(Block, lines))), ["Lease", "Buy"]) == options


def test_figures_and_options_that_alternate_belong_together():
    said = statements(Document([Block("Lease costs £500, and Buy £700.")]), ["Lease", "Buy"])

    assert [(each.figure.text, each.about) for each in said] == [
        ("£500", ["Lease"]),
        ("£700", ["Buy"]),
    ]


def test_the_facts_are_drafted_and_the_expert_is_asked_about_them(job):
    [check] = job.spec.checks

    assert job.questions[0].startswith("Which facts must deck.pptx state?")
    assert [(fact.value, fact.of) for fact in check.figures] == [
        ("£1,240,000", "Lease"),
        ("£860,000", "Buy"),
    ]
    assert (check.choice, check.most_pages) == ("Lease", 3)
    assert b"1,240" not in job.build()["tasks/samples/fees/main.py"]


def test_other_words_and_other_units_are_right(job):
    prose = deck(["Lease returns £1.24m. Buy returns £0.86m.", "The board should approve Lease."])
    thousands = deck([["£000", "Buy", "Lease"], ["Benefit", "860", "1,243"]], ADVICE)

    assert job.scores(prose, thousands) == [1, 1]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (deck(TABLE, ["We recommend Buy."]), "recommends 'Buy', but should recommend 'Lease'"),
        (deck(TABLE, ["We do not recommend Lease."]), "plainly recommends no option"),
        (deck(TABLE, ADVICE, hidden=[1]), "does not state £1,240,000"),
        (deck(ADVICE, notes="Lease £1,240,000. Buy £860,000."), "does not state £1,240,000"),
        (deck(["Lease gives £860k. Buy gives £1.24m."], ADVICE), "to 'Buy'"),
        (deck(["Lease gives £1.25m. Buy gives £860k."], ADVICE), "does not state £1,240,000"),
        (deck(TABLE, ADVICE, ["More"], ["Yet more"]), "has 4 slides or pages"),
        (deck([" ".join(f"£{n}k," for n in range(800, 1400))], ADVICE), "different figures"),
    ],
    ids=["opposite", "denial", "hidden", "notes", "swapped", "off", "long", "every figure"],
)
def test_what_a_reader_would_fail(job, answer, said):
    score, message = job.grade(answer)

    assert (score, said in message) == (0, True), message


def test_a_required_phrase_is_found_by_value_and_not_on_a_hidden_slide():
    check = {"kind": "text", "file": "deck.pptx", "required": ["1,240,000"]}
    job = Job("Write.", {"deck.pptx": deck(TABLE)}, checks=[check])

    assert job.scores(deck(["It is £1.24m."]), deck(ADVICE, TABLE, hidden=[2])) == [1, 0]
