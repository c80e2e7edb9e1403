"""A spreadsheet model: results found by their labels, which must follow changed assumptions."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from difflib import SequenceMatcher
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.formats import xlsx
from engine.grading.work import Outcome, Settings, Work, reference_name, tally
from engine.prompts import asks
from engine.prompts.prompt import name_pattern
from engine.shapes.tables import Sheets
from engine.shapes.values import PLAIN, UNCALCULATED, folded, mismatch, quoted, within
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, Choice, Part, Proposal, Sample, Tolerance, Words, ask
from engine.specs.source import VariantSource
from engine.specs.tolerances import Numbers

UNITS = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|(?:,| in)? ?(?:[$€£%]|\b(?:usd|eur|gbp)\b) ?(?:'?000s?|[km])?$"
)
MOST_ASSUMPTIONS = 15
MOST_PLACES = 6


class Result(Part):
    label: Words = ask("Label", pick="column")
    tolerance: Tolerance = Tolerance()


class WorkbookCheck(BaseCheck):
    heading = "A live workbook"
    about = "Results are found by their labels, and must move as yours do when assumptions change."
    shapes = (Sheets,)
    rank = 20

    kind: Literal["workbook"] = "workbook"
    results: list[Result] = ask("Results", min_length=1)
    assumptions: list[Words] = ask(
        "Assumptions to change",
        [],
        "Their labels in your own workbook, one on each line. With none, typed results pass.",
    )

    @model_validator(mode="after")
    def _is_a_workbook(self) -> Self:
        if not (self.suits(self.file) and self.suits(self.reference_file)):
            raise ValueError(f"{self.file} must end in one of: {', '.join(xlsx.SUFFIXES)}.")
        return self

    @classmethod
    def suits(cls, name: str) -> bool:
        return formats.format_of(name) is xlsx

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        model = Model(brief.variant.read(name), name)
        labels = model.labels()
        is_live = brief.says(asks.LIVE, name) and not brief.says(asks.NO_NEED_OF_FORMULAS, name)
        computed = [label for label, cell in labels.items() if model.is_formula(cell)]
        named = [label for label in computed or labels if brief.prompt.names(label)]
        asked = asks.emphasised(brief.about(name), named)
        # A heading such as "End" may be a word of the prompt by chance.
        single = [label for label in asked if not model.starts_a_series(label)]
        if all(len(label.split()) == 1 for label in {*asked} - {*single}) and len(single) > 1:
            asked = single
        is_table = asked != single
        if not (is_live or (asked and not is_table and brief.says(r"\blabel", name))):
            return None
        proposal, results = Proposal(), []
        for label in asked or named or computed[-3:]:
            text = model.text(labels[label])
            numbers = [Decimal(text)] * bool(PLAIN.fullmatch(text))
            field = Numbers(brief, name, label, numbers, asked, may_be_count=False)
            results.append(
                Result(label=label, tolerance=field.tolerance() if numbers else Tolerance())
            )
        if not results:
            text = f"Which results of {name} count? None stands next to a label, as a check needs."
            return Proposal(questions=[question(text, name)])
        check = cls(file=name, results=results)
        if not asked or is_table:
            text = f"Which results must {name} show? These are guessed from your workbook."
            proposal.questions.append(question(text, name))
        assumptions = check._drivers(brief, model, labels)
        if is_live or assumptions:
            typed, check = check, check.model_copy(update={"assumptions": assumptions})
            if is_live and not assumptions:
                text = f"Which assumptions should be changed to test {name}? None could be found."
                proposal.questions.append(question(text, name))
            elif not is_live and not brief.says(asks.NO_NEED_OF_FORMULAS, name):
                choices = [
                    Choice(label="Yes"),
                    Choice(label="No, typed numbers will do", checks=[typed.model_dump()]),
                ]
                proposal.questions.append(
                    question(
                        f"Must the results in {name} come from formulas?", name, choices=choices
                    )
                )
            elif not is_live:
                check = typed
        proposal.checks.append(check)
        return proposal

    def _drivers(self, brief: Brief, model: "Model", labels: dict[str, "Cell"]) -> list[str]:
        """The given numbers that move a result. One may set the model's size, and cannot change."""
        wish = " ".join(
            text for text in brief.about(self.file) if re.search(asks.CHANGE, text, re.I)
        )
        formulas = sum(map(model.is_formula, model.cells))
        before, found = [model.result(each.label) for each in self.results], []
        for label, cell in labels.items():
            if model.is_formula(cell) or not PLAIN.fullmatch(text := model.text(cell)):
                continue
            value, is_wished = abs(Decimal(text)), bool(name_pattern(label).search(wish))
            is_given = value in brief.input_figures or value in brief.prompt_figures
            is_period = text.isdigit() and re.search(asks.PERIODS, label, re.IGNORECASE)
            is_size = is_period and (formulas >= 2 * value or 1900 < value < 2100)
            if is_given and value and not is_size:
                after = model.scenarios(cell, [each.label for each in self.results])
                found += [(not is_wished, label)] * any(each != before for each in after.values())
        return [label for _, label in sorted(found, key=lambda pair: pair[0])][:MOST_ASSUMPTIONS]

    def sentences(self) -> Iterator[str]:
        yield "Each of these is in the cell to the right of its label, or below it, on any sheet."
        yield from (f"`{result.label}`: {result.tolerance}." for result in self.results)
        if self.assumptions:
            yield (
                "Each assumption stands in a cell as a number. They are changed one at a time, the "
                "workbook is calculated again, and the results must still be right."
            )

    def secrets(self) -> Iterator[str]:
        if self.assumptions:
            yield f"Changed in turn: {'; '.join(self.assumptions)}"

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        import openpyxl
        from openpyxl.utils import quote_sheetname

        data = variant.read(name := self.reference_file)
        model = Model(data, name)
        yield Sample("typed numbers", not self.assumptions, formats.write(model.sheets, name, data))
        for result in self.results[:8]:
            if not PLAIN.fullmatch(text := model.result(result.label)) or self.scale:
                continue
            # A share of the result, so that it stays in or out of bounds as assumptions change.
            share, amount = result.tolerance.relative * 0.8, result.tolerance.absolute * 0.8
            steps = {"past": f"+{result.tolerance.past(float(text))}"}
            steps |= (
                {"within": f"*{1 + share}" if share else f"+{amount}"} if share or amount else {}
            )
            for label, step in steps.items():
                # Other results may be worked out from it, so its label moves to a changed copy.
                book = openpyxl.load_workbook(io.BytesIO(data))
                for sheet, row, column in model.label_cells(result.label):
                    book[sheet].cell(row, column + 1).value = "Before"
                sheet, row, column = model.beside(result.label)[0]
                address = f"{quote_sheetname(sheet)}!{book[sheet].cell(row, column + 1).coordinate}"
                book.create_sheet().append([result.label, f"={address}{step}"])
                yield Sample(
                    f"{result.label} {label} its tolerance", label == "within", xlsx.saved(book)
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


async def grade(check: Settings, work: Work) -> Outcome:
    labels = [result["label"] for result in check["results"]]

    def read_reference(
        data: bytes, name: str
    ) -> tuple[list[str], list[tuple[str, float, float, list[str]]]]:
        model, scenarios = Model(data, name), []
        for label in check.get("assumptions", []):
            cells = [
                c
                for c in model.beside(label)
                if not model.is_formula(c) and PLAIN.fullmatch(model.cells[c])
            ]
            if not cells or not (value := float(model.cells[cells[0]])):
                raise Invalid(f"{name} has no typed number, other than 0, beside {quoted(label)}.")
            scenarios += [
                (label, value, *each) for each in model.scenarios(cells[0], labels).items()
            ]
        return list(map(model.result, labels)), scenarios

    want, scenarios = await work.expected(reference_name(check), read_reference)
    model = await work.submitted(check["file"], Model)
    faults: dict[str, str] = {}
    for result, wanted in zip(check["results"], want, strict=True):
        try:
            faults[result["label"]] = _fault(result, model.result(result["label"]), wanted)
        except Invalid as error:
            faults[result["label"]] = str(error)
    for label, value, factor, want in [] if any(faults.values()) else scenarios:
        places = model.holding(value, label)
        if not places:
            raise Invalid(f"{check['file']} has no cell in which {quoted(label)} could be changed.")
        # Two assumptions may have one value, and one assumption may be typed in two places.
        attempts = [[cell] for cell in places[:MOST_PLACES]] + [places[:2], places]
        tried = []
        for cells in attempts:
            with suppress(Invalid):
                got = model.changed(cells, factor, labels)
                tried.append(list(map(_fault, check["results"], got, want)))
                if not any(tried[-1]):
                    break
        best = min(
            tried, key=lambda found: sum(map(bool, found)), default=["has no value"] * len(labels)
        )
        for name, fault in zip(labels, best, strict=True):
            change = f"with {quoted(label)} changed to {value * factor:.6g}"
            faults[name] = faults[name] or (fault and f"{change}, {fault}")
    wrong = list(filter(None, faults.values()))
    return tally(check, len(labels) - len(wrong), len(labels), "results", wrong)


def _fault(result: Settings, got: str, want: str) -> str:
    label, tolerance = quoted(result["label"]), result.get("tolerance", {})
    if PLAIN.fullmatch(got) and PLAIN.fullmatch(want):
        values = Decimal(got), Decimal(want)
        is_right = within(*values, tolerance) or within(*values, {"relative": 1e-9})
        return "" if is_right else f"{label} {mismatch(*values, tolerance)}"
    return (
        ""
        if folded(got) == folded(want)
        else f"{label} is {quoted(got)}, but should be {quoted(want)}"
    )


def _factors(value: float) -> list[float]:
    """A fifth less, and a quarter more unless that may pass a share's 1 or a table's last row."""
    if not value.is_integer():
        return [0.8] if 0.8 <= value < 1 else [0.8, 1.25]
    if abs(value) <= 2:
        return [1 + 1 / abs(value)]
    return [round(value * step) / value for step in [0.8, 1.25][: 1 + (abs(value) >= 1000)]]


def _key(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", UNITS.sub("", folded(label).strip(" :"))))
