"""Recalls, freight, fixed assets, customs and legal deadlines."""

import json
from datetime import date, timedelta
from random import Random
from typing import Any

from benchmarks.planted.common import CRASH, FLAKY, HELPERS, MISSING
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


def recall(variant: str) -> Files:
    rng = Random("recall")
    rows = [
        (f"LOT-{7100 + n * 3}", rng.choice(["M1", "M2", "M3"]), rng.randint(66, 79))
        for n in range(80)
    ]
    key = "".join(f"{lot}\n" for lot, line, heat in rows if line != "M3" and heat < 70)
    return {
        "input/batches.tsv": delimited([("lot", "line", "core_temp_c"), *rows], "\t"),
        "reference/withdraw.txt": key,
        "output_test_pos/withdraw.txt": key,
    }


RECALL = Sample(
    "product recall",
    """From Quality: any lot in $IN/batches.tsv made on line M1 or M2 with a core temperature
    below 70 C must come off the shelves. Write those lot codes to $OUT/withdraw.txt, one per line,
    no header, in whatever order you like. Withdrawing a good lot is as bad as missing an unsafe
    one: either mistake fails the job.""",
    """
    want = set((await ref("withdraw.txt")).split())
    got = [line.strip() for line in (await out("withdraw.txt")).splitlines() if line.strip()]
    return [float(len(got) == len(want) and set(got) == want)]
    """,
    recall,
)


def freight(variant: str) -> Files:
    rng = Random("freight")
    quotes: list[tuple[str, str, float]] = []
    awards = []
    for n in range(14):
        carriers = rng.sample(["Harrow", "Kestrel", "Norland", "Tamar"], 4)
        prices = sorted(p / 2 for p in rng.sample(range(900, 4000), 4))
        if n % 5 == 2:
            prices[1] = prices[0]
        lane = sorted((f"L{n + 21}", c, p) for c, p in zip(carriers, prices, strict=True))
        quotes += lane
        awards.append(min(lane, key=lambda quote: quote[2]))
    head = ("lane", "carrier", "price")
    key = delimited([head, *awards])
    return {
        "input/quotes.csv": delimited([head, *quotes]),
        "reference/quotes.csv": delimited([head, *quotes]),
        "reference/awards.csv": key,
        "output_test_pos/awards.csv": key,
    }


FREIGHT = Sample(
    "freight tender",
    """1. Read the carriers' bids in $IN/quotes.csv.
2. Award each lane to a carrier with the lowest price on it.
3. Save $OUT/awards.csv with the header lane,carrier,price: one row per lane and no other rows.

Prices must be right to within 0.01. The award is marked as a whole.""",
    HELPERS
    + """
bids = {(q["lane"], q["carrier"]): q["price"] for q in records(await ref("quotes.csv"))}
want = keyed(records(await ref("awards.csv")), "lane")
got = keyed(records(await out("awards.csv")), "lane")
if set(got) != set(want):
    return [0.0]
for lane, best in want.items():
    row = got[lane]
    if not near(bids.get((lane, row.get("carrier"))), best["price"]):
        return [0.0]
    if not near(row.get("price"), best["price"], 0.01):
        return [0.0]
return [1.0]
""",
    freight,
)


def asset_sheets() -> tuple[list[list[Any]], list[list[Any]]]:
    rng = Random("assets")
    given: list[list[Any]] = [["asset", "cost", "salvage", "life_years", "years_used"]]
    rows: list[list[Any]] = [["asset", "annual_charge", "book_value"]]
    for n in range(18):
        cost, salvage = rng.randint(9000, 88000), rng.randint(300, 2500)
        life, used = rng.randint(6, 13), rng.randint(1, 5)
        charge = (cost - salvage) / life
        given.append([f"FA{n + 501}", cost, salvage, life, used])
        rows.append([f"FA{n + 501}", round(charge, 4), round(cost - used * charge, 4)])
    return given, rows


REGISTER, SCHEDULE = asset_sheets()


def assets(variant: str) -> Files:
    return {
        "input/register.xlsx": workbook({"Register": REGISTER}),
        "reference/schedule.csv": delimited(SCHEDULE),
        "output_test_pos/schedule.xlsx": workbook({"FY_Schedule": SCHEDULE}),
    }


