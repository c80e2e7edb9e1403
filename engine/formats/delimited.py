"""CSV and its kin, with whatever separator they were saved."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

from engine.errors import Invalid
from engine.shapes.decoding import as_text, decode, encoding_of, line_end, unfenced
from engine.shapes.editable import Editable, Grid, Named
from engine.shapes.tables import (
    MAX_CELLS,
    NUMERIC,
    SAMPLE_ROWS,
    Row,
    Sheets,
    header_index,
    heading_key,
    matching,
    trimmed,
)
from engine.shapes.values import SWAP_MARKS, Notation

NAME = "a table"
SUFFIXES = ("csv", "tsv", "tab")
SHAPE = Sheets
SEPARATORS = "\t;,|"
NO_SEPARATOR = "\x02"
END = "\x01"  # Neither can occur in decoded text.
SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
FIGURE = re.compile(r"[-+$€£ ]*\d[\d.,]*(?: ?[%€])?")


def read(data: bytes, name: str, expect: Collection[str] = ()) -> Sheets:
    """`expect` holds headings that the table probably has, which help to find its separator."""
    text, separator, first = unfenced(decode(data, name)), "", 1
    if declared := SEP_LINE.match(text):
        separator, text, first = declared[1], text[declared.end() :], 2
    if separator not in set(SEPARATORS + ":^~"):
        separator = _best_separator(text, {heading_key(heading) for heading in expect})
    blank = not text.strip(SEPARATORS + " \n")
    rows = [] if blank else list(_records(text, name, separator, first))
    return Sheets({"": rows}, separator.strip(NO_SEPARATOR))


def write(shape: Sheets, like: bytes) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=shape.separator or ",", lineterminator="\n")
    writer.writerows(cells for _, cells in shape.sheets[""])
    return out.getvalue().encode()


def editable(data: bytes, named: Named, separator: str = "") -> list[Editable]:
    """In the tree, numbers have a decimal point. They are saved with the file's own mark."""
    text, is_table = as_text(data) or "", not separator
    lines = text.splitlines(keepends=True)
    above = "".join(takewhile(lambda line: line.lower().startswith(("#", "sep=")), lines[:-1]))
    body = text[len(above) :]
    separator = separator or read(body.encode(), "").separator or ","
    rows = [row for row in csv.reader(io.StringIO(body, newline=""), delimiter=separator) if row]
    has_commas = Notation.of(cell for row in rows for cell in row).decimal_mark == ","

    def respelled(rows: list[list[Any]]) -> list[list[Any]]:
        return [list(map(_swap_marks, row)) for row in rows] if has_commas else rows

    grid = Grid.of(respelled(rows), named, expect_header=is_table)

    def save(records: list[Any], quote_all: bool = False) -> bytes:
        out = io.StringIO()
        csv.writer(
            out,
            delimiter=separator,
            lineterminator=line_end(text),
            quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL,
        ).writerows(respelled(grid.rows(records)))
        return (above + out.getvalue()).encode(encoding_of(data))

    quoted = {"Quoting every cell of": lambda: save(grid.records, quote_all=True)}
    is_csv = separator in ",;" and is_table
    return [Editable("table", grid.records, save, styles=quoted if is_csv else {})]


def _swap_marks(cell: Any) -> Any:
    is_number = isinstance(cell, str) and FIGURE.fullmatch(cell)
    is_date = is_number and re.fullmatch(r"\d\d?[.,]\d\d?[.,]\d{4}", cell)
    return cell.translate(SWAP_MARKS) if is_number and not is_date else cell


def _records(text: str, name: str, separator: str, number: int = 1) -> Iterator[Row]:
    # A quote left open swallows the rest of the file in silence; then END is swallowed too.
    reader = csv.reader(io.StringIO(f"{text}\n{END}"), delimiter=separator, skipinitialspace=True)
    total = 0
    trim = str.strip if text.isascii() and '="' not in text else trimmed
    try:
        for raw in reader:
            if raw == [END]:
                return
            if raw and raw[-1].endswith(END):
                raise Invalid(f"{name}, row {number}: a quotation mark is opened and never closed.")
            if (total := total + len(raw)) > MAX_CELLS:
                raise Invalid(f"{name} has more than {MAX_CELLS:,} cells.")
            if any(cells := list(map(trim, raw))):
                yield number, cells
            number += 1
    except csv.Error:
        raise Invalid(
            f"{name}, row {number}: a cell is too long. Is a quotation mark left open?"
        ) from None


def _best_separator(text: str, wanted: set[str]) -> str:
    """The separator that finds the wanted headings, then the one that gives the most even rows."""

    def rank(separator: str) -> tuple[int, float, int]:
        rows: list[Row] = []
        with suppress(Invalid):  # The full reading reports it, if this separator wins.
            rows.extend(islice(_records(text[:500_000], "", separator), SAMPLE_ROWS))
        if not rows:
            return (0, 0, 0)
        start = header_index(rows, wanted)
        header = rows[start][1]
        evenness = sum(len(cells) == len(header) for _, cells in rows[start:]) / len(rows)
        if separator == NO_SEPARATOR:
            return (matching(header, wanted), 0.3, 1)
        if len(header) < 2 or (start and all(map(NUMERIC.fullmatch, header))):
            evenness = 0
        elif start == 0:
            evenness = max(evenness, 0.31)
        return (matching(header, wanted), evenness, len(header))

    return max([*(each for each in SEPARATORS if each in text), NO_SEPARATOR], key=rank)
