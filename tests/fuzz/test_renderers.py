"""Whatever a text holds, it is formatted, compared and searched, and its page stays small."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.diffs import diff_words
from core.markup import MAX_GROWTH, SHORT, highlight, render_markdown
from engine.documents.sensitive import find_sensitive
from submissions.wording_rules import named_files, vague_phrases
from tests.fuzz.damage import fuzzing

PIECES = [
    *"*_`~|-=#>[]()!<&\\:\"'{}@./+ \t\n\0\x02\x03é\u202e",
    *("\n\n", "    ", "```", "~~~", "1. ", "- ", "[a]", "[a]: b", "](", "|-", "a", "a ", "0", "12"),
    *("http://", "a@b.", "&#", ".csv", "token=", "\r\n", "**", "__", "{.a}", '"""'),
]


def tangled(random, length):
    """Runs of a few marks, repeated: that is what makes a parser slow."""
    runs = random.randint(1, 4)
    units = ["".join(random.choices(PIECES, k=random.randint(1, 6))) for _ in range(runs)]
    return "".join(unit * random.randint(1, length // runs // len(unit)) for unit in units)


def markdown(text):
    html = render_markdown(text)
    assert len(html) <= 4 * MAX_GROWTH * max(len(text), SHORT)
    html.encode()


def code(text):
    highlight(text, f"a.{['py', 'sh', 'json', 'md', 'yaml', 'sql'][len(text) % 6]}").encode()


def diff(text):
    new = text[len(text) // 3 :] + text[: len(text) // 4]
    assert "".join(span.text for span in diff_words(text, new) if span.kind != "removed") == new


def advice(text):
    return find_sensitive(text), named_files(text), vague_phrases(text)


RENDERERS = {"markdown": markdown, "code": code, "diff": diff, "advice": advice}


@pytest.mark.parametrize("renderer", RENDERERS)
@settings(fuzzing, max_examples=fuzzing.max_examples // 3)
@given(st.randoms(use_true_random=True))
def test_any_text_is_rendered(renderer, random):
    RENDERERS[renderer](tangled(random, 2 * SHORT))
