import pytest

from engine.builder import render_prompt
from engine.errors import CannotGrade
from tests.engine.builder.jobs import Job
from tests.engine.builder.kinds import MODEL
from tests.engine.grading.files import workbook

PROMPT = (
    "Build model.xlsx from terms.csv, with **Profit** and **Present value** within 0.1%. "
    "It must be live: I will change the rate."
)
TERMS = {"terms.csv": "term,value\nSales,48200\nMargin,0.17\nRate,0.095\n"}


def other(profit="=In!B1*In!B2/100", value="=A3/In!B3", rate=0.095):
    return workbook(
        Out=[["Summary"], ["Profit (£)", "Present value:"], [profit, value]],
        In=[["Turnover", 48200], ["Margin, %", 17], ["Discount", rate], ["Tax", 0.095]],
    )


@pytest.fixture(scope="module")
def job():
    return Job(PROMPT, {"model.xlsx": workbook(Model=MODEL)}, TERMS)


def test_results_and_assumptions_are_proposed_and_no_result_reaches_the_prompt(job):
    [check] = job.spec.checks

    assert (job.questions, check.assumptions) == ([], ["Rate", "Sales", "Margin"])
    assert [(r.label, r.tolerance.relative) for r in check.results] == [
        ("Profit", 0.001),
        ("Present value", 0.001),
    ]
    assert "8194" not in render_prompt(job.task, job.spec, job.variant)


def test_another_layout_with_other_labels_and_no_saved_results_is_right(job):
    assert job.grade(other())[0] == 1


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (other(value="=A3/(In!B3+0.01)"), "'Present value' is 78038"),
        (other(profit=8194), "ith 'Sales' changed to 38560, 'Profit' is 8194"),
        (other(value="=A3/0.095"), "ith 'Rate' changed to 0.076"),
        (workbook(S=[["Profit", 8194], ["Present value", 86252.6]]), "no cell in which 'Rate'"),
        (workbook(S=[*MODEL, ["Profit", 9000]]), "gives 'Profit' 2 different values"),
        (other(value="=A3/0"), "'#DIV/0!'"),
    ],
    ids=["wrong formula", "typed result", "typed rate", "all typed", "two answers", "error"],
)
def test_a_wrong_or_dead_model_scores_nothing(job, answer, said):
    score, message = job.grade(answer)

    assert (score, said in message) == (0, True), message


def test_a_floor_that_is_not_reached_is_raised_until_it_is():
    def model(formula):
        return workbook(
            S=[["Sales", 48200], ["Margin", 0.17], ["Floor", 5000], ["Profit", formula]]
        )

    terms = {"terms.csv": "term,value\nSales,48200\nMargin,0.17\nFloor,5000\n"}
    job = Job(
        "Build a live model.xlsx with **Profit**.", {"model.xlsx": model("=MAX(B1*B2,B3)")}, terms
    )

    assert job.scores(model("=IF(B1*B2>B3,B1*B2,B3)"), model("=B1*B2")) == [1, 0]


def test_a_function_that_cannot_be_calculated_here_gives_no_score(job):
    with pytest.raises(CannotGrade, match="BAHTTEXT"):
        job.grade(other(value="=BAHTTEXT(A3)"))


def test_a_table_with_a_labelled_row_is_no_model_and_a_row_of_results_gets_a_question():
    rows = [["Ward", "Votes", "Share"], ["North", 60, 0.6], ["South", 40, 0.4], ["Borough", 100, 1]]
    table = Job(
        "Send a.xlsx: Ward, Votes, Share, with a row labelled Borough.",
        {"a.xlsx": workbook(S=rows)},
        {"wards.txt": "North\nSouth\n"},
    )
    series = workbook(Model=[*MODEL, ["Cash flow", "=B4", "=B4*2"]])
    model = Job("Build a live model.xlsx that shows **Cash flow**.", {"model.xlsx": series}, TERMS)

    assert ([check.kind for check in table.spec.checks], table.questions) == (["table"], [])
    assert model.questions[0].startswith("Which results must model.xlsx show?")


def test_where_the_prompt_is_silent_on_formulas_it_asks():
    prompt = "In model.xlsx, put Profit next to its label."
    job = Job(prompt, {"model.xlsx": workbook(Model=MODEL)}, TERMS)

    assert job.questions == ["Must the results in model.xlsx come from formulas?"]
    assert job.spec.answered(1, 2)["checks"][0]["assumptions"] == []
