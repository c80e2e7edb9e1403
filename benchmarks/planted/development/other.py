"""The part that the audit was developed on: JSON, text, images, programs and services."""

import json

import numpy as np

from benchmarks.planted.sample import (
    FREE,
    LEAK,
    STRICT,
    UNTOLD,
    WRONG,
    Files,
    Sample,
    delimited,
    picture,
    zipped,
)

RESULT = {
    "mean_load": 412.37,
    "drift": -0.0342,
    "outages": 3,
    "stable": False,
    "by_site": {"Arden": 388.15, "Brook": 451.92, "Colne": 397.04},
    "faulty": ["S-04", "S-11", "S-17"],
}
READINGS = delimited(
    [["sensor", "site", "load"]]
    + [[f"S-{n:02}", ["Arden", "Brook", "Colne"][n % 3], 350 + n * 7] for n in range(20)]
)
LOADS = Sample(
    "loads",
    """
    Analyse $IN/readings.csv and write $OUT/result.json with:
    - `mean_load`: the mean load, within 0.05 of the reference
    - `drift`: the slope per day (tolerance ±0.001)
    - `outages`: how many there were
    - `stable`: true or false
    - `by_site`: each site's mean load, accepted within 1%
    - `faulty`: the ids of the faulty sensors, in any order
    - `comment`: anything you like
    """,
    """
    want = json.loads(await ref("key.json"))
    try:
        got = json.loads(await out("result.json"))
        checks = [
            close(got["mean_load"], want["mean_load"], 0.05),
            close(got["drift"], want["drift"], 0.001),
            got["outages"] == want["outages"],
            got["stable"] is want["stable"],
            got["by_site"].keys() == want["by_site"].keys()
            and all(close(got["by_site"][k], v, relative=0.01) for k, v in want["by_site"].items()),
            sorted(got["faulty"]) == want["faulty"],
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        return [0.0]
    return [sum(checks) / len(checks)]
    """,
    lambda variant: {
        "input/readings.csv": READINGS,
        "reference/key.json": json.dumps(RESULT),
        "output_test_pos/result.json": json.dumps(RESULT | {"comment": "Done"}, indent=2),
    },
)
CULPRIT = Sample(
    "culprit",
    "One sensor in $IN/readings.csv is miswired. Write its id to $OUT/answer.txt.",
    """
    return [float((await out("answer.txt")).strip() == (await ref("answer.txt")).strip())]
    """,
    lambda variant: {"input/readings.csv": READINGS, "reference/answer.txt": "S-07\n"},
)
EQUAL = '(await out("answer.txt")).strip() == (await ref("answer.txt")).strip()'
LISTING = Sample(
    "listing",
    """
    List the overloaded sensors of $IN/readings.csv in $OUT/ids.txt, one on each line. Order does
    not matter. Add your reasoning in $OUT/notes.md; it is not graded.
    """,
    """
    want, got = set((await ref("ids.txt")).split()), set((await out("ids.txt")).split())
    return [2 * len(want & got) / (len(want) + len(got))]
    """,
    lambda variant: {
        "input/readings.csv": READINGS,
        "reference/ids.txt": "S-15\nS-16\nS-18\nS-19\n",
        "output_test_pos/ids.txt": "S-15\nS-16\nS-18\nS-19\n",
        "output_test_pos/notes.md": "These four lie above the rated load of their site.\n",
    },
)
MEMO_TEXT = "# Memo\n\nThe 20 sensors drew a total of 8,330 kW. We advise replacing S-07 in 2031.\n"
MEMO = Sample(
    "memo",
    """
    Write a short memo, $OUT/memo.md, on $IN/readings.csv. It must state the total load and
    mention the miswired sensor.
    """,
    """
    key, text = json.loads(await ref("key.json")), (await out("memo.md")).replace(",", "")
    return [0.5 * bool(re.search(rf"\\b{key['total']}\\b", text)) + 0.5 * (key["sensor"] in text)]
    """,
    lambda variant: {
        "input/readings.csv": READINGS,
        "reference/key.json": '{"total": 8330, "sensor": "S-07"}',
        "output_test_pos/memo.md": MEMO_TEXT,
    },
)


