"""The kinds that need neither a sandbox nor a model, but for tables."""

import json

import pytest

from tests.engine.builder import kinds
from tests.engine.builder.kinds import KINDS, SUMMARY, chart, cube_obj, cube_ply, cube_stl
from tests.engine.builder.running import graded
from tests.engine.grading.files import workbook


def score(name, output, **settings):
    reference, [check] = KINDS[name]
    return graded(check | settings, reference[check["file"]], output)[0]


def summary(**changes):
    return json.dumps(SUMMARY | changes)


LINES = SUMMARY["lines"]
CASES = [
    ("exact", "\ufeffclause  14(B) \r\n\r\n", 1),
    ("exact", "Clause 14(b)\nClause 15", 0),
    ("hash", bytes(range(200)), 1),
    ("hash", bytes(range(199)), 0),
    ("number", "$1,567.36", 1),
    ("number", "1567.37", 0),
    ("number", "1551.85 1600", 0),
    ("labelled number", "- **total**: 1,551.85\nTotal tax: 3", 1),
    ("labelled number", "Total: 1551.85\nTotal: 1600", 0),
    ("cell", workbook(Notes=[], Fees=[[], [None, 1234]]), 1),
    ("cell", workbook(Fees=[[1234.5]]), 0),
    ("json", summary(total="1551.9", lines=LINES[::-1], note="extra"), 1),
    ("json", summary(total=1551.91), 0.75),
    ("json", summary(approved=1), 0.75),
    ("json", summary(total=None), 0.75),
    ("json", summary(total=[1551.85]), 0.75),
    ("json", summary(lines=LINES[:1]), 0.75),
    ("json", summary(lines=LINES + LINES), 0.75),
    ("json", summary(total=float("nan")), 0.75),
    ("json", '{"total": 1, "total": 1551.85}', 0),
    ("json", "[" * 100_000, 0),
    ("json", "{}", 0),
    ("set", "- b-377\n- A-104\n\n- A-101", 1),
    ("set", "A-101\nA-104", 2 / 3),
    ("set", "A-101\nA-104\nB-377\nB-377", 0.75),
    ("set", "".join(f"A-{n}\n" for n in range(101, 200)), 0.02),
    ("text", "BIRCH owes 1551.850, which is the issue.", 1),
    ("text", "Birch owes 11551.85", 0.5),
    ("text", "Birch owes -1551.85", 0.5),
    ("text", "Birch owes 1551.85, so sue.", 0),
    ("text", "TODO", 0),
    ("docx", kinds.word_file("Total", "$1,551.85"), 1),
    ("docx", b"1551.85", 0),
    ("image", chart(image_format="JPEG", quality=98, subsampling=0), 1),
    ("image", chart(heights=(20, 35, 30)), 0),
    ("image", chart(heights=()), 0),
    ("image", chart(size=(192, 128)), 0),
    ("obj", cube_obj(shift=0.09), 1),
    ("obj", cube_obj(shift=0.11), 0),
    ("obj", cube_obj(sides=kinds.SIDES[1:]), 0),
    ("obj", cube_obj().replace(b"v 0.0", b"v nan"), 0),
    ("obj", cube_obj() + b"f 1 2 99\n", 0),
    ("stl", cube_stl()[:-10], 0),
    ("point cloud", cube_ply(binary=True, sides=[]), 1),
    ("point cloud", cube_ply(), 0),
    ("scaled", "1651.85", 0.5),
    ("scaled", "1e300", 0),
]


@pytest.mark.parametrize(
    ("name", "output", "expected"), CASES, ids=[f"{c[0]}-{n}" for n, c in enumerate(CASES)]
)
def test_score(name, output, expected):
    assert score(name, output) == pytest.approx(expected)


def test_an_image_may_be_allowed_another_size():
    assert score("image", chart(size=(192, 128)), any_size=True) == 1
    assert score("image", chart(size=(192, 64)), any_size=True) == 0


@pytest.mark.parametrize(
    ("name", "data"), [("a.stl", cube_stl()), ("a.ply", cube_ply(binary=True))], ids=["stl", "ply"]
)
def test_another_mesh_of_the_same_surface_is_at_no_distance(name, data):
    check = {"kind": "shape", "file": name, "reference": "a.obj", "max_distance": 1e-6}

    assert graded(check, cube_obj(), data)[0] == 1


@pytest.mark.parametrize(
    ("name", "field", "reference", "output"),
    [
        ("a.json", "late", '{"late": [1, 2, 3]}', '{"late": [3.0, "1"]}'),
        ("a.json", "[].id", '[{"id": 1}, {"id": 2}, {"id": 3}]', '[{"id": 3}, {"id": 1}]'),
        ("a.csv", "id", "id,x\n1,a\n2,b\n3,c\n", "ID\n3.0\n1\n"),
    ],
)
def test_a_set_can_be_a_list_in_json_or_a_column(name, field, reference, output):
    assert graded({"kind": "set", "file": name, "field": field}, reference, output) == (
        2 / 3,
        "2 of 3 items are right. '2' is missing.",
    )


def test_json_keyed_by_data_loses_marks_for_invented_and_missing_keys():
    check = {"kind": "json", "file": "a.json", "fields": [{"path": "*.fee"}]}
    reference = '{"A1": {"fee": 1}, "A2": {"fee": 2}}'

    assert graded(check, reference, '{"A1": {"fee": 1}, "A3": {"fee": 2}}') == (
        1 / 3,
        "`A2` is missing; `A3` should not be there.",
    )
