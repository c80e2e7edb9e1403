"""How a public set stands against the policy, whoever chose it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from releases.rotation.pool import Candidate, Rules

# The mean gap between an agent's public and pool scores that still counts as a match.
DIFFICULTY_TOLERANCE = 0.1
NAMES_SHOWN = 5


@dataclass(frozen=True)
class Coverage:
    """Counts of variants, in a cluster or a subfield."""

    name: str
    pool: int
    public_before: int
    public_after: int
    private_after: int
    gap: float | None
    subfields: Sequence["Coverage"] = ()


@dataclass(frozen=True)
class Review:
    target: int
    total: Coverage
    clusters: list[Coverage]
    unmet: list[str]


def review(
    pool: Sequence[Candidate],
    chosen: Mapping[int, int],
    rules: Rules,
    taxonomy: Mapping[str, Sequence[str]],
    before: Mapping[str, int],
    anchors: Collection[int] = (),
) -> Review:
    """`chosen` counts the variants that go out by task, and `before` those out now by subfield."""
    held: dict[str, list[Candidate]] = defaultdict(list)
    for task in pool:
        held[task.subfield].append(task)

    def cover(name: str, names: Sequence[str], parts: Sequence[Coverage] = ()) -> Coverage:
        tasks = [task for subfield in names for task in held[subfield]]
        return Coverage(
            name,
            pool=sum(task.variants for task in tasks if task.state != "spent"),
            public_before=sum(before.get(subfield, 0) for subfield in names),
            public_after=sum(chosen.get(task.id, 0) for task in tasks),
            private_after=sum(task.variants for task in _reserve(tasks, chosen)),
            gap=gap(tasks, chosen),
            subfields=parts,
        )

    clusters = [
        cover(name, names, [cover(subfield, [subfield]) for subfield in names])
        for name, names in taxonomy.items()
    ]
    rows = [row for cluster in clusters for row in cluster.subfields]
    total, target = cover("All", [row.name for row in rows]), rules.target(pool)
    short = {row.name for row in rows if len(_reserve(held[row.name], chosen)) < rules.reserve}
    spare = {row.name for row in rows if len(_reserve(held[row.name], chosen)) > rules.reserve}
    bare = [row for row in rows if not row.public_after]
    staying = [task for task in pool if task.id in chosen and task.state == "public"]
    old = sum(t.days_public >= rules.max_age and t.id not in anchors for t in staying)
    faults = {
        "Coverage: no task is in the pool for": [r.name for r in bare if not r.pool],
        "Coverage: the reserve leaves nothing to publish in": [
            r.name for r in bare if r.pool and r.name not in spare
        ],
        "Coverage: nothing is public, though a task could be spared, in": [
            r.name for r in bare if r.name in spare
        ],
        f"Reserve: fewer private tasks than {rules.reserve} are left in": [
            r.name for r in rows if r.pool and r.name in short
        ],
        f"Difficulty: public scores are over {DIFFICULTY_TOLERANCE:.0%} from the pool's in": [
            c.name for c in clusters if (c.gap or 0) > DIFFICULTY_TOLERANCE
        ],
        "Difficulty: there are no trials by which to match": [
            c.name for c in clusters if c.public_after and c.gap is None
        ],
    }
    unmet = [f"{rule} {_some(names)}." for rule, names in faults.items() if names]
    if total.public_after != target:
        unmet.insert(0, f"Share: the policy asks for {target} public, not {total.public_after}.")
    if old:
        unmet.append(f"Age: {old} of the tasks that stay should retire for their age.")
    if saturated := sum(map(rules.is_saturated, staying)):
        unmet.append(f"Saturation: {saturated} of the tasks that stay should retire as too easy.")
    if rules.anchors and any(before.values()) and not staying:
        unmet.append("Anchors: no task stays, so scores cannot be compared with the last release.")
    return Review(target, total, clusters, unmet)


def gap(tasks: Sequence[Candidate], chosen: Mapping[int, int]) -> float | None:
    """The mean, over agents, of how far their score on the chosen lies from that on the pool."""
    public = _means([(task, chosen[task.id]) for task in tasks if task.id in chosen])
    whole = _means([(task, task.variants) for task in tasks if task.state != "spent"])
    gaps = [abs(score - whole[agent]) for agent, score in public.items() if agent in whole]
    return fmean(gaps) if gaps else None


def _means(weighted: list[tuple[Candidate, int]]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    counts: dict[str, int] = defaultdict(int)
    for task, weight in weighted:
        for agent, score in task.scores.items():
            sums[agent] += score * weight
            counts[agent] += weight
    return {agent: total / counts[agent] for agent, total in sums.items()}


def _reserve(tasks: Sequence[Candidate], chosen: Mapping[int, int]) -> list[Candidate]:
    return [task for task in tasks if task.state == "private" and task.id not in chosen]


def _some(names: list[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return "; ".join(names[:NAMES_SHOWN]) + (f"; and {more} more" if more > 0 else "")
