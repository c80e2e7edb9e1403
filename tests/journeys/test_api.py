import csv
import io
import zipfile

import openpyxl
import pytest
import requests

from tests.journeys import api
from tests.serving import empty_portal

pytestmark = pytest.mark.slow

WAGES = "national_M2025_dl.xlsx"


def released(server):
    (task,) = api.Person(server.url).get("public/tasks/")["results"]
    bundle = requests.get(f"{server.url}/releases/1/bundle.zip", proxies={"http": ""}, timeout=60)
    archive = zipfile.ZipFile(io.BytesIO(bundle.content))
    data = [name for name in archive.namelist() if name.startswith("data/")]
    return task["title"], {name.split("/base/")[1]: archive.read(name) for name in data}


def test_four_people_release_the_only_admins_own_task_from_an_empty_portal(tmp_path):
    """On the default database and queue. The journey in the browser takes CI's own."""
    with empty_portal(tmp_path, DATABASE_URL="", CELERY_BROKER_URL="") as server:
        admin, task, _ = api.through_every_gate(server)

        history = admin.get(f"tasks/{task}/history/")["results"]
        assert released(server) == (api.LEDGER["title"], {"input/ledger.csv": api.INPUT})

    assert [(entry["to_stage"], entry["actor"][:13]) for entry in history if entry["to_stage"]] == [
        ("review", "You"),
        ("implementation", "The chair"),
        ("qc", "Sample Member"),
        ("admitted", "Fivegate"),
    ]


def payroll(workbook):
    """The five detailed occupations with the largest wage bill, in billions of dollars."""
    rows = openpyxl.load_workbook(workbook, read_only=True).worksheets[0].values
    names = next(rows)
    jobs = [dict(zip(names, row, strict=False)) for row in rows]
    bills = [
        (job["OCC_CODE"], round(job["TOT_EMP"] * job["A_MEAN"] / 1e9, 2))
        for job in jobs
        if job["O_GROUP"] == "detailed" and job["A_MEAN"] != "*"
    ]
    largest = sorted(bills, key=lambda bill: -bill[1])[:5]
    csv.writer(out := io.StringIO()).writerows([("occ_code", "billions"), *largest])
    return out.getvalue().encode()


def test_a_task_on_the_real_wage_workbook_passes_every_gate(tmp_path, shared_data):
    workbook = shared_data / "onet" / WAGES
    spec = {
        "title": "The five largest wage bills",
        "description": f"From {WAGES}, find the five detailed occupations with the largest "
        "employment times mean annual wage. Leave out those with no published annual wage.",
        "software": "Microsoft Excel",
        "deliverable": "payroll.csv, with the columns occ_code and billions (of dollars).",
        "evaluation": "The codes match, and each amount is right to two decimals.",
        "files": {
            f"input/{WAGES}": workbook.read_bytes(),
            "reference/payroll.csv": payroll(workbook),
        },
    }

    with empty_portal(tmp_path) as server:
        *_, report = api.through_every_gate(
            server, spec, api.build_package, to_clear=["an e-mail address"]
        )

        assert released(server) == (spec["title"], {f"input/{WAGES}": workbook.read_bytes()})

    scores = {score["probe"]: score["score"] for score in report["scores"]}
    assert (scores["correct"], scores["empty"], report["findings"]) == (1, 0, [])
