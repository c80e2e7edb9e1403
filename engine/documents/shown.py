"""A workbook's cells in the words of their number formats: 7.5% for 0.075."""

import io
import re
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from engine import formats
from engine.formats import xlsx
from engine.shapes.tables import Sheets, Table
from engine.shapes.values import DAY_ZERO, ISO_DATE, PLAIN, Notation, seconds_of

TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]|.', re.S)
# These look different on each computer: Excel's short date, and the system's long date and time.
OF_THE_READER = re.compile(r"^(?:mm-dd-yy|m/d/yy h:mm)$|\[\$-(?:F[48]00|x-sys)", re.I)
# formualizer gets these wrong: exponents, fractions, conditions, and General among other words.
UNSUPPORTED = re.compile(r"e[-+]|\?|\[[<=>]|general|@", re.I)


def read_shown(data: bytes, name: str, expect: Collection[str]) -> Table:
    """`read_table`, for cells that go into a sentence."""
    sheets = formats.read_as(Sheets, data, name, "delimited", expect=expect)
    if xlsx.recognises(data):
        formats.guarded(xlsx, lambda *_: _format(sheets, data), data, name)
    return sheets.table(name, expect=expect)


def _format(sheets: Sheets, data: bytes) -> None:
    import formualizer
    import openpyxl

    book, scratch = openpyxl.load_workbook(io.BytesIO(data)), formualizer.Workbook()
    scratch.add_sheet("S")
    for title, rows in sheets.sheets.items():
        for row, texts in rows:
            for column, text in enumerate(texts):
                cell = book[title].cell(row, column + 1)
                if cell.data_type != "s" and (value := _serial(text)) is not None:
                    texts[column] = _shown(scratch, value, cell.number_format) or text


def _serial(text: str) -> float | None:
    if ISO_DATE.fullmatch(text):
        return (Notation().date(text) - DAY_ZERO) / timedelta(days=1)
    if (seconds := seconds_of(text)) is not None:
        return seconds / 86400
    return float(text) if PLAIN.fullmatch(text) else None


def _shown(scratch: Any, value: float, code: str) -> str:
    """Empty where the plain value must serve."""
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(code):
        if token == ";":
            sections.append([])
        elif token.startswith("[$"):
            sections[-1].append(f'"{token[2:-1].partition("-")[0]}"')
        elif token[0] not in "_*":  # These only pad.
            sections[-1].append(token)
    place = 1 if value < 0 else 2 if value == 0 else 0
    # A sentence has no red ink, so a section that only colours a negative number will not do.
    has_own = place < len(sections) and (value >= 0 or re.search("[-−(]", "".join(sections[place])))
    value, tokens = (abs(value), sections[place]) if has_own else (value, sections[0])
    symbols = "".join(token for token in sections[0] + tokens if token[0] not in '"\\')
    if OF_THE_READER.search(code) or UNSUPPORTED.search(symbols):
        return ""
    scratch.set_value("S", 1, 1, value)
    scratch.set_value("S", 1, 2, "".join(tokens))
    scratch.set_formula("S", 1, 3, "=TEXT(A1,B1)")
    text = scratch.evaluate_cell("S", 1, 3)
    return text.strip() if isinstance(text, str) else ""
