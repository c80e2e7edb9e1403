"""The rules that an expert can state, each with its sentence and its SQL.

A rule's queries select what breaks it. They read the table `output`, and one for each file that a
rule names.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, Self

from pydantic import model_validator

from engine.checks.rules.formulas import (
    MEASURES,
    NOISE,
    RELATIONS,
    Measure,
    Plan,
    Relation,
    columns_of,
    holds,
    listed,
    literal,
    measured,
)
from engine.grading.sql import table_name
from engine.shapes.tables import Table
from engine.specs.settings import Part, Words, ask
from engine.specs.wording import figure

Rows = list[dict[str, str]]


class Rule(Part):
    soft: bool = ask("Breaking it only loses marks", False)

    @property
    def files(self) -> list[str]:
        return [getattr(self, "file", "")]

    def sentence(self) -> str:
        raise NotImplementedError

    def queries(self, plan: Plan) -> Iterator[str]:
        raise NotImplementedError

    def broken(self, table: Table) -> Rows:
        """The expert's rows, changed so that they surely break it; or none."""
        return []


def _with_unknown(table: Table, columns: str) -> Rows:
    heading = table.column(listed(columns)[0])
    return (
        [table.rows[0] | {heading: "not-in-the-input"}, *table.rows[1:]]
        if heading and table.rows
        else []
    )


class Lookup(Rule):
    column: Words = ask("This column", about="Or several, with commas.", pick="column")
    file: Words = ask("Is found in", pick="source")
    key: str = ask("Under the heading", "", "Left empty, it is the same.", pick="column")

    @property
    def keys(self) -> list[str]:
        return columns_of(self.file, self.key or self.column)

    def sentence(self) -> str:
        return f"Each `{self.column}` is one that `{self.file}` has."

    def queries(self, plan: Plan) -> Iterator[str]:
        first = plan.name(listed(self.column)[0])
        yield (
            f"SELECT 'row', output.rowid, 'has', {plan.names(self.column)} {plan.source} WHERE "
            f"{first} NOT NULL AND {self.keys[0]} IS NULL"
        )

    def broken(self, table: Table) -> Rows:
        return _with_unknown(table, self.column)


class Once(Rule):
    file: Words = ask("Each item of", pick="source")
    key: Words = ask("Under the heading", pick="column")
    column: Words = ask("Appears in this column", pick="column")
    times: Literal["exactly", "at_most", "at_least"] = ask(
        "How often",
        "exactly",
        labels={"exactly": "Exactly once", "at_most": "At most once", "at_least": "At least once"},
    )
    but: str = ask("Except", "", "Items that must be left out, with commas.")

    def sentence(self) -> str:
        but = f", except {self.but}," if self.but else ""
        return (
            f"Each `{self.key}` of `{self.file}`{but} appears {self.times.replace('_', ' ')} once, "
            "and nothing else does."
        )

    def queries(self, plan: Plan) -> Iterator[str]:
        keys, mine = columns_of(self.file, self.key), plan.names(self.column)
        wanted = f"SELECT {', '.join(keys)} FROM `{table_name(self.file)}` WHERE {keys[0]} NOT NULL"
        wanted += f" AND {keys[0]} NOT IN ({', '.join(map(literal, listed(self.but)))})" * bool(
            self.but
        )
        yield (
            f"SELECT 'row', rowid, 'has', {mine} FROM output WHERE coalesce(({mine}) NOT IN "
            f"({wanted}), 1)"
        )
        if self.times != "at_most":
            yield f"SELECT 'no row has', * FROM ({wanted} EXCEPT SELECT {mine} FROM output)"
        if self.times != "at_least":
            yield (
                f"SELECT 'rows', group_concat(rowid, ', '), 'have', {mine} FROM output GROUP BY "
                f"{mine} HAVING count(*) > 1"
            )

    def broken(self, table: Table) -> Rows:
        if self.times == "at_least":
            return _with_unknown(table, self.column)
        return table.rows[1:] if self.times == "exactly" else table.rows + table.rows[:1]


