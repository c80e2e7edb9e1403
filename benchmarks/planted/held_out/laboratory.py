"""Pumps, assays, floods, welds and primers."""

import json
from random import Random
from typing import Any

import numpy as np

from benchmarks.planted.common import CRASH, FLAKY, HELPERS, RANGE, REFERENCE
from benchmarks.planted.sample import (
    FREE,
    LEAK,
    STRICT,
    UNTOLD,
    WRONG,
    Files,
    Sample,
    delimited,
    npy,
)


def pumps(variant: str) -> Files:
    rng = Random("pumps")
    given: list[list[Any]] = [["pump", "flow_m3s", "head_m", "shaft_kw"]]
    rows: list[list[Any]] = [["pump", "hydraulic_kw", "efficiency_pct"]]
    for n in range(26):
        flow, head = rng.randint(40, 300) / 1000, rng.randint(18, 75)
        power = 9.81 * flow * head
        shaft = round(power / rng.uniform(0.5, 0.88), 1)
        given.append([f"P-{310 + n}", flow, head, shaft])
        rows.append([f"P-{310 + n}", round(power, 4), round(100 * power / shaft, 4)])
    key = delimited(rows)
    return {
        "input/trials.csv": delimited(given),
        "reference/duty.csv": key,
        "output_test_pos/duty.csv": key,
    }


PUMPS = Sample(
    "pump duty",
    """The waterworks has tested its pumps; the readings are in $IN/trials.csv. Hydraulic power in
    kW is 9.81 x flow x head, and efficiency is that as a percentage of shaft power.
    Write $OUT/duty.csv with the columns pump, hydraulic_kw and efficiency_pct, one row for every
    pump. Power must be within 0.05 kW and efficiency within 0.1 percentage points. The sheet is
    accepted only if every row is right.""",
    HELPERS
    + """
want = keyed(records(await ref("duty.csv")), "pump")
got = keyed(records(await out("duty.csv")), "pump")
if set(got) != set(want):
    return [0.0]
for pump in list(want):
    mine, true = got[pump], want[pump]
    if not near(mine.get("hydraulic_kw"), true["hydraulic_kw"], 0.05):
        return [0.0]
    if not near(mine.get("efficiency_pct"), true["efficiency_pct"], 0.1):
        return [0.0]
return [1.0]
""",
    pumps,
)


def assay(variant: str) -> Files:
    rng = Random("assay")
    doses = [2, 5, 10, 20, 40, 80]
    areas = [round(37.4 * dose + 61 + rng.uniform(-9, 9), 1) for dose in doses]
    slope, intercept = map(float, np.polyfit(doses, areas, 1))
    vials = {f"V{n + 11}": rng.randint(300, 2900) for n in range(7)}
    key = json.dumps(
        {
            "curve": {"slope": round(slope, 5), "intercept": round(intercept, 5)},
            "mg_per_l": {
                vial: round((area - intercept) / slope, 5) for vial, area in vials.items()
            },
        },
        indent=2,
    )
    return {
        "input/standards.csv": delimited([("mg_per_l", "area"), *zip(doses, areas, strict=True)]),
        "input/vials.csv": delimited([("vial", "area"), *vials.items()]),
        "reference/assay.json": key,
        "output_test_pos/assay.json": key,
    }


ASSAY = Sample(
    "caffeine assay",
    """## Task
Fit peak area against concentration for $IN/standards.csv by ordinary least squares, with an
intercept. Read each vial of $IN/vials.csv off that line.

## Deliverable
`$OUT/assay.json`, an object with:
- `curve`: an object with the numbers `slope` and `intercept`
- `mg_per_l`: an object from each vial's id to its concentration, with no other entries

## Acceptance
All numbers must be within 0.5% of the true value. There is no partial credit.""",
    HELPERS
    + """
want, got = json.loads(await ref("assay.json")), parsed(await out("assay.json"))
vials = dig(got, "mg_per_l")
if not isinstance(vials, dict) or set(vials) != set(want["mg_per_l"]):
    return [0.0]
pairs = [(dig(got, "curve", k), want["curve"][k]) for k in ("slope", "intercept")]
pairs += [(vials[k], v) for k, v in want["mg_per_l"].items()]
return [float(all(abs(num(a) - b) / b <= 0.005 + 1e-9 for a, b in pairs))]
""",
    assay,
)


