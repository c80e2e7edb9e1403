"""Plain work gets a fair grader with no question, and anything in doubt gets a question."""

import json

import pytest

from engine.builder import parse_spec
from engine.builder.card import card
from engine.errors import Invalid
from tests.engine.builder.jobs import Job
from tests.engine.grading.files import workbook

FEES = "client,due,fee\nAsh,2026-03-15,1234.50\nElm,2026-01-02,7.25\nOak,2026-01-02,7.25\n"
ASK = "Send fees.csv with client, due and fee."
CLIENTS = {"clients.csv": "client,hours\nAsh,3\nElm,1\nOak,1\n"}
ASH, ELM, OAK = FEES.splitlines(keepends=True)[1:]
HEAD = "client,due,fee\n"
PLAIN = {
    "a total row": (
        ASK,
        FEES,
        [FEES + "Total,,1249.00\n", FEES + ",,1249\n"],
        [FEES + "Yew,,1249\n"],
    ),
    "the expert's total row": (ASK, FEES + "TOTAL,,1249.00\n", [FEES], [HEAD + ASH]),
    "a total row that is asked for": (
        ASK + " End with a total row.",
        FEES + "Total,,1249.00\n",
        [],
        [FEES],
    ),
    "a units row": (
        ASK,
        FEES,
        [FEES.replace("fee\n", "fee\n,,£\n")],
        [FEES.replace("1234.50", "n/a")],
    ),
    "serial dates": (
        ASK,
        FEES,
        [FEES.replace("2026-03-15", "46096")],
        [FEES.replace("2026-03-15", "46097")],
    ),
    "more decimals": (
        ASK,
        FEES,
        [FEES.replace("1234.50", "1234.4971")],
        [FEES.replace("1234.50", "1234.51")],
    ),
    "fewer decimals": (ASK, FEES.replace(".25", ".2468"), [FEES], [FEES.replace("7.25", "7.2")]),
    "a stated rounding": (
        ASK + " Round to one decimal.",
        FEES.replace(".25", ".2"),
        [FEES.replace(".25", ".24")],
        [FEES.replace(".25", ".3")],
    ),
    "a stated tolerance": (
        ASK + " Each fee is accepted within 2%.",
        FEES,
        [FEES.replace("1234.50", "1250")],
        [FEES.replace("1234.50", "1270")],
    ),
    "a rounding for each column": (
        "Send fees.csv. Give at least four decimals on mean, at least two on ratio.",
        "mean,ratio\n25.0109,0.95\n",
        ["mean,ratio\n25.01088,0.95376\n"],
        ["mean,ratio\n25.011,0.95\n", "mean,ratio\n25.0109,0.96\n"],
    ),
    "a cent of slack": (
        ASK + " Give euros and cents; a difference of one cent is no problem.",
        FEES,
        [FEES.replace("1234.50", "1234.51")],
        [FEES.replace("1234.50", "1234.52")],
    ),
    "ties in an order": (
        ASK + " Sort by fee, largest first.",
        FEES,
        [HEAD + ASH + OAK + ELM],
        [HEAD + ELM + ASH + OAK],
    ),
    "no order": (ASK + " Sorted or not, either is fine.", FEES, [HEAD + ELM + ASH + OAK], []),
    "the solver's order": (ASK + " Sort it as you see fit.", FEES, [HEAD + ELM + ASH + OAK], []),
    "a choice of orders": (
        ASK + " Input order or soonest first, I'm easy.",
        FEES,
        [HEAD + ELM + OAK + ASH],
        [],
    ),
    "a total row that is excused": (
        ASK + " Mine has a total row, but you needn't.",
        FEES + "Total,,1249.00\n",
        [FEES],
        [],
    ),
    "a letter case that is asked for": (
        ASK + " Put each client in lower case.",
        FEES.lower(),
        [],
        [FEES],
    ),
    "a letter case that is not": (ASK + " Upper or lower case will do.", FEES.lower(), [FEES], []),
    "an order in other words": (
        ASK + " The rows must run from the largest fee down.",
        FEES,
        [HEAD + ASH + OAK + ELM],
        [HEAD + ELM + OAK + ASH],
    ),
    "tidying": (
        ASK + " Tidy the names to ASH, ELM or OAK.",
        HEAD + FEES.upper()[len(HEAD) :],
        [],
        [FEES],
    ),
    "codes that look like numbers": (
        "Send fees.csv: lot, fee.",
        "lot,fee\n1950.1,5\n1950.10,6\n",
        ["lot,fee\n1950.10,6\n1950.1,5\n"],
        ["lot,fee\n1950.1,6\n1950.10,5\n"],
    ),
    "free headings": (
        "Send fees.csv with what each owes.",
        FEES,
        [FEES.replace("due,fee", "when,owed")],
        [HEAD + ASH],
    ),
    "per cent": (
        "Send fees.csv: client, rate_pct.",
        "client,rate_pct\nAsh,19%\nElm,7%\n",
        ["client,rate_pct\nAsh,19\nElm,7.0\n", "client,rate_pct\nAsh,0.19\nElm,0.07\n"],
        ["client,rate_pct\nAsh,19.4%\nElm,7%\n"],
    ),
    "coordinates": (
        "Send fees.csv: client, lat.",
        "client,lat\nAsh,52.20534\nElm,51.50721\n",
        ["client,lat\nAsh,52.205338\nElm,51.507214\n"],
        ["client,lat\nAsh,52.21\nElm,51.51\n"],
    ),
    "repeated rows": (
        "Send fees.csv: client, fee.",
        "client,fee\nAsh,2.5\nAsh,2.5\nElm,1.5\n",
        ["client,fee\nElm,1.5\nAsh,2.5\nAsh,2.5\n"],
        ["client,fee\nAsh,2.5\nElm,1.5\n"],
    ),
    "statistics": (
        "Send fees.csv with rows for net and share.",
        "name,value\nnet,1234.5\nshare,0.1234\n",
        ["name,value\nshare,0.12341\nnet,1234.46\n"],
        ["name,value\nnet,1234.5\nshare,0.13\n"],
    ),
}


