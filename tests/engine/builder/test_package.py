import ast
import json
import sys
from functools import cache
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from engine.builder import VariantSource, build
from engine.errors import Invalid
from engine.formats import format_of
from engine.specs.source import content
from tests.engine.builder import kinds
from tests.engine.builder.kinds import FEE_TABLE, FEES, KINDS, MEMO, example
from tests.engine.builder.running import running
from tests.engine.grading.files import workbook

FOLDER = "tasks/samples/fees/"

distributions = cache(metadata.packages_distributions)


def files_in(folder):
    return {str(p.relative_to(folder)): p for p in folder.rglob("*") if p.is_file()}


def scores(root, name):
    with running(root, *example(name), relay=kinds.searching_judge) as runner:
        data = root / "data/samples/fees/base"
        outputs = [files_in(data / "output_test_pos"), files_in(data / "output_test_neg"), {}]
        grades = [runner.grade("base", output=output) for output in outputs]
        grades.append(runner.grade("base", output={}, with_reference=False))
    return [grade.score if grade.status == "scored" else grade.status for grade in grades]


@pytest.mark.parametrize("name", ["composed", "behaviour", "measure", "question", "image"])
def test_a_built_package_scores_right_wrong_and_empty_in_the_sandbox(name, tmp_path):
    assert scores(tmp_path, name) == [1, 0, 0, "crashed"]


