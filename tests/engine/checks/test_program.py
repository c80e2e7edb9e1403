import pytest

from tests.engine.builder.jobs import Job
from tests.engine.builder.kinds import SALES, SUMMER
from tests.engine.builder.running import running

TOTALS = "shop,total\nAsh,9\nElm,12\n"
QUERY = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop; -- done"


def test_a_script_is_run_on_inputs_that_it_has_not_seen(tmp_path):
    prompt = (
        "Send totals.csv (shop, total) and sum.py, run as `python sum.py sales.csv totals.csv`."
    )
    reference = {
        "sum.py": SUMMER,
        "totals.csv": TOTALS,
        "cases/one/sales.csv": "shop,amount\nYew,0\n",
    }
    job = Job(prompt, reference, {"sales.csv": SALES})
    scripts = {
        "another way": SUMMER.replace("sorted(totals.items())", "list(totals.items())[::-1]"),
        "canned": f"open('totals.csv', 'w').write({TOTALS!r})",
        "misses the hidden case": SUMMER.replace(
            "in rows:", "in rows:\n    if row['amount'] == '0': continue"
        ),
        "reads the reference": "import glob, shutil; "
        "shutil.copy(*glob.glob('/media/**/reference/totals.csv', "
        "recursive=True), 'totals.csv')",
    }

    with running(tmp_path, job.task, job.spec) as runner:
        grades = [
            runner.grade("base", output={"sum.py": text.encode(), "totals.csv": TOTALS.encode()})
            for text in scripts.values()
        ]

    assert [check.kind for check in job.spec.checks] == ["program", "table"]
    assert job.questions[0].startswith("Is this how sum.py should be tested?")
    assert [grade.score for grade in grades] == [1, 0, 0, 0]
    assert "n the input with rows left out" in grades[1].feedback[0].message
    assert "n case one" in grades[2].feedback[0].message


@pytest.mark.parametrize(
    ("query", "score"),
    [
        (
            "CREATE VIEW v AS SELECT * FROM sales; SELECT total(amount) total, shop FROM v GROUP "
            "BY 2 ORDER BY 1 DESC",
            1,
        ),
        ("SELECT 'Ash' shop, 9 total UNION SELECT 'Elm', 12", 0),
        ("ATTACH 'other.db' AS other; " + QUERY, 0),
        ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n", 0),
        ("not a query", 0),
    ],
)
def test_a_query_is_judged_by_its_rows_and_reaches_nothing_else(query, score):
    job = Job("Write total.sql over sales.csv.", {"total.sql": QUERY}, {"sales.csv": SALES})
    job.spec.checks[0].seconds = 0.2

    assert job.scores(query) == [score]
