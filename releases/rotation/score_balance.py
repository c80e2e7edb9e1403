"""Swaps tasks until the known agents score on a cluster's public tasks as on all its tasks."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from releases.rotation.pool import Candidate

PASSES = 8
# A new agent shares the known agents' common view of a task, and none of their luck. So the gap
# in their mean counts for more than the gaps of each.
COMMON_WEIGHT = 2.0


def match(
    cluster: Sequence[Candidate], fixed: Collection[int], picks: list[int], spare: Collection[int]
) -> list[int]:
    """`picks`, each perhaps replaced by a spare task of the same subfield and size.

    Such a swap leaves the share, the coverage and the reserves as they were.
    """
    if not picks or not any(task.scores for task in cluster):
        return picks
    gaps, doubt = _gaps(cluster)
    row = {task.id: index for index, task in enumerate(cluster)}
    groups: dict[tuple[str, int], list[int]] = defaultdict(list)
    for index, task in enumerate(cluster):
        if task.id in spare:
            groups[task.subfield, task.variants].append(index)
    arrays = {key: np.array(rows) for key, rows in groups.items()}
    chosen = [row[pick] for pick in picks]
    total = gaps[chosen + [row[id_] for id_ in fixed if id_ in row]].sum(axis=0)
    own_cost = (gaps**2).sum(axis=1) + doubt
    for _ in range(PASSES):
        before = list(chosen)
        for slot, old in enumerate(chosen):
            others = arrays.get((cluster[old].subfield, cluster[old].variants))
            if others is None:
                continue
            rest = total - gaps[old]
            costs = 2 * gaps[others] @ rest + own_cost[others]
            best = int(costs.argmin())
            if costs[best] < 2 * gaps[old] @ rest + own_cost[old] - 1e-9:
                chosen[slot], others[best] = int(others[best]), old
                total = rest + gaps[chosen[slot]]
        if chosen == before:
            break
    return [cluster[index].id for index in chosen]


def _gaps(cluster: Sequence[Candidate]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each task's pull on each agent's score, and the variance of the pulls that are unknown.

    Without the second, a task that nobody has tried would look perfectly typical.
    """
    agents = sorted({agent for task in cluster for agent in task.scores})
    scores = np.array([[task.scores.get(agent, np.nan) for agent in agents] for task in cluster])
    known = ~np.isnan(scores)
    sizes = np.array([[task.variants] for task in cluster], dtype=float)
    in_pool = np.array([[task.state != "spent"] for task in cluster])
    weights = sizes * in_pool * known
    means = (np.nan_to_num(scores) * weights).sum(axis=0) / weights.sum(axis=0).clip(min=1)
    gaps = np.nan_to_num(scores - means)
    common = gaps.sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(min=1)
    variance = (gaps**2).sum() / known.sum()
    untried = ~known.any(axis=1)
    doubt = variance * ((~known).mean(axis=1) + untried * COMMON_WEIGHT**2) * sizes[:, 0] ** 2
    each = np.where(known, gaps, common) / np.sqrt(len(agents))
    return np.hstack([each, COMMON_WEIGHT * common]) * sizes, doubt
