"""A spreadsheet model: results found by their labels, which must follow changed assumptions."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Literal, Self

from pydantic import model_validator

from engine import formats
from engine.errors import Invalid
from engine.formats import xlsx
from engine.grading.live_workbook import Cell, Model
from engine.grading.work import Outcome, Settings, Work, reference_name, tally
from engine.prompts import asks
from engine.prompts.prompt import name_pattern
from engine.shapes.tables import Sheets
from engine.shapes.values import PLAIN, folded, mismatch, quoted, within
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, Choice, Part, Proposal, Sample, Tolerance, Words, ask
from engine.specs.source import VariantSource
from engine.specs.tolerances import Numbers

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

    def _drivers(self, brief: Brief, model: Model, labels: dict[str, Cell]) -> list[str]:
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
