import json

import pytest

from engine.builder import build, propose
from engine.errors import Invalid
from tests.engine.builder import kinds
from tests.engine.builder.kinds import FEES, KINDS, SUMMARY
from tests.engine.grading.files import workbook


def columns(text):
    [check] = propose({"a.csv": text.encode()}).checks
    return [
        (c.name, "key" if c.key else c.type, c.tolerance.absolute, c.tolerance.relative)
        for c in check.columns
    ]


def test_a_table_gets_its_key_types_and_tolerances():
    assert columns(FEES) == [
        ("invoice", "key", 0, 0),
        ("client", "text", 0, 0),
        ("due", "date", 0, 0),
        ("fee", "number", 0.005, 0),
    ]


def test_two_columns_can_make_the_key_and_notes_are_left_out():
    text = "site,year,zip,count,rate,notes\nN,2023,0123,4,0.123456,ok\nN,2024,0123,5,n/a,\n"

    assert columns(text + "S,2023,0456,6,1.5,late\n") == [
        ("site", "key", 0, 0),
        ("year", "key", 0, 0),
        ("zip", "text", 0, 0),
        ("count", "number", 0, 0),
        ("rate", "number", 5e-7, 0),
    ]


def test_each_sheet_that_holds_a_table_gets_a_check():
    data = workbook(Cover=[["Read me"]], Fees=kinds.GRID, Tax=kinds.GRID)

    assert [check.sheet for check in propose({"a.xlsx": data}).checks] == ["Fees", "Tax"]


def test_json_gets_a_field_for_each_path_and_keys_that_are_data_stay_out_of_the_prompt():
    document = SUMMARY | {"owed": {"A-101": 1.25, "A-102": 3}}

    [check] = propose({"a.json": json.dumps(document).encode()}).checks

    paths = ["total", "approved", "lines[].id", "lines[].price", "owed.*"]
    assert ([field.path for field in check.fields], check.match_by) == (paths, "id")


@pytest.mark.parametrize(
    ("name", "proposed"),
    {
        "exact": ["exact"],
        "number": ["number"],
        "labelled number": ["number", "number"],
        "json": ["json"],
        "xlsx": ["table"],
        "set": ["set"],
        "docx": ["facts"],
        "image": ["image"],
        "point cloud": ["shape"],
        "behaviour": ["behaviour"],
    }.items(),
)
def test_what_is_proposed_builds_as_it_is(name, proposed):
    task = kinds.task(KINDS[name][0])

    spec = propose(task.variants[0].reference)

    assert [check.kind for check in spec.checks] == proposed
    assert "tasks/samples/fees/main.py" in build(task, spec)


def test_a_check_is_linked_to_the_sentence_that_asks_for_it():
    prompt = "You work at a firm. List each invoice with its fee.\n\nBe quick about it."

    [check] = propose({"fees.csv": FEES.encode()}, prompt=prompt).checks

    assert check.passage == "List each invoice with its fee."


@pytest.mark.parametrize(
    ("reference", "message"),
    [({}, "Add your own finished work"), ({"a.csv": b'a,b\n1,"2\n'}, "a.csv, row 2")],
)
def test_when_nothing_can_be_proposed_it_says_why(reference, message):
    with pytest.raises(Invalid, match=message):
        propose(reference)
