"""How well the planner's public set stands for the pool, for agents that it never saw.

SIZE is the number of variants. The pool is simulated: docs/benchmarks.md has the model.
"""

import random
import time
from collections import defaultdict
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np

from engine.errors import Invalid
from releases.rotation.planner import plan
from releases.rotation.policy_check import gap
from releases.rotation.pool import Candidate, Rules

# Variants in each subfield, by cluster, as the ALE paper counts them.
SHAPE = [
    [47, 23, 33, 17, 173, 4, 9, 28, 0, 5, 29],
    [14, 17, 5, 10],
    [55, 30, 13, 13],
    [71, 25, 27, 19, 13],
    [8, 19],
    [115, 7, 42, 5, 5, 8, 5],
    [11, 4],
    [133, 24, 0, 69],
    [38, 57, 50, 35, 28, 13, 16],
    [13, 3, 19],
    [18, 9, 6],
    [11, 8],
    [26],
]
PAPER_SIZE = 1490
KNOWN, UNSEEN = 20, 10
DRAWS = 10
FIRST_SEED = 1000


def simulate(size: int, seed: int) -> tuple[list[Candidate], list[Candidate]]:
    """The same pool twice: with the known agents' results, and with the unseen agents'."""
    rng, agents = np.random.default_rng(seed), KNOWN + UNSEEN
    ability, style = rng.normal(-1.2, 0.8, agents), rng.normal(0, 0.5, (agents, 3))
    known: list[Candidate] = []
    unseen: list[Candidate] = []
    scale, counted, made = size / sum(map(sum, SHAPE)), 0, 0
    for cluster, counts in enumerate(SHAPE):
        skill = ability + rng.normal(0, 0.5) + rng.normal(0, 0.4, agents)
        for subfield, count in enumerate(counts):
            counted += count
            left, offset = round(counted * scale) - made, rng.normal(0, 0.5)
            made += left
            while left:
                left -= (variants := min(left, int(rng.geometric(0.65))))
                odds = skill + offset + rng.normal(0, 1.5) + style @ rng.normal(0, 1, 3)
                odds = odds + rng.normal(0, 0.5, (variants, 1))
                passed = (rng.random(odds.shape) < 1 / (1 + np.exp(-odds))).mean(axis=0).tolist()
                scores = [(str(agent), score) for agent, score in enumerate(passed)]
                task = Candidate(len(known), str(cluster), f"{cluster}.{subfield}", variants)
                known.append(replace(task, scores=dict(scores[:KNOWN])))
                unseen.append(replace(task, scores=dict(scores[KNOWN:])))
    return known, unseen


def stratified(pool: list[Candidate], chosen: set[int], rng: random.Random) -> set[int]:
    """As many tasks as the planner took, of each subfield and size, so that only choice differs."""
    strata = defaultdict(list)
    for task in pool:
        strata[task.subfield, task.variants].append(task.id)
    return {
        id_ for ids in strata.values() for id_ in rng.sample(ids, len(chosen.intersection(ids)))
    }


def error(pool: list[Candidate], chosen: set[int]) -> float:
    """The mean, over clusters and agents, of |public pass rate - pool pass rate|."""
    clusters = defaultdict(list)
    for task in pool:
        clusters[task.cluster].append(task)
    sizes = {task.id: task.variants for task in pool if task.id in chosen}
    return fmean(found for tasks in clusters.values() if (found := gap(tasks, sizes)) is not None)


def main(size: int | None) -> dict[str, object]:
    size = PAPER_SIZE if size is None else size
    if size < 100:
        raise Invalid("SIZE is the number of variants in the pool, and must be at least 100.")
    ours, theirs, seconds, cpu = [], [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + min(max(45_000 // size, 3), 30)):
        known, unseen = simulate(size, seed)
        began, began_cpu = time.perf_counter(), time.process_time()
        chosen = set(plan(known, Rules(), {}, seed))
        seconds.append(time.perf_counter() - began)
        cpu.append(time.process_time() - began_cpu)
        rng = random.Random(seed)
        ours.append(error(unseen, chosen))
        theirs.append(fmean(error(unseen, stratified(known, chosen, rng)) for _ in range(DRAWS)))
    gains = [random_ - planned for planned, random_ in zip(ours, theirs, strict=True)]
    return {
        "variants": sum(task.variants for task in known),
        "public_variants": sum(task.variants for task in known if task.id in chosen),
        "pools": len(ours),
        "planner_error": round(fmean(ours), 4),
        "random_error": round(fmean(theirs), 4),
        "gain_standard_error": round(stdev(gains) / len(gains) ** 0.5, 4),
        "pools_won": sum(gain > 0 for gain in gains),
        "plan_seconds": round(max(seconds), 3),
        "plan_cpu_seconds": round(max(cpu), 3),
    }
