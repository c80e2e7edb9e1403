"""Work with many right answers: rules that it must keep, and a cost that it should keep down."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any, Literal, Self

from pydantic import model_validator

from engine import formats
from engine.checks.rules import drafts, templates
from engine.checks.rules.formulas import Plan
from engine.checks.rules.objective import Objective
from engine.errors import CannotGrade, Invalid
from engine.grading import records, sql
from engine.grading.work import Outcome, Settings, Work, listing, reference_name, tally
from engine.shapes.documents import Document
from engine.shapes.geometry import Features
from engine.shapes.tables import Sheets, Table
from engine.shapes.trees import Tree
from engine.shapes.values import folded, quoted
from engine.specs.alter import with_rows
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, Choice, Proposal, Sample, Words, ask
from engine.specs.source import VariantSource
from engine.specs.wording import code

SECONDS = 60
OUTPUT = "output/"


class RulesCheck(BaseCheck):
    heading = "Rules and an objective"
    about = "For a plan, a schedule or a selection: any answer that keeps your rules is right."
    shapes = (Sheets, Tree, Features, Document)
    rank = 30
    compares = False
    secrets_are_code = True
    scale_unit = ("the objective", False)

    kind: Literal["rules"] = "rules"
    columns: list[Words] = ask("The answer's columns", pick="column", min_length=1)
    lookups: list[templates.Lookup] = ask(
        "Look up each row in the input", [], "The rules can then use that file's columns too."
    )
    once: list[templates.Once] = ask("Each item exactly once", [])
    limits: list[templates.Limit] = ask("A sum or count within a limit", [])
    apart: list[templates.Apart] = ask("No overlap", [])
    order: list[templates.Order] = ask("One after another", [])
    values: list[templates.Values] = ask("Values from a list", [])
    quotations: list[templates.Quotation] = ask("Quotations found in the input", [])
    conditions: list[templates.Condition] = ask("A value recomputed or compared, in each row", [])
    queries: list[templates.Query] = ask("Rules in SQL, for engineers", [])
    objective: Objective | None = ask("The objective", None)

    @model_validator(mode="after")
    def _can_be_compiled(self) -> Self:
        if not (self.rules or self.objective):
            raise ValueError("Add at least one rule.")
        if self.scale and not self.objective:
            raise ValueError("A scale needs an objective to measure.")
        self.compiled()
        return self

    @property
    def rules(self) -> list[templates.Rule]:
        return [
            *(*self.lookups, *self.once, *self.limits, *self.apart, *self.order),
            *(*self.values, *self.quotations, *self.conditions, *self.queries),
        ]

    @property
    def sources(self) -> list[str]:
        """Each table that a rule names: an input file, or `output/` and another deliverable."""
        files = [name for rule in self.rules for name in rule.files]
        return sorted({*files, *(self.objective.files if self.objective else [])} - {""})

    @property
    def inputs(self) -> list[str]:
        names = [*self.sources, *(rule.source for rule in self.quotations)]
        return sorted({name.partition("!")[0] for name in names if not name.startswith(OUTPUT)})

    @property
    def outputs(self) -> list[str]:
        others = (name for name in self.sources if name.startswith(OUTPUT))
        return [self.file, *(name.removeprefix(OUTPUT).partition("!")[0] for name in others)]

    @property
    def measures(self) -> bool:
        return self.scale is not None

    @property
    def needs_a_runner(self) -> bool:
        return bool(self.queries)

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        is_data = formats.shape_of(name) in (Sheets, Tree) or formats.suffix(name) == "txt"
        if not is_data or not brief.has_many_answers(name):
            return None
        same = [check.model_dump() for check in brief.propose(name, but=cls).checks]
        choices = [Choice(label="Yes: any that keeps these rules")]
        choices += [Choice(label="No: it must match mine", checks=same)] * bool(same)
        asked = f"Could another answer than your {name} be right too?"
        try:
            check = cls.model_validate(cls.draft(brief, name))
        except ValueError:
            choices[0].label = "Yes, and I have added its rules"
            return Proposal(
                questions=[question(f"{asked} If so, add its rules.", name, choices=choices)]
            )
        asked += " These rules were read from the task. Add any that are missing."
        return Proposal([check], [question(asked, name, choices=choices)])

    @classmethod
    def draft(cls, brief: Brief, name: str) -> dict[str, Any]:
        return {"file": name, **drafts.Drafter(brief, name, _measure).settings()}

    def compiled(self) -> dict[str, Any]:
        plan = Plan(self.columns, self.lookups)
        general = {k: v for k, v in super().compiled().items() if k in BaseCheck.model_fields}
        rules = [
            {"rule": rule.sentence(), "sql": query, "soft": rule.soft}
            for rule in self.rules
            for query in rule.queries(plan)
        ]
        objective = self.objective and self.objective.compiled(plan)
        return general | {
            "columns": self.columns,
            "numbers": sorted(plan.computed),
            "tables": self.sources,
            "texts": sorted({rule.source for rule in self.quotations}),
            "rules": rules,
            "objective": objective,
        }

    def sentences(self) -> Iterator[str]:
        yield (
            f"It has the columns {code(self.columns)}. Any answer that keeps these rules is right."
        )
        for rule in self.rules:
            yield rule.sentence() + " Breaking this one loses only its share." * rule.soft
        if self.objective:
            yield self.objective.sentence(is_scaled=self.measures)

    def secrets(self) -> Iterator[str]:
        """The SQL, for an engineer to read."""
        compiled = self.compiled()
        yield from (rule["sql"] for rule in compiled["rules"])
        yield from (objective["sql"] for objective in filter(None, [compiled["objective"]]))

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        data = variant.read(name := self.reference_file)
        if formats.shape_of(name) is not Sheets:
            return
        table = sql.rows_of(data, name, tuple(self.columns))
        follows_rows = self.queries or (
            self.objective and self.objective.route and not self.objective.route.order
        )
        if not follows_rows:
            yield Sample(
                "its rows in another order", True, with_rows(data, name, table, table.rows[::-1])
            )
        for rule in self.rules:
            if changed := rule.broken(table):
                yield Sample(
                    f"breaks “{rule.sentence()[:60]}”", False, with_rows(data, name, table, changed)
                )


async def grade(check: Settings, work: Work) -> Outcome:
    read = partial(_answer, columns=check["columns"])
    tables, others = {}, [name for name in check.get("tables", []) if name.startswith(OUTPUT)]
    for source in sorted(set(check.get("tables", [])) - set(others)):
        tables[sql.table_name(source)] = await work.given(source.partition("!")[0], _reader(source))
    texts = {
        name: _words(await work.given(name, formats.read_text)) for name in check.get("texts", [])
    }

    async def answer(fetch: Any, name: str) -> dict[str, Table]:
        held = {"output": await fetch(name, read)}
        for source in others:
            file = source.removeprefix(OUTPUT).partition("!")[0]
            held[sql.table_name(source)] = await fetch(file, _reader(source))
        return tables | held

    expected = await answer(work.expected, reference_name(check))
    objective = check.get("objective")
    best = _measure(objective["sql"], expected) if objective else 0
    submitted = await answer(work.submitted, check["file"])
    _require_values(submitted["output"], expected["output"], check)
    hard: list[str] = []
    soft: list[str] = []
    rules = check.get("rules", [])
    with closing(sql.database(submitted)) as database:
        database.create_function(
            "quotes", 2, lambda text, name: bool(text) and _words(str(text)) in texts[name]
        )
        for rule in rules:
            if broken := _rows(database, rule["sql"]):
                where = "; ".join(" ".join(_as_written(row, submitted)) for row in broken[:3])
                (soft if rule.get("soft") else hard).append(
                    f"{where}. The rule is: {rule['rule'][:-1]}"
                )
    if hard:
        raise Invalid(listing(hard))
    message, cost = "It keeps the rules.", None
    if objective:
        cost = _measure(objective["sql"], submitted)
        bound = objective.get("limit")
        if bound is None:
            bound = best + abs(best) * objective.get("gap", 0) * (
                -1 if objective.get("maximise") else 1
            )
        excess = (bound - cost if objective.get("maximise") else cost - bound) - 1e-9 * abs(bound)
        message = f"It keeps the rules, and its {objective['name']} is {cost:.8g}."
        if excess > 0 and not check.get("scale"):
            return Outcome(
                0.0,
                f"{message[:-1]}, but must be at "
                f"{'least' if objective.get('maximise') else 'most'} {bound:.8g}.",
            )
    if soft:
        count = sum(bool(rule.get("soft")) for rule in rules) + 1
        return tally(check, count - len(soft), count, "parts", soft)._replace(measure=cost)
    return Outcome(1.0, message, cost)


def _as_written(row: Any, tables: Mapping[str, Table]) -> Iterator[str]:
    """SQL has all text in lower case."""
    for value in row:
        cells = (cell for table in tables.values() for each in table.rows for cell in each.values())
        yield (
            next((c for c in cells if folded(c) == value), value)
            if isinstance(value, str)
            else f"{value or 0:.10g}"
        )


def _reader(source: str) -> Any:
    return partial(sql.rows_of, sheet=source.partition("!")[2])


def _answer(data: bytes, name: str, columns: list[str]) -> Table:
    """Only the stated columns, so that one of the solver's own cannot stand in for the input's."""
    table = sql.rows_of(data, name, tuple(columns))
    table = records.without(table, records.total_rows(table)[-1:] if len(table.columns) > 1 else [])
    headings = {column: table.column(column) for column in columns}
    if missing := [column for column, heading in headings.items() if heading is None]:
        raise Invalid(f"{name} has no column {', '.join(map(quoted, missing))}.")
    rows = [
        {column: row[str(heading)] for column, heading in headings.items()} for row in table.rows
    ]
    return table._replace(columns=columns, rows=rows)


def _require_values(got: Table, want: Table, check: Settings) -> None:
    """SQL would pass over a blank, and take a word for 0."""
    theirs, ours = got.notation(got.columns), want.notation(want.columns)
    for column in got.columns:
        kinds = {type(sql.typed(row[column], ours)) for row in want.rows}
        may_be_text = sql.identifier(column) not in check.get("numbers", []) or str in kinds
        for number, row in got.numbered():
            value = sql.typed(row[column], theirs)
            if value is None and type(None) not in kinds:
                raise Invalid(f"Row {number}: {column} is empty.")
            if isinstance(value, str) and not may_be_text:
                raise Invalid(
                    f"Row {number}: {column} is {quoted(row[column])}, not a number or time."
                )


def _rows(database: sqlite3.Connection, query: str) -> list[Any]:
    sql.confine(database, SECONDS)
    try:
        return database.execute(query).fetchmany(4)
    except sqlite3.Error as error:
        raise CannotGrade(f"A rule cannot be applied: {error}.") from None


def _measure(query: str, tables: Mapping[str, Table]) -> float:
    with closing(sql.database(tables)) as database:
        return float(next(iter(_rows(database, query)), [0])[0] or 0)


def _words(text: str) -> str:
    """Without the spacing and the style of quotation marks, which copying changes."""
    return folded(text.translate(str.maketrans("‘’“”–—", "''\"\"--"))).strip("\"' .…")
