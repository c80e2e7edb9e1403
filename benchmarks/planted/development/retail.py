"""Accounting, freight, customs and warehousing."""

import sqlite3
from contextlib import closing
from random import Random
from typing import Any

from benchmarks.planted.common import CRASH, HELPERS, MISSING, RANGE
from benchmarks.planted.sample import (
    FREE,
    LEAK,
    STRICT,
    UNTOLD,
    WRONG,
    Files,
    Sample,
    delimited,
    workbook,
)


def assets(variant: str) -> Files:
    rng = Random(f"assets {variant}")
    given: list[list[Any]] = [["asset_id", "cost", "salvage", "life_years", "age_years"]]
    rows: list[list[Any]] = [["asset_id", "annual_charge", "book_value"]]
    for n in range(36):
        cost, salvage = rng.randint(4000, 90000), rng.randint(200, 900)
        life, age = rng.randint(6, 15), rng.randint(1, 5)
        charge = (cost - salvage) / life
        given.append([f"FA-{310 + n}", cost, salvage, life, age])
        rows.append([f"FA-{310 + n}", f"{charge:.2f}", f"{cost - age * charge:.2f}"])
    key = delimited(rows)
    return {
        "input/register.csv": delimited(given),
        "reference/key.csv": key,
        "output_test_pos/depreciation.csv": key,
    }


ASSETS = Sample(
    "asset register",
    """Close the year for the fixed assets in $IN/register.csv, by the straight-line method.
    Write $OUT/depreciation.csv with one row for each asset, in any order, and the columns asset_id,
    annual_charge and book_value (cost less age_years of unrounded charges), each within 0.01.""",
    HELPERS
    + """
want = keyed(records(await ref("key.csv")), "asset_id")
got = keyed(records(await out("depreciation.csv")), "asset_id")
if set(got) != set(want):
    return [0.0]
fields = ("annual_charge", "book_value")
right = sum(all(near(got[k].get(f), want[k][f], 0.01) for f in fields) for k in want)
return [right / len(want)]
""",
    assets,
)


def freight(variant: str) -> Files:
    rng = Random(f"freight {variant}")
    rates = {"North": 1.85, "Coast": 2.4, "Islands": 3.15}
    loads = [(f"SH{700 + n}", [*rates][n % 3], rng.randint(40, 900)) for n in range(15)]
    costs = [(name, zone, round(18 + kg * rates[zone], 2)) for name, zone, kg in loads]
    totals = [[zone, round(sum(c for _, z, c in costs if z == zone), 2)] for zone in rates]
    key = workbook(
        {
            "Charges": [["shipment", "zone", "charge"], *map(list, costs)],
            "Zones": [["zone", "total"], *totals],
        }
    )
    return {
        "input/shipments.csv": delimited([("shipment", "zone", "kg"), *loads]),
        "input/tariff.xlsx": workbook({"Rates": [["zone", "per_kg"], *map(list, rates.items())]}),
        "reference/key.xlsx": key,
        "output_test_pos/freight.xlsx": key,
    }


FREIGHT = Sample(
    "freight accrual",
    """Accrue freight for $IN/shipments.csv: 18.00 a shipment plus the rate in $IN/tariff.xlsx.
    Save $OUT/freight.xlsx with a sheet Charges (columns shipment, zone, charge) and a sheet Zones
    (columns zone, total). Headers go in row 1. Store values, not formulas, correct to the cent.
    The order of sheets, rows and columns is free.""",
    HELPERS
    + """
def sheet(blob, title, key):
    try:
        book = openpyxl.load_workbook(io.BytesIO(blob), data_only=True)
        head, *body = book[title].iter_rows(values_only=True)
    except Exception:
        return {}
    body = [row for row in body if any(cell is not None for cell in row)]
    return keyed([dict(zip(map(word, head), row)) for row in body], key)

truth, mine = await session.read_bytes(f"{REF}/key.xlsx"), await raw("freight.xlsx")
score = 0.0
for title, key, field in (("Charges", "shipment", "charge"), ("Zones", "zone", "total")):
    want, got = sheet(truth, title, key), sheet(mine, title, key)
    if set(got) == set(want) and all(
        near(got[k].get(field), row[field], 0.005) and word(got[k].get("zone")) == row["zone"]
        for k, row in want.items()
    ):
        score += 0.5
return [score]
""",
    freight,
    imports="import openpyxl",
)


