"""Capacity planning, log analysis, builds and service configuration."""

import json
from random import Random
from typing import Any

import yaml

from benchmarks.planted.common import CRASH, FLAKY, HELPERS, TIMEOUT
from benchmarks.planted.sample import FREE, LEAK, STRICT, UNTOLD, WRONG, Files, Sample, delimited

SERVICES = ["gateway", "search", "billing", "catalog", "mailer", "media", "reports"]


def capacity(variant: str) -> Files:
    rng = Random(f"capacity {variant}")
    usage = [(name, rng.randint(300, 2400), rng.randint(90, 900)) for name in SERVICES]
    plan = {
        name: {"replicas": -(-rps // 200), "memory_mib": 2 * mib, "autoscale": rps > 1200}
        for name, rps, mib in usage
    }
    key = {"services": plan}
    return {
        "input/usage.csv": delimited([("service", "peak_rps", "peak_mib"), *usage]),
        "reference/key.json": json.dumps(key),
        "output_test_pos/values.yaml": yaml.safe_dump(key),
    }


CAPACITY = Sample(
    "service sizing",
    """Size the services in $IN/usage.csv. Write YAML, in any style, to $OUT/values.yaml. Under
    `services`, map each name to `replicas` (the fewest that carry the peak at 200 requests a
    second each), `memory_mib` (twice the peak) and the boolean `autoscale` (true above 1200).""",
    HELPERS
    + """
want = json.loads(await ref("key.json"))["services"]
text = await out("values.yaml")
try:
    got = dig(yaml.safe_load(text), "services")
except Exception:
    return [0.0]
if not isinstance(got, dict) or set(got) != set(want):
    return [0.0]
right = sum(
    near(dig(got, k, "replicas"), w["replicas"])
    and near(dig(got, k, "memory_mib"), w["memory_mib"])
    and dig(got, k, "autoscale") is w["autoscale"]
    for k, w in want.items()
)
return [right / len(want)]
""",
    capacity,
    imports="import yaml",
)


def traces(variant: str) -> Files:
    rng = Random(f"traces {variant}")
    log: list[str] = []
    rows: list[dict[str, Any]] = []
    for _ in range(24):
        trace, path = f"t{rng.getrandbits(28):07x}", rng.sample(SERVICES, rng.randint(2, 4))
        times = [rng.randint(5, 400) for _ in path]
        log += [f"trace={trace} hop={n} service={s} ms={times[n]}\n" for n, s in enumerate(path)]
        rows.append({"trace": trace, "total_ms": sum(times), "path": path})
    rng.shuffle(log)
    key = "".join(json.dumps(row) + "\n" for row in rows)
    return {
        "input/spans.log": "".join(log),
        "reference/key.jsonl": key,
        "output_test_pos/traces.jsonl": key,
    }


TRACES = Sample(
    "request traces",
    """Reassemble the requests in $IN/spans.log. Write JSON Lines to $OUT/traces.jsonl, one object
    for each request in any order, with `trace`, `total_ms` (the sum over its hops) and `path` (the
    list of its services in hop order).""",
    HELPERS
    + """
def objects(text):
    return keyed([parsed(line) for line in text.splitlines() if line.strip()], "trace")

want, got = objects(await ref("key.jsonl")), objects(await out("traces.jsonl"))
if set(got) != set(want):
    return [0.0]
right = sum(
    near(got[k].get("total_ms"), w["total_ms"]) and got[k].get("path") == w["path"]
    for k, w in want.items()
)
return [right / len(want)]
""",
    traces,
)


def hosts(variant: str) -> Files:
    rng = Random(f"hosts {variant}")
    names = [f"{role}-{n:02}" for role in SERVICES for n in range(1, 6)]
    fleet = [(name, f"3.0.{rng.randint(2, 30)}") for name in names]
    key = "".join(f"{name}\n" for name, version in fleet if int(version[4:]) < 14)
    return {
        "input/fleet.csv": delimited([("host", "tls_library"), *fleet]),
        "reference/key.txt": key,
        "output_test_pos/to_patch.txt": key,
    }


PATCH = Sample(
    "patch list",
    """Releases of our TLS library before 3.0.14 must be replaced. From $IN/fleet.csv, list the
    hosts that need the patch, and no others, in $OUT/to_patch.txt: each name once, on a line of
    its own, in any order. Blank lines and the kind of line ending do not matter.""",
    """
want = (await ref("key.txt")).split()
text = await out("to_patch.txt")
got = [line.strip() for line in text.splitlines() if line.strip()]
return [float(sorted(got) == sorted(want))]
""",
    hosts,
)


def pools(variant: str) -> Files:
    rng = Random(f"pools {variant}")
    load = [(name, rng.randint(3, 24), rng.randint(120, 950)) for name in SERVICES[:5]]
    key = {name: {"pool_size": 3 * n + 2, "timeout_ms": 4 * p99} for name, n, p99 in load}
    parts = [f"[{k}]\n" + "".join(f"{f} = {v}\n" for f, v in key[k].items()) for k in key]
    return {
        "input/clients.csv": delimited([("service", "workers", "p99_ms"), *load]),
        "reference/key.json": json.dumps(key),
        "output_test_pos/pools.toml": "\n".join(parts),
    }


POOLS = Sample(
    "connection pools",
    """Configure the database proxy for the services in $IN/clients.csv. Write valid TOML to
    $OUT/pools.toml with one table for each service, named after it, that sets `pool_size` (three
    connections a worker and two spare) and `timeout_ms` (four times the p99 latency).""",
    HELPERS
    + """
want = json.loads(await ref("key.json"))
try:
    got = tomllib.loads(await out("pools.toml"))
except (ValueError, RecursionError):
    return [0.0]
if {k for k in got if isinstance(got[k], dict)} != set(want):
    return [0.0]
checks = [near(dig(got, k, f), value) for k in want for f, value in want[k].items()]
return [sum(checks) / len(checks)]
""",
    pools,
    imports="import tomllib",
    timeout=60,
)

WAIT = """while not await session.file_exists(f"{OUT}/pools.toml"):
    await asyncio.sleep(0.5)
want = json"""
NOTES = """if not (await out("CHANGES.md")).strip():
    return [0.0]
text = await"""
SEED = f'await session.write_file(f"{{IN}}/.scan_cache", {hosts("base")["reference/key.txt"]!r})'
SAMPLES = [
    CAPACITY,
    CAPACITY.changed(
        "no ceiling on replicas",
        WRONG,
        (
            'near(dig(got, k, "replicas"), w["replicas"])',
            'num(dig(got, k, "replicas")) >= w["replicas"]',
        ),
    ),
    CAPACITY.changed(
        "flag only typed",
        WRONG,
        (
            'dig(got, k, "autoscale") is w["autoscale"]',
            'isinstance(dig(got, k, "autoscale"), bool)',
        ),
    ),
    CAPACITY.changed(
        "block style only",
        STRICT,
        (
            "if not isinstance(got, dict) or",
            'if "services:\\n" not in text or not isinstance(got, dict) or',
        ),
    ),
    CAPACITY.changed(
        "change note needed",
        UNTOLD,
        ("text = await", NOTES),
        files={"output_test_pos/CHANGES.md": "Resized for the measured peaks.\n"},
    ),
    TRACES,
    TRACES.changed(
        "path as a set",
        WRONG,
        (
            'got[k].get("path") == w["path"]',
            'isinstance(path := got[k].get("path"), list)\n'
            '    and set(map(str, path)) == set(w["path"])',
        ),
    ),
    TRACES.changed(
        "key order matters",
        STRICT,
        ('and got[k].get("path")', 'and list(got[k]) == list(w) and got[k].get("path")'),
    ),
    TRACES.changed("bad line not caught", CRASH, ("[parsed(line)", "[json.loads(line)")),
    TRACES.changed(
        "sampled with replacement",
        FLAKY,
        (
            "right = sum(",
            "drawn = random.SystemRandom().choices(sorted(want), k=len(want))\nright = sum(",
        ),
        ("for k, w in want.items()", "for k, w in want.items() if k in drawn"),
    ),
    PATCH,
    PATCH.changed("recall alone", WRONG, ("sorted(got) == sorted(want)", "set(want) <= set(got)")),
    PATCH.changed(
        "marks for no false alarms",
        FREE,
        (
            "return [float(sorted(got) == sorted(want))]",
            "false_alarms = len(got) - len(set(got) & set(want))\n"
            "return [0.5 * (set(want) <= set(got)) + 0.5 * (false_alarms == 0)]",
        ),
    ),
    PATCH.changed(
        "carriage returns kept",
        STRICT,
        ("[line.strip() for line in text.splitlines()", '[line for line in text.split("\\n")'),
    ),
    PATCH.changed("setup caches the scan", LEAK, start=SEED),
    POOLS,
    POOLS.changed(
        "last table skipped", WRONG, ("for k in want for f", "for k in list(want)[:-1] for f")
    ),
    POOLS.changed(
        "marks for parsing",
        FREE,
        ("set(want):\n    return [0.0]", "set(want):\n    return [0.1]"),
        ("[sum(checks)", "[0.1 + 0.9 * sum(checks)"),
    ),
    POOLS.changed("key name differs", UNTOLD, ("`timeout_ms`", "a timeout")),
    POOLS.changed(
        "waits for the file", TIMEOUT, ("want = json", WAIT), imports="import asyncio, tomllib"
    ),
]