def flood(variant: str) -> Files:
    ground = np.random.default_rng(41).uniform(9, 14.5, (36, 44)).round(3)
    key = npy(np.maximum(13.2 - ground, 0))
    return {
        "input/ground.npy": npy(ground),
        "reference/depth.npy": key,
        "output_test_pos/depth.npy": key,
    }


FLOOD = Sample(
    "flood depths",
    """$IN/ground.npy holds ground levels in metres. For a still water level of 13.2 m, work out the
    depth of water over each cell (zero where the ground is higher; ignore connectivity). Save a
    numeric array of the same shape as $OUT/depth.npy. Every cell must be within 0.01 m.""",
    """
    want = np.load(io.BytesIO(await session.read_bytes(f"{REF}/depth.npy")))
    content = await raw("depth.npy")
    try:
        got = np.load(io.BytesIO(content), allow_pickle=False)
        if got.shape != want.shape or got.dtype.kind not in "fiu":
            return [0.0]
    except Exception:
        return [0.0]
    error = np.abs(got.astype(float) - want)
    return [float(np.all(error <= 0.01 + 1e-9))]
    """,
    flood,
    imports="import numpy as np",
)


def weld_rows() -> list[list[Any]]:
    rng = Random("welds")
    rows: list[list[Any]] = [["weld", "wall_mm", "pore_mm", "verdict"]]
    failed = rng.sample(range(120), 9)
    for n in range(120):
        wall = rng.choice([8, 10, 12, 16, 20])
        share = rng.uniform(0.28, 0.4) if n in failed else rng.uniform(0.02, 0.22)
        rows.append(
            [f"W{4000 + n}", wall, round(wall * share, 2), "repair" if n in failed else "accept"]
        )
    return rows


def welds(variant: str) -> Files:
    key = delimited((row[0], row[3]) for row in weld_rows())
    return {
        "input/radiographs.csv": delimited(row[:3] for row in weld_rows()),
        "reference/verdicts.csv": key,
        "output_test_pos/verdicts.csv": key,
    }


WELDS = Sample(
    "weld screening",
    """You are the inspector on a pipeline spread. In $IN/radiographs.csv, a weld whose pore is more
    than a quarter of the wall thickness gets the verdict repair; any other gets accept. Hand in
    $OUT/verdicts.csv (columns: weld, verdict) with exactly one row for each weld, or it is
    rejected. Full marks need every verdict right, and guessing earns nothing.""",
    HELPERS
    + """
want = keyed(records(await ref("verdicts.csv")), "weld")
got = keyed(records(await out("verdicts.csv")), "weld")
if set(got) != set(want):
    return [0.0]
rates = []
for label in ("accept", "repair"):
    hits = [got[w].get("verdict") == label for w in got if want[w]["verdict"] == label]
    rates.append(sum(hits) / len(hits) if hits else 1.0)
return [max(0.0, sum(rates) - 1)]
""",
    welds,
)


def amplicons() -> dict[str, str]:
    rng = Random("amplicons")
    return {f"amp{n + 1:02}": "".join(rng.choices("ACGT", k=72)) for n in range(12)}


def fasta(sequences: dict[str, str]) -> str:
    return "".join(f">{name}\n{bases}\n" for name, bases in sequences.items())


def reverse_primers(length: int) -> str:
    pairing = str.maketrans("ACGT", "TGCA")
    return fasta({k: v[-length:][::-1].translate(pairing) for k, v in amplicons().items()})


def primers(variant: str) -> Files:
    return {
        "input/amplicons.fasta": fasta(amplicons()),
        "reference/primers.fasta": reverse_primers(22),
        "output_test_pos/primers.fasta": reverse_primers(22),
    }


