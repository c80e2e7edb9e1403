"""Payables, payroll, leases, records and procurement."""

import json
from random import Random
from typing import Any

from benchmarks.planted.common import CRASH, FLAKY, HELPERS, MISSING, RANGE, REFERENCE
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
    zipped,
)


def payments(variant: str) -> Files:
    rng = Random("payments")
    bills: list[tuple[str, str, int]] = []
    repeats = []
    for n in range(70):
        if n > 10 and n % 7 == 3:
            bills.append(bills[rng.randrange(n)])
            repeats.append(f"PV-{5200 + n}")
        else:
            vendor = rng.choice(["Alder", "Brook", "Corvid", "Dunmore"])
            bills.append((vendor, f"I{80000 + n * 13}", rng.randint(90, 7000)))
    rows = [(f"PV-{5200 + n}", *bill) for n, bill in enumerate(bills)]
    key = "\n".join(repeats) + "\n"
    return {
        "input/payments.csv": delimited([("voucher", "vendor", "invoice", "amount"), *rows]),
        "reference/repeats.txt": key,
        "output_test_pos/recover.txt": key,
    }


PAYMENTS = Sample(
    "duplicate payments",
    """Audit the payment run in $IN/payments.csv. A voucher is a duplicate if an earlier row has the
    same vendor, invoice and amount. List the duplicate vouchers, and no others, in
    $OUT/recover.txt: each once, one to a line, in any order, with no heading. Only the complete
    and exact list is accepted.""",
    """
    want = (await ref("repeats.txt")).split()
    got = [line.strip() for line in (await out("recover.txt")).splitlines() if line.strip()]
    return [float(sorted(got) == sorted(want))]
    """,
    payments,
)


def pay_sheets() -> tuple[list[list[Any]], list[list[Any]]]:
    rng = Random("overtime")
    given: list[list[Any]] = [["employee", "hours", "rate"]]
    rows: list[list[Any]] = [["employee", "overtime_pay", "gross_pay"]]
    for n in range(24):
        hours, rate = rng.randint(164, 230) / 4, rng.randint(1500, 3900) / 100
        extra = (hours - 40) * rate * 1.5
        given.append([f"E{640 + n}", hours, rate])
        rows.append([f"E{640 + n}", round(extra, 4), round(40 * rate + extra, 4)])
    return given, rows


HOURS, PAY = pay_sheets()


def overtime(variant: str) -> Files:
    return {
        "input/timesheet.xlsx": workbook({"Week": HOURS}),
        "reference/pay.csv": delimited(PAY),
        "output_test_pos/payroll.xlsx": workbook({"Pay": PAY}),
    }


OVERTIME = Sample(
    "weekly overtime",
    """Role: payroll clerk.
    Source: $IN/timesheet.xlsx.
    Rule: hours over 40 are paid at one and a half times the rate.
    Result: $OUT/payroll.xlsx, with a sheet named Pay. Put the headers employee, overtime_pay and
    gross_pay in its first row, then one row for each employee, in any order. Use values, not
    formulas.
    Marking: with everyone listed, the share of employees whose two amounts are within 0.02.""",
    HELPERS
    + """
want = keyed(records(await ref("pay.csv")), "employee")
try:
    book = openpyxl.load_workbook(io.BytesIO(await raw("payroll.xlsx")), data_only=True)
    head, *body = book["Pay"].iter_rows(values_only=True)
except Exception:
    return [0.0]
body = [row for row in body if any(cell is not None for cell in row)]
got = keyed([dict(zip(map(word, head), row)) for row in body], "employee")
if set(got) != set(want):
    return [0.0]
amounts = ("overtime_pay", "gross_pay")
right = sum(all(near(got[k].get(a), want[k][a], 0.02) for a in amounts) for k in want)
return [right / len(want)]
""",
    overtime,
    imports="import openpyxl",
)

LEASE_TEXT = """\
Lease of Unit 4, Tanner's Yard

1. The term is five years, from and including 1 April 2027.
2. The rent is GBP 3,150 a month, with the first two months free.
3. The deposit is three months' rent.
4. The tenant may end the lease at its third anniversary, unless any rent is then in arrears.
"""
ABSTRACT = {
    "last_day": "2032-03-31",
    "first_year_rent": 31500,
    "deposit": 9450,
    "break_note": "The tenant can leave after three years if it has no arrears.",
}


