import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.builder.examples import correct_output
from engine.builder.rehearsal import rehearse
from engine.errors import CannotGrade
from engine.grading.scoring import combine
from tests.engine.builder import kinds
from tests.engine.builder.kinds import FEES, KINDS, example

IN_PROCESS = [name for name in KINDS if not example(name)[1].checks[0].needs_a_runner]
AWKWARD = [
    *(b"NaN", b"-inf", b"1e999", b"9" * 5000, b"null", b"true", b"[]", b"{}", b'"', b",", b"\n"),
    *(b"\x00", b"\xff\xfe", b"\\ud800", b"-1", b"0", b"99999999999", "²٣".encode(), b"0001-01-01"),
]


@st.composite
def damaged(draw, data):
    """The right file with a few stretches replaced, which gets further than noise does."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 1, 2, 7, len(data)]))
        data = data[:start] + draw(st.sampled_from(AWKWARD) | st.binary(max_size=8)) + data[end:]
    return data


@pytest.mark.parametrize("name", IN_PROCESS)
@given(data=st.data())
def test_no_output_crashes_a_grader_or_scores_outside_the_range(name, data):
    task, spec = example(name)
    correct = correct_output(spec, task.variants[0])
    output = {file: data.draw(damaged(right) | st.binary()) for file, right in correct.items()}

    result = rehearse(spec, task.variants[0], output)

    assert 0 <= result.score <= 1
    assert all(0 <= o.score <= 1 and o.message for o in result.outcomes.values())


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["score", "gate", "penalty"]),
            st.floats(0.001, 1000),
            st.floats(0.001, 1),
            st.floats(0, 1),
        ),
        min_size=1,
    )
)
def test_any_composition_stays_in_range_and_perfect_work_gets_exactly_one(parts):
    checks = [{"role": role, "weight": weight, "penalty": cost} for role, weight, cost, _ in parts]

    assert 0 <= combine(checks, [score for *_, score in parts]) <= 1
    assert combine(checks, [1.0] * len(parts)) == 1


@pytest.mark.parametrize(
    ("changes", "score"),
    [
        ({}, 1),
        ({"late.txt": b"A-104"}, 0),
        ({"total.txt": b"1"}, 0.75),
        ({"fees.csv": FEES.replace("7.25", "8").encode()}, 0.8125),
        ({"memo.md": b"We should sue.", "total.txt": b"1"}, 0.65),
    ],
    ids=["right", "gate", "weight", "partial credit", "penalty"],
)
def test_gates_then_weights_then_penalties(changes, score):
    task, spec = example("composed")
    output = correct_output(spec, task.variants[0]) | changes

    assert rehearse(spec, task.variants[0], output).score == pytest.approx(score)


@pytest.mark.parametrize("reference", [{}, {"fees.csv": b"\x00\x01"}])
def test_a_missing_or_broken_reference_is_never_a_score(reference):
    with pytest.raises(CannotGrade):
        rehearse(example("csv")[1], kinds.task(reference).variants[0], {})
