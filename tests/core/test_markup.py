from html import escape

import pytest

from core.markup import highlight, render_markdown


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**Total** it", "<p><strong>Total</strong> it</p>"),
        ("Save <name>.csv", "<p>Save &lt;name&gt;.csv</p>"),
        ("<script>go()</script>", "<p>&lt;script&gt;go()&lt;/script&gt;</p>"),
        ("[a](javascript:go())", '<p><a rel="noopener noreferrer">a</a></p>'),
        ("![who reads this](https://example.org/p.png)", "<p></p>"),
        ("# Steps", "<h3>Steps</h3>"),
    ],
)
def test_markdown_is_safe_and_keeps_what_was_typed(text, html):
    assert render_markdown(text) == html


def test_highlighted_code_stays_text():
    assert "<script>" not in highlight("<script>go()</script>", "notes.unknown")


def test_text_full_of_unclosed_links_is_shown_as_typed():
    text = "[a](" * 2000 + " [b](/b)"

    assert render_markdown(text) == f"<p>{text}</p>"


def test_one_texts_links_never_reach_the_next():
    assert "secret" in render_markdown("[a][1]\n\n[1]: https://example.org/secret")

    assert render_markdown("[a][1]") == "<p>[a][1]</p>"


@pytest.mark.parametrize(
    ("text", "absent"),
    [
        ("|a" * 1000 + "\n" + "|-" * 1000 + "\n" + "|\n" * 600, "<td"),
        ("```a\n" * 9990, "<code"),
        ("~~~a\n" * 9990, "<code"),
    ],
    ids=["padded table", "open fences", "open tildes"],
)
def test_what_would_cost_the_square_of_its_length_is_left_unformatted(text, absent):
    html = render_markdown(f"**Kept**\n\n{text}")

    assert html.startswith("<p><strong>Kept</strong></p>")
    assert absent not in html
    assert len(html) < 2 * len(text)


def test_a_long_document_keeps_its_tables_and_code():
    html = render_markdown("| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\nx = 1\n```\n\n" * 50)

    assert html.count("<table>") == html.count("<pre><code>") == 50


def test_a_link_that_is_repeated_cannot_blow_up_the_page():
    text = f"[a]: https://example.org/{'x' * 2000}\n\n" + "[a] <b> " * 200

    assert render_markdown(text) == f'<pre tabindex="0">{escape(text)}</pre>'
