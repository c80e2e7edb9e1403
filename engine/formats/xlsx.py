"""Excel workbooks. Formulas that were saved without their results are worked out."""

import io
import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import product
from typing import Any

from engine.errors import CannotGrade, Invalid
from engine.shapes import Passage
from engine.shapes.editable import Cells, Editable, Grid, Named
from engine.shapes.folders import ZIP_MAGIC, open_zip, unzipped, zipped
from engine.shapes.leaves import number
from engine.shapes.tables import MAX_CELLS, Row, Sheets, position, trimmed
from engine.shapes.values import PLAIN, UNCALCULATED, cell_text

NAME = "an XLSX workbook"
SUFFIXES = ("xlsx", "xlsm")
SHAPE = Sheets
LIBRARIES = ("formualizer", "openpyxl", "python-calamine")
# calamine reads the cells. These find what it does not tell: how large a sheet is before it is
# built in memory, and whether an empty cell is a formula with no result.
SHEET_PART = re.compile(r"xl/(?:worksheets/)?[^/]*sheet[^/]*\.xml")
FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>(?!</)')
FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
NO_RESULT = re.compile(rb"(?:</(?:\w+:)?f>|<f [^>]*/>)(?:<v ?/>|<v></v>)?</(?:\w+:)?c>")
ARRAY = re.compile(rb'<f (?=[^<>]*t="array")[^<>]*ref="([A-Z]+\d+):([A-Z]+\d+)"')
SAVED_VALUE = re.compile(rb'<c r="([A-Z]+\d+)"[^<>]*><v>[^<]*</v></c>')
# XlsxWriter saves a 0 for each result that it is not given, and says so in one of these ways.
NOT_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"|calcOnSave="(?:0|false)"')
ERRORS = {"Div": "#DIV/0!", "Na": "#N/A", "Name": UNCALCULATED, "NImpl": UNCALCULATED}
SECONDS = 60
MAX_COLUMNS = 16_384


class Calculator:
    """A workbook whose cells can be changed, and whose formulas are then worked out again."""

    def __init__(self, data: bytes) -> None:
        import formualizer

        settings = formualizer.EvaluationConfig()
        settings.enable_parallel, settings.max_eval_time_ms = False, SECONDS * 1000
        with open_zip(data) as archive:
            if re.search(rb'iterate="(?:1|true)"', archive.read("xl/workbook.xml")):
                settings.cycle_detection, settings.cycle_policy = "runtime", "iterate"
            parts = filter(SHEET_PART.fullmatch, archive.namelist())
            arrays = [part for part in parts if b't="array"' in archive.read(part)]
        if arrays:
            files = unzipped(data)
            data = zipped(files | {part: _without_spills(files[part]) for part in arrays})
        config = formualizer.WorkbookConfig(eval_config=settings)
        self.book = formualizer.Workbook.from_bytes(data, config=config)
        self.calculate()

    def calculate(self) -> None:
        try:
            self.book.evaluate_all()
        except Exception as error:
            raise CannotGrade(f"A workbook's formulas could not be worked out: {error}") from None

    def text(self, sheet: str, row: int, column: int, in_days: bool = True) -> str:
        """`in_days` gives a duration as the number that formulas use."""
        value = self.book.get_value(sheet, row, column + 1)
        if in_days and isinstance(value, timedelta):
            value /= timedelta(days=1)
        if isinstance(value, dict):
            return ERRORS.get(value["kind"], f"#{value['kind'].upper()}!")
        return trimmed(cell_text(value))

    def formula(self, sheet: str, row: int, column: int) -> str:
        return self.book.get_formula(sheet, row, column + 1) or ""

    def put(self, sheet: str, row: int, column: int, value: float) -> None:
        self.book.set_value(sheet, row, column + 1, value)


def recognises(data: bytes) -> bool:
    return data.startswith(ZIP_MAGIC) and b"xl/workbook" in data


def read(data: bytes, name: str) -> Sheets:
    return read_live(data, name, always=False)[0]


def read_live(data: bytes, name: str, *, always: bool = True) -> tuple[Sheets, Calculator | None]:
    """The visible sheets, and what worked out their formulas if anything had to."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with open_zip(data) as archive:
        parts = [archive.read(part) for part in filter(SHEET_PART.fullmatch, archive.namelist())]
        is_stale = bool(NOT_CALCULATED.search(archive.read("xl/workbook.xml")))
    height, width = _extent(parts)
    is_stale = is_stale or always or any(map(NO_RESULT.search, parts))
    calculator = Calculator(data) if is_stale and any(map(FORMULA.search, parts)) else None
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets, hidden = {}, []
    for sheet in book.sheets_metadata:
        if sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        if calculator:
            grid = [
                [calculator.text(sheet.name, row, column, always) for column in range(width)]
                for row in range(1, height + 1)
            ]
            if not always and any(UNCALCULATED in cells for cells in grid):
                _take_saved_results(grid, _saved_grid(book, sheet.name))
        else:
            grid = _saved_grid(book, sheet.name)
        rows = [(at, _shortened(cells)) for at, cells in enumerate(grid, start=1) if any(cells)]
        if sheet.visible == SheetVisibleEnum.Visible:
            sheets[sheet.name] = rows
        else:
            hidden.append(Passage(_text(rows), sheet.name, "a hidden sheet"))
    if len(data) < 2**20 and any(b'hidden="' in part for part in parts):
        hidden += _hidden_cells(data, sheets)
    return Sheets(sheets, hidden=hidden), calculator


def write(shape: Sheets, like: bytes) -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for title, rows in shape.sheets.items():
        sheet = book.create_sheet(title or "Sheet1")
        for row, cells in rows:
            for column, text in enumerate(cells, start=1):
                is_number = PLAIN.fullmatch(text) and not re.match(r"0\d", text)
                cell = sheet.cell(row, column, float(text) if is_number else text or None)
                cell.data_type = "n" if is_number or not text else "s"
    return saved(book)


def saved(book: Any) -> bytes:
    """The bytes of openpyxl's workbook, without the time at which it was saved."""
    book.save(out := io.BytesIO())
    parts = unzipped(out.getvalue())
    core = "docProps/core.xml"
    parts[core] = re.sub(rb"\d{4}-[\d-]+T[\d:]+Z", b"2000-01-01T00:00:00Z", parts[core])
    return zipped(parts)


