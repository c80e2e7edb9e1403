"""A first set of rules: those that the prompt seems to state and the expert's answer keeps."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, permutations
from typing import Any

from engine.checks.rules.formulas import Plan, listed
from engine.checks.rules.objective import Objective, Route
from engine.checks.rules.templates import (
    Apart,
    Condition,
    Limit,
    Lookup,
    Once,
    Rule,
    Values,
)
from engine.errors import CannotGrade
from engine.grading import records, sql
from engine.prompts import asks, limits
from engine.shapes.tables import Table
from engine.shapes.values import folded
from engine.specs.brief import Brief

SEQUENCE = re.compile(r"(?i)seq|order|position|rank|visit")
AIM = re.compile(
    r"(?i)\b(?:minimi[sz]|lowest|cheapest|shortest|keep\w* (?:\w+ ){1,3}down|as (?:low|small|short"
    r"|cheap)\w* as"
    r"|(?P<most>maximi[sz]|highest|greatest|as (?:high|large|much) as))"
)
GAP = re.compile(r"(?:within|more than|at most|up to) (\d+(?:\.\d+)?) ?%")
CAPACITY = re.compile(r"(?i)capacity|max|limit|seats|budget|available|supply|stock")
NEED = re.compile(r"(?i)need|required|demand|min")
# A stated limit is taken for a rule's only if the expert's own answer comes this close to it.
NEAR = 0.7


class Drafter:
    def __init__(
        self, brief: Brief, name: str, measure: Callable[[str, Mapping[str, Table]], float]
    ) -> None:
        self.brief, self.name, self.measure = brief, name, measure
        table = sql.rows_of(brief.variant.read(name), name)
        self.table = records.without(table, brief.totals(table))
        self.columns = [c for c in table.columns if brief.prompt.names(c)] or table.columns
        self.cells = {
            c: [folded(row[c]) for row in self.table.rows if row[c]] for c in self.columns
        }
        self.tables = {sql.table_name(file): held for file, held in brief.input_tables.items()}
        self.tables["output"] = self.table
        self.lookups = list({each.file: each for each in reversed(list(self._lookups()))}.values())[
            ::-1
        ]
        self.plan = Plan(self.columns, self.lookups)
        repeated = [c for c in self.columns if len(set(self.cells[c])) < len(self.cells[c])]
        # Whole numbers name groups where they run from 1, and are otherwise amounts.
        amounts = [
            c for c in repeated if all(map(str.isdigit, self.cells[c])) and "1" not in self.cells[c]
        ]
        self.groups = [c for c in repeated if c not in amounts and not SEQUENCE.search(c)]
        self.numbers = [
            column["name"]
            for table in [self.table, *(brief.input_tables[each.file] for each in self.lookups)]
            for column in records.described(table)
            if column["type"] == "number"
            and not column.get("key")
            and column["name"] not in self.groups
            and not SEQUENCE.search(column["name"])
        ]

    def settings(self) -> dict[str, Any]:
        objective = self._objective()
        rules: dict[str, Any] = {
            "once": list(self._once()),
            "limits": [
                *self._stated_limits(objective),
                *self._listed_limits(),
            ],
            "apart": list(filter(self._is_kept, self._apart())),
            "values": [*self._ranges(), *self._avoided()],
            "conditions": list(filter(self._is_kept, self._conditions())),
        }
        dumped = {
            name: [rule.model_dump() for rule in found]
            for name, found in {"lookups": self.lookups, **rules}.items()
        }
        return {
            "columns": self.columns,
            **dumped,
            "objective": objective and objective.model_dump(),
        }

    def _value(self, query: str) -> float | None:
        with suppress(CannotGrade, ValueError):
            return self.measure(query, self.tables)
        return None

    def _is_kept(self, rule: Rule) -> bool:
        return all(
            self._value(f"SELECT count(*) FROM ({query})") == 0 for query in rule.queries(self.plan)
        )

    def _lookups(self) -> Iterator[Lookup]:
        """For each input, the column or the pair of columns that picks one of its rows."""
        for file, table in self.brief.input_tables.items():
            shared = self._shared(file)
            for size in (1, 2):
                for pairs in combinations(shared.items(), size):
                    mine, theirs = zip(*pairs, strict=True)
                    held = _tuples(table, theirs)
                    if len(held) == len(table.rows) and _tuples(self.table, mine) <= held:
                        yield Lookup(
                            column=", ".join(mine),
                            file=file,
                            key=", ".join(theirs) * (mine != theirs),
                        )

    def _shared(self, file: str) -> dict[str, str]:
        """Each of the answer's columns that draws on a column of this input."""
        shared: dict[str, str] = {}
        for column, cells in self.cells.items():
            for (source, key), held in self.brief.input_columns.items():
                is_alike = sql.identifier(column) == sql.identifier(key)
                is_drawn = cells and set(cells) <= held and not all(map(str.isdigit, cells))
                if source == file and (is_drawn or (is_alike and held & set(cells))):
                    shared.setdefault(column, key)
        return shared

    def _once(self) -> Iterator[Once]:
        done = set()
        for each in self.lookups:
            table = self.brief.input_tables[each.file]
            for column, key in zip(
                listed(each.column), listed(each.key or each.column), strict=True
            ):
                cells = self.cells[column]
                if len(set(cells)) == len(cells) and column not in done:
                    done.add(column)
                    left = list(
                        dict.fromkeys(
                            row[key] for row in table.rows if folded(row[key]) not in cells
                        )
                    )
                    is_all = len(left) <= 2 and all(map(self.brief.prompt.names, left))
                    but, times = (", ".join(left), "exactly") if is_all else ("", "at_most")
                    yield Once.model_validate(
                        {
                            "file": each.file,
                            "key": key,
                            "column": column,
                            "times": times,
                            "but": but,
                        }
                    )

    def _avoided(self) -> Iterator[Values]:
        """An input of pairs, such as days of leave, of which the answer has none."""
        for file in self.brief.input_tables:
            if len(shared := self._shared(file)) == 2:
                rule = Values(
                    column=", ".join(shared),
                    file=file,
                    key=", ".join(shared.values()),
                    forbidden=True,
                )
                yield from filter(self._is_kept, [rule])

    def _stated_limits(self, objective: Objective | None) -> Iterator[Limit]:
        """For each figure of the prompt, the sum or count that comes closest to it."""
        looked_up = [
            column
            for (file, column), held in self.brief.input_columns.items()
            if file in (each.file for each in self.lookups)
            and column not in [*self.columns, *self.numbers]
            and len(held) < len(self.brief.input_tables[file].rows)
        ]
        measures = [
            *(("sum", name) for name in self.numbers),
            ("count", ""),
            *(("distinct", name) for name in self.groups),
        ]
        totals = {
            (group, measure, amount): self._extremes(
                group, self.plan.total(measure, _spelled(amount) if measure == "sum" else amount)
            )
            for group in [*self.groups, *looked_up, ""][:8]
            for measure, amount in measures[:12]
            if amount != group or not group
        }
        stated = limits.limits(self.brief.about(self.name), or_bare=True)
        for said in {(each.value, each.is_upper): each for each in [*stated][::-1]}.values():
            found = []
            for (group, measure, amount), (least, most) in totals.items():
                share = most / said.value if said.is_upper else said.value / (least or -1)
                named = sum(asks.shares_a_word(said.sentence, name) for name in (amount, group))
                if NEAR <= share <= 1 and (named or (share > 0.85 and said.value > 100)):
                    found.append((named, share, measure == "count", group, measure, amount))
            if found and not (objective and objective.limit == said.value):
                group, measure, amount = max(found)[3:]
                relation = "at_most" if said.is_upper else "at_least"
                amount = _spelled(amount) if measure == "sum" else amount
                yield Limit.model_validate(
                    {
                        "group": group,
                        "measure": measure,
                        "amount": amount,
                        "relation": relation,
                        "limit": f"{said.value:.12g}",
                    }
                )

    def _extremes(self, group: str, total: str) -> tuple[float, float]:
        each = (
            f"SELECT {total} AS n {self.plan.source}"
            + f" GROUP BY {self.plan.name(group)}" * bool(group)
        )
        least, most = (self._value(f"SELECT {end}(n) FROM ({each})") or 0 for end in ("min", "max"))
        return least, most

    def _listed_limits(self) -> Iterator[Limit]:
        """A capacity or a need that the input gives for each group: the tightest that is kept."""
        for each in [each for each in self.lookups if each.column in self.groups]:
            own = self.brief.input_tables[each.file].columns
            for limit in [name for name in self.numbers if name in own]:
                relation = (
                    "at_least"
                    if NEED.search(limit)
                    else "at_most"
                    if CAPACITY.search(limit)
                    else ""
                )
                amounts = [
                    n
                    for n in self.numbers
                    if n in self.columns or (n not in own and _are_alike(limit, n))
                ]
                measures = [{"amount": _spelled(name)} for name in amounts] or [
                    {"measure": "count"}
                ]
                rules = [
                    Limit.model_validate(
                        {"group": each.column, "relation": way, "limit": _spelled(limit), **measure}
                    )
                    for measure in measures[:1] * bool(relation)
                    for way in ["equal"] * (relation == "at_least" and "exactly" in self.brief.text)
                    + [relation]
                ]
                yield from islice(filter(self._is_kept, rules), 1)

    def _span(self) -> tuple[str, str]:
        known = [
            *self.columns,
            *(c for each in self.lookups for c in self.brief.input_tables[each.file].columns),
        ]
        start, end, length = (
            next((_spelled(name) for name in known if re.search(pattern, name, re.IGNORECASE)), "")
            for pattern in (
                "start|begin|arriv|^eta",
                r"(?<![a-z])end|finish|depart|^etd",
                "duration|length",
            )
        )
        return start, end or (length and f"{start} + {length}")

    def _apart(self) -> Iterator[Apart]:
        start, end = self._span()
        yield from (
            Apart(group=group, start=start, end=end) for group in self.groups if start and end
        )

    def _conditions(self) -> Iterator[Condition]:
        for name, limit in permutations(self.numbers, 2):
            if CAPACITY.search(limit) and _are_alike(limit, name) and not CAPACITY.search(name):
                yield Condition(left=_spelled(name), relation="at_most", right=_spelled(limit))
        start, end = self._span()
        for name in self.numbers if start and end and "+" not in end else ():
            if re.search("(?i)duration|length", name):
                yield Condition(left=f"{end} - {start}", right=_spelled(name))

    def _ranges(self) -> Iterator[Values]:
        """ "`van` (1 to 6)"."""
        for column in self.groups:
            pattern = rf"{re.escape(column)}\W{{0,4}}(?:\w+ ){{0,2}}?(\d+) ?(?:to|-|–) ?(\d+)"
            if (found := re.search(pattern, self.brief.text)) and int(found[2]) - int(
                found[1]
            ) < 100:
                rule = Values(
                    column=column,
                    allowed=", ".join(map(str, range(int(found[1]), int(found[2]) + 1))),
                )
                yield from filter(self._is_kept, [rule])

    def _objective(self) -> Objective | None:
        """A total that comes close to a stated limit, or that is to be optimised."""
        sentences = self.brief.about(self.name)
        totals = [Objective(name="total distance", route=route) for route in self._routes()]
        totals += [Objective(name=f"total {name}", amount=_spelled(name)) for name in self.numbers]
        amounts = [name for name in self.numbers if name in self.columns]
        totals += [
            Objective(name="total cost", amount=f"{_spelled(amount)} * {_spelled(rate)}")
            for amount in amounts
            for rate in self.numbers
            if rate not in amounts and re.search("(?i)per|rate|cost|price", rate)
        ]
        for bound in limits.limits(sentences):
            for each in totals:
                value = self._value(each.compiled(self.plan)["sql"])
                share = (
                    value and bound.value and (value / bound.value) ** (1 if bound.is_upper else -1)
                )
                if (
                    share
                    and NEAR <= share <= 1
                    and asks.shares_a_word(bound.sentence, each.name.removeprefix("total "))
                ) and (each.route or not bound.is_upper or re.search("(?i)cost", each.name)):
                    return each.model_copy(
                        update={"limit": bound.value, "maximise": not bound.is_upper}
                    )
        for text in sentences:
            for each in totals:
                is_meant = len(totals) == 1 or asks.shares_a_word(
                    text, each.name.removeprefix("total ")
                )
                if is_meant and (aim := AIM.search(text)):
                    gap = GAP.search(" ".join(sentences))
                    return each.model_copy(
                        update={
                            "maximise": bool(aim["most"]),
                            "gap": float(gap[1]) / 100 if gap else 0.0,
                        }
                    )
        return None

    def _routes(self) -> Iterator[Route]:
        for each in [each for each in self.lookups if each.column in self.cells]:
            places, key = self.brief.input_tables[each.file], each.key or each.column
            axes = [
                c
                for axis in ("x|east", "y|north")
                for c in places.columns
                if re.match(rf"(?i)(?:{axis})(?:ing)?(?![a-z])", c)
            ]
            left = [
                row[key] for row in places.rows if folded(row[key]) not in self.cells[each.column]
            ]
            if len(axes) == 2 and len(left) <= 1:
                yield Route(
                    stop=each.column,
                    group=next(iter(self.groups), ""),
                    order=next(filter(SEQUENCE.search, self.columns), ""),
                    depot="".join(left),
                    file=each.file,
                    columns=", ".join([key, *axes]),
                )


def _tuples(table: Table, columns: Sequence[str]) -> set[tuple[str, ...]]:
    return {tuple(folded(row[column]) for column in columns) for row in table.rows}


def _spelled(column: str) -> str:
    """As a formula names it."""
    return column if column.isidentifier() else f"[{column}]"


def _are_alike(one: str, other: str) -> bool:
    return asks.shares_a_word(one.replace("_", " "), other)
