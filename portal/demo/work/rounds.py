"""A routing plan: lorries that collect milk from farms."""

import math
from random import Random

from portal.demo.work import table

TANK = 9_000


def files() -> dict[str, bytes]:
    draw = Random(7).randint
    farms = {
        f"F{n:02}": (draw(-250, 250) / 10, draw(-250, 250) / 10, 50 * draw(12, 34))
        for n in range(1, 25)
    }
    # A sweep around the dairy fills each lorry in turn.
    rounds: list[list[str]] = [[]]
    for name in sorted(farms, key=lambda name: math.atan2(farms[name][1], farms[name][0])):
        if sum(farms[each][2] for each in [*rounds[-1], name]) > TANK:
            rounds.append([])
        rounds[-1].append(name)
    places = [("DAIRY", 0, 0, 0), *((name, *farm) for name, farm in farms.items())]
    return {
        "input/farms.csv": table("farm x_km y_km litres", places),
        "reference/rounds.csv": _plan(rounds),
        "right/Driven the other way/rounds.csv": _plan([each[::-1] for each in rounds[::-1]]),
        "wrong/One lorry does two rounds/rounds.csv": _plan([rounds[0] + rounds[1], *rounds[2:]]),
    }


def _plan(rounds: list[list[str]]) -> bytes:
    rows = (
        (lorry, call, farm)
        for lorry, farms in enumerate(rounds, start=1)
        for call, farm in enumerate(farms, start=1)
    )
    return table("lorry call farm", rows)