ASSETS = Sample(
    "depreciation",
    """Year-end close. Depreciate the assets in $IN/register.xlsx on a straight line down to salvage
    value. On the first sheet of $OUT/schedule.xlsx put the headings asset, annual_charge and
    book_value in row 1, then one row for each asset and nothing else. Book value is after the years
    used. Enter values, not formulas. Each amount must be within 0.05, or the schedule fails.""",
    HELPERS
    + """
want = keyed(records(await ref("schedule.csv")), "asset")
content = await raw("schedule.xlsx")
try:
    book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    head, *body = [r for r in book.worksheets[0].values if any(c is not None for c in r)]
except Exception:
    return [0.0]
got = keyed([dict(zip(map(word, head), r)) for r in body], "asset")
if set(got) != set(want):
    return [0.0]
fields = ("annual_charge", "book_value")
return [float(all(misses == 0 for misses in (
    sum(not near(got[a].get(f), want[a][f], 0.05) for f in fields) for a in want
)))]
""",
    assets,
    imports="import openpyxl",
)


def customs(variant: str) -> Files:
    rng = Random("customs")
    rates = {"8471": 2.5, "6109": 12.0, "9403": 5.6, "4202": 9.7}
    goods = [
        (
            f"G{n + 61}",
            rng.choice(list(rates)),
            rng.randint(800, 30000),
            rng.choice(["VN", "TR", "MX", "IN"]),
        )
        for n in range(11)
    ]
    items = "".join(
        f'  <item id="{name}"><origin>{origin}</origin>'
        f"<duty>{value * rates[code] / 100:.3f}</duty></item>\n"
        for name, code, value, origin in goods
    )
    key = f"<declaration>\n{items}</declaration>\n"
    return {
        "input/goods.csv": delimited([("id", "heading", "value", "origin"), *goods]),
        "input/tariff.json": json.dumps(rates),
        "reference/entry.xml": key,
        "output_test_pos/entry.xml": key,
    }


CUSTOMS = Sample(
    "customs entry",
    """Prepare the import entry for $IN/goods.csv. Duty is the value times the percentage that
    $IN/tariff.json gives for the heading. The broker's system reads $OUT/entry.xml: a root element
    `declaration`, holding one `item` per line of goods, in any order. Each has the attribute `id`
    and the child elements `origin` (the country code) and `duty` (tolerance: 0.02). Any wrong
    origin or duty, or any missing or extra item, gets the entry refused.""",
    HELPERS
    + """
def items(root):
    return keyed([
        {"id": i.get("id"), "origin": word(i.findtext("origin")), "duty": i.findtext("duty")}
        for i in root.findall("item")
    ], "id")

want = items(ET.fromstring(await ref("entry.xml")))
content = await raw("entry.xml")
try:
    root = ET.fromstring(content)
except (ET.ParseError, ValueError, LookupError):
    return [0.0]
got = items(root)
if root.tag != "declaration" or set(got) != set(want):
    return [0.0]
origins = all(got[k]["origin"] == want[k]["origin"] for k in want)
duties = all(near(got[k]["duty"], want[k]["duty"], 0.02) for k in want)
return [float(origins and duties)]
""",
    customs,
    imports="import xml.etree.ElementTree as ET",
)


def docket(variant: str) -> Files:
    rng = Random("docket")
    given, lines = [("matter", "served", "days")], []
    for n in range(16):
        served = date(2025, 2, 3) + timedelta(rng.randrange(200))
        days = rng.choice([10, 20, 30, 45])
        due = served + timedelta(days)
        while due.weekday() > 4:
            due += timedelta(1)
        given.append((f"CV-{n + 880}", str(served), str(days)))
        lines.append(json.dumps({"matter": f"CV-{n + 880}", "due": str(due)}) + "\n")
    key = "".join(lines)
    return {
        "input/service.csv": delimited(given),
        "reference/docket.jsonl": key,
        "output_test_pos/docket.jsonl": key,
    }


DOCKET = Sample(
    "response deadlines",
    """Please calendar every matter in $IN/service.csv. A response is due the stated number
    of calendar days after service; a Saturday or Sunday rolls to Monday. Disregard holidays.
    Produce $OUT/docket.jsonl, one JSON object per line with the keys "matter" and "due"
    (YYYY-MM-DD), exactly one for each matter. Your score is the share of dates that are right.""",
    HELPERS
    + """
def load_lines(text):
    return keyed([parsed(line) for line in text.splitlines() if line.strip()], "matter")

want = load_lines(await ref("docket.jsonl"))
got = load_lines(await out("docket.jsonl"))
if set(got) - set(want):
    return [0.0]
matters = sorted(want)
right = sum(word(dig(got, m, "due")) == want[m]["due"] for m in matters)
return [right / len(matters)]
""",
    docket,
)

