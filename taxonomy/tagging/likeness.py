"""How alike two tasks are, in meaning or in words."""

import math

from taxonomy.tagging.embedding import Vectors
from taxonomy.tagging.text_fit import Query

# Different tasks of one subfield seldom pass these cosines.
UNRELATED_MEANING, UNRELATED_WORDS = 0.5, 0.25
NEAR_DUPLICATE = 0.6
# Two titles alone can be the same without the tasks being so.
MIN_STEMS = 6


def likeness(query: Query, stems: frozenset[str], vector: Vectors | None) -> float:
    """From 0, no more alike than any two tasks, to 1, the same text."""
    shared = len(query.stems & stems)
    words = shared / math.sqrt(max(len(query.stems), MIN_STEMS) * max(len(stems), MIN_STEMS))
    meaning = 0.0 if query.vector is None or vector is None else float(query.vector @ vector)
    return max(
        0,
        (words - UNRELATED_WORDS) / (1 - UNRELATED_WORDS),
        (meaning - UNRELATED_MEANING) / (1 - UNRELATED_MEANING),
    )
