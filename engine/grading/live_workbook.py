"""A workbook whose results are found by their labels, and whose assumptions can be changed."""

import math
import re
from difflib import SequenceMatcher
from typing import NamedTuple

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.formats import xlsx
from engine.shapes.values import PLAIN, UNCALCULATED, folded, quoted

UNITS = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|(?:,| in)? ?(?:[$€£%]|\b(?:usd|eur|gbp)\b) ?(?:'?000s?|[km])?$"
)


class Cell(NamedTuple):
    sheet: str
    row: int
    column: int


class Model:
    """A workbook, calculated afresh."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self.sheets, self.calculator = formats.guarded(xlsx, xlsx.read_live, data, name)
        self.cells = {
            Cell(sheet, row, column): text
            for sheet, rows in self.sheets.sheets.items()
            for row, cells in rows
            for column, text in enumerate(cells)
            if text
        }
        self._keys = {
            cell: _key(text) for cell, text in self.cells.items() if not PLAIN.fullmatch(text)
        }

    def text(self, cell: Cell) -> str:
        return self.calculator.text(*cell) if self.calculator else self.cells[cell]

    def is_formula(self, cell: Cell) -> bool:
        return bool(self.calculator and self.calculator.formula(*cell))

    def labels(self) -> dict[str, Cell]:
        """Each label, less its unit, that has one value beside it."""
        texts = (text for cell, text in self.cells.items() if self._is_label(cell))
        bare = dict.fromkeys(UNITS.sub("", text).strip(" :") for text in texts)
        found = {label: self.beside(label) for label in list(bare)[:2000] if label}
        return {label: cells[0] for label, cells in found.items() if cells}

    def starts_a_series(self, label: str) -> bool:
        """Whether it heads a row or a column of values, of which only the first would be seen."""
        cell = self.beside(label)[0]
        is_down = cell._replace(row=cell.row - 1) in self.label_cells(label)
        following = cell._replace(row=cell.row + is_down, column=cell.column + (not is_down))
        return following in self.cells and not self._is_label(following)

    def label_cells(self, label: str) -> list[Cell]:
        """Those that are the label but for a unit, or else those that hold its words."""
        exact = [cell for cell, key in self._keys.items() if key == _key(label)]
        near = [
            c
            for c, key in self._keys.items()
            if f" {_key(label)} " in f" {key} " and len(key) < 2 * len(label) + 12
        ]
        return exact or near[: len({self._keys[cell] for cell in near}) == 1 and len(near)]

    def beside(self, label: str) -> list[Cell]:
        """The values to the right of the label, or else below it."""
        across, down = [], []
        for sheet, row, column in self.label_cells(label):
            right = [
                cell
                for step in (1, 2, 3)
                if (cell := Cell(sheet, row, column + step)) in self.cells
            ]
            # A unit may have a cell of its own between them.
            right = (
                right[1:]
                if right and self._is_label(right[0]) and len(self.cells[right[0]]) < 7
                else right
            )
            if right and not self._is_label(right[0]):
                across.append(right[0])
            elif (below := Cell(sheet, row + 1, column)) in self.cells and not self._is_label(
                below
            ):
                down.append(below)
        return across or down

    def result(self, label: str) -> str:
        texts = list(dict.fromkeys(map(self.text, self.beside(label))))
        if UNCALCULATED in texts and (unknown := self._unknown_functions()):
            raise CannotGrade(f"{self.name} uses {unknown}, which cannot be calculated here.")
        if not texts:
            raise Invalid(f"{self.name} has no value beside the label {quoted(label)}")
        numbers = [float(text) for text in texts if PLAIN.fullmatch(text)]
        # A summary may repeat a result, rounded.
        if len(texts) > 1 and (
            len(numbers) < len(texts) or not math.isclose(min(numbers), max(numbers), rel_tol=0.002)
        ):
            raise Invalid(f"{self.name} gives {quoted(label)} {len(texts)} different values")
        return max(texts, key=len)

    def changed(self, cells: list[Cell], factor: float, labels: list[str]) -> list[str]:
        """The results while these cells are multiplied by the factor."""
        if not self.calculator:
            return list(map(self.result, labels))
        try:
            for cell in cells:
                self.calculator.put(*cell, float(f"{float(self.cells[cell]) * factor:.14g}"))
            self.calculator.calculate()
            return list(map(self.result, labels))
        finally:
            for cell in cells:
                self.calculator.put(*cell, float(self.cells[cell]))
            self.calculator.calculate()

    def scenarios(self, cell: Cell, labels: list[str]) -> dict[float, list[str]]:
        """The results by factor. A floor or a cap that is not reached is moved until it is."""
        before = list(map(self.result, labels))
        found = {by: self.changed([cell], by, labels) for by in _factors(float(self.cells[cell]))}
        for factor in (
            (2.0, 0.5, 5.0, 0.2) if all(each == before for each in found.values()) else ()
        ):
            if (after := self.changed([cell], factor, labels)) != before:
                return {factor: after}
        return found

    def holding(self, value: float, label: str) -> list[Cell]:
        """The typed cells with this value, perhaps in per cent or thousands, likeliest first."""

        def likeness(cell: Cell) -> float:
            near = [cell._replace(column=cell.column - step) for step in (1, 2, 3)] + [
                cell._replace(row=cell.row - 1)
            ]
            texts = (_key(self.cells[each]) for each in near if each in self.cells)
            return max(
                (SequenceMatcher(None, _key(label), text).ratio() for text in texts), default=0
            )

        found = [
            (-likeness(cell), scale != 1, cell)
            for cell, text in self.cells.items()
            for scale in (1, 100, 0.01, 1000, 0.001, 1e6, 1e-6)
            if PLAIN.fullmatch(text)
            and math.isclose(float(text), value * scale)
            and not self.is_formula(cell)
        ]
        return [cell for *_, cell in sorted(found)]

    def _is_label(self, cell: Cell) -> bool:
        text = self.cells[cell]
        return (
            bool(re.search(r"[^\W\d]{2}|^[$€£%]", text))
            and not PLAIN.fullmatch(text)
            and not self.is_formula(cell)
        )

    def _unknown_functions(self) -> str:
        assert self.calculator
        for cell, text in self.cells.items():
            formula = self.calculator.formula(*cell) if text == UNCALCULATED else ""
            if "(" in formula:
                return f"={formula.lstrip('=')[:80]}"
        return ""


def _factors(value: float) -> list[float]:
    """A fifth less, and a quarter more unless that may pass a share's 1 or a table's last row."""
    if not value.is_integer():
        return [0.8] if 0.8 <= value < 1 else [0.8, 1.25]
    if abs(value) <= 2:
        return [1 + 1 / abs(value)]
    return [round(value * step) / value for step in [0.8, 1.25][: 1 + (abs(value) >= 1000)]]


def _key(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", UNITS.sub("", folded(label).strip(" :"))))
