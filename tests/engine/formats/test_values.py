from datetime import datetime
from decimal import Decimal

import pytest

from engine.errors import Invalid
from engine.shapes.values import Notation, within


@pytest.mark.parametrize(
    "text",
    [
        *("-1234.5", "-1234.500", "-1.2345E3", "−1234.5", "-$1,234.50", "($1,234.50)", "1234.5-"),
        *("-1.234,5", "-1234,5", "-1\xa0234,50 €", "-1'234.5", "-１２３４.５", "-123450%"),
    ],
)
def test_spellings_of_one_number(text):
    assert Notation.of([text]).number(text) == Decimal("-1234.5")


@pytest.mark.parametrize(
    "text", ["", "NaN", "inf", "null", "1 2", "1,2,3", "--1", "1_0", "1e9999", "12 or 13", "0x1"]
)
def test_what_is_not_a_number(text):
    with pytest.raises(Invalid):
        Notation().number(text)


def test_other_cells_settle_what_a_comma_means():
    assert Notation.of(["1,234", "0,5"], None).number("1,234") == Decimal("1.234")
    assert Notation.of(["1,234", "0.5"], None).number("1,234") == 1234
    assert Notation.of(["1.234", "0,5"], None).number("1.234") == 1234
    with pytest.raises(Invalid, match="decimal comma or a thousands comma"):
        Notation.of(["1,234"], None).number("1,234")


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-04 14:30", "2024-03-04T16:30+02:00", "2024/3/4 14:30", "3/4/2024 2:30 PM"),
        *("4 Mar 2024 14:30", "March 4, 2024 14:30:00", "04-Mar-2024 14:30"),
    ],
)
def test_a_moment_is_the_same_however_it_is_written(text):
    assert Notation(day_first=False).date(text) == datetime(2024, 3, 4, 14, 30)


def test_the_month_follows_a_leading_year_even_where_other_cells_start_with_the_day():
    assert Notation(day_first=True).date("2024/3/4") == datetime(2024, 3, 4)


@pytest.mark.parametrize(
    "text",
    [
        *("May", "12", "1.5", "1.2.3", "10:30", "Mar 2024", "4 Mon 2024", "Sat 4, 2024"),
        *("2024-13-01", "2024/13/1", "31/02/2024", "2024-03-04 09:00 UTC+3", "4/3/2024 9:00 EST"),
    ],
)
def test_no_part_of_a_date_is_guessed(text):
    with pytest.raises(Invalid, match="is not a date"):
        Notation(day_first=True).date(text)


def test_other_cells_settle_whether_the_day_comes_first():
    assert Notation.of(["31/01/2024"]).date("01/02/2024") == datetime(2024, 2, 1)
    assert Notation.of(["1/31/2024"]).date("01/02/2024") == datetime(2024, 1, 2)
    with pytest.raises(Invalid, match="could be day or month first"):
        Notation().date("01/02/2024")


@pytest.mark.parametrize(
    ("got", "want", "tolerance", "passes"),
    [
        ("1.11", "1.1", {"absolute": 0.01}, True),
        ("1.1101", "1.1", {"absolute": 0.01}, False),
        ("-202", "-200", {"absolute": 1, "relative": 0.01}, True),
        ("-202.01", "-200", {"absolute": 1, "relative": 0.01}, False),
        ("0.30000000000000004", "0.3", {}, True),
        ("9007199254740993", "9007199254740992", {}, False),
    ],
)
def test_a_tolerance_includes_its_bound_and_nothing_more(got, want, tolerance, passes):
    assert within(Decimal(got), Decimal(want), tolerance) is passes