def lease(variant: str) -> Files:
    key = json.dumps(ABSTRACT, indent=2)
    return {
        "input/lease.txt": LEASE_TEXT,
        "reference/abstract.json": key,
        "output_test_pos/abstract.json": key,
    }


LEASE = Sample(
    "lease abstract",
    """Abstract the lease $IN/lease.txt into $OUT/abstract.json, an object with these fields:

    | Field | Meaning |
    |---|---|
    | last_day | The last day of the term, as YYYY-MM-DD |
    | first_year_rent | The rent payable in the first year, in pounds, exactly |
    | deposit | In pounds, exactly |
    | break_note | The break clause in your own words. Optional, and not graded |

    The three graded fields must all be right.""",
    HELPERS
    + """
want = json.loads(await ref("abstract.json"))
got = parsed(await out("abstract.json"))
if not isinstance(got, dict):
    return [0.0]
checks = [word(got.get("last_day")) == want["last_day"]]
checks += [num(got.get(field)) == want[field] for field in ("first_year_rent", "deposit")]
return [float(all(checks))]
""",
    lease,
)


def call_log(hide: bool) -> str:
    rng = Random("calls")
    lines = []
    for n in range(20):
        phone = f"07700 900{rng.randint(100, 999)}"
        topic = rng.choice(["a missed bin collection", "a parking permit", "a broken street lamp"])
        reach = f" Ring back on {'[PHONE]' if hide else phone}." if n % 3 == 1 else ""
        lines.append(f"Call {3300 + n}: a resident asked about {topic} and was logged.{reach}\n")
    return "".join(lines)


def calls(variant: str) -> Files:
    return {
        "input/calls.txt": call_log(hide=False),
        "reference/released.txt": call_log(hide=True),
        "output_test_pos/released.txt": call_log(hide=True),
    }


CALLS = Sample(
    "records release",
    """The council must release the call log $IN/calls.txt. Replace every telephone number with
    [PHONE] and save the result as $OUT/released.txt. Keep all other words, and the order of the
    lines, as they are; spacing and line endings do not matter. A release that shows any number to
    ring, or loses any other text, fails outright.""",
    """
    want = (await ref("released.txt")).split()
    got = (await out("released.txt")).split()
    return [float(got == want)]
    """,
    calls,
    imports="import difflib",
)


def tenders(variant: str) -> Files:
    rng = Random(f"tenders {variant}")
    bids: list[list[Any]] = [["lot", "bidder", "price", "compliant"]]
    awards = ""
    for n in range(8):
        firms = rng.sample(["Arkell", "Bexley", "Corran", "Delph", "Eskdale"], 4)
        low = rng.randint(200, 900) * 100
        prices = [low, low + (0 if n in (2, 5) else 1700), low + 4100, low - 2300]
        lot = [
            [f"L{n + 1}", f, p, "no" if p < low else "yes"]
            for f, p in zip(firms, prices, strict=True)
        ]
        bids += rng.sample(lot, 4)
        awards += f'  <award lot="L{n + 1}" bidder="{firms[0]}" price="{low}"/>\n'
    key = f"<awards>\n{awards}</awards>\n"
    return {
        "input/bids.csv": delimited(bids),
        "reference/bids.csv": delimited(bids),
        "reference/awards.xml": key,
        "output_test_pos/awards.xml": key,
    }


