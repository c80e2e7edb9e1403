"""A column that is checked: of a table, or among the properties of a map's features."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Literal, Self

from pydantic import model_validator

from engine.errors import Invalid
from engine.formats import format_of
from engine.grading.records import SAMPLE, described
from engine.prompts import asks
from engine.shapes import leaves
from engine.shapes.tables import Table
from engine.specs.brief import Brief, question
from engine.specs.settings import Part, Proposal, Tolerance, Words, ask
from engine.specs.tolerances import PERCENT, Numbers

TYPES = {"text": "Text", "number": "Number", "date": "Date"}


class Column(Part):
    name: Words = ask("Column", pick="column")
    type: Literal["text", "number", "date"] = ask("Holds", "text", labels=TYPES)
    key: bool = ask("Identifies the row", False)
    unit: str = ask("Unit", "", "It may be written after the number, or not.")
    tolerance: Tolerance = Tolerance()

    @model_validator(mode="after")
    def _tolerance_applies(self) -> Self:
        if self.tolerance and (self.key or self.type != "number"):
            raise ValueError(f"'{self.name}' can have a tolerance only as a number that is no key.")
        return self

    def sentence(self) -> str:
        kind = {"text": "text", "number": "a number", "date": "a date, as YYYY-MM-DD"}[self.type]
        unit = f" in {self.unit}" if self.unit else ""
        is_measured = self.type == "number" and not self.key
        return f"`{self.name}`: {kind}{unit}{f', {self.tolerance}' if is_measured else ''}."

    def altered(self, cell: str) -> Iterator[tuple[str, bool, str]]:
        """Other values for one of its cells, each with a name and whether it is still right."""
        if not self.tolerance or (value := leaves.number(cell)) is None:
            yield f"a wrong {self.name}", False, leaves.far(cell)
            return
        scale = 100 if cell.endswith("%") else 1
        allowed = Decimal(f"{self.tolerance.around(float(value) / scale) * scale:.9g}")
        if allowed:
            yield f"{self.name} within its tolerance", True, leaves.moved(cell, allowed * 9 / 10)
        yield (
            f"{self.name} past its tolerance",
            False,
            leaves.moved(cell, Decimal(str(self.tolerance.past(float(value) / scale) * scale))),
        )


def propose_columns(
    brief: Brief, file: str, table: Table, proposal: Proposal, keys: tuple[str, ...] = ()
) -> list[Column]:
    """The columns that hold the answer. What it must ask goes into `proposal`.

    `keys` is set where the format names the columns, so that the prompt need not.
    """
    cells = {
        name: [row[name] for row in table.rows[:: len(table.rows) // SAMPLE + 1]]
        for name in table.columns
    }
    words = {name: name.rpartition(".")[2] if keys else name for name in table.columns}
    core = getattr(format_of(file), "CORE", table.columns)
    others = list(words.values())
    is_kept = brief.says(asks.UNCHANGED, file) or not brief.text
    free = [
        name
        for name in table.columns
        if name not in keys
        and (
            brief.leaves_out(file, words[name], cells[name], others, is_standard=bool(keys))
            or (
                keys
                and name not in core
                and not is_kept
                and not brief.prompt.names(words[name])
                and _is_carried(brief, cells[name])
            )
        )
    ]
    found = described(table, free if len(free) < len(table.columns) else [])
    natural = [name for name in keys if name in table.columns]
    is_unique = natural and len({tuple(row[n] for n in natural) for row in table.rows}) == len(
        table.rows
    )
    notation, columns = table._replace(rows=table.rows[:SAMPLE]).notation(table.columns), []
    for settings in [each for each in found if each["name"] not in free] or found:
        column = Column.model_validate(
            settings | ({"key": bool(is_unique) and settings["name"] in natural} if keys else {})
        )
        if column.type == "number" and not column.key:
            numbers = []
            for cell in cells[column.name]:
                with suppress(Invalid):
                    numbers.append(notation.number(cell.removesuffix(column.unit).strip()))
            as_percent = any(cell.endswith("%") for cell in cells[column.name])
            field = Numbers(brief, file, words[column.name], numbers, others, as_percent)
            column.tolerance = field.tolerance()
            column.unit = column.unit or "%" * bool(PERCENT.search(column.name) or as_percent)
        elif column.type == "text" and (word := brief.unknown_word(set(cells[column.name]))):
            asked = (
                f"Must `{column.name}` in {file} be worded as yours is? Neither the task nor its "
                "input "
                f"has the word “{word}”. Say in the task how to word it, or do not check it."
            )
            proposal.questions.append(question(asked, file))
        columns.append(column)
    return columns


def _is_carried(brief: Brief, cells: list[str]) -> bool:
    """Whether a field only comes along from the input, and is nothing that the solver works out."""
    return all(cell in brief.input_text for cell in list(dict.fromkeys(cells))[:50])