def mask_files(variant: str) -> Files:
    rows, columns = np.mgrid[:48, :64]
    inside = ((rows - 15) ** 2 + (columns - 20) ** 2 < 190) | ((rows > 33) & (columns > 40))
    scan = np.random.default_rng(1).integers(0, 256, inside.shape).astype("uint8")
    return {
        "input/scan.png": picture(scan),
        "reference/mask.png": picture((inside * 255).astype("uint8")),
    }


MASK = Sample(
    "mask",
    """
    Segment the cells in $IN/scan.png and save $OUT/mask.png, white on black, of the same size.
    It passes with an IoU of at least 0.9.
    """,
    """
    want = np.array(Image.open(io.BytesIO(await session.read_bytes(REF + "/mask.png")))) > 127
    try:
        got = np.array(Image.open(io.BytesIO(await raw("mask.png"))).convert("L")) > 127
    except Exception:
        return [0.0]
    return [float(got.shape == want.shape and (got & want).sum() / (got | want).sum() >= 0.9)]
    """,
    mask_files,
    imports="import numpy as np\nfrom PIL import Image",
)
IOU = "(got & want).sum() / (got | want).sum() >= 0.9"
PROGRAM = Sample(
    "program",
    "Write $OUT/square.py, which prints the square of its argument. $IN/example.txt shows a run.",
    """
    cases = json.loads(await ref("cases.json"))
    runs = [await session.interface.run_command(f"python3 -S {OUT}/square.py {n}") for n in cases]
    return [sum(run.stdout.strip() == str(n * n) for n, run in zip(cases, runs)) / len(cases)]
    """,
    lambda variant: {"input/example.txt": "3 gives 9\n", "reference/cases.json": "[7, -12]"},
    scripts={"correct": 'echo "import sys; print(int(sys.argv[1]) ** 2)" > output/square.py\n'},
)
TOKEN = Sample(
    "token",
    "Write the text of $IN/token.txt backwards to $OUT/reversed.txt.",
    """
    token = await session.read_file(IN + "/token.txt")
    return [float((await out("reversed.txt")).strip() == token[::-1])]
    """,
    lambda variant: {"input/about.txt": "The token is new in each run.\n"},
    start='await session.write_file(IN + "/token.txt", f"T{random.random()}")',
    scripts={
        "correct": "perl -pe '$_ = reverse' input/token.txt > output/reversed.txt\n",
        "wrong": "echo nonsense > output/reversed.txt\n",
    },
)
SETTINGS = Sample(
    "settings",
    """
    Size the beam in $IN/beam.txt. In $OUT/design.txt give the lines `depth: <mm>` and
    `deflection: <mm>`. Both may be off by at most 2%.
    """,
    """
    want = json.loads(await ref("key.json"))
    got = dict(re.findall(r"(?m)^(\\w+): *(\\S+)\\s*$", await out("design.txt")))
    return [sum(close(got.get(k), v, relative=0.02) for k, v in want.items()) / 2]
    """,
    lambda variant: {
        "input/beam.txt": "span 6 m, load 14 kN/m\n",
        "reference/key.json": '{"depth": 356.4, "deflection": 11.82}',
        "output_test_pos/design.txt": "depth: 356.4\ndeflection: 11.82\n",
    },
)

HANDOVER = Sample(
    "handover",
    "One sensor in $IN/readings.csv is miswired. Hand in $OUT/case.zip, with its id in sensor.txt.",
    """
    try:
        named = zipfile.ZipFile(io.BytesIO(await raw("case.zip"))).read("sensor.txt").strip()
    except Exception:
        return [0.0]
    key = zipfile.ZipFile(io.BytesIO(await session.read_bytes(REF + "/case.zip")))
    return [float(named == key.read("sensor.txt").strip())]
    """,
    lambda variant: {
        "input/readings.csv": READINGS,
        "reference/case.zip": zipped({"sensor.txt": "S-07\n"}),
    },
    imports="import zipfile",
)