def customs(variant: str) -> Files:
    rng = Random(f"customs {variant}")
    rates = {"8471.30": 2, "6403.99": 8, "9403.60": 4, "8712.00": 14}
    goods = [(f"L{n + 1}", rng.choice([*rates]), rng.randint(300, 9000)) for n in range(9)]
    lines = "".join(
        f'  <line id="{name}" hs="{hs}"><duty>{value * rates[hs] / 100:.2f}</duty></line>\n'
        for name, hs, value in goods
    )
    key = f'<declaration currency="EUR">\n{lines}</declaration>\n'
    return {
        "input/invoice.csv": delimited([("line", "hs", "value_eur"), *goods]),
        "input/duty_rates.csv": delimited([("hs", "percent"), *rates.items()]),
        "reference/key.xml": key,
        "output_test_pos/declaration.xml": key,
    }


CUSTOMS = Sample(
    "customs declaration",
    """Work out the import duty on $IN/invoice.csv at the rates in $IN/duty_rates.csv.
    Write well-formed XML to $OUT/declaration.xml: a root `declaration` with currency="EUR", and in
    it one `line` for each invoice line, in any order, with the attributes `id` and `hs` (the tariff
    code exactly as invoiced) and one child `duty`, the amount to the cent.""",
    HELPERS
    + """
want = {line.get("id"): line for line in ET.fromstring(await ref("key.xml"))}
try:
    root = ET.fromstring(await raw("declaration.xml"))
except (ET.ParseError, ValueError, LookupError):
    return [0.0]
lines = root.findall("line")
got = {line.get("id"): line for line in lines}
if root.tag != "declaration" or root.get("currency") != "EUR":
    return [0.0]
if len(lines) != len(got) or set(got) != set(want):
    return [0.0]
right = sum(
    got[k].get("hs") == line.get("hs")
    and len(got[k].findall("duty")) == 1
    and near(got[k].findtext("duty"), line.findtext("duty"), 0.005)
    for k, line in want.items()
)
return [right / len(want)]
""",
    customs,
    imports="import xml.etree.ElementTree as ET",
)


def database(tables: dict[str, list[Any]]) -> bytes:
    with closing(sqlite3.connect(":memory:")) as db:
        for shape, rows in tables.items():
            db.execute(f"CREATE TABLE {shape}")
            db.executemany(f"INSERT INTO {shape.split('(')[0]} VALUES (?, ?, ?)", rows)
        db.commit()
        return db.serialize()


ITEMS = [f"BRG-{6200 + n}" for n in range(14)]
MOVES = [(n, ITEMS[n % 14], Random(n).randint(-9, 20) + 60 * (n < 14)) for n in range(70)]
COUNTS = [(sku, sum(q for _, s, q in MOVES if s == sku)) for sku in ITEMS]
STOCK = [(sku, count, "reorder" if count < 88 else "ok") for sku, count in COUNTS]
LEDGER = {"movements(id INTEGER, sku TEXT, quantity INTEGER)": MOVES}
RESULT = {"stock(sku TEXT, on_hand INTEGER, status TEXT)": STOCK}
WAREHOUSE = Sample(
    "stock position",
    """$IN/ledger.sqlite holds every signed stock movement of a bearing store. Create the SQLite
    database $OUT/stock.sqlite with a table `stock` that has one row for each item: sku, on_hand
    and status, which is "reorder" below 88 units and "ok" otherwise.""",
    HELPERS
    + """
want = keyed(records(await ref("key.csv")), "sku")
with tempfile.TemporaryDirectory() as folder:
    with open(f"{folder}/answer.db", "wb") as file:
        file.write(await raw("stock.sqlite"))
    db = sqlite3.connect(f"{folder}/answer.db")
    try:
        rows = db.execute("SELECT sku, on_hand, status FROM stock").fetchall()
    except (sqlite3.Error, ValueError):
        return [0.0]
    finally:
        db.close()
got = {row[0]: row for row in rows}
if len(rows) != len(want) or set(got) != set(want):
    return [0.0]
right = sum(near(got[k][1], w["on_hand"]) and got[k][2] == w["status"] for k, w in want.items())
return [right / len(want)]
""",
    lambda _: {
        "input/ledger.sqlite": database(LEDGER),
        "reference/key.csv": delimited([("sku", "on_hand", "status"), *STOCK]),
        "output_test_pos/stock.sqlite": database(RESULT),
    },
    imports="import sqlite3, tempfile",
)

