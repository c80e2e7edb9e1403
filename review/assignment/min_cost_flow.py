"""The best assignment of reviewers to tasks, by min-cost flow.

A network with an arc for every pair does not fit in memory for a large pool, and one with only each
task's best reviewers leaves seats empty. So the flow is solved on a few promising pairs, its dual
prices show which of the other pairs could improve it, and those join the next solve. When none
could, the prices prove that the result is optimal over all pairs.

OR-Tools is large, but SciPy has no min-cost flow, and HiGHS takes about ten times as long over the
same networks (docs/benchmarks.md).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

BARRED = -1
PAIRS_PER_STEP = 8
PAIRS_KEPT = 8
ROWS_PER_BLOCK = 512

Ints = NDArray[np.int64]


def match(affinity: NDArray[np.int16], needs: ArrayLike, room: ArrayLike) -> list[tuple[int, int]]:
    """Return (task, reviewer) pairs that fill the most seats, and then have the most affinity.

    `affinity` has a row for each task and a column for each reviewer, and is BARRED where the two
    may not be paired. A task gets at most `needs` reviewers, and a reviewer at most `room` tasks.
    """
    if not affinity.size:
        return []
    problem = _Problem(affinity, np.asarray(needs, np.int64), np.asarray(room, np.int64))
    pairs, best = np.empty(0, np.int64), math.inf
    while True:
        network = problem.network(pairs)
        flow = network.solve()
        prices = network.prices(flow)
        better = problem.improving_pairs(prices, pairs)
        if not better.size:
            tasks, reviewers = np.divmod(pairs[flow[: pairs.size] > 0], affinity.shape[1])
            return list(zip(tasks.tolist(), reviewers.tolist(), strict=True))
        # Dropping the least promising pairs keeps each solve quick. It happens only after
        # progress, so the loop cannot go round in a circle.
        if (cost := int(flow @ network.costs)) < best:
            reduced = network.costs + prices[network.tails] - prices[network.heads]
            order = np.lexsort((reduced[: pairs.size], flow[: pairs.size] == 0))
            pairs, best = (
                pairs[order[: flow[: pairs.size].sum() + PAIRS_KEPT * len(affinity)]],
                cost,
            )
        pairs = np.sort(np.concatenate([pairs, better]))


@dataclass
class _Network:
    tails: Ints
    heads: Ints
    capacities: Ints
    costs: Ints
    supplies: Ints

    def solve(self) -> Ints:
        solver = SimpleMinCostFlow()
        arcs = solver.add_arcs_with_capacity_and_unit_cost(
            self.tails, self.heads, self.capacities, self.costs
        )
        solver.set_nodes_supplies(np.arange(self.supplies.size), self.supplies)
        if (status := solver.solve()) != solver.OPTIMAL:
            raise RuntimeError(f"The flow solver stopped with {status}.")
        return solver.flows(arcs)

    def prices(self, flow: Ints) -> Ints:
        """OR-Tools keeps its duals to itself; they are the distances in the residual network."""
        spare, used = flow < self.capacities, flow > 0
        tails = np.concatenate([self.tails[spare], self.heads[used]])
        heads = np.concatenate([self.heads[spare], self.tails[used]])
        costs = np.concatenate([self.costs[spare], -self.costs[used]])
        distance = np.zeros(self.supplies.size, np.int64)
        changed = np.ones(self.supplies.size, bool)
        while (live := np.flatnonzero(changed[tails])).size:
            before = distance.copy()
            np.minimum.at(distance, heads[live], before[tails[live]] + costs[live])
            changed = distance < before
        return distance


@dataclass
class _Problem:
    """Nodes are the tasks, the reviewers and a sink. A pair is its flat index in `affinity`."""

    affinity: NDArray[np.int16]
    needs: Ints
    room: Ints

    def network(self, pairs: Ints) -> _Network:
        tasks, reviewers = self.affinity.shape
        sink = tasks + reviewers
        # Filling a seat can displace a chain of other pairs, so an empty seat must cost more.
        empty_seat = (max(int(self.affinity.max()), 0) + 1) * (min(tasks, reviewers) + 1)
        rows, columns = np.divmod(pairs, reviewers)
        return _Network(
            tails=np.concatenate([rows, np.arange(sink)]),
            heads=np.concatenate([tasks + columns, np.full(sink, sink)]),
            capacities=np.concatenate([np.ones_like(pairs), self.needs, self.room]),
            costs=np.concatenate(
                [
                    -self.affinity[rows, columns].astype(np.int64),
                    np.full(tasks, empty_seat),
                    np.zeros(reviewers, np.int64),
                ]
            ),
            supplies=np.concatenate([self.needs, np.zeros_like(self.room), [-self.needs.sum()]]),
        )

    def improving_pairs(self, prices: Ints, known: Ints) -> Ints:
        """For each task, a few of the unknown pairs whose reduced cost is below zero."""
        tasks, reviewers = self.affinity.shape
        step = min(PAIRS_PER_STEP, reviewers)
        noise = np.random.default_rng(known.size).random((min(ROWS_PER_BLOCK, tasks), reviewers))
        found = []
        for start in range(0, tasks, ROWS_PER_BLOCK):
            rows = slice(start, min(start + ROWS_PER_BLOCK, tasks))
            block, offset = self.affinity[rows], start * reviewers
            gain = block + prices[tasks:-1] - prices[rows, None]
            gain *= (block != BARRED) & (self.room > 0) & (self.needs[rows, None] > 0)
            first, last = np.searchsorted(known, [offset, offset + block.size])
            gain.flat[known[first:last] - offset] = 0
            hopeful = np.flatnonzero(gain.max(axis=1) > 0)[:, None]
            # The best few, and a few at random: where all tasks favour the same reviewers, the
            # best alone would bring in only those reviewers, and a new few in each solve.
            for worth in (gain[hopeful[:, 0]], gain[hopeful[:, 0]] > 0):
                best = np.argpartition(worth + noise[: hopeful.size], -step, axis=1)[:, -step:]
                found.append((offset + hopeful * reviewers + best)[gain[hopeful, best] > 0])
        return np.unique(np.concatenate(found))
