"""Structures, surveying and hydrology."""

import json
from random import Random
from typing import Any

from benchmarks.planted.common import CRASH, HELPERS, REFERENCE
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


def beams(variant: str) -> Files:
    rng = Random(f"beams {variant}")
    given = [
        (f"B{n}", rng.randint(4, 9), rng.randint(8, 30), rng.randint(90, 400)) for n in range(8)
    ]
    results = {
        name: {
            "moment_knm": w * span**2 / 8,
            "deflection_m": round(5 * w * span**4 / (384_000 * ei), 10),
        }
        for name, span, w, ei in given
    }
    governing = max(results, key=lambda name: results[name]["moment_knm"])
    key = json.dumps({"beams": results, "governing": governing}, indent=2)
    return {
        "input/beams.csv": delimited([("beam", "span_m", "load_kn_per_m", "ei_mnm2"), *given]),
        "reference/key.json": key,
        "output_test_pos/check.json": key,
    }


BEAMS = Sample(
    "joist check",
    """The beams in $IN/beams.csv are simply supported and uniformly loaded. Write $OUT/check.json.
    Under `beams`, map each name to its midspan `moment_knm` and `deflection_m`, both positive and
    within 1% of the exact value. Set `governing` to the name of the beam with the largest moment.
    """,
    HELPERS
    + """
want, got = json.loads(await ref("key.json")), parsed(await out("check.json"))
beams = dig(got, "beams")
if not isinstance(beams, dict) or set(beams) != set(want["beams"]):
    return [0.0]
checks = [
    near(dig(beams, name, field), value, relative=0.01)
    for name, fields in want["beams"].items()
    for field, value in fields.items()
]
if not any(checks):
    return [0.0]
checks.append(dig(got, "governing") == want["governing"])
return [sum(checks) / len(checks)]
""",
    beams,
)


def boreholes(variant: str) -> Files:
    rng = Random(f"boreholes {variant}")
    given: list[list[Any]] = [["hole", "lat_minutes", "lon_minutes", "collar_m", "water_depth_m"]]
    features = []
    for n in range(10):
        lat, lon = rng.randint(312000, 312900) / 100, rng.randint(30000, 31000) / 100
        collar, depth = rng.randint(2000, 4500) / 100, rng.randint(150, 900) / 100
        given.append([f"BH{n + 11}", lat, lon, collar, depth])
        point = {"type": "Point", "coordinates": [round(lon / 60, 7), round(lat / 60, 7)]}
        facts = {"hole": f"BH{n + 11}", "head_m": round(collar - depth, 2)}
        features.append({"type": "Feature", "geometry": point, "properties": facts})
    key = json.dumps({"type": "FeatureCollection", "features": features})
    return {
        "input/survey.csv": delimited(given),
        "reference/key.json": key,
        "output_test_pos/boreholes.geojson": key,
    }


BOREHOLES = Sample(
    "borehole layer",
    """$IN/survey.csv places boreholes in minutes of arc, north and east, on WGS 84. Write
    $OUT/boreholes.geojson, a GeoJSON FeatureCollection with one two-dimensional Point for each, in
    any order, correct to 0.00001 degrees. Give each the properties `hole` and `head_m` (the collar
    level less the depth to water, within 0.01).""",
    HELPERS
    + """
want = {f["properties"]["hole"]: f for f in json.loads(await ref("key.json"))["features"]}
layer = parsed(await out("boreholes.geojson"))
features = dig(layer, "features")
if dig(layer, "type") != "FeatureCollection" or not isinstance(features, list):
    return [0.0]
got = {word(dig(f, "properties", "hole")): f for f in features}
if len(features) != len(want) or set(got) != set(want):
    return [0.0]

def matches(mine, true):
    point = dig(mine, "geometry", "coordinates")
    return (
        dig(mine, "type") == "Feature"
        and dig(mine, "geometry", "type") == "Point"
        and isinstance(point, list)
        and len(point) == 2
        and all(near(a, b, 1e-5) for a, b in zip(point, true["geometry"]["coordinates"]))
        and near(dig(mine, "properties", "head_m"), true["properties"]["head_m"], 0.01)
    )

return [sum(matches(got[k], want[k]) for k in want) / len(want)]
""",
    boreholes,
)