KEY = str(assets("base")["reference/key.csv"])
SAMPLES = [
    ASSETS,
    ASSETS.changed(
        "scored over the rows handed in",
        WRONG,
        ("if set(got) != set(want):", "if not got or not set(got) <= set(want):"),
        ("for k in want)\nreturn [right / len(want)]", "for k in got)\nreturn [right / len(got)]"),
    ),
    ASSETS.changed(
        "score rounded to a tenth", WRONG, ("[right / len(want)]", "[round(right / len(want), 1)]")
    ),
    ASSETS.changed("register order needed", STRICT, ("set(got) != set(want)", "[*got] != [*want]")),
    ASSETS.changed(
        "ledger export left in",
        LEAK,
        files={"input/exports/gl_upload.txt": KEY.replace(",", "|").split("\n", 1)[1]},
    ),
    FREIGHT,
    FREIGHT.changed(
        "zone of a shipment unread", WRONG, (' and word(got[k].get("zone")) == row["zone"]', "")
    ),
    FREIGHT.changed(
        "sheets taken by position", STRICT, ("book[title]", 'book.worksheets[title == "Zones"]')
    ),
    FREIGHT.changed(
        "absent sheet has no errors",
        FREE,
        ("set(got) == set(want) and", "len(got) in (0, len(want)) and set(got) <= set(want) and"),
        ("for k, row in want.items()", "for k, row in want.items() if k in got"),
    ),
    FREIGHT.changed("tariff renamed", MISSING, ("$IN/tariff.xlsx", "$IN/tariff_2026.xlsx")),
    CUSTOMS,
    CUSTOMS.changed(
        "currency only present",
        WRONG,
        ('root.get("currency") != "EUR"', 'not root.get("currency")'),
    ),
    CUSTOMS.changed(
        "amounts compared as text",
        STRICT,
        (
            'near(got[k].findtext("duty"), line.findtext("duty"), 0.005)',
            'got[k].findtext("duty") == line.findtext("duty")',
        ),
    ),
    CUSTOMS.changed("currency never asked for", UNTOLD, (' with currency="EUR"', "")),
    CUSTOMS.changed(
        "bad XML not caught", CRASH, ("ET.ParseError, ValueError", "OSError, ValueError")
    ),
    WAREHOUSE,
    WAREHOUSE.changed("duplicate rows collapse", WRONG, ("len(rows) != len(want) or ", "")),
    WAREHOUSE.changed(
        "marks for the schema",
        FREE,
        ("set(want):\n    return [0.0]", "set(want):\n    return [0.25]"),
        ("[right / len(want)]", "[0.25 + 0.75 * right / len(want)]"),
    ),
    WAREHOUSE.changed(
        "result table in the ledger",
        LEAK,
        files={"input/ledger.sqlite": database(LEDGER | {"tmp_rollup(a, b, c)": STOCK})},
    ),
    WAREHOUSE.changed("score in percent", RANGE, ("[right / len", "[100 * right / len")),
]
