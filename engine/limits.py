"""What a run may use: what its package states or else what suits its data, under a ceiling."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from engine.errors import Invalid

FILE = "environment/limits.json"  # In the task's folder.
LARGEST = 10_000_000
STEP_MB = 256

Name = Literal["seconds", "memory_mb", "disk_mb", "output_mb"]
Stated = dict[Name, int]
STATED = TypeAdapter(dict[Name, Annotated[int, Field(gt=0, le=LARGEST, strict=True)]])


@dataclass(frozen=True)
class Limits:
    """What one run of a package's lifecycle may use."""

    seconds: float = 120
    memory_mb: int = 2048
    processes: int = 128
    disk_mb: int = 2048
    output_mb: int = 512
    log_kb: int = 512

    def __post_init__(self) -> None:
        for field in fields(self):
            if not 0 < (value := getattr(self, field.name)) < float("inf"):
                raise Invalid(f"The limit on {field.name} must be above zero, not {value}.")


@dataclass(frozen=True)
class Kind:
    noun: str
    unit: str
    step: int  # How much the default grows with each STEP_MB of a variant's data.


# Handing a file to a grader through the session takes up to four times its size in memory.
KINDS: dict[Name, Kind] = {
    "seconds": Kind("time", "s", 120),
    "memory_mb": Kind("memory", "MB", 4 * STEP_MB),
    "disk_mb": Kind("disk", "MB", 2 * STEP_MB),
    "output_mb": Kind("output", "MB", STEP_MB),
}


def parse(content: bytes) -> Stated:
    try:
        return STATED.validate_python(json.loads(content))
    except ValidationError as error:
        first = error.errors()[0]
        where = ", ".join(map(str, (FILE, *first["loc"][:1])))
        raise Invalid(f"{where}: {first['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{FILE} is not valid JSON: {error}.") from None


def dump(stated: Stated) -> bytes:
    return json.dumps(stated, indent=2, sort_keys=True).encode() + b"\n"


def decide(stated: Stated, *, data_bytes: int, card: Mapping[str, Any], ceiling: Stated) -> Limits:
    """`data_bytes` is the size of the largest variant."""
    steps, usual = data_bytes // (STEP_MB << 20), Limits()
    wanted = {name: getattr(usual, name) + steps * kind.step for name, kind in KINDS.items()}
    wanted["seconds"] = min(wanted["seconds"], _card_seconds(card))
    allowed: dict[str, Any] = {
        name: min(value, ceiling.get(name, LARGEST)) for name, value in (wanted | stated).items()
    }
    return replace(usual, **allowed)


def how_to_raise(name: Name, limits: Limits, ceiling: Stated) -> str:
    noun = KINDS[name].noun
    if getattr(limits, name) >= ceiling.get(name, LARGEST):
        return (
            f"The {noun} limit is at this site's ceiling, which an admin can raise under "
            "Admin → Sandboxes."
        )
    return (
        f"An engineer can raise the {noun} limit under Implementation → Limits, "
        f'or as "{name}" in the package\'s {FILE}.'
    )


def _card_seconds(card: Mapping[str, Any]) -> float:
    try:
        seconds = float(card["vm"]["timeout"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return LARGEST
    return seconds if seconds > 0 else LARGEST
