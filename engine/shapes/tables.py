"""Tables, and how to find one among the titles, notes and sheets that people save with it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import compress, count
from typing import Any, NamedTuple

from engine.errors import Invalid
from engine.shapes import Passage
from engine.shapes.values import Notation, cell_text

MAX_CELLS = 5_000_000
SAMPLE_ROWS = 60
NUMERIC = re.compile(r"[-+]?[\d.,]+")
SUMMING = (
    r"(?:grand |sub-?)?totals?|sum|average|avg\.?|mean|median|overall"
    r"|summe|gesamt(?:ergebnis)?|mittelwert|totale|totaal|moyenne|итого|всего|合计|总计|合計"
)
SUMMARY = re.compile(rf"(?:{SUMMING}) ?(?:\(.*\))?:?", re.I)
SUMMARY_OF = re.compile(rf"(?:[^@]* )?(?:{SUMMING})(?:[ :(][^@]*)?", re.I)
INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\u200b\u200e\u200f\u2060\xad")

Row = tuple[int, list[str]]
"""A row's number, and its cells. Rows with nothing in them are left out."""


class Table(NamedTuple):
    """Cells are trimmed text. `row_numbers` are those that the person's spreadsheet shows."""

    columns: list[str]
    rows: list[dict[str, str]]
    row_numbers: list[int]
    header_row: int
    separator: str = ""
    sheet: str = ""

    def column(self, *names: str) -> str | None:
        """The heading that is one of these names, whatever its case, spaces, _ and -."""
        for name in names:
            if name in self.columns:
                return name
            for column in self.columns:
                if heading_key(column) == heading_key(name):
                    return column
        return None

    def numbered(self) -> Iterator[tuple[int, dict[str, str]]]:
        return zip(self.row_numbers, self.rows, strict=True)

    def totals(self, key: str, *others: str) -> list[int]:
        """The numbers of the rows that sum up a list, whose records have a value in each column.

        Stricter than a grader's test, as it has no reference: "All Hands" is somebody's name.
        """
        found = []
        for number, row in self.numbered():
            names = [row[column] for column in (key, *others)]
            if any(map(SUMMARY.fullmatch, names)) or (
                not all(names) and any(map(SUMMARY_OF.fullmatch, row.values()))
            ):
                found.append(number)
        return found

    def notation(self, columns: Iterable[str]) -> Notation:
        # Semicolons are a sign of a locale in which 1,234 may be a little over one.
        default_mark = None if self.separator in (";", "\t") else "."
        return Notation.of((row[column] for column in columns for row in self.rows), default_mark)


class Sheets(NamedTuple):
    """A file's grids of text, by their names. A file that can hold only one calls it ""."""

    sheets: Mapping[str, list[Row]]
    separator: str = ""
    is_headed: bool = False
    """Each first row is known to be the header."""
    keys: tuple[str, ...] = ()
    """Set where the format itself names the columns: those that tell its records apart."""
    hidden: Sequence[Passage] = ()

    @classmethod
    def of(
        cls, tables: Mapping[str, Iterable[Sequence[Any]]], keys: tuple[str, ...] = ()
    ) -> "Sheets":
        """From typed rows, the first of each being its header."""
        sheets, cells = {title: [] for title in tables}, 0  # type: ignore[var-annotated]
        for title, rows in tables.items():
            for number, row in enumerate(rows, start=1):
                if (cells := cells + len(row)) > MAX_CELLS:
                    raise Invalid(f"It has more than {MAX_CELLS:,} cells.")
                sheets[title].append((number, [cell_text(value).strip() for value in row]))
        return cls(sheets, is_headed=True, keys=keys)

    def table(self, name: str, *, expect: Collection[str] = (), sheet: str = "") -> Table:
        """The table, or Invalid with the row and the cause. `name` is for messages.

        `expect` holds headings that it probably has. They settle which row is the header, and
        which sheet is meant unless `sheet` says so; it is no error if they are absent.
        """
        wanted = {heading_key(heading) for heading in expect}
        if sheet and "" not in self.sheets:
            sheet = self.title(sheet, name)
        else:
            sheet = max(self.sheets, key=lambda title: self._rank(title, wanted), default="")
        if not (rows := self.sheets.get(sheet)):
            raise Invalid(f"{name} is empty.")
        start = 0 if self.is_headed else header_index(rows[:SAMPLE_ROWS], wanted)
        return _assemble(rows[start:], name, self.separator, sheet)

    def title(self, sheet: str, name: str) -> str:
        for title in self.sheets:
            if title.strip().casefold() == sheet.strip().casefold():
                return title
        raise Invalid(f"{name} has no sheet '{sheet}'. Its sheets are: {', '.join(self.sheets)}.")

    def records(self, sheet: str = "") -> list[dict[str, str]]:
        """The rows of a headed sheet, by heading."""
        (_, header), *rows = self.sheets[sheet]
        return [dict(zip(header, cells, strict=False)) for _, cells in rows]

    def passages(self) -> Iterator[Passage]:
        for title, rows in self.sheets.items():
            yield Passage("\n".join("\t".join(cells).rstrip() for _, cells in rows), title)
        yield from self.hidden

    def _rank(self, title: str, wanted: set[str]) -> tuple[int, bool, bool]:
        """The most of the wanted headings wins, and then the first that holds a table."""
        sample = [cells for _, cells in self.sheets[title][:SAMPLE_ROWS]]
        matches = max((matching(cells, wanted) for cells in sample), default=0)
        return matches, sum(_filled(cells) > 1 for cells in sample) > 1, bool(sample)


