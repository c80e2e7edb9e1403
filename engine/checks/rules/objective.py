"""What a plan should keep low, or high."""

from typing import Any

from engine.checks.rules.formulas import MEASURES, Measure, Plan, listed, literal, measured
from engine.grading.sql import identifier, table_name
from engine.specs.settings import Part, Words, ask
from engine.specs.wording import figure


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