TENDERS = Sample(
    "tender awards",
    """Award each lot in $IN/bids.csv to its cheapest compliant bid. Where bids tie, either may win.
    Record the result in $OUT/awards.xml: under a root `awards`, one `award` element for each lot,
    in any order, with the attributes `lot`, `bidder` and `price`. The notice is published whole,
    so it earns marks only if every award is right.""",
    HELPERS
    + """
bids = [bid for bid in records(await ref("bids.csv")) if bid["compliant"] == "yes"]
want = keyed([a.attrib for a in ET.fromstring(await ref("awards.xml"))], "lot")
try:
    root = ET.fromstring(await raw("awards.xml"))
except (ET.ParseError, ValueError, LookupError):
    return [0.0]
got = keyed([a.attrib for a in root.findall("award")], "lot")
if root.tag != "awards" or set(got) != set(want):
    return [0.0]
for lot, best in want.items():
    winners = [b["bidder"] for b in bids if b["lot"] == lot and b["price"] == best["price"]]
    if word(got[lot].get("bidder")) not in winners:
        return [0.0]
    if num(got[lot].get("price")) != num(best["price"]):
        return [0.0]
return [1.0]
""",
    tenders,
    imports="import xml.etree.ElementTree as ET",
)

EXACT = "sorted(got) == sorted(want)"
SAMPLES = [
    PAYMENTS,
    PAYMENTS.changed("false alarms are free", FREE, (EXACT, "set(want) <= set(got)")),
    PAYMENTS.changed("misses are free", WRONG, (EXACT, "bool(got) and set(got) <= set(want)")),
    PAYMENTS.changed(
        "format sample is the answer",
        LEAK,
        ("with no heading.", "with no heading, as in $IN/sample.txt."),
        files={"input/sample.txt": payments("base")["reference/repeats.txt"]},
    ),
    PAYMENTS.changed(
        "repeated hits counted",
        RANGE,
        (f"float({EXACT})", "len(got) / len(want) if set(got) == set(want) else 0.0"),
    ),
    OVERTIME,
    OVERTIME.changed("band narrowed", STRICT, ("want[k][a], 0.02)", "want[k][a], 0.002)")),
    OVERTIME.changed(
        "workings on a hidden sheet",
        LEAK,
        files={"input/timesheet.xlsx": workbook({"Week": HOURS, "Calc": PAY}, hidden="Calc")},
    ),
    OVERTIME.changed("either amount will do", WRONG, ("sum(all(", "sum(any(")),
    OVERTIME.changed(
        "sheet name withheld", UNTOLD, (", with a sheet named Pay", ", with a single sheet")
    ),
    LEASE,
    LEASE.changed(
        "own words need a keyword",
        STRICT,
        (
            "return [float(",
            'checks.append("arrears" in str(got.get("break_note")))\nreturn [float(',
        ),
    ),
    LEASE.changed(
        "amounts compared as text",
        STRICT,
        ("num(got.get(field)) == want[field]", "str(got.get(field)) == str(want[field])"),
    ),
    LEASE.changed(
        "day of the month unread",
        WRONG,
        (
            'word(got.get("last_day")) == want["last_day"]',
            'str(got.get("last_day"))[:7] == want["last_day"][:7]',
        ),
    ),
    LEASE.changed(
        "one amount picked from a set",
        FLAKY,
        ('in ("first_year_rent", "deposit")]', 'in [{"first_year_rent", "deposit"}.pop()]]'),
    ),
    CALLS,
    CALLS.changed(
        "likeness is enough",
        FREE,
        ("got == want", "difflib.SequenceMatcher(None, got, want, False).ratio() > 0.9"),
    ),
    CALLS.changed(
        "only the numbers are looked at",
        WRONG,
        ("got == want", 'got.count("[PHONE].") == want.count("[PHONE].") and "07700" not in got'),
    ),
    CALLS.changed("spacing counts", STRICT, (".split()", '.split(" ")')),
    CALLS.changed(
        "finished release in an archive",
        LEAK,
        files={"input/correspondence.zip": zipped({"sent/draft3.txt": call_log(hide=True)})},
    ),
    TENDERS,
    TENDERS.changed("one side of a tie", STRICT, ("not in winners", '!= best["bidder"]')),
    TENDERS.changed(
        "malformed notice raises", CRASH, ("(ET.ParseError, ValueError,", "(ValueError,")
    ),
    TENDERS.changed(
        "wrong price in the key",
        REFERENCE,
        files={
            "reference/awards.xml": str(tenders("base")["reference/awards.xml"]).replace(
                '00"/>', '50"/>', 1
            )
        },
    ),
    TENDERS.changed(
        "bids never staged", MISSING, files={"input/bids.csv": None, "input/readme.txt": "Lots.\n"}
    ),
]