class Limit(Rule):
    group: str = ask(
        "For each", "", "A column, or several. Left empty, it is all rows.", pick="column"
    )
    measure: Measure = ask("The", "sum", labels=MEASURES)
    amount: str = ask("Of", "", "A column or a formula.", pick="column")
    relation: Relation = ask("Is", "at_most", labels=RELATIONS)
    limit: Words = ask("Limit", about="A number, or a column that is looked up.")
    slack: float = ask("Give or take", 0, ge=0)
    through: str = ask(
        "Counting each match in",
        "",
        "A file with several rows for each of the answer's, such as each paper's candidates.",
        pick="source",
    )
    on: str = ask("By the column", "", "It has this heading in both.", pick="column")

    @model_validator(mode="after")
    def _can_be_joined(self) -> Self:
        if bool(self.through) != bool(self.on):
            raise ValueError("Give both the file whose matches are counted, and its column.")
        return self

    @property
    def files(self) -> list[str]:
        return [self.through]

    def sentence(self) -> str:
        each = f"For each `{self.group}`, " if self.group else "Over all rows, "
        each += f"going by `{self.through}`, " * bool(self.through)
        return (
            f"{each}{measured(self.measure, self.amount)} is {RELATIONS[self.relation]} "
            f"`{self.limit}`."
        )

    def queries(self, plan: Plan) -> Iterator[str]:
        listing = plan.lookups
        if self.through:
            plan = replace(plan, lookups=[*listing, Lookup(column=self.on, file=self.through)])
        total, limit = plan.total(self.measure, self.amount), plan.formula(self.limit)
        bound = limit if self.limit.replace(".", "").isdigit() else f"max({limit})"
        where = (
            f"{plan.names(self.group)}, '(from row', min(output.rowid) || ')'"
            if self.group
            else "'the answer'"
        )
        grouped = f" GROUP BY {plan.names(self.group)}" * bool(self.group)
        select = f"SELECT {literal(self.group)}, " if self.group else "SELECT "
        yield (
            f"{select}{where}, 'has', round({total}, 6) {plan.source}{grouped} "
            f"HAVING NOT {holds(total, self.relation, bound, self.slack)}"
        )
        # A group with no rows at all can fall short too.
        for lookup in listing:
            if self.relation in ("at_least", "equal") and listed(lookup.column) == listed(
                self.group
            ):
                yield (
                    f"SELECT 'no row has', {', '.join(lookup.keys)} FROM "
                    f"`{table_name(lookup.file)}` "
                    f"WHERE ({', '.join(lookup.keys)}) NOT IN (SELECT {plan.names(self.group)} "
                    "FROM output) "
                    f"AND NOT {holds('0', self.relation, limit, self.slack)}"
                )


class Spans(Rule):
    group: str = ask("For each", "", "A column. Left empty, it is all rows.", pick="column")
    start: Words = ask("Start", about="A column or a formula.", pick="column")
    end: Words = ask(
        "End", about="Such as start + duration. Times count in minutes.", pick="column"
    )

    def pairs(self, plan: Plan, test: str, **more: str) -> str:
        groups = [plan.name(name) for name in listed(self.group)]
        held = {
            "at": "output.rowid",
            "start": plan.formula(self.start),
            "finish": plan.formula(self.end),
            **more,
        }
        held |= {f"group{at}": name for at, name in enumerate(groups)}
        same = "".join(f" AND a.group{at} = b.group{at}" for at in range(len(groups)))
        return (
            f"WITH spans AS (SELECT {', '.join(f'{sql} AS {name}' for name, sql in held.items())} "
            f"{plan.source}) "
            f"SELECT 'rows', a.at, 'and', b.at FROM spans a JOIN spans b ON a.at <> b.at{same} "
            f"WHERE {test}"
        )


class Apart(Spans):
    def sentence(self) -> str:
        same = f" with the same `{self.group}`" if self.group else ""
        return f"No two rows{same} overlap, from `{self.start}` to `{self.end}`."

    def queries(self, plan: Plan) -> Iterator[str]:
        yield self.pairs(
            plan, f"a.at < b.at AND a.start < b.finish - {NOISE} AND b.start < a.finish - {NOISE}"
        )


