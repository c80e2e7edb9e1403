import pytest

from core import figures


@pytest.mark.parametrize(
    ("value", "percent", "score"),
    [
        (0.625, "62.5%", "0.625"),
        (0.375, "37.5%", "0.375"),
        (5 / 9, "55.6%", "0.556"),
        (0.0625, "6.3%", "0.063"),
        (0.1 + 0.2, "30%", "0.30"),
        (-0.125, "-12.5%", "-0.125"),
        (0.9999, "99.9%", "0.999"),
        (1 - 1e-9, "100%", "1.00"),
        (0.0001, "0.1%", "0.001"),
        (-1e-17, "0%", "0.00"),
    ],
)
def test_a_figure_is_rounded_half_up_and_never_into_all_or_nothing(value, percent, score):
    assert (figures.percent(value), figures.score(value)) == (percent, score)
