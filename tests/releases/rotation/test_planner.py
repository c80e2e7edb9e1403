from collections import Counter

from benchmarks.rotation import simulate
from releases.rotation.planner import plan
from releases.rotation.policy_check import review
from releases.rotation.pool import Candidate, Rules


def task(id_, subfield="a", score=None, **fields):
    scores = {} if score is None else {"agent": score}
    return Candidate(id_, "cluster", subfield, scores=scores, **fields)


def actions(steps):
    return {id_: step.action for id_, step in steps.items()}


def test_the_share_is_met_with_every_subfield_covered_that_keeps_its_reserve():
    pool, _ = simulate(1490, seed=1)

    steps = plan(pool, Rules(reserve=2), {})

    chosen = [each for each in pool if each.id in steps]
    sizes, taken = Counter(t.subfield for t in pool), Counter(t.subfield for t in chosen)
    assert sum(each.variants for each in chosen) == 149
    assert set(taken) == {name for name, size in sizes.items() if size > 2}
    assert min(sizes[name] - count for name, count in taken.items()) >= 2
    assert steps == plan(pool, Rules(reserve=2), {})


def test_old_and_saturated_tasks_retire_but_an_anchor_outlives_its_age():
    public = {"state": "public", "days_public": 400}
    pool = [
        task(1, score=0.3, **public),
        task(2, score=0.3, is_anchor=True, **public),
        task(3, score=0.95, state="public", is_anchor=True),
        task(4, score=0.3, state="public", days_public=30),
    ]

    steps = plan(pool, Rules(), {})

    assert actions(steps) == {1: "retire", 2: "anchor", 3: "retire", 4: "keep"}
    assert steps[1].reason == "It has been public for 400 days, and the limit is 365."
    assert steps[3].reason == "It is saturated: agents score 95% on average."


def test_difficulty_is_matched_around_the_pins_and_an_untried_task_is_not_taken_for_typical():
    scores = [0.0, 0.1, 0.2, 0.4, 0.6, 0.7, 0.8, None, None, None]
    pool = [task(id_, score=score) for id_, score in enumerate(scores)]

    for seed in range(5):
        assert list(plan(pool, Rules(), {}, seed)) == [3]
        assert list(plan(pool, Rules(share=0.2), {0: True}, seed)) == [6]
        assert list(plan(pool, Rules(share=0.2), {0: True, 6: False}, seed)) == [5]


def test_a_task_that_was_public_before_is_never_drawn_nor_counted_as_a_reserve():
    assert plan([task(1, state="spent"), task(2)], Rules(share=1), {}) == {}


def test_the_review_says_which_rules_are_not_met():
    pool = [task(1, "a", 0.0), task(2, "b", 0.8), task(3, "c", 0.8), task(4, "c", 0.8)]

    found = review(pool, {1: 1}, Rules(share=0.5), {"cluster": list("abcd")}, before={"b": 2})

    assert found.unmet == [
        "Share: the policy asks for 2 public, not 1.",
        "Coverage: no task is in the pool for d.",
        "Coverage: the reserve leaves nothing to publish in b.",
        "Coverage: nothing is public, though a task could be spared, in c.",
        "Reserve: fewer private tasks than 1 are left in a.",
        "Difficulty: public scores are over 10% from the pool's in cluster.",
        "Anchors: no task stays, so scores cannot be compared with the last release.",
    ]
    total = found.total
    assert (total.pool, total.public_before, total.public_after, total.private_after) == (
        4,
        2,
        1,
        3,
    )