@pytest.mark.parametrize("name", KINDS)
def test_a_package_imports_only_itself_and_what_it_declares(name):
    task, spec = example(name)
    files = build(task, spec)
    readers = [format_of(check.file).__name__ for check in spec.checks if format_of(check.file)]
    in_use = ("decoding.py", "values.py", *(f"/{each.rpartition('.')[2]}.py" for each in readers))

    def statements(path, module):
        """Elsewhere, an import inside a function serves a format or a setting that is not used."""
        return ast.walk(module) if path.endswith(in_use) else module.body

    lines = files[f"{FOLDER}requirements.txt"].decode().split()
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    imported = {
        module.partition(".")[0]
        for path, source in files.items()
        if path.startswith(FOLDER) and path.endswith(".py")
        for node in statements(path, ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
        for module in [getattr(node, "module", None) or node.names[0].name]
    }

    outside = imported - sys.stdlib_module_names - {"cua_bench", "grading"}
    assert {canonicalize_name(distributions()[module][0]) for module in outside} <= declared


@pytest.mark.parametrize(
    ("name", "libraries", "readers"),
    [
        ("csv", "chardet>=7.8 python-dateutil", []),
        ("workbook", "chardet>=7.8 formualizer openpyxl python-calamine python-dateutil", ["xlsx"]),
    ],
)
def test_a_package_carries_only_the_formats_that_it_reads(name, libraries, readers):
    files = build(*example(name))
    carried = {path.rpartition("/")[2][:-3] for path in files if "/formats/" in path}

    assert files.get(f"{FOLDER}requirements.txt", b"").decode().split() == libraries.split()
    assert carried == {"__init__", "delimited", "json", "text", *readers}


def test_a_package_carries_only_the_kinds_that_it_uses():
    files = build(*example("csv"))

    assert [path for path in files if "/checks/" in path] == [
        f"{FOLDER}grading/checks/__init__.py",
        f"{FOLDER}grading/checks/table.py",
    ]


@pytest.mark.parametrize("name", ["xlsx", "image", "composed", "workbook", "facts", "array"])
def test_building_twice_gives_the_same_bytes(name):
    assert build(*example(name)) == build(*example(name))


def test_each_variant_has_its_own_prompt_and_its_answers_only_in_its_reference(tmp_path):
    variants = [
        VariantSource(name, {}, {"memo.md": f"Pay {payee}.".encode()}, {"year": name, "who": payee})
        for name, payee in (("2023", "Alder"), ("2024", "Rowan"))
    ]
    task = kinds.task(
        {}, variants=variants, description="Close {{ year }}.", evaluation="It must name Alder."
    )
    spec = kinds.spec({"kind": "text", "file": "memo.md", "required": ["{{who}}"]})

    holders = [path for path, file in build(task, spec).items() if b"Alder" in content(file)]
    with running(tmp_path, task, spec) as runner:
        prompts = [variant.description.split("\n")[2] for variant in runner.variants]
        grades = [runner.grade(v.name, output={"memo.md": b"Rowan"}) for v in runner.variants]

    assert holders == [
        "data/samples/fees/2023/output_test_pos/memo.md",
        "data/samples/fees/2023/reference/_grader.json",
        "data/samples/fees/2023/reference/memo.md",
    ]
    assert prompts == ["Close 2023.", "Close 2024."]
    assert [grade.score for grade in grades] == [0, 1]
    assert [(f.check, f.message) for f in grades[0].feedback] == [
        ("memo.md", "'Alder' does not appear.")
    ]


def test_the_card_and_the_code_carry_the_canary_and_the_card_the_promises():
    columns = [column for column in kinds.FEE_COLUMNS if column["name"] != "client"]
    files = build(kinds.task({"fees.csv": FEES}), kinds.spec(FEE_TABLE | {"columns": columns}))
    card = json.loads(files[f"{FOLDER}task_card.json"])

    assert b"CANARY-1234" in files[f"{FOLDER}main.py"]
    assert card["canary"] == "CANARY-1234"
    assert card["fivegate"]["tolerances"] == [
        {"file": "fees.csv", "field": "fee", "absolute": 0.01, "relative": 0}
    ]
    assert card["fivegate"]["ungraded"] == [{"file": "fees.csv", "field": "client"}]


@pytest.mark.parametrize(
    ("reference", "check", "message"),
    [
        ({}, FEE_TABLE, "needs the reference file fees.csv, which the variant 'base' does not"),
        ({"fees.csv": FEES.replace("due", "paid")}, FEE_TABLE, "fees.csv has no column 'due'"),
        ({"fees.csv": FEES.replace("102", "101")}, FEE_TABLE, "rows 2 and 3: both have the key"),
        ({"fees.csv": FEES}, FEE_TABLE | {"passage": "Round up."}, "no longer in the task's text"),
        (
            {"memo.md": MEMO},
            {"kind": "text", "file": "memo.md", "required": ["Cedar"]},
            "The reference itself fails the check 'memo.md': 'Cedar' does not appear",
        ),
        (
            {"memo.md": MEMO},
            {"kind": "text", "file": "memo.md", "required": ["{{who}}"]},
            "The variant 'base' has no value for {{who}}",
        ),
        (
            {"double.py": "", "cases/a.in": ""},
            KINDS["behaviour"][1][0],
            "needs the reference file cases/a.out",
        ),
    ],
)
def test_a_spec_that_does_not_fit_the_task_is_refused(reference, check, message):
    with pytest.raises(Invalid) as error:
        build(kinds.task(reference), kinds.spec(check))

    assert message in str(error.value)


def test_the_card_names_unread_sheets_and_gives_a_percentages_tolerance_as_it_is_written():
    data = workbook(Cover=[["March"]], Tax=[["code", "rate"], ["a", "12.5%"]])
    rate = {"name": "rate", "type": "number", "tolerance": {"absolute": 0.001}}
    check = {"kind": "table", "file": "a.xlsx", "columns": [{"name": "code", "key": True}, rate]}

    files = build(kinds.task({"a.xlsx": data}), kinds.spec(check))

    promises = json.loads(files[f"{FOLDER}task_card.json"])["fivegate"]
    assert promises["ungraded"] == [{"file": "a.xlsx", "field": "Cover"}]
    assert promises["tolerances"] == [
        {"file": "a.xlsx", "field": "Tax.rate", "absolute": 0.1, "relative": 0}
    ]