class Order(Spans):
    by: Words = ask(
        "In the order of", about="Such as a step's number; or the items' names.", pick="column"
    )
    after: str = ask("Or after the items that this column lists", "", pick="column")

    def sentence(self) -> str:
        before = (
            f"each `{self.by}` that its `{self.after}` lists"
            if self.after
            else f"each with a lower `{self.by}`"
        )
        same = f", for each `{self.group}`," if self.group else ""
        return f"A row's `{self.start}`{same} is no earlier than the `{self.end}` of {before}."

    def queries(self, plan: Plan) -> Iterator[str]:
        late = f"a.finish > b.start + {NOISE}"
        if not self.after:
            yield self.pairs(plan, f"a.place < b.place AND {late}", place=plan.formula(self.by))
            return
        names = (
            f"' ' || replace(replace(replace({plan.name(self.after)}, ',', ' '), ';', ' '), '|', ' "
            "') || ' '"
        )
        yield self.pairs(
            plan,
            f"instr(b.needs, ' ' || a.item || ' ') AND {late}",
            item=plan.name(self.by),
            needs=names,
        )


class Values(Rule):
    column: Words = ask("This column", about="Or several, with commas.", pick="column")
    allowed: str = ask("Is one of", "", "With commas.")
    file: str = ask("Or is in", "", pick="source")
    key: str = ask("Under the heading", "", "Left empty, it is the same.", pick="column")
    forbidden: bool = ask("Those are the values that it must not have", False)

    @model_validator(mode="after")
    def _has_one_list(self) -> Self:
        if bool(self.allowed) == bool(self.file):
            raise ValueError(f"Give the values of '{self.column}' as a list or as a file.")
        return self

    def sentence(self) -> str:
        among = f"those in `{self.file}`" if self.file else self.allowed
        return f"Each `{self.column}` is {'none' if self.forbidden else 'one'} of: {among}."

    def queries(self, plan: Plan) -> Iterator[str]:
        among = ", ".join(map(literal, listed(self.allowed)))
        if self.file:
            among = (
                f"SELECT {', '.join(columns_of(self.file, self.key or self.column))} FROM "
                f"`{table_name(self.file)}`"
            )
        names = plan.names(self.column)
        yield (
            f"SELECT 'row', output.rowid, 'has', {names} {plan.source} WHERE "
            f"{'NOT ' * (not self.forbidden)}coalesce(({names}) IN ({among}), 0)"
        )

    def broken(self, table: Table) -> Rows:
        return [] if self.forbidden else _with_unknown(table, self.column)


class Quotation(Rule):
    column: Words = ask("This column", pick="column")
    source: Words = ask("Is found word for word in", pick="input")
    fewest_words: int = ask("With at least this many words", 3, ge=1)

    def sentence(self) -> str:
        return (
            f"Each `{self.column}` is {self.fewest_words} words or more, word for word from "
            f"`{self.source}`."
        )

    def queries(self, plan: Plan) -> Iterator[str]:
        name, source = plan.name(self.column), self.source.replace("'", "''")
        words = f"length({name}) - length(replace({name}, ' ', '')) + 1"
        yield (
            f"SELECT 'row', output.rowid {plan.source} WHERE NOT quotes({name}, '{source}') OR "
            f"{words} < {self.fewest_words}"
        )

    def broken(self, table: Table) -> Rows:
        return _with_unknown(table, self.column)


class Condition(Rule):
    left: Words = ask("In each row", about="A column or a formula.", pick="column")
    relation: Relation = ask("Is", "equal", labels=RELATIONS)
    right: Words = ask("This", about='Such as hours * rate, or "night".')
    slack: float = ask("Give or take", 0, ge=0)

    def sentence(self) -> str:
        slack = f", give or take {figure(self.slack)}" if self.slack else ""
        return f"In each row, `{self.left}` is {RELATIONS[self.relation]} `{self.right}`{slack}."

    def queries(self, plan: Plan) -> Iterator[str]:
        left, right = plan.formula(self.left), plan.formula(self.right)
        yield (
            f"SELECT 'row', output.rowid, 'has', {left}, 'against', {right} {plan.source} WHERE "
            f"NOT {holds(left, self.relation, right, self.slack)}"
        )


class Query(Rule):
    rule: Words = ask("The rule, as the agent is told it")
    sql: Words = ask("SQL that selects what breaks it", lines=True)
    tables: str = ask("Files that it reads", "", "With commas.", pick="source")

    @property
    def files(self) -> list[str]:
        return listed(self.tables)

    def sentence(self) -> str:
        return self.rule.removesuffix(".") + "."

    def queries(self, plan: Plan) -> Iterator[str]:
        yield self.sql