def _saved_grid(book: Any, title: str) -> list[list[str]]:
    values = book.get_sheet_by_name(title).to_python(skip_empty_area=False)
    return [[trimmed(cell_text(value)) for value in row] for row in values]


def _take_saved_results(grid: list[list[str]], saved: list[list[str]]) -> None:
    """For the formulas that cannot be worked out here, unless all that was saved is the 0."""
    for cells, results in zip(grid, saved, strict=False):
        for column, result in enumerate(results[: len(cells)]):
            if cells[column] == UNCALCULATED and result not in ("", "0", "00:00:00"):
                cells[column] = result


def _without_spills(sheet: bytes) -> bytes:
    """Less the values saved for the rest of each array formula, which would block its results."""
    spilled: set[tuple[int, int]] = set()
    for corners in ARRAY.findall(sheet):
        (top, left), (bottom, right) = (position(corner.decode()) for corner in corners)
        if len(spilled) + (bottom - top + 1) * (right - left + 1) > MAX_CELLS:
            raise Invalid(f"Its array formulas fill more than {MAX_CELLS:,} cells.")
        spilled.update(product(range(top, bottom + 1), range(left, right + 1)))
    return SAVED_VALUE.sub(lambda c: b"" if position(c[1].decode()) in spilled else c[0], sheet)


def _extent(parts: list[bytes]) -> tuple[int, int]:
    """The most rows and columns of any sheet. Each is read as a full grid, so that is bounded."""
    height = width = cells = 0
    for part in parts:
        if part.count(b"<c") > MAX_COLUMNS * (part.count(b"<row") + 1):
            raise Invalid(f"It has a row of more than {MAX_COLUMNS:,} cells, as no workbook can.")
        filled = FILLED_CELL.findall(part)
        rows = max((int(row) for _, row in filled), default=part.count(b"</row>"))
        letters = {column.decode() for column, _ in filled}
        columns = max((position(f"{each}1")[1] + 1 for each in letters), default=0)
        cells += max(rows * columns, part.count(b"</c>"))
        height, width = max(height, rows), max(width, columns)
    if cells > MAX_CELLS:
        raise Invalid(f"It has more than {MAX_CELLS:,} cells, counting up to its furthest one.")
    return height, width


def _shortened(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _text(rows: list[Row]) -> str:
    return "\n".join("\t".join(cells) for _, cells in rows)


def _hidden_cells(data: bytes, sheets: dict[str, list[Row]]) -> Iterator[Passage]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data))
    for title, rows in sheets.items():
        sheet = book[title]
        if any(
            x.hidden for x in [*sheet.row_dimensions.values(), *sheet.column_dimensions.values()]
        ):
            yield Passage(_text(rows), title, "hidden rows or columns")


def editable(data: bytes, named: Named) -> list[Editable]:
    """Saving keeps either the formulas or their results, and a grader may need either."""
    return [_editable(data, named, results) for results in (True, False)]


def _editable(data: bytes, named: Named, results: bool) -> Editable:
    import openpyxl

    def load() -> Any:
        return openpyxl.load_workbook(io.BytesIO(data), data_only=results)

    grids, corners = {}, {}
    for sheet in load().worksheets:
        if sheet.max_row * sheet.max_column > 2_000_000:
            raise OverflowError(sheet.title)
        corners[sheet.title] = top, left = sheet.min_row, sheet.min_column
        rows = sheet.iter_rows(min_row=top, min_col=left, values_only=True)
        grids[sheet.title] = Grid.of([list(row) for row in rows], named)

    def save(tree: dict[str, list[Any]]) -> bytes:
        book = load()
        renamed = (title for title in tree if title not in grids)
        for title, grid in grids.items():
            if title not in tree and (new := next(renamed, "")):
                book[title].title = new[:31]
            elif title not in tree:
                book.remove(book[title])
            elif tree[title] is not grid.records:
                _fill(book[title], grid.rows(tree[title]), *corners[title])
        if not book.worksheets:
            book.create_sheet()
        return saved(book)

    tree = {title: grid.records for title, grid in grids.items()}
    return Editable("workbook", tree, save, parts=True)


def _fill(sheet: Any, rows: list[Cells], top: int, left: int) -> None:
    from openpyxl.cell import MergedCell

    sheet.delete_rows(top + len(rows), sheet.max_row)
    width = max([sheet.max_column - left + 1, *map(len, rows)])
    for down, row in enumerate(rows):
        for across, value in enumerate([*row, *[None] * (width - len(row))]):
            cell = sheet.cell(top + down, left + across)
            if not isinstance(cell, MergedCell):
                # A workbook cannot hold NaN or infinity as a number.
                unfit = isinstance(value, float) and number(value) is None
                cell.value = str(value) if unfit else value
