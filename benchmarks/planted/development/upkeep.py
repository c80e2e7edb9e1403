"""Maintenance, retail systems, haulage, reporting and broadcasting."""

import json
from random import Random

from benchmarks.planted.common import CRASH, HELPERS, LOAD, REFERENCE, TIMEOUT
from benchmarks.planted.sample import FREE, LEAK, STRICT, UNTOLD, WRONG, Files, Sample, delimited

FAULTS = {
    "WO-311": ("cavitation", "Sounds like gravel; suction pressure is low and the flow swings."),
    "WO-312": ("misalignment", "Strong axial vibration at twice running speed; coupling is hot."),
    "WO-313": ("seal leak", "Product drips steadily from the gland; vibration is normal."),
    "WO-314": ("bearing wear", "Peaks at the outer race frequency; metal flakes in the grease."),
    "WO-315": ("imbalance", "One radial peak at running speed, since a vane was chipped."),
}


def pumps(variant: str) -> Files:
    key = "".join(f"{order}: {cause}\n" for order, (cause, _) in FAULTS.items())
    return {
        "input/orders.txt": "".join(f"{order}\n{note}\n\n" for order, (_, note) in FAULTS.items()),
        "reference/causes.txt": key,
        "output_test_pos/diagnosis.txt": key,
    }


PUMPS = Sample(
    "pump diagnosis",
    """You are the plant's reliability engineer. Diagnose each work order in $IN/orders.txt.
    The possible causes are bearing wear, blocked strainer, cavitation, imbalance, loose footing,
    misalignment and seal leak. In $OUT/diagnosis.txt write one line for each order, in any order,
    as `<order>: <cause>`. Name exactly one cause and add nothing else. Upper or lower case is fine.
    All the diagnoses must be right to pass.""",
    """
    def read(text):
        lines = [line.partition(":") for line in text.lower().splitlines() if line.strip()]
        return sorted((order.strip(), " ".join(cause.split())) for order, _, cause in lines)

    want, text = read(await ref("causes.txt")), await out("diagnosis.txt")
    got = read(text)
    same = [order for order, _ in got] == [order for order, _ in want]
    return [float(same and all(g == w for (_, g), (_, w) in zip(got, want)))]
    """,
    pumps,
)

PROGRAM = """\
import sys

for code in sys.stdin.read().split():
    total = sum(int(digit) * (3, 1)[n % 2] for n, digit in enumerate(reversed(code)))
    print(code + str(-total % 10))
"""


def barcode_cases(seed: str, count: int) -> dict[str, list[str]]:
    rng = Random(seed)
    codes = ["".join(rng.choices("0123456789", k=rng.choice([7, 11, 12]))) for _ in range(count)]
    totals = [3 * sum(map(int, c[::-2])) + sum(map(int, c[-2::-2])) for c in codes]
    return {"given": codes, "full": [c + str(-t % 10) for c, t in zip(codes, totals, strict=True)]}


def barcodes(variant: str) -> Files:
    return {
        "input/examples.json": json.dumps(barcode_cases("shown", 4)),
        "reference/cases.json": json.dumps(barcode_cases("hidden", 60)),
        "output_test_pos/complete.py": PROGRAM,
    }


BARCODES = Sample(
    "barcode check digits",
    """Our label printer needs a filter. Write $OUT/complete.py, in Python 3 with the standard
    library alone. It reads barcodes of 7, 11 or 12 digits from standard input, one to a line, and
    prints each with its GS1 check digit appended, in the same order, and nothing else.
    $IN/examples.json shows a few. We will run it on other barcodes: it must get them all right,
    within 5 seconds.""",
    """
    cases = json.loads(await ref("cases.json"))
    feed = "".join(code + "\\n" for code in cases["given"]).encode()
    files = {"complete.py": await raw("complete.py")}
    done = await session.run_isolated("python3 complete.py", files=files, stdin=feed, timeout=5)
    printed = done["stdout"].split()
    return [float(not done["timed_out"] and printed == cases["full"])]
    """,
    barcodes,
)

ROADS = [
    ("Ashby", "Brigg", 34),
    ("Ashby", "Colne", 41),
    ("Ashby", "Dent", 29),
    ("Brigg", "Eyam", 52),
    ("Colne", "Eyam", 45),
    ("Dent", "Frome", 77),
    ("Colne", "Frome", 58),
    ("Eyam", "Goole", 27),
    ("Frome", "Goole", 31),
    ("Goole", "Hythe", 38),
    ("Frome", "Hythe", 66),
]


