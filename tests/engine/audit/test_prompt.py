from decimal import Decimal

import pytest

from engine.prompts.permissions import stance
from engine.prompts.prompt import Prompt
from engine.prompts.stated import stated_bounds

FIELDS = ["id", "total", "rate", "note"]


def prompt(text):
    return Prompt(
        f"Write fees.csv with id, total, rate and note.\n\n{text}", ["fees.csv", "log.txt"]
    )


@pytest.mark.parametrize(
    ("text", "excused"),
    [
        ("Give `total` and `note` (free text, not graded).", ["note"]),
        ("`rate` and `note` are not checked.", ["rate", "note"]),
        ("Add an optional `note` column after `total`.", ["note"]),
        ("`note` is for your remarks. It is not scored.", ["note"]),
        ("Only `id` and `total` are graded.", ["rate", "note"]),
        ("Rows whose `rate` is blank are ignored.", []),
        ("Give the `id`; case is ignored.", []),
        ("After `note`, extra columns are ignored.", []),
    ],
)
def test_a_field_is_excused_only_when_the_words_speak_of_it(text, excused):
    told = prompt(text)

    assert [name for name in FIELDS if told.excuses_field("fees.csv", name, FIELDS)] == excused


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("", "silent", "silent"),
        ("Rows may be in any order.", "allows", "silent"),
        ("Row and column order do not matter.", "allows", "allows"),
        ("Keep the columns in this order; rows in any order.", "allows", "forbids"),
        ("The columns may come in any arrangement.", "silent", "allows"),
        ("Neither row order nor column order matters.", "allows", "allows"),
        ("Use that header, ordered by id.", "forbids", "silent"),
        ("Use those columns, in the same order as the input.", "forbids", "forbids"),
        ("Sort log.txt by time.", "silent", "silent"),
        ("It is compared byte for byte.", "forbids", "forbids"),
    ],
)
def test_what_the_prompt_says_of_order(text, rows, columns):
    def word(change):
        said = stance(prompt(text), change, "fees.csv")
        return "forbids" if said.forbids else "allows" if said.allows else "silent"

    assert (word("row_order"), word("column_order")) == (rows, columns)


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("`total` must be within 0.01.", ["0.01"]),
        ("`total` is accepted within 2%, and `rate` within 5.", ["4"]),
        ("We accept ±0.5 for `rate` and ±3 for `total`.", ["3"]),
        ("`total` and `rate` are checked to a relative tolerance of 1e-3.", ["0.2"]),
        ("Amounts must be correct to within one cent.", ["0.01"]),
        ("`total` is accepted within 1% or 0.50, whichever is larger.", ["0.5", "2"]),
        ("`total` should be good to one part in a thousand.", ["0.2"]),
        ("`total`: relative error no greater than 2%.", ["4"]),
        ("`rate` is hours / `total`, accepted within 1%.", []),
        ("Columns:\n  total  the sum, exact\n  rate   accepted within 1%", []),
        ("Count the matters that were paid within 30 days.", []),
        ("`total` must be accurate to 2 decimal places.", []),
        ("`rate` must be within 0.1.", []),
    ],
)
def test_the_tolerance_stated_for_a_total_of_200(text, allowed):
    bounds = stated_bounds(prompt(text), "fees.csv", ("total",), FIELDS)

    firm = sorted(bound.around(Decimal(200)) for bound in bounds if bound.firm)
    assert firm == [Decimal(amount) for amount in allowed]
