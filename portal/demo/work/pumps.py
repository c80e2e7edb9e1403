"""A prediction with a metric: which pumps will fail."""

from random import Random
from typing import NamedTuple

from portal.demo.work import table

READINGS = "pump vibration_mm_s bearing_c age_years"


class Pump(NamedTuple):
    name: str
    vibration: float
    heat: float
    age: int
    fails: str


def files() -> dict[str, bytes]:
    random = Random(11)
    pumps = [_pump(random, number) for number in range(1, 601)]
    past, fleet = pumps[:400], pumps[400:]
    guessed = [(p.name, "yes" if _wear(p.vibration, p.heat, p.age) > 1 else "no") for p in fleet]
    return {
        "input/history.csv": table(f"{READINGS} fails", past),
        "input/fleet.csv": table(READINGS, (pump[:-1] for pump in fleet)),
        "reference/forecast.csv": table("pump fails", ((p.name, p.fails) for p in fleet)),
        "right/A good model with a few misses/forecast.csv": table("pump fails", guessed),
        "wrong/Says that none fails/forecast.csv": table(
            "pump fails", ((p.name, "no") for p in fleet)
        ),
    }


def _wear(vibration: float, heat: float, age: int) -> float:
    return (vibration - 4.5) / 1.5 + (heat - 62) / 12 + (age - 8) / 10


def _pump(random: Random, number: int) -> Pump:
    readings = round(abs(random.gauss(4.5, 1.5)), 1), round(random.gauss(62, 8), 1)
    age = random.randint(1, 15)
    fails = _wear(*readings, age) + random.gauss(0, 0.3) > 1
    return Pump(f"P{number:03}", *readings, age, "yes" if fails else "no")
