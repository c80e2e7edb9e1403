"""A verdict says only what the probes have shown, in whatever format the answer is saved."""

import pytest

from benchmarks.defects import audit_sample
from benchmarks.planted.sample import WRONG, Sample, workbook

ROWS = [["id", "fee"], ["A", 120.25], ["B", 310.5], ["C", 95.75]]
SAVED = {
    "fees.csv": b"id;fee\nA;120,25\nB;310,50\nC;95,75\n",
    "fees.xlsm": workbook({"Fees": ROWS}),
}
READERS = {
    "fees.csv": "[line.split(';') for line in data.decode().replace(',', '.').split()]",
    "fees.xlsm": "list(openpyxl.load_workbook(io.BytesIO(data)).active.values)",
}
GRADER = """
def fees(data):
    return {{row[0]: float(row[1]) for row in {reader}[1:]}}

want = fees(await session.read_bytes(f"{{REF}}/{name}"))
try:
    got = fees(await raw("{name}"))
except Exception:
    return [0.0]
return [float(got.keys() == want.keys() and all(close(got[k], want[k], 1) for k in want))]
"""
SAME = 'return [float(await raw("{0}") == await session.read_bytes(f"{{REF}}/{0}"))]'


def package(name, content, prompt, grader):
    files = {f"{folder}/{name}": content for folder in ("reference", "output_test_pos")}
    files["input/notes.txt"] = "A sample."
    return Sample("sample", prompt, grader, lambda _: files, imports="import openpyxl")


@pytest.mark.parametrize("name", ["fees.csv", pytest.param("fees.xlsm", marks=pytest.mark.slow)])
def test_a_loosened_tolerance_blocks_however_the_table_is_saved(name):
    prompt = f"Write $OUT/{name} with `id` and `fee`. Each `fee` is accepted within 0.01."
    grader = GRADER.format(name=name, reader=READERS[name])

    report = audit_sample(package(name, SAVED[name], prompt, grader))

    assert {(t.field.rpartition(".")[2], t.agrees) for t in report.tolerances} == {("fee", False)}
    assert WRONG in [finding.code for finding in report.blocking]


def test_a_format_that_was_damaged_only_as_bytes_is_not_passed():
    content = bytes(range(256)) * 4
    sample = package("part.prt", content, "Write $OUT/part.prt.", SAME.format("part.prt"))

    report = audit_sample(sample)

    assert report.verdict == "incomplete"
    assert "part.prt was damaged only as bytes" in report.unchecked[0]


def test_a_tolerance_that_could_not_be_measured_is_not_passed():
    prompt = "Write $OUT/memo.md. Its figure is accepted within 2%."
    text = b"On the whole, and after some thought, we put the loss at 412.5 for the year.\n"

    report = audit_sample(package("memo.md", text, prompt, SAME.format("memo.md")))

    assert report.verdict == "incomplete"
    assert "could not be measured" in " ".join(report.unchecked)
