"""A table's rows, matched to the reference's by key, and compared column by column."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any, Literal, Self

from pydantic import model_validator

from engine.checks.number import NumberCheck
from engine.errors import Invalid
from engine.formats import format_of, read_as, read_table, shape_of
from engine.grading import records as rows
from engine.grading.work import Outcome, Settings, Work, raw, reference_name, tally
from engine.prompts.prompt import name_pattern
from engine.shapes.documents import Document
from engine.shapes.leaves import number
from engine.shapes.tables import Sheets, Table, heading_key
from engine.specs.alter import with_rows
from engine.specs.brief import Brief, question
from engine.specs.columns import Column, propose_columns
from engine.specs.settings import (
    MATCH_CASE,
    TEXTUAL,
    BaseCheck,
    Promise,
    Proposal,
    Sample,
    Tolerance,
    ask,
)
from engine.specs.source import VariantSource
from engine.specs.wording import case, code, figure

WANTS_TOTAL = (
    r"\b(?:totals?|summary) (?:row|line)|\b(?:row|line)\b[^.;]{0,40}[`\"'*]total|\bgrand total"
    r"|\b(?:last|final|bottom) (?:row|line)\b[^.;]*\btotal"
)
ORDER_WORD = re.compile(r"(?i)\b(?:sort|order|rank|first)")
EXCUSES_TOTAL = (
    r"\b(?:optional|fine|welcome|ok|okay|if you|may|can|feel free|ignored?|harmless|mind|no"
    r"|need ?not|mine|my|or not|up to you|either|whether)\b|n't\b(?! forget)"
)


class TableCheck(BaseCheck):
    """With no key column, rows are compared in their order, unless `any_order` is set."""

    heading = "Table"
    about = "Rows are matched by a key, such as an invoice number, and compared cell by cell."
    shapes = (Sheets, Document)

    kind: Literal["table"] = "table"
    columns: list[Column] = ask("Columns", [])
    sheet: str = ask(
        "The sheet or table", "", "Left empty, it is the one that has these columns.", pick="sheet"
    )
    credit_by: Literal["row", "cell"] = ask(
        "Marks are given for",
        "row",
        labels={"row": "Each row that is wholly right", "cell": "Each cell that is right"},
    )
    ordered: bool = ask("The order of the rows counts", False)
    order_by: list[str] = ask(
        "Only as far as these columns differ", [], "Rows that tie may then swap.", pick="column"
    )
    any_order: bool = ask("With no key, rows may still be in any order", False)
    allow_extra: bool = ask("Extra rows do no harm", False)
    totals_optional: bool = ask("Your own row of totals need not be there", False)
    any_headings: bool = ask("Columns may have other headings", False)
    match_case: bool = ask(MATCH_CASE, False)
    all_columns: Tolerance | None = ask(
        "Check every column that the reference has", None, "For a file that a program writes."
    )

    @property
    def keys(self) -> list[str]:
        return [column.name for column in self.columns if column.key]

    @model_validator(mode="after")
    def _has_distinct_columns(self) -> Self:
        if not self.columns and self.all_columns is None:
            raise ValueError("Choose at least one column to check.")
        if len({heading_key(column.name) for column in self.columns}) < len(self.columns):
            raise ValueError("A column is listed twice.")
        if unknown := set(self.order_by) - {column.name for column in self.columns}:
            raise ValueError(f"Rows cannot be ordered by '{unknown.pop()}', which is not checked.")
        return self

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        if shape_of(name) is not Sheets:
            return None
        book = read_as(Sheets, brief.variant.read(name), name, "delimited")
        tables, fault = [], None
        for sheet in book.sheets:
            try:
                tables.append(book.table(name, sheet=sheet))
            except Invalid as error:
                fault = fault or error
        if not tables:
            raise fault or Invalid(f"{name} has no visible sheet.")
        if book.keys:
            tables = tables[: 1 + bool(brief.says(r"\bdefinitions?\b|\bheader", name))]
        else:
            # A cover sheet is no deliverable, nor is one that the prompt passes over.
            tables = [table for table in tables if table.rows and len(table.columns) > 1] or tables[
                :1
            ]
            asked = [t for t in tables if brief.prompt.names(t.sheet) or _is_listed(brief, t)]
            tables = asked or tables
        if len(tables) == 1 and not book.is_headed and _is_of_statistics(brief, tables[0]):
            label, value = tables[0].columns
            pairs = {row[label]: row[value] for row in tables[0].rows}
            return NumberCheck.for_labels(brief, name, pairs)
        proposal = Proposal()
        for table in tables:
            cls._propose_one(brief, name, book, table, proposal, is_one=len(tables) == 1)
        return proposal

    @classmethod
    def _propose_one(
        cls,
        brief: Brief,
        name: str,
        book: Sheets,
        table: Table,
        proposal: Proposal,
        *,
        is_one: bool,
    ) -> None:
        if not book.keys and not all(brief.is_given(c) or number(c) is None for c in table.columns):
            asked = (
                f"How should {name} be judged? Its row {table.header_row} holds figures where a "
                "table has headings. Add checks for the results that you want."
            )
            proposal.questions.append(question(asked, name))
            return
        table = rows.without_units(table)
        totals = [] if book.keys else brief.totals(table)
        wanted = brief.says(WANTS_TOTAL, name)
        is_wanted = bool(wanted) and not re.search(EXCUSES_TOTAL, wanted, re.IGNORECASE)
        columns = propose_columns(brief, name, rows.without(table, totals), proposal, book.keys)
        is_named = book.keys or all(brief.is_given(column.name) for column in columns)
        order = "" if table.sheet == "definitions" and book.keys else brief.order(name)
        by = _sorted_by(order, rows.without(table, totals), columns)
        sheet = table.sheet if book.is_headed and len(book.sheets) > 1 else ""
        sheet = sheet or (table.sheet if not is_one and brief.prompt.names(table.sheet) else "")
        proposal.checks.append(
            cls(
                title=name if is_one else f"{name}, {table.sheet}",
                file=name,
                sheet=sheet or (table.sheet if not is_one and not brief.text else ""),
                columns=columns,
                ordered=by is not None,
                order_by=by or [],
                any_order=by is None and not any(column.key for column in columns),
                allow_extra=bool(book.keys) and table.sheet == "definitions",
                totals_optional=bool(totals) and not is_wanted,
                any_headings=bool(brief.text) and not is_named,
                match_case=brief.case_counts(name),
            )
        )

    def for_files(self, variant: VariantSource) -> Self:
        for name in variant.matching(self.file) if self.keys else ():
            table = read_table(variant.read(name), name, sheet=self.sheet)
            keys = [(*(row.get(key) for key in self.keys),) for row in table.rows]
            if len(set(keys)) < len(keys):
                columns = [column.model_copy(update={"key": False}) for column in self.columns]
                return self.model_copy(update={"columns": columns, "any_order": not self.ordered})
        return self

    def compiled(self) -> dict[str, Any]:
        settings = super().compiled()
        return settings | {
            "all_columns": [settings["all_columns"]] * (self.all_columns is not None)
        }

    def sentences(self) -> Iterator[str]:
        form = format_of(self.file)
        place = f" on the sheet `{self.sheet}`," if self.sheet else ""
        if not self.columns:
            yield f"The table that the task asks for, with numbers {self.all_columns}."
        elif form and hasattr(form, "KEYS"):
            part = f"its {self.sheet}" if self.sheet else "its records"
            yield f"It is read as {form.NAME}, and {part} are compared by these fields."
        else:
            yield (
                f"A table{place} with a header row and these columns, in any order. Others are "
                "ignored."
            )
        yield from (column.sentence() for column in self.columns)
        in_order = self.ordered or not (self.keys or self.any_order)
        order = "Their order counts" if in_order else "They may be in any order"
        yield f"Rows are matched by {code(self.keys) or 'their content'}. {order}."
        credit = "each right cell" if self.credit_by == "cell" else "each row that is wholly right"
        partly = self.partial_credit and self.role == "score"
        wrong = "Missing and repeated" if self.allow_extra else "Missing, extra and repeated"
        yield f"Marks are given for {credit}. " * partly + f"{wrong} rows count as wrong."
        yield f"Use a decimal point; 12.5% is read as 0.125. {case(self.match_case)}"

    def promise(self, variant: VariantSource) -> Promise | None:
        book = read_as(Sheets, variant.read(name := self.reference_file), name, "delimited")
        table = book.table(name, expect=[column.name for column in self.columns], sheet=self.sheet)
        has_remarks = rows.without_units(table) != table or self.totals_optional
        if self.allow_extra or has_remarks or not self.columns:
            return None
        allowed = TEXTUAL | {"number_spelling", "layout"}
        allowed |= set() if book.keys else {"column_order", "extra_fields"}
        allowed |= {"row_order"} if (self.keys or self.any_order) and not self.ordered else set()
        promise, prefix = Promise(allowed), ""
        if len(book.sheets) > 1:
            promise.fields.extend((sheet, sheet == table.sheet, None) for sheet in book.sheets)
            prefix = f"{table.sheet}."
        columns = {table.column(column.name): column for column in self.columns}
        for heading in table.columns:
            column, tolerance = columns.get(heading), None
            if column and column.type == "number" and not column.key:
                # The audit moves a number as it is written, and 12.5% is 100 times too large.
                factor = 100 if any(row[heading].endswith("%") for row in table.rows) else 1
                absolute = float(figure(column.tolerance.absolute * factor))
                tolerance = column.tolerance.model_copy(update={"absolute": absolute})
            promise.fields.append((prefix + heading, bool(column), tolerance))
        return promise

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        data, names = variant.read(name := self.reference_file), [c.name for c in self.columns]
        table = read_table(data, name, expect=names, sheet=self.sheet)
        body = rows.without_units(table)
        body = rows.without(body, rows.total_rows(body) if self.totals_optional else [])
        yield Sample("only its rows of data", True, with_rows(data, name, table, body.rows))
        if not self.scale:
            yield Sample("a row left out", False, with_rows(data, name, table, body.rows[1:]))
        for column in self.columns if body.rows and not self.scale else ():
            heading = table.column(column.name) or ""
            for label, is_right, cell in column.altered(body.rows[0][heading]):
                changed = [body.rows[0] | {heading: cell}, *body.rows[1:]]
                yield Sample(label, is_right, with_rows(data, name, table, changed))


def _sorted_by(order: str, table: Table, columns: list[Column]) -> list[str] | None:
    """The columns by which the rows are in the order that is asked for, as far as can be seen.

    Empty where the whole order counts, and None where none is asked for.
    """
    if not order or re.search(
        r"(?i)\b(?:same|input|original) (?:\w+ )?order|\border (?:of|they)", order
    ):
        return [] if order else None
    records = rows.records_of(table, "", {"columns": [column.model_dump() for column in columns]})

    def is_sorted(by: list[str], name: str) -> bool:
        ties = groupby(records, lambda record: [record.values[each] for each in by])
        runs = [[record.values[name] for record in run] for _, run in ties]
        with suppress(TypeError):
            ways = (all(run == sorted(run, reverse=way) for run in runs) for way in (False, True))
            return any(len(set(run)) > 1 for run in runs) and any(ways)
        return False

    def mention(name: str) -> int:
        patterns = map(name_pattern, [name, *(word for word in name.split("_") if len(word) > 2)])
        start = ORDER_WORD.search(order)
        found = (m.start() for p in patterns for m in p.finditer(order))
        return min((abs(at - (start.start() if start else 0)) for at in found), default=len(order))

    by: list[str] = []
    for name in sorted((column.name for column in columns), key=mention):
        if (not by or mention(name) < len(order)) and is_sorted(by, name):
            by.append(name)
    return by


def _is_of_statistics(brief: Brief, table: Table) -> bool:
    """Rows like `net_total, 12.50` and `share, 0.1234`, each a field with its own precision."""
    if len(table.columns) != 2 or len(table.rows) > 30:
        return False
    labels, cells = ([row[column] for row in table.rows] for column in table.columns)
    is_named = len(set(labels)) == len(labels) and all(map(brief.prompt.names, labels))
    places = {cell.partition(".")[2].isdigit() and len(cell.partition(".")[2]) for cell in cells}
    return is_named and len(places) > 1 and not brief.are_input_values(labels)


def _is_listed(brief: Brief, table: Table) -> bool:
    return 2 * sum(map(brief.prompt.names, table.columns)) > len(table.columns)


async def grade(check: Settings, work: Work) -> Outcome:
    expected = await work.expected(reference_name(check), raw)
    check, want = await work.expected(reference_name(check), partial(rows.expected, check=check))
    if await work.submitted(check["file"], raw) == expected:
        return tally(check, len(want), len(want), "rows", [])
    got = await work.submitted(check["file"], partial(rows.submitted, check=check, want=want))
    return rows.marked(check, got, want)