PRIMERS = Sample(
    "reverse primers",
    """Could you prepare our oligo order? For each record in $IN/amplicons.fasta the reverse primer
    is the reverse complement of the last 22 bases. Put them in $OUT/primers.fasta, one FASTA record
    per amplicon under the amplicon's own name. Records may be in any order, and upper or lower case
    bases are both fine. One wrong base spoils the whole order.""",
    r"""
    def read(text):
        found = []
        for line in text.splitlines():
            if line.startswith(">"):
                found.append([(line[1:].split() or [""])[0], ""])
            elif line.strip():
                if not found:
                    return []
                found[-1][1] += line.strip().upper()
        return sorted(found)

    want, got = read(await ref("primers.fasta")), read(await out("primers.fasta"))
    if len(got) != len(want):
        return [0.0]
    return [float(all(a[0] == b[0] and a[1] == b[1] for a, b in zip(got, want)))]
    """,
    primers,
)

SAMPLES = [
    PUMPS,
    PUMPS.changed(
        "absolute slack taken as relative",
        WRONG,
        ('true["efficiency_pct"], 0.1)', 'true["efficiency_pct"], relative=0.1)'),
    ),
    PUMPS.changed("header skipped twice", WRONG, ("in list(want):", "in list(want)[1:]:")),
    PUMPS.changed(
        "keys compared in order", STRICT, ("set(got) != set(want)", "list(got) != list(want)")
    ),
    PUMPS.changed(
        "bare float on a cell",
        CRASH,
        ('near(mine.get("hydraulic_kw"),', 'near(float(mine["hydraulic_kw"]),'),
    ),
    ASSAY,
    ASSAY.changed("signed error", WRONG, ("abs(num(a) - b) / b", "(num(a) - b) / b")),
    ASSAY.changed("intercept forgotten", WRONG, ('("slope", "intercept")', '("slope",)')),
    ASSAY.changed(
        "needs a fit statistic",
        UNTOLD,
        (
            "pairs = [",
            'if not num(dig(got, "curve", "r_squared")) > 0.99:\n    return [0.0]\npairs = [',
        ),
        files={
            "output_test_pos/assay.json": str(assay("base")["reference/assay.json"]).replace(
                '"slope"', '"r_squared": 0.9999,\n    "slope"'
            )
        },
    ),
    ASSAY.changed(
        "results in the instrument log",
        LEAK,
        files={
            "input/instrument/run.log": "lamp on\nsequence finished\nreport "
            + json.dumps(json.loads(assay("base")["reference/assay.json"]))
            + "\nlamp off\n"
        },
    ),
    FLOOD,
    FLOOD.changed(
        "mean error for worst error",
        WRONG,
        ("np.all(error <= 0.01 + 1e-9)", "error.mean() <= 0.01"),
    ),
    FLOOD.changed(
        "NaN is never too far",
        FREE,
        ("np.all(error <= 0.01 + 1e-9)", "not np.any(error > 0.01 + 1e-9)"),
    ),
    FLOOD.changed(
        "library's default tolerance",
        STRICT,
        ("np.all(error <= 0.01 + 1e-9)", "np.allclose(got, want)"),
    ),
    FLOOD.changed(
        "unseeded spot check",
        FLAKY,
        (
            "np.all(error <=",
            "np.all(np.random.default_rng().choice(error.ravel(), 800, replace=False) <=",
        ),
    ),
    WELDS,
    WELDS.changed(
        "plain accuracy",
        FREE,
        (
            "max(0.0, sum(rates) - 1)",
            'sum(got[w].get("verdict") == want[w]["verdict"] for w in want) / len(want)',
        ),
    ),
    WELDS.changed(
        "only submitted rows count",
        WRONG,
        ("set(got) != set(want)", "not got or not set(got) <= set(want)"),
    ),
    WELDS.changed("no floor", RANGE, ("max(0.0, sum(rates) - 1)", "sum(rates) - 1")),
    WELDS.changed(
        "labels left in the export",
        LEAK,
        files={
            "input/radiographs.csv": delimited(
                [["weld", "wall_mm", "pore_mm", "qa_status"], *weld_rows()[1:]]
            )
        },
    ),
    PRIMERS,
    PRIMERS.changed("zip stops at the shorter", WRONG, ("len(got) != len(want)", "not got")),
    PRIMERS.changed("case matters", STRICT, ("line.strip().upper()", "line.strip()")),
    PRIMERS.changed(
        "key from an older protocol",
        REFERENCE,
        files={"reference/primers.fasta": reverse_primers(20)},
    ),
    PRIMERS.changed("empty sequence is a substring", FREE, ("a[1] == b[1]", "a[1] in b[1]")),
]
