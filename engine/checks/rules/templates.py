"""The rules that an expert can state, each with its sentence and its SQL.

A rule's queries select what breaks it. They read the table `output`, and one for each file that a
rule names. A formula is written as in a spreadsheet, with columns for cells: `hours * rate`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from pydantic import model_validator

from engine.grading.sql import identifier, table_name, typed
from engine.shapes.tables import Table
from engine.shapes.values import Notation
from engine.specs.settings import Part, Words, ask
from engine.specs.wording import figure

TOKEN = re.compile(
    r"\s*(?:(?P<time>\d\d?:\d\d|\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?)|(?P<number>\d+\.?\d*%?|\.\d+)"
    r"|\"(?P<text>[^\"]*)\"|(?P<function>abs|round|min|max|sqrt|exp|ln|floor|ceil|pow|if)\s*\("
    r"|\[(?P<spaced>[^\]]+)\]|(?P<name>[^\W\d]\w*(?:\.\w+)?)|(?P<sign><=|>=|<>|[-+*/(),<>=]))",
    re.IGNORECASE,
)
Relation = Literal["at_most", "at_least", "equal", "unequal"]
RELATIONS = {
    "at_most": "at most",
    "at_least": "at least",
    "equal": "equal to",
    "unequal": "other than",
}
Measure = Literal["sum", "count", "distinct", "largest"]
MEASURES = {
    "sum": "sum of",
    "count": "number of rows",
    "distinct": "number of different",
    "largest": "largest",
}
Rows = list[dict[str, str]]
NOISE = 1e-9


def listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def literal(text: str) -> str:
    value = typed(text, Notation())
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else figure(value or 0)


def columns_of(file: str, names: str) -> list[str]:
    return [f"`{table_name(file)}`.`{identifier(name)}`" for name in listed(names)]


@dataclass
class Plan:
    """The output, with each row joined to what it looks up."""

    columns: Sequence[str]
    lookups: Sequence["Lookup"]
    computed: set[str] = field(default_factory=set)
    """The output's columns that some formula uses."""

    @property
    def source(self) -> str:
        joins = (
            f" LEFT JOIN `{table_name(each.file)}` ON ({', '.join(each.keys)}) = "
            f"({self.names(each.column)})"
            for each in self.lookups
        )
        return f"FROM output{''.join(joins)}"

    def name(self, text: str) -> str:
        if identifier(text) in map(identifier, self.columns):
            return f"output.`{identifier(text)}`"
        return ".".join(f"`{identifier(part)}`" for part in text.split("."))

    def names(self, text: str) -> str:
        return ", ".join(map(self.name, listed(text)))

    def formula(self, text: str) -> str:
        if identifier(text) in map(identifier, self.columns):
            text = f"[{text}]"
        parts, end = [], 0
        while end < len(text.rstrip()):
            if not (token := TOKEN.match(text, end)):
                raise ValueError(
                    f"The formula '{text}' cannot be read from '{text[end:].strip()}'."
                )
            end, word = token.end(), token[str(token.lastgroup)]
            match token.lastgroup:
                case "function":
                    parts.append(f"{word.lower().replace('if', 'iif')}(")
                case "name" | "spaced":
                    is_word = word.lower() in ("and", "or", "not")
                    parts.append(word.upper() if is_word else self.name(word))
                    self.computed |= {identifier(word)} & set(map(identifier, self.columns))
                case "sign":
                    parts.append("* 1.0 /" if word == "/" else word)
                case _:
                    parts.append(literal(word))
        if sum(part.endswith("(") for part in parts) != parts.count(")"):
            raise ValueError(f"The brackets of the formula '{text}' do not match.")
        return f"({' '.join(parts)})" if len(parts) > 1 else parts[0]

    def total(self, measure: str, amount: str) -> str:
        if measure != "count" and not amount:
            raise ValueError(f"Say what to take the {MEASURES[measure]}.")
        if measure in ("count", "distinct"):
            return f"count(DISTINCT {self.name(amount)})" if measure == "distinct" else "count(*)"
        return f"{'total' if measure == 'sum' else 'max'}({self.formula(amount)})"


def holds(left: str, relation: str, right: str, slack: float = 0) -> str:
    """True or false, and never NULL."""
    noise = figure(slack + NOISE)
    equal = f"iif(typeof({left}) = 'text', {left} = {right}, abs({left} - {right}) <= {noise})"
    test = {
        "at_most": f"{left} <= {right} + {noise}",
        "at_least": f"{left} >= {right} - {noise}",
        "equal": equal,
        "unequal": f"NOT coalesce({equal}, 0)",
    }[relation]
    return f"coalesce({test}, 0)"


