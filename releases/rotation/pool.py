"""The pool and the policy, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from core.figures import exact


@dataclass(frozen=True)
class Candidate:
    """An admitted task. A spent one is no longer held-out, and goes out only if it is pinned."""

    id: int
    cluster: str
    subfield: str
    variants: int = 1
    # Each agent's mean score. An agent that has not tried the task is absent.
    scores: Mapping[str, float] = field(default_factory=dict)
    state: Literal["private", "public", "spent"] = "private"
    days_public: int = 0
    is_anchor: bool = False

    @property
    def mean(self) -> float | None:
        return fmean(self.scores.values()) if self.scores else None


@dataclass(frozen=True)
class Rules:
    share: float = 0.1
    reserve: int = 1
    max_age: int = 365
    saturation: float = 0.9
    anchors: float = 0.2

    def target(self, pool: Sequence[Candidate]) -> int:
        """How many variants should be public."""
        size = sum(task.variants for task in pool if task.state != "spent")
        return max(round(self.share * size), 1) if size else 0

    def is_saturated(self, task: Candidate) -> bool:
        return exact(task.mean or 0) >= self.saturation


@dataclass(frozen=True)
class Step:
    action: Literal["publish", "keep", "anchor", "retire"]
    reason: str