def position(address: str) -> tuple[int, int]:
    """'B7' as its row number and its column's index: (7, 1)."""
    match = re.fullmatch(r"([A-Z]{1,3})([0-9]{1,7})", address.upper().replace("$", ""))
    if not match:
        raise ValueError(f"'{address}' is not a cell such as B7.")
    column = 0
    for letter in match[1]:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(match[2]), column - 1


def heading_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def header_index(rows: list[Row], wanted: set[str]) -> int:
    """How many rows of titles and notes stand above the header."""
    if len(wanted) > 1 and matching(rows[0][1], wanted) == len(wanted):
        return 0
    matches = [matching(cells, wanted) for _, cells in rows]
    if max(matches):
        return max(range(len(rows)), key=lambda i: (matches[i], _filled(rows[i][1]) > 1, -i))
    widths = Counter(width for _, cells in rows if (width := _width(cells)) > 1)
    if not widths:
        # In a single column, only a gap sets a title apart.
        return int(len(rows) > 2 and rows[1][0] > rows[0][0] + 1 and rows[2][0] == rows[1][0] + 1)
    usual = max(widths, key=lambda width: (widths[width], width))
    for index, (number, cells) in enumerate(rows):
        # An index column may have no heading.
        headed = _filled(cells) >= min(2, usual - 1)
        if _width(cells) >= usual and headed and not cells[0].startswith("# "):
            above_number, above = rows[index - 1]
            is_data = index and any(map(NUMERIC.fullmatch, cells[:1] + cells[-1:]))
            if is_data and above_number == number - 1 and _filled(above) > 1:
                return index - 1
            # Over sparse rows, the header is the fuller row, even if its last column is unnamed.
            return max(range(index + 1), key=lambda i: (_filled(rows[i][1]), i))
    return 0


def _assemble(rows: list[Row], name: str, separator: str, sheet: str) -> Table:
    (header_row, header), body = rows[0], rows[1:]
    body = [(number, cells) for number, cells in body if cells != header]
    used = set(compress(count(), header))
    if len(used) < max(len(cells) for _, cells in rows):
        used.update(index for _, cells in body for index in compress(count(), cells))
    if separator:
        for number, cells in body:
            if len(cells) > len(header) and _width(cells) > len(header):
                raise Invalid(
                    f"{name}, row {number}: {_width(cells)} cells, but the header in row "
                    f"{header_row} has {len(header)}. Put quotation marks around a value that "
                    f"holds {'a tab' if separator.isspace() else repr(separator)}."
                )
    if len(used) * len(body) > MAX_CELLS:
        raise Invalid(f"{name} has more than {MAX_CELLS:,} cells.")
    headings = {
        index: " ".join(_cell(header, index).split()) or f"Column {index + 1}"
        for index in sorted(used)
    }
    heading, times = Counter(headings.values()).most_common(1)[0]
    if times > 1:
        raise Invalid(
            f"{name}, row {header_row}: {times} columns are headed '{heading}'. "
            "Give each column its own heading."
        )
    titles, width = list(headings.values()), max(headings) + 1
    return Table(
        columns=titles,
        rows=[
            dict(zip(titles, cells, strict=True))
            if len(cells) == len(titles) == width
            else {title: _cell(cells, i) for i, title in headings.items()}
            for _, cells in body
        ],
        row_numbers=[number for number, _ in body],
        header_row=header_row,
        separator=separator,
        sheet=sheet,
    )


def trimmed(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(INVISIBLE)
    cell = cell.strip()
    # ="007" is how exports stop Excel from dropping zeros.
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _width(cells: list[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def matching(cells: list[str], wanted: set[str]) -> int:
    return len(wanted & set(map(heading_key, cells))) if wanted else 0
