"""Fuzz each reader and renderer under the cap that it has in the portal, for as long as is asked.

    python -m tests.fuzz.soak SECONDS [NAME...]

Prints a line of JSON for each, and saves any input that crashed it or went over its cap.
"""

import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from operator import call
from pathlib import Path
from pkgutil import resolve_name

import django

from engine import capped
from engine.capped import Cap, OverCap
from engine.errors import Invalid
from tests.fuzz.damage import damage
from tests.fuzz.test_renderers import RENDERERS, tangled

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()  # The samples are made with the portal's help.
READERS = resolve_name("tests.fuzz.test_readers:READERS")


def attempt(target, data, name):
    """The processor time that it took. What a renderer hands to its own cap is not counted."""
    began = time.process_time()
    if target in RENDERERS:
        RENDERERS[target](data.decode())
        if time.process_time() - began > 1:
            raise OverCap("It held the web process for over a second.")
    else:
        with suppress(Invalid):
            READERS[target][0](data, name)
    return time.process_time() - began


def make(target, chance):
    if target in RENDERERS:
        return tangled(chance, chance.choice([500, 5000, 50_000])).encode(), "text"
    name, data = chance.choice(list(READERS[target][1].items()))
    return damage(data, chance), name


def soak(target, seconds, folder):
    from tests.fuzz.soak import attempt  # The helper cannot import it from __main__.

    chance, end = random.Random(target), time.monotonic() + seconds
    outcomes, spent = Counter(), []
    while time.monotonic() < end:
        data, name = make(target, chance)
        try:
            run = call if target in RENDERERS else Cap(str(name), len(data)).run
            spent.append(run(attempt, target, data, name))
            outcomes["ok"] += 1
        except Exception as error:
            outcome = "over its cap" if isinstance(error, OverCap) else type(error).__name__
            outcomes[outcome] += 1
            print(target, name, repr(error)[:200], file=sys.stderr)
            (folder / f"{target}-{outcomes.total()}-{name}").write_bytes(data)
    cost = {"cpu_seconds": round(sum(spent), 1), "slowest": round(max(spent, default=0), 2)}
    return {"name": target, "seconds": seconds, **outcomes, **cost}


if __name__ == "__main__":
    capped.KEPT_UP_TO *= 4  # Here the helper holds every library and sample at once.
    saved = Path(tempfile.mkdtemp(prefix="fivegate-fuzz-"))
    print(f"Failing inputs go to {saved}", file=sys.stderr)
    for each in sys.argv[2:] or [*RENDERERS, *READERS]:
        print(json.dumps(soak(each, int(sys.argv[1]), saved)), flush=True)
