"""Proposes the next public set.

Where rules collide they yield in this order: pins, the reserve, the share, coverage, difficulty.
Publishing cannot be undone, so the planner would rather publish too little than too much.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from core.figures import percent
from releases.rotation.pool import Candidate, Rules, Step
from releases.rotation.score_balance import match


def plan(
    pool: Sequence[Candidate], rules: Rules, pins: Mapping[int, bool], seed: int = 0
) -> dict[int, Step]:
    """A step for each public task and each new one, apart from those pinned in (True) or out."""
    steps = _rotate([t for t in pool if t.state == "public" and t.id not in pins], rules)
    fixed = {id_ for id_, step in steps.items() if step.action != "retire"}
    fixed |= {id_ for id_, is_in in pins.items() if is_in}
    free = [task for task in pool if task.state == "private" and task.id not in pins]
    random.Random(seed).shuffle(free)
    picks = _draw(pool, rules, fixed, free)

    covered = {task.subfield for task in pool if task.id in fixed}
    spare = {task.id for task in free if not rules.is_saturated(task)} - {t.id for t in picks}
    clusters: dict[str, list[Candidate]] = defaultdict(list)
    for task in pool:
        clusters[task.cluster].append(task)
    by_id = {task.id: task for task in pool}
    for name, cluster in clusters.items():
        for id_ in match(cluster, fixed, [t.id for t in picks if t.cluster == name], spare):
            task = by_id[id_]
            steps[id_] = Step("publish", _why(task, is_first=task.subfield not in covered))
            covered.add(task.subfield)
    return steps


def _rotate(public: list[Candidate], rules: Rules) -> dict[int, Step]:
    """Anchors link one release's scores to the next, so those that most agents tried are best."""
    able = [task for task in public if not rules.is_saturated(task)]
    able.sort(key=lambda task: (not task.is_anchor, -len(task.scores), -task.days_public, task.id))
    anchors = {task.id for task in able[: math.ceil(round(rules.anchors * len(public), 6))]}
    steps = {}
    for task in public:
        age = f"It has been public for {task.days_public} day{'s' * (task.days_public != 1)}"
        if rules.is_saturated(task):
            step = Step(
                "retire", f"It is saturated: agents score {percent(task.mean or 0)} on average."
            )
        elif task.id in anchors:
            step = Step("anchor", "It lets scores be compared from one release to the next.")
        elif task.days_public >= rules.max_age:
            step = Step("retire", f"{age}, and the limit is {rules.max_age}.")
        else:
            step = Step("keep", f"{age}, and is not saturated.")
        steps[task.id] = step
    return steps


def _draw(
    pool: Sequence[Candidate], rules: Rules, fixed: set[int], free: list[Candidate]
) -> list[Candidate]:
    """One task for each bare subfield, then one at a time where the share is furthest behind."""
    size: Counter[str] = Counter()
    public: Counter[str] = Counter()
    private: Counter[str] = Counter()
    for task in pool:
        size[task.subfield] += task.variants * (task.state != "spent")
        public[task.subfield] += task.variants * (task.id in fixed)
        private[task.subfield] += task.state == "private" and task.id not in fixed
    waiting: dict[str, list[Candidate]] = defaultdict(list)
    for task in sorted(free, key=rules.is_saturated):
        waiting[task.subfield].append(task)
    open_ = [name for name in sorted(waiting) if private[name] > rules.reserve]
    room, picks = rules.target(pool) - public.total(), []

    def take(name: str, most: int) -> bool:
        nonlocal room
        task = next((task for task in waiting[name] if task.variants <= most), None)
        if task is None or private[name] <= rules.reserve:
            return False
        waiting[name].remove(task)
        picks.append(task)
        room -= task.variants
        public[name] += task.variants
        private[name] -= 1
        return True

    bare = sorted((name for name in open_ if not public[name]), key=lambda name: -size[name])
    least = {name: min(task.variants for task in waiting[name]) for name in bare}
    owed = sum(least.values())
    for name in bare:
        owed -= least[name]
        take(name, min(room, max(least[name], room - owed)))
    while open_ and room > 0:
        name = max(open_, key=lambda name: rules.share * size[name] - public[name])
        if not take(name, room):
            open_.remove(name)
    return picks


def _why(task: Candidate, *, is_first: bool) -> str:
    need = "Its subfield needs a public task." if is_first else "Its subfield is under its share."
    if task.mean is None:
        return f"{need} No agent has tried it, so it was drawn at random."
    return f"{need} Agents score {percent(task.mean)}, which suits its cluster's difficulty."