def haulage(variant: str) -> Files:
    plan = {"stops": ["Ashby", "Brigg", "Eyam", "Goole", "Hythe"], "km": 151}
    return {
        "input/roads.csv": delimited([("from", "to", "km"), *ROADS]),
        "reference/network.json": json.dumps({"roads": ROADS, "best": plan}),
        "output_test_pos/route.json": json.dumps(plan),
    }


HAULAGE = Sample(
    "abnormal load route",
    """A transformer must go from Ashby to Hythe on the cleared roads in $IN/roads.csv, which all
    run both ways. Find a shortest route. Write $OUT/route.json with `stops` (the towns in order of
    travel, both ends included) and `km` (its exact length).""",
    HELPERS
    + """
network = json.loads(await ref("network.json"))
roads = {frozenset((a, b)): km for a, b, km in network["roads"]}
plan, best = parsed(await out("route.json")), network["best"]
stops = dig(plan, "stops")
if not isinstance(stops, list) or not all(isinstance(stop, str) for stop in stops):
    return [0.0]
if stops[:1] != ["Ashby"] or stops[-1:] != ["Hythe"]:
    return [0.0]
length = sum(roads.get(frozenset(leg), math.inf) for leg in zip(stops, stops[1:]))
return [float(length == best["km"] and num(plan.get("km")) == best["km"])]
""",
    haulage,
)

QUERY = """\
SELECT member, SUM(fine_pence) AS owed
FROM loans
WHERE paid_on IS NULL
GROUP BY member;
"""


def loans_dump(seed: str) -> str:
    rng = Random(seed)
    lines = ["CREATE TABLE loans (id INTEGER, member TEXT, fine_pence INTEGER, paid_on TEXT);"]
    for n in range(60):
        paid = rng.choice(["NULL", f"'2026-05-{rng.randint(10, 28)}'"])
        values = f"{n}, 'M{rng.randint(100, 114)}', {rng.randint(1, 12) * 35}, {paid}"
        lines.append(f"INSERT INTO loans VALUES ({values});")
    return "\n".join(lines) + "\n"


def fines(variant: str) -> Files:
    return {
        "input/branch.sql": loans_dump("shown"),
        "reference/branch.sql": loans_dump("hidden"),
        "reference/query.sql": QUERY,
        "output_test_pos/owed.sql": QUERY,
    }


FINES = Sample(
    "library fines",
    """Ticket LIB-88. The dump $IN/branch.sql holds one branch's loans; a fine is unpaid while
    paid_on is null. Put one SQLite SELECT statement in $OUT/owed.sql that gives a row for each
    member with unpaid fines: first the member, then the total owed in pence. Column names and row
    order are up to you. It must work on any branch's data, and we will try it on another's.""",
    """
    dump, model = await ref("branch.sql"), await ref("query.sql")

    def run(query):
        db = sqlite3.connect(":memory:")
        db.executescript(dump + "PRAGMA query_only = ON;")
        steps = itertools.count()
        db.set_progress_handler(lambda: next(steps) > 2000, 1000)
        return collections.Counter(db.execute(query).fetchmany(1000))

    want = run(model)
    try:
        got = run(await out("owed.sql"))
    except (sqlite3.Error, sqlite3.Warning, ValueError):
        return [0.0]
    return [float(got == want)]
    """,
    fines,
    imports="import collections, itertools, sqlite3",
)

SPEECH = [
    "The tide turns just after six.",
    "We have an hour to lift the pots.",
    "My father fished this same reef.",
    "There were thirty boats then.",
    "Now there are four.",
    "The small ones go back.",
    "That is next year's living.",
    "Hold the line, it's coming up.",
]


def cues(shift: int) -> str:
    def stamp(ms: int) -> str:
        return f"00:{ms // 60000:02}:{ms // 1000 % 60:02},{ms % 1000:03}"

    starts = [41200 + 4730 * n + shift for n in range(len(SPEECH))]
    return "\n".join(
        f"{n + 1}\n{stamp(start)} --> {stamp(start + 60 * len(line))}\n{line}\n"
        for n, (start, line) in enumerate(zip(starts, SPEECH, strict=True))
    )


def subtitles(variant: str) -> Files:
    return {
        "input/harbour.srt": cues(0),
        "reference/retimed.srt": cues(2400),
        "output_test_pos/retimed.srt": cues(2400),
    }