@pytest.mark.parametrize("case", PLAIN)
def test_a_plain_table(case):
    prompt, reference, right, wrong = PLAIN[case]
    job = Job(prompt, {"fees.csv": reference}, CLIENTS)

    job.build()
    assert job.questions == []
    assert job.scores(reference, *right, *wrong) == [1] * (1 + len(right)) + [0] * len(wrong)


def test_a_number_may_stand_in_a_sentence_but_not_be_hedged_or_denied():
    job = Job(
        "Put the mean fee in mean.txt.", {"mean.txt": "Over 40 bills, the mean is £1,234.57.\n"}
    )
    right = ["1234.57", "In 2026 it came to $1234.5678 for 40 bills.", "Mean fee: 1.234,57"]
    wrong = ["It is 1234.60.", "It is 1234.57 or 1300.", "It is not 1234.57.", "No idea."]

    job.build()
    assert job.questions == []
    assert job.scores(*right, *wrong) == [1, 1, 1, 0, 0, 0, 0]


def test_a_right_figure_on_the_way_to_a_wrong_conclusion_earns_nothing():
    job = Job("Put the volume in reply.md, within 0.1.", {"reply.md": "Order 53.25 m³."})
    right = [
        "The slabs come to 49.54. So order 53.25.",
        "It is 53.25. Before waste you need 49.54.",
    ]

    assert job.scores(*right, "The slabs come to 53.25. With waste, order 57.25.") == [1, 1, 0]


def test_a_key_must_tell_rows_apart_in_every_file_of_a_folder():
    files = {
        f"funds/F{n}.csv": f"donor,gift\nAsh,5.5\n{'Ash' if n == 3 else 'Elm'},6.5\n"
        for n in (1, 2, 3)
    }
    job = Job(
        "Write one CSV for each fund in a folder called funds, F1.csv and so on, with donor and "
        "gift.",
        files,
    )

    job.build()
    assert job.questions == []
    assert [(check.file, check.keys, check.any_order) for check in job.spec.checks] == [
        ("funds/*.csv", [], True)
    ]