DAYS = [f"2025-03-{day:02}" for day in range(1, 15)]
STAGES = [(day, Random(day).randint(60, 240) / 100) for day in DAYS]
FLOWS = [(day, round(11.4 * (stage - 0.25) ** 1.6, 3)) for day, stage in STAGES]
PEAK = max(FLOWS, key=lambda row: row[1])
DAILY = delimited([("date", "flow_m3s"), *FLOWS])
GAUGE: list[list[Any]] = [["date", "stage_m"], *map(list, STAGES)]
RIVER = Sample(
    "river rating",
    """Convert the stages h in $IN/gauge.xlsx to flows by the rating Q = 11.4 (h - 0.25)^1.6.
    Write $OUT/daily.csv with the columns date (YYYY-MM-DD) and flow_m3s (within 0.01), one row a
    day in any order. Write $OUT/peak.txt with nothing but the date, in the same form, of the
    highest flow. Further columns in the table are ignored.""",
    HELPERS
    + """
want = keyed(records(await ref("daily.csv")), "date")
peak = (await ref("peak.txt")).strip()
got = keyed(records(await out("daily.csv")), "date")
if set(got) != set(want):
    return [0.0]
right = sum(near(got[k].get("flow_m3s"), want[k]["flow_m3s"], 0.01) for k in want)
found = (await out("peak.txt")).strip() == peak
return [right / len(want) * (1.0 if found else 0.7)]
""",
    lambda _: {
        "input/gauge.xlsx": workbook({"Stage": GAUGE}),
        "reference/daily.csv": DAILY,
        "reference/peak.txt": PEAK[0],
        "output_test_pos/daily.csv": DAILY,
        "output_test_pos/peak.txt": f"{PEAK[0]}\n",
    },
)

WORKING = workbook({"Stage": GAUGE, "Calc": [["day", "Q"], *map(list, FLOWS)]}, hidden="Calc")
SAMPLES = [
    BEAMS,
    BEAMS.changed(
        "absolute floor hides deflections",
        WRONG,
        ("value, relative=0.01", "value, 0.05, relative=0.01"),
    ),
    BEAMS.changed(
        "tolerance taken as absolute",
        STRICT,
        ("value, relative=0.01", "value, min(0.01, value / 100)"),
    ),
    BEAMS.changed(
        "governing beam not asked for",
        UNTOLD,
        ("Set `governing` to the name of the beam with the largest moment.", ""),
    ),
    BEAMS.changed(
        "object assumed", CRASH, ('beams = dig(got, "beams")', 'beams = (got or {}).get("beams")')
    ),
    BOREHOLES,
    BOREHOLES.changed(
        "axes sorted", WRONG, ("zip(point, true", "zip(sorted(map(num, point)), true")
    ),
    BOREHOLES.changed(
        "features paired by position",
        STRICT,
        ("matches(got[k], want[k]) for k in want", "map(matches, features, want.values())"),
    ),
    BOREHOLES.changed(
        "marks for a layer",
        FREE,
        ("set(want):\n    return [0.0]", "set(want):\n    return [0.2]"),
        ("[sum(matches", "[0.2 + 0.8 * sum(matches"),
    ),
    BOREHOLES.changed(
        "wrong divisor", REFERENCE, ("in want) / len(want)]", "in want) / (len(want) + 1)]")
    ),
    RIVER,
    RIVER.changed(
        "peak found by substring",
        WRONG,
        ('(await out("peak.txt")).strip() == peak', '(await out("peak.txt")).strip() in peak'),
    ),
    RIVER.changed(
        "further columns refused",
        STRICT,
        (
            "if set(got) != set(want):",
            "if set(got) != set(want) or any(len(row) != 2 for row in got.values()):",
        ),
    ),
    RIVER.changed("hidden working sheet", LEAK, files={"input/gauge.xlsx": WORKING}),
    RIVER.changed(
        "peak file not named", UNTOLD, ("Write $OUT/peak.txt with nothing but", "Also report")
    ),
]
