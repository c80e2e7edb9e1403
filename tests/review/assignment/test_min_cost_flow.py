import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from review.assignment import min_cost_flow
from review.assignment.min_cost_flow import BARRED, match


def lp_optimum(affinity, needs, room):
    """Seats filled and affinity, from HiGHS over every allowed pair, one objective at a time."""
    rows, columns = np.nonzero(affinity != BARRED)
    ones, pairs = np.ones(rows.size), np.arange(rows.size)
    limits = {
        "A_ub": sparse.vstack(
            [
                sparse.coo_array((ones, (rows, pairs)), (len(needs), rows.size)),
                sparse.coo_array((ones, (columns, pairs)), (len(room), rows.size)),
            ]
        ),
        "b_ub": np.concatenate([needs, room]),
        "bounds": (0, 1),
    }
    seats = round(-linprog(-ones, **limits).fun)
    best = linprog(-affinity[rows, columns], A_eq=[ones], b_eq=[seats], **limits)
    return seats, round(-best.fun)


SHAPES = {
    "random": lambda rng, size: rng.integers(0, 1001, size),
    "ties": lambda rng, size: rng.integers(0, 2, size) * 600,
    "same favourites": lambda rng, size: np.outer(*(rng.integers(0, 32, n) for n in size)),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(12))
def test_equals_the_optimum_of_an_lp_solver(shape, seed, monkeypatch):
    monkeypatch.setattr(min_cost_flow, "ROWS_PER_BLOCK", 16)
    rng = np.random.default_rng(seed)
    size = rng.integers(20, 90), rng.integers(5, 60)
    affinity = SHAPES[shape](rng, size).astype(np.int16)
    affinity[rng.random(size) < rng.choice([0.05, 0.5, 0.9])] = BARRED
    needs = rng.integers(0, 4, size[0])
    room = rng.integers(0, rng.choice([3, 6, 20]), size[1])

    pairs = match(affinity, needs, room)

    tasks, reviewers = np.transpose(pairs)
    assert (len(set(pairs)), affinity[tasks, reviewers].sum()) == lp_optimum(affinity, needs, room)
    assert (affinity[tasks, reviewers] != BARRED).all()
    assert (np.bincount(tasks, minlength=size[0]) <= needs).all()
    assert (np.bincount(reviewers, minlength=size[1]) <= room).all()


def test_gives_up_a_chain_of_perfect_matches_to_fill_one_more_seat():
    affinity = np.full((30, 30), BARRED, np.int16)
    np.fill_diagonal(affinity, 0)
    np.fill_diagonal(affinity[1:], 1000)

    assert match(affinity, [1] * 30, [1] * 30) == [(n, n) for n in range(30)]


@pytest.mark.parametrize("size", [(0, 3), (3, 0), (2, 2)])
def test_nobody_to_pair_is_an_empty_assignment(size):
    assert match(np.full(size, BARRED, np.int16), [3] * size[0], [5] * size[1]) == []