def measured(measure: str, amount: str) -> str:
    return f"the {MEASURES[measure]}" + f" `{amount}`" * (measure != "count")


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
    key: str = ask("Under the heading", "", "Left empty, it is the same.")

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
    key: Words = ask("Under the heading")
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
    key: str = ask("Under the heading", "", "Left empty, it is the same.")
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


class Route(Part):
    """Round trips from a depot. Distances are straight lines, or are listed in a file."""

    stop: Words = ask("The column of stops", pick="column")
    group: str = ask("The column of vehicles", "", pick="column")
    order: str = ask(
        "The column that orders the stops", "", "Left empty, rows are in order.", pick="column"
    )
    depot: str = ask("The depot's name", "", "Left empty, a trip ends at its first stop.")
    file: Words = ask("The file of places or distances", pick="source")
    columns: Words = ask(
        "Its columns", about="With commas: the name, x and y; or from, to and distance."
    )
    is_listed: bool = ask("That file lists distances", False)

    def total(self, plan: Plan) -> str:
        if len(names := [f"`{identifier(name)}`" for name in listed(self.columns)]) != 3:
            raise ValueError(
                "A route needs three columns: name, x and y; or from, to and distance."
            )
        stop, places = plan.name(self.stop), f"`{table_name(self.file)}`"
        trips = f"PARTITION BY {plan.names(self.group)} " * bool(self.group)
        order = plan.formula(self.order) if self.order else "output.rowid"
        home = literal(self.depot) if self.depot else f"first_value({stop}) OVER trip"
        legs = (
            f"WITH visits AS (SELECT {stop} AS here, lag({stop}) OVER trip AS last, lead({stop}) "
            "OVER trip AS next, "
            f"{home} AS home FROM output WINDOW trip AS ({trips}ORDER BY {order})), "
            "legs AS (SELECT coalesce(last, home) AS a, here AS b FROM visits "
            "UNION ALL SELECT here, home FROM visits WHERE next IS NULL) "
        )
        first, second, third = names
        if self.is_listed:
            found = (
                f"(SELECT {third} FROM {places} WHERE ({first}, {second}) = (legs.{{}}, legs.{{}}))"
            )
            length = f"coalesce({found.format('a', 'b')}, {found.format('b', 'a')}, 1e18)"
            return f"{legs}SELECT total({length}) FROM legs WHERE legs.a <> legs.b"
        return (
            f"{legs}SELECT total(coalesce(sqrt(pow(p.{second} - q.{second}, 2) + pow(p.{third} - "
            f"q.{third}, 2)), 1e18)) "
            f"FROM legs LEFT JOIN {places} p ON p.{first} = legs.a LEFT JOIN {places} q ON "
            f"q.{first} = legs.b"
        )


class Objective(Part):
    """It must meet `limit`, or else lie within `gap` of the best known, which is the expert's."""

    name: Words = ask("What it is called", "cost")
    measure: Measure = ask("It is the", "sum", labels=MEASURES)
    amount: str = ask("Of", "", "A column or a formula.", pick="column")
    route: Route | None = ask("Or it is the length of routes", None)
    maximise: bool = ask("More is better", False)
    limit: float | None = ask("It must be no worse than", None)
    gap: float = ask("Or within this per cent of your own answer's", 0, percent=True, ge=0)

    @property
    def files(self) -> list[str]:
        return [self.route.file] if self.route else []

    def sentence(self, *, is_scaled: bool) -> str:
        what = "the length of all routes" if self.route else measured(self.measure, self.amount)
        if is_scaled:
            bound = f"should be as {'high' if self.maximise else 'low'} as possible"
        elif self.limit is not None:
            bound = f"must be at {'least' if self.maximise else 'most'} {figure(self.limit)}"
        else:
            bound = f"may be at most {figure(self.gap * 100)}% worse than the best known"
        return f"The {self.name}, which is {what}, {bound}."

    def compiled(self, plan: Plan) -> dict[str, Any]:
        query = (
            self.route.total(plan)
            if self.route
            else f"SELECT {plan.total(self.measure, self.amount)} {plan.source}"
        )
        return self.model_dump(include={"name", "maximise", "limit", "gap"}) | {"sql": query}
