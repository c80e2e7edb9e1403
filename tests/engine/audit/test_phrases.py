from decimal import Decimal

import pytest

from engine.prompts.phrases import TABLE
from engine.prompts.prompt import Prompt
from engine.prompts.reading import Correction, Reading, grouped, read


@pytest.mark.parametrize("phrase", TABLE.values(), ids=TABLE)
def test_a_pattern_matches_its_examples_and_no_counterexample(phrase):
    sentences = [*phrase.examples, *phrase.counterexamples]

    assert [text for text in sentences if phrase.search(text)] == list(phrase.examples) != []


def reading(*corrections):
    text = (
        "Write fees.csv with `id`, `total` and `note`. Rows may be in any order. "
        "`total` must be within 0.5. `note` is not graded."
    )
    fields = {name: (name,) for name in ("id", "total", "note")}
    return Reading(read(Prompt(text, ["fees.csv"]), "fees.csv", fields, ["total"], []), corrections)


def test_each_thing_understood_comes_with_its_sentence():
    said = grouped(term for term in reading().terms if term.is_shown and term.field != "")

    assert [(each.term.meaning, each.where, each.term.sentence) for each in said] == [
        ("Numbers may be off by ±0.5", "`total` in fees.csv", "`total` must be within 0.5."),
        ("It is not graded", "`note` in fees.csv", "`note` is not graded."),
    ]


def test_a_correction_replaces_what_was_read_of_its_kind_and_nothing_else():
    wider = Correction(
        kind="tolerance", file="fees.csv", field="total", absolute=2, sentence="Card"
    )

    corrected = reading(wider)

    assert [bound.absolute for bound in corrected.bounds("total")] == [Decimal(2)]
    assert corrected.says("ungraded", "note") == "`note` is not graded."
