import io

import pytest
from openpyxl import Workbook

from qc.solve_differences import EXAMPLES, FIELDS, compare

TOTALS = b"item,total\nfuel,405\nrent,2400\n"


def found(name, expected, got):
    fields = compare(name, expected, got)
    return {each.name: [tuple(example.values()) for example in each.examples] for each in fields}


def workbook(**sheets):
    book, out = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize(
    "same",
    [
        b"\xef\xbb\xbfTotal,Item\r\n2400.00,rent\r\n405,fuel\r\n",
        b"item;total\nfuel;405,00\nrent;2.400,00\n",
        "item\ttotal\nfuel\t405\nrent\t2400\n".encode("utf-16"),
    ],
)
def test_layout_is_no_difference(same):
    assert compare("totals.csv", TOTALS, same) == []


def test_a_table_differs_by_column_with_rows_matched_on_their_key():
    got = b"item,total,note\ntax,7,\nrent,2400,\nfuel,415,\n"

    assert found("totals.csv", TOTALS + b"wages,9\n", got) == {
        "Columns": [("", None, "note")],
        "total": [("item fuel", "405", "415")],
        "Rows": [("", "wages, 9", None), ("", None, "tax, 7, ")],
    }


def test_rows_with_no_key_are_matched_in_order():
    assert found("xy.csv", b"x,y\n0.5,1\n1.5,2\n", b"x,y\n0.5,1\n1.6,2\n") == {
        "x": [("row 3", "1.5", "1.6")]
    }


def test_a_date_is_the_same_however_it_is_written():
    got = b"item,paid\nfuel,15/03/2024\nrent,02/04/2024\n"

    assert found("a.csv", b"item,paid\nfuel,2024-03-15\nrent,2024-04-01\n", got) == {
        "paid": [("item rent", "2024-04-01", "02/04/2024")]
    }


def test_a_code_keeps_its_leading_zero():
    assert found("a.csv", b"town,zip\nA,02134\n", b"town,zip\nA,2134\n") == {
        "zip": [("town A", "02134", "2134")]
    }


def test_each_sheet_of_a_workbook_is_compared():
    costs = [["item", "total"], ["fuel", 405]]
    got = workbook(Costs=costs, Sales=[["item", "total"], ["fuel", 415]])

    assert found("a.xlsx", workbook(Costs=costs, Sales=costs), got) == {
        "Sales: total": [("item fuel", "405", "415")]
    }


def test_json_differs_by_path():
    expected = b'{"net": 1.50, "rows": [{"n": 1}, {"n": 2}], "ok": true}'
    got = b'{"rows": [{"n": 1}, {"n": "2"}], "net": 1.5}'

    assert found("a.json", expected, got) == {
        "rows[].n": [("rows[1].n", "2", '"2"')],
        "ok": [("", "true", None)],
    }


def test_text_differs_by_line_and_anything_else_as_a_whole():
    assert found("a.md", b"one\ntwo\n", b"one\r\n2\r\n") == {"Text": [("line 2", "two", "2")]}
    assert found("a.png", b"\x89PNG\0\1", b"\x89PNG\0\2\3") == {
        "The whole file": [("", "6 bytes", "7 other bytes")]
    }


def test_an_unreadable_file_names_the_cause():
    [(_, _, got)] = found("a.json", b"{}", b"{oops")["The whole file"]

    assert "a.json" in got
    assert "line 1" in got.lower()


def test_a_large_difference_is_counted_in_full_and_shown_in_part():
    def wide(value):
        lines = [",".join(["id", *(f"c{n}" for n in range(60))])]
        return "\n".join(lines + [f"r{row}" + f",{value}" * 60 for row in range(30)]).encode()

    fields = compare("a.csv", wide(1), wide(2))

    assert (len(fields), sum(each.count for each in fields)) == (FIELDS + 1, 1800)
    assert {len(each.examples) for each in fields} == {EXAMPLES}
