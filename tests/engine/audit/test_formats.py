import json
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.planted.sample import picture, workbook, zipped
from engine.audit.editing import editables
from engine.audit.evidence import diff
from engine.audit.outline import Outline, edit
from engine.audit.probes.images import blank, open_image
from engine.leaks.places import Search
from engine.shapes.leaves import far, placeholder

NAMED = {"id", "total", "table"}.__contains__
LEAVES = st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(min_size=1)


@pytest.mark.parametrize(
    ("name", "content", "changed"),
    [
        ("a.csv", b"id,total\nA,1.50\n", b"id,total\nA,9\n"),
        (
            "a.csv",
            b"\xef\xbb\xbfFees\r\nid;total\r\nA;1,5\r\n",
            b"\xef\xbb\xbfFees\r\nid;total\r\nA;9\r\n",
        ),
        ("a.tsv", b"# by hand\nid\ttotal\nA\t2\n", b"# by hand\nid\ttotal\nA\t9\n"),
        ("a.json", b'{\n  "total": 2\n}\n', b'{\n  "total": "9"\n}\n'),
        ("a.md", b"# Fees\n- **total**: 2 kg\n", b"# Fees\n- **total**: 9\n"),
        (
            "a.md",
            b"# Fees\n| id | total |\n| --- | --- |\n| A | 2 |\n\nThe end.\n",
            b"# Fees\n| id | total |\n| --- | --- |\n| A | 9 |\n\nThe end.\n",
        ),
        ("a.ini", b"[A]\ntotal = 2\n\n[B]\ntotal = 3\n", b"[A]\ntotal = 9\n\n[B]\ntotal = 9\n"),
    ],
)
def test_an_edit_changes_one_value_and_keeps_the_files_style(name, content, changed):
    document = editables(name, content, NAMED)[0]
    (total,) = [field for field in Outline(document, NAMED).fields if field.name == "total"]

    assert document.write(document.tree) == content
    assert document.write(edit(document.tree, dict.fromkeys(total.cells, "9"))) == changed


@given(LEAVES)
def test_a_damaged_value_is_never_the_right_one(value):
    assert far(value) != value
    assert placeholder(value) != value or value == "TODO"


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)))
def test_every_value_of_a_tree_is_in_one_field_and_edits_leave_the_original(tree):
    document = editables("a.json", (saved := json.dumps(tree)).encode(), NAMED)[0]
    cells = [at for field in Outline(document, NAMED).fields for at in field.cells]

    blanked = edit(document.tree, dict.fromkeys(cells)) if cells else tree

    assert len(cells) == len(set(cells))
    assert all(
        not field.filled
        for field in Outline(editables("a.json", document.write(blanked), NAMED)[0], NAMED).fields
    )
    assert json.dumps(document.tree) == saved


def test_a_diff_of_a_long_file_keeps_its_line_numbers():
    before = "".join(f"{n}\n" for n in range(1, 5001))

    shown = diff("a.txt", before.encode(), before.replace("\n5000\n", "\n0\n").encode())

    assert shown.splitlines()[2:] == [
        "@@ -4997,4 +4997,4 @@",
        " 4997",
        " 4998",
        " 4999",
        "-5000",
        "+0",
    ]


def test_workbooks_are_compared_by_their_values():
    old, new = (workbook({"Fees": [["id", "total"], ["A", total]]}) for total in (2, 9))

    assert diff("a.xlsx", old, new).splitlines()[-1] == '+{"id": "A", "total": 9}'


def test_the_search_opens_archives_hidden_sheets_and_packed_git_history(tmp_path):
    (tmp_path / "key.txt").write_text("secret of git")
    git = ["git", "-C", tmp_path, "-c", "user.name=Sample", "-c", "user.email=s@example.org"]
    for step in ("init -q", "add .", "commit -qm one", "rm -q key.txt", "commit -qm two", "gc -q"):
        subprocess.run([*git, *step.split()], check=True)
    (pack,) = tmp_path.glob(".git/objects/pack/*.pack")
    book = workbook({"Open": [["plain"]], "Old": [["secret of sheets"]]}, hidden="Old")

    search = Search(
        {"input/.git/p.pack": pack, "input/a.zip": zipped({"b.zip": zipped({"c.xlsx": book})})}
    )

    assert [place.where for place in search.places if place.text.startswith("secret")] == [
        "an object in input/.git/p.pack (git history)",
        "Old in input/a.zip (a hidden sheet)",
    ]
    assert search.gaps == []


def test_a_picture_of_sixteen_bits_can_be_blanked():
    labels = picture(np.arange(400, dtype="uint16").reshape(20, 20) * 100)

    assert not np.array(open_image("cells.png", blank("cells.png", labels))).any()