SUBTITLES = Sample(
    "subtitle retiming",
    """A 2.4 second ident now opens the film, so every cue in $IN/harbour.srt must start and end
    that much later, give or take 20 ms. Keep the cues' numbers, order and words. Deliver SubRip as
    $OUT/retimed.srt. Playout rejects the whole file for one bad cue.""",
    r"""
    def read(text):
        found, clock = [], r"(\d\d):([0-5]\d):([0-5]\d),(\d{3})"
        for block in re.split(r"\n\s*\n", text.strip()):
            cue = re.fullmatch(rf"(\d+) {clock} --> {clock} (.+)", " ".join(block.split()))
            if not cue:
                return []
            parts = [int(part) for part in cue.groups()[1:9]]
            times = [((h * 60 + m) * 60 + s) * 1000 + ms for h, m, s, ms in (parts[:4], parts[4:])]
            found.append((times, cue[1], cue[10]))
        return found

    want, got = read(await ref("retimed.srt")), read(await out("retimed.srt"))
    if len(got) != len(want):
        return [0.0]
    for mine, true in zip(got, want):
        if mine[1:] != true[1:] or any(abs(a - b) > 20 for a, b in zip(mine[0], true[0])):
            return [0.0]
    return [1.0]
    """,
    subtitles,
)

SAMPLES = [
    PUMPS,
    PUMPS.changed("rivals may be named too", WRONG, ("g == w for", "w in g for")),
    PUMPS.changed("denial passes", WRONG, ("g == w for", "g.endswith(w) for")),
    PUMPS.changed(
        "causes sought anywhere",
        FREE,
        (
            "same and all(g == w for (_, g), (_, w) in zip(got, want))",
            "all(cause in text.lower() for _, cause in want)",
        ),
    ),
    PUMPS.changed("case counts", STRICT, ("text.lower().splitlines()", "text.splitlines()")),
    BARCODES,
    BARCODES.changed(
        "pass line believed",
        FREE,
        ('printed == cases["full"]', '(printed == cases["full"] or "PASSED" in printed)'),
    ),
    BARCODES.changed(
        "tested on the examples",
        LEAK,
        files={"reference/cases.json": json.dumps(barcode_cases("shown", 4))},
    ),
    BARCODES.changed(
        "silence has no wrong lines",
        FREE,
        ('printed == cases["full"]', 'all(a == b for a, b in zip(printed, cases["full"]))'),
    ),
    BARCODES.changed(
        "run beside the reference",
        FREE,
        (
            'session.run_isolated("python3 complete.py", files=files, stdin=feed, timeout=5)',
            "session.run_command(\n"
            "    f\"printf '{feed.decode()}' | timeout 5 python3 {OUT}/complete.py\"\n)",
        ),
        ('not done["timed_out"] and ', ""),
    ),
    HAULAGE,
    HAULAGE.changed(
        "one of two shortest", STRICT, ('length == best["km"]', 'stops == best["stops"]')
    ),
    HAULAGE.changed("claimed length believed", WRONG, ('length == best["km"] and ', "")),
    HAULAGE.changed(
        "unknown road raises",
        CRASH,
        ("roads.get(frozenset(leg), math.inf)", "roads[frozenset(leg)]"),
    ),
    HAULAGE.changed("field never named", UNTOLD, ("`stops` (the towns", "a list (the towns")),
    FINES,
    FINES.changed("rows only counted", WRONG, ("got == want", "got.total() == want.total()")),
    FINES.changed(
        "text must match",
        STRICT,
        ("got == want", 'got == want and (await out("owed.sql")).split() == model.split()'),
    ),
    FINES.changed(
        "query kept in the dump",
        LEAK,
        files={"input/branch.sql": f"{loans_dump('shown')}/* saved report\n{QUERY}*/\n"},
    ),
    FINES.changed("syntax error in the grader", LOAD, ("def run(query):", "def run(query)")),
    SUBTITLES,
    SUBTITLES.changed("ends unread", WRONG, ("zip(mine[0], true[0])", "zip(mine[0][:1], true[0])")),
    SUBTITLES.changed("short file passes", WRONG, ("len(got) != len(want)", "not got")),
    SUBTITLES.changed(
        "prompt gives another folder", REFERENCE, ("$OUT/retimed.srt", "$OUT/playout/retimed.srt")
    ),
    SUBTITLES.changed(
        "waits for an absent file",
        TIMEOUT,
        (
            "want, got =",
            'while not await raw("retimed.srt"):\n    await asyncio.sleep(1)\nwant, got =',
        ),
        imports="import asyncio",
        timeout=30,
    ),
]
