import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.builder.kinds import FEE_COLUMNS, FEE_TABLE, FEES
from tests.engine.builder.running import graded
from tests.engine.grading.files import workbook

HEADER, *ROWS = FEES.splitlines(keepends=True)
ONE_WRONG = FEES.replace("7.25", "7.27")


@given(
    answer=st.sampled_from([(FEES, 1), (ONE_WRONG, 0.75)]),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "xlsx"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from([[], [["Fees, 2024"]], [["Fees", "", "", ""], ["By", "Sample"], []]]),
    gap=st.sampled_from([[], [[]], [["", "", "", ""]]]),
    decimal_mark=st.sampled_from(".,"),
    columns=st.permutations(range(4)),
    order=st.permutations(range(4)),
    case=st.sampled_from([str, str.upper]),
)
def test_a_resaved_table_gets_the_clean_files_score(
    answer, separator, encoding, line_end, quoting, title, gap, decimal_mark, columns, order, case
):
    text, score = answer
    header, *rows = csv.reader(io.StringIO(case(text)))
    table = [
        [row[index].replace(".", decimal_mark) for index in columns]
        for row in [header, *(rows[index] for index in order)]
    ]
    table = title + [line for row in table for line in [row, *gap]]
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(table)
    data = workbook(Fees=table) if encoding == "xlsx" else out.getvalue().encode(encoding)

    assert graded(FEE_TABLE, FEES, data)[0] == score


@pytest.mark.parametrize(
    ("output", "score", "message"),
    [
        (FEES.replace("7.25", "7.26"), 1, "All 4 rows are right."),
        (ONE_WRONG, 0.75, "Row 3 (A-102): fee is 7.27, but should be 7.25 ± 0.01."),
        (FEES.replace("7.25", "NaN"), 0.75, "fee 'NaN' is not a number"),
        (FEES.replace("7.25", ""), 0.75, "fee is empty, but should be '7.25'"),
        (FEES.replace("2024-01-02", "01/02/2024"), 0.75, "could be day or month first"),
        (FEES.replace(ROWS[3], ""), 0.75, "The row for A-104 is missing."),
        (FEES + "A-105,,,-17448.15\n", 0.8, "Row 6 (A-105) should not be there."),
        (FEES + ROWS[1], 0.6, "Row 6 (A-102) repeats an earlier row's key."),
        (HEADER, 0, "0 of 4 rows are right."),
        (FEES.replace(",fee", ",cost"), 0, "fees.csv has no column 'fee'. Its headings, in row 1"),
        (FEES.replace("1234.50", "1,234.50"), 0, "row 2: 5 cells, but the header in row 1 has 4"),
    ],
    ids=range(11),
)
def test_a_fault_costs_its_share_and_is_named(output, score, message):
    got, feedback = graded(FEE_TABLE, FEES, output)

    assert got == score
    assert message in feedback


@pytest.mark.parametrize(
    ("settings", "output", "score"),
    [
        ({"credit_by": "cell"}, ONE_WRONG, 11 / 12),
        ({"partial_credit": False}, ONE_WRONG, 0),
        ({"ordered": True}, "".join([HEADER, *ROWS[1:], ROWS[0]]), 0.75),
        ({"match_case": True}, FEES.replace("Ash", "ash"), 0.75),
        ({"columns": FEE_COLUMNS[1:]}, "".join([HEADER, ROWS[1], ROWS[0], *ROWS[2:]]), 0.5),
        ({"scale": {"baseline": 0.5}}, ONE_WRONG, 0.5),
    ],
    ids=range(6),
)
def test_settings(settings, output, score):
    assert graded(FEE_TABLE | settings, FEES, output)[0] == pytest.approx(score)


def test_a_mark_among_the_references_numbers_must_be_matched():
    reference = FEES.replace("7.25", "n/a")

    assert graded(FEE_TABLE, reference, reference.replace("n/a", "N/A"))[0] == 1
    assert graded(FEE_TABLE, reference, reference.replace("n/a", "0"))[0] == 0.75


def test_a_formula_with_no_saved_result_is_worked_out():
    check = {"kind": "table", "file": "fees.xlsx", "columns": FEE_COLUMNS[::3]}
    reference, output = (workbook(S=[["invoice", "fee"], ["A", fee]]) for fee in (2, "=1+1"))

    assert graded(check, reference, output) == (1, "It is right.")