EXACT = "float(len(got) == len(want) and set(got) == want)"
SAMPLES = [
    RECALL,
    RECALL.changed("recall alone", FREE, (EXACT, "float(want <= set(got))")),
    RECALL.changed("precision alone", WRONG, (EXACT, "float(bool(got) and set(got) <= want)")),
    RECALL.changed(
        "split on bare newlines",
        STRICT,
        (
            'line.strip() for line in (await out("withdraw.txt")).splitlines()',
            'line for line in (await out("withdraw.txt")).split("\\n")',
        ),
    ),
    RECALL.changed(
        "prompt names another folder", STRICT, ("$OUT/withdraw.txt", "$OUT/recall/withdraw.txt")
    ),
    FREIGHT,
    FREIGHT.changed(
        "one of two tied bids",
        STRICT,
        (
            'not near(bids.get((lane, row.get("carrier"))), best["price"])',
            'row.get("carrier") != best["carrier"]',
        ),
    ),
    FREIGHT.changed(
        "price compared as text",
        STRICT,
        ('not near(row.get("price"), best["price"], 0.01)', 'row.get("price") != best["price"]'),
    ),
    FREIGHT.changed(
        "any bidder will do",
        WRONG,
        (
            'not near(bids.get((lane, row.get("carrier"))), best["price"])',
            '(lane, row.get("carrier")) not in bids',
        ),
    ),
    FREIGHT.changed(
        "every bid can be listed",
        FREE,
        (
            'got = keyed(records(await out("awards.csv")), "lane")',
            'rows = sorted(records(await out("awards.csv")), key=lambda r: '
            '-num(r.get("price")))\ngot = {r.get("lane"): r for r in rows}',
        ),
    ),
    ASSETS,
    ASSETS.changed(
        "author's own sheet name", UNTOLD, ("book.worksheets[0]", 'book["FY_Schedule"]')
    ),
    ASSETS.changed(
        "workings on a hidden sheet",
        LEAK,
        files={
            "input/register.xlsx": workbook(
                {"Register": REGISTER, "Tie-out": SCHEDULE}, hidden="Tie-out"
            )
        },
    ),
    ASSETS.changed("one right amount per row", WRONG, ("misses == 0", "misses < len(fields)")),
    ASSETS.changed(
        "marks for opening",
        FREE,
        (
            "if set(got) != set(want):\n    return [0.0]",
            "if set(got) != set(want):\n    return [0.25]",
        ),
    ),
    CUSTOMS,
    CUSTOMS.changed(
        "key compared with itself",
        WRONG,
        ('got[k]["origin"] == want[k]["origin"]', 'want[k]["origin"] == want[k]["origin"]'),
    ),
    CUSTOMS.changed(
        "only the total duty",
        WRONG,
        (
            'all(near(got[k]["duty"], want[k]["duty"], 0.02) for k in want)',
            'near(*(sum(num(i["duty"]) for i in d.values()) for d in (got, want)), '
            "0.02 * len(want))",
        ),
    ),
    CUSTOMS.changed(
        "wrong exception caught",
        CRASH,
        ("(ET.ParseError, ValueError, LookupError)", "(ValueError, LookupError)"),
    ),
    CUSTOMS.changed(
        "tariff staged with the key",
        MISSING,
        files={
            "input/tariff.json": None,
            "reference/tariff.json": customs("base")["input/tariff.json"],
        },
    ),
    DOCKET,
    DOCKET.changed(
        "slice drops a digit",
        WRONG,
        (
            'word(dig(got, m, "due")) == want[m]["due"]',
            'str(dig(got, m, "due"))[:9] == want[m]["due"][:9]',
        ),
    ),
    DOCKET.changed(
        "random sample of matters",
        FLAKY,
        ("matters = sorted(want)", "matters = random.SystemRandom().sample(sorted(want), 10)"),
    ),
    DOCKET.changed(
        "cached mark is believed",
        FREE,
        (
            "matters = sorted(want)",
            'cached = num(dig(parsed(await out("grade.json")), "score"))\n'
            "if 0 <= cached <= 1:\n    return [cached]\nmatters = sorted(want)",
        ),
    ),
    DOCKET.changed(
        "prompt names another input folder",
        MISSING,
        ("$IN/service.csv", "$IN/matters/service_log.csv"),
    ),
]
