"""Every role makes random moves, and after each the rules on records, evidence, ways out and
access must hold. FIVEGATE_TEST_WALK_MINUTES tries seed after seed for that long."""

import itertools
import os
import time
import traceback
from collections import Counter

import pytest
from django.db import transaction

from core.errors import Invalid
from tests.factories import fresh, run_jobs
from tests.walks.moves import MOVES, Idle
from tests.walks.rules import RULES
from tests.walks.world import World

pytestmark = pytest.mark.django_db
MINUTES = float(os.environ.get("FIVEGATE_TEST_WALK_MINUTES", 0))
FIRST_SEED = int(os.environ.get("FIVEGATE_TEST_WALK_SEED", 0))
# Those that need no sandbox. They lag now and then, as a busy worker's do.
JOBS = ["review.assign", "review.fill_seats", "qc.seat", "qc.fill_seats", "editor.scan"]
JOBS += ["operations.free_builds", "releases.rewrite_bundles", "releases.erase"]


def step(w):
    task = w.pick(w.tasks().exclude(stage="rejected")) or w.tasks().last()
    able = [move for move in MOVES if task.stage in move.stages]
    [move] = w.random.choices(able, [move.weight for move in able])
    w.by, name = None, move.make.__name__
    w.trail.append(f"{name} on task {task.pk}, {task.stage}")
    interested = {*task.conflicts.values_list("user", flat=True)}
    interested |= {*task.seats.filter(kind="author").values_list("user", flat=True)}
    try:
        move.make(w, task)
    except Idle:
        w.trail.pop()
        return
    except Invalid as refusal:
        w.trail[-1] += f": {refusal}"
    else:
        w.done[name] += 1
        if w.by:
            assert not move.roles or set(move.roles) & set(fresh(w.by).roles)
            assert not (move.judges and w.by.pk in interested)
    if w.chance(0.85):
        run_jobs(*JOBS)
    for each in w.tasks() if len(w.trail) % 10 == 0 else [fresh(task)]:
        for rule in RULES:
            rule(w, each)


def walk(seed, steps):
    w = World(seed)
    try:
        while len(w.trail) < steps:
            step(w)
    except Exception as fault:
        fault.add_note("\n".join([f"Seed {seed}, move {len(w.trail)}:", *w.trail[-12:]]))
        raise
    return w.done


def test_the_rules_hold_after_each_of_many_random_moves():
    done = walk(seed=0, steps=60)

    assert len(done) >= 12, "Too few kinds of move went through for the walk to show anything."


@pytest.mark.skipif(not MINUTES, reason="Set FIVEGATE_TEST_WALK_MINUTES for the long run.")
def test_the_rules_hold_for_seed_after_seed():
    end, done, failed = time.monotonic() + MINUTES * 60, Counter(), []
    for seed in itertools.count(FIRST_SEED):
        with transaction.atomic():
            try:
                done += walk(seed, steps=100)
            except Exception:
                failed.append(seed)
                print(traceback.format_exc(limit=-4), flush=True)
            transaction.set_rollback(True)
        if time.monotonic() > end:
            break
    print(f"Seeds {FIRST_SEED} to {seed}. Moves that went through: {dict(done)}")

    assert failed == []