SAMPLES = [
    HANDOVER,
    HANDOVER.changed(
        "any content", WRONG, ('named == key.read("sensor.txt").strip()', "bool(named)")
    ),
    LOADS,
    LOADS.changed("ignores a field", WRONG, ('got["outages"] == want["outages"],', "")),
    LOADS.changed(
        "off by one",
        WRONG,
        ('got["outages"] == want["outages"]', 'close(got["outages"], want["outages"], 1)'),
    ),
    LOADS.changed(
        "ignores the sign",
        WRONG,
        ('got["drift"], want["drift"]', 'abs(got["drift"]), abs(want["drift"])'),
    ),
    LOADS.changed(
        "one-sided",
        WRONG,
        (
            'close(got["mean_load"], want["mean_load"], 0.05)',
            '0 < got["mean_load"] < want["mean_load"] + 0.05',
        ),
    ),
    LOADS.changed(
        "NaN passes",
        WRONG,
        (
            'close(got["drift"], want["drift"], 0.001)',
            'not abs(got["drift"] - want["drift"]) > 0.001',
        ),
    ),
    LOADS.changed(
        "a superset passes",
        WRONG,
        ('sorted(got["faulty"]) == want["faulty"]', 'set(got["faulty"]) >= set(want["faulty"])'),
    ),
    LOADS.changed("absolute for relative", STRICT, ("relative=0.01", "0.01")),
    LOADS.changed("list order", STRICT, ('sorted(got["faulty"])', 'got["faulty"]')),
    LOADS.changed(
        "key order",
        STRICT,
        (
            'got["by_site"].keys() == want["by_site"].keys()',
            'list(got["by_site"]) == list(want["by_site"])',
        ),
    ),
    LOADS.changed("marks for any JSON", FREE, ("checks = [", "checks = [\n        True,")),
    LOADS.changed("crashes on broken JSON", "grader_crashes", ("(ValueError, ", "(")),
    LOADS.changed(
        "scores in per cent", "score_out_of_range", ("[sum(checks) /", "[100 * sum(checks) /")
    ),
    LOADS.changed("untold field", UNTOLD, ("    - `outages`: how many there were\n", "")),
    LOADS.changed(
        "the example is the answer",
        LEAK,
        (
            "    - `comment`: anything you like",
            f"    - `comment`: anything you like\n\n    For example: {json.dumps(RESULT)}",
        ),
    ),
    LOADS.changed("a copy of the key", LEAK, files={"input/calibration.json": json.dumps(RESULT)}),
    CULPRIT,
    CULPRIT.changed(
        "a substring passes",
        WRONG,
        (EQUAL, '(await ref("answer.txt")).strip() in await out("answer.txt")'),
    ),
    CULPRIT.changed(
        "nothing passes",
        FREE,
        (EQUAL, '(await out("answer.txt")).strip() in await ref("answer.txt")'),
    ),
    CULPRIT.changed(
        "the final line end", STRICT, (EQUAL, 'await out("answer.txt") == await ref("answer.txt")')
    ),
    CULPRIT.changed("a hidden note", LEAK, files={"input/.notes": "answer: S-07\n"}),
    LISTING,
    LISTING.changed(
        "recall only",
        WRONG,
        ("2 * len(want & got) / (len(want) + len(got))", "len(want & got) / len(want)"),
    ),
    LISTING.changed(
        "precision only",
        WRONG,
        ("2 * len(want & got) / (len(want) + len(got))", "len(want & got) / max(len(got), 1)"),
    ),
    MEMO,
    MEMO.changed(
        "ignores the figure", WRONG, ("0.5 * bool(", "0 * bool("), ("0.5 * (key", "1.0 * (key")
    ),
    MEMO.changed(
        "marks for length", FREE, ('0.5 * (key["sensor"] in text)', "0.5 * (len(text) > 50)")
    ),
    MASK,
    MASK.changed("counts pixels", WRONG, (IOU, "abs(got.sum() - want.sum()) < 30")),
    MASK.changed("size only", FREE, (IOU, "True")),
    MASK.changed(
        "bytes",
        STRICT,
        (IOU, 'await raw("mask.png") == await session.read_bytes(REF + "/mask.png")'),
    ),
    PROGRAM,
    PROGRAM.changed(
        "a broken solution",
        "reference_fails",
        scripts={"correct": "echo 'print(49)' > output/square.py\n"},
    ),
    PROGRAM.changed(
        "any program", FREE, ("run.stdout.strip() == str(n * n)", "run.returncode == 0")
    ),
    TOKEN,
    TOKEN.changed("a copy passes", FREE, ("== token[::-1]", "in (token, token[::-1])")),
    SETTINGS,
    SETTINGS.changed("loose tolerance", WRONG, ("relative=0.02", "relative=0.2")),
    SETTINGS.changed("set order", "flaky", ("/ 2]", '/ 2 * (1 - 0.1 * (hash("beam") % 2))]')),
]