def test_partial_credit_is_proposed_only_where_the_prompt_offers_it():
    job = Job(ASK + " There is partial credit.", {"fees.csv": FEES})

    assert job.scores(HEAD + ASH + ELM) == [pytest.approx(2 / 3)]


@pytest.mark.parametrize(
    ("prompt", "reference", "asked"),
    [
        (ASK, {"fees.csv": FEES, "model.xyz": "1 2 3\n"}, "How should model.xyz be judged?"),
        (
            ASK + " And memo.md.",
            {"fees.csv": FEES, "memo.md": "# Memo\n\nAll is well, as we said."},
            "Which facts must memo.md state?",
        ),
        (ASK + " And run.py.", {"fees.csv": FEES, "run.py": "pass\n"}, "How is run.py run"),
        (ASK + " Also write memo.docx.", {"fees.csv": FEES}, "seems to ask for memo.docx"),
        (
            ASK + " Nobody may wait, and no more than two a day.",
            {"fees.csv": FEES},
            "Could another answer",
        ),
        (
            "Spread them over two days, within 5 hours.",
            {"a.json": '{"mon": ["Ash"], "tue": ["Elm", "Oak"]}'},
            "Could another answer",
        ),
        (ASK + " Keep the total fee down.", {"fees.csv": FEES}, "Could another answer"),
        (
            "Send a.csv: client, van. Every client once.",
            {"a.csv": "client,van\nAsh,1\nElm,2\nOak,1\n"},
            "Could another answer",
        ),
        (ASK + " Hold total fees under 1,300.", {"fees.csv": FEES}, "Could another answer"),
        (ASK + " Forecast them.", {"fees.csv": FEES}, "May fees.csv differ from yours?"),
        (
            ASK + " I am happy with 85 in the score.",
            {"fees.csv": FEES},
            "Do the checks on fees.csv allow",
        ),
        (
            "Send a.csv: client, state.",
            {"a.csv": "client,state\nAsh,overdue\nElm,settled\n"},
            "Must `state` in a.csv be worded",
        ),
        (
            "Send a.xlsx.",
            {"a.xlsx": workbook(S=[["Value", 81234.5, 70112.25], ["Debt", 1, 2]])},
            "holds figures where a table has headings",
        ),
    ],
    ids=range(13),
)
def test_where_it_cannot_tell_it_asks(prompt, reference, asked):
    job = Job(prompt, reference, CLIENTS)

    assert asked in " ".join(job.questions)
    assert "exact" not in [check.kind for check in job.spec.checks]


def test_a_figure_of_the_answer_cannot_reach_the_prompt_as_a_heading_or_a_key():
    check = {"kind": "table", "file": "a.csv", "columns": [{"name": "Value"}, {"name": "81234.5"}]}
    owed = json.dumps({"owed": {"Birch": 1.5, "Alder": 2.5}})

    with pytest.raises(Invalid, match=r"The prompt would show 81234\.5"):
        Job("Value it.", {"a.csv": "Value,81234.5\nDebt,1\n"}, checks=[check]).build()
    built = Job("Send a.json, with what is owed.", {"a.json": owed}).build()
    assert b"Birch" not in built["tasks/samples/fees/prompts/base.md"]


def test_open_questions_and_unchecked_deliverables_are_on_the_card_until_they_are_settled():
    job = Job(ASK + " And model.xyz.", {"fees.csv": FEES, "model.xyz": "1 2 3\n"}, CLIENTS)
    ignored = job.spec.model_copy(update={"questions": []})

    def still_open(spec):
        return card(job.task, spec)["fivegate"]["open"]

    assert still_open(job.spec) == ["A question on model.xyz is not answered yet."]
    assert still_open(ignored) == ["The task asks for model.xyz, and no check reads it."]
    assert still_open(parse_spec(job.spec.answered(1, 3))) == []
    with pytest.raises(Invalid, match=r"model\.xyz has no check yet"):
        job.spec.answered(1, 1)
