"""What a proposal goes by: the prompt, the input and the expert's own answer."""

import calendar
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.grading.records import total_rows
from engine.grading.sql import rows_of
from engine.prompts import asks
from engine.prompts.permissions import stance
from engine.prompts.prompt import Prompt, name_pattern
from engine.shapes.figures import figures
from engine.shapes.leaves import number
from engine.shapes.tables import Table
from engine.shapes.values import folded
from engine.specs.settings import BaseCheck, Choice, OpenQuestion, Proposal, kinds
from engine.specs.source import VariantSource, content

LARGEST_INPUT = 20 * 2**20
MOST_INPUTS = 30
SEARCHED_CHARACTERS = 2_000_000
COMMON_WORDS = " ".join(["true false none null pass", *calendar.month_name, *calendar.day_name])
FREE_TEXT = re.compile(
    r"(?i)\b(notes?|comments?|remarks?|explanation|rationale|reasoning|justification|description)\b"
)
RUN_RECORD = re.compile(
    r"(?i)\b(?:generated|created|exported|prepared|timestamp|author|run ?time)\b"
)


@dataclass
class Brief:
    text: str
    variant: VariantSource

    @cached_property
    def prompt(self) -> Prompt:
        return Prompt(self.text, self.variant.reference)

    @cached_property
    def inputs(self) -> list[str]:
        """Those that are at hand, and small enough to read."""

        def is_small(file: Path | bytes) -> bool:
            return isinstance(file, bytes) or (
                file.is_file() and file.stat().st_size < LARGEST_INPUT
            )

        return [name for name, file in self.variant.input.items() if is_small(file)][:MOST_INPUTS]

    @cached_property
    def input_tables(self) -> dict[str, Table]:
        tables: dict[str, Table] = {}
        for name in self.inputs:
            with suppress(Invalid, CannotGrade):
                table = rows_of(content(self.variant.input[name]), name)
                tables |= {name: table} if len(table.columns) > 1 else {}
        return tables

    @cached_property
    def input_text(self) -> str:
        texts = []
        for name in self.inputs:
            with suppress(Invalid, CannotGrade):
                shape = formats.read(content(self.variant.input[name]), name)
                texts += [passage.text for passage in shape.passages() if not passage.concealment]
        return "\n".join(texts)[:SEARCHED_CHARACTERS]

    @cached_property
    def input_figures(self) -> set[Decimal]:
        found = figures(self.input_text.replace(",", ", ") + "\n" + self.input_text)
        return {abs(reading) for each in found for reading in each.readings}

    @cached_property
    def prompt_figures(self) -> set[Decimal]:
        return {abs(reading) for each in figures(self.text) for reading in each.readings}

    @cached_property
    def spare_references(self) -> list[str]:
        """The reference files that the prompt does not ask for, where it names some."""
        names = [name for name in self.variant.reference if "/." not in f"/{name}"]
        unnamed = [name for name in names if not self.is_asked_for(name)]
        return unnamed if len(unnamed) < len(names) else []

    def is_asked_for(self, name: str) -> bool:
        """By its name, or by its folder's."""
        folder = name.rpartition("/")[0].rpartition("/")[2]
        is_named = self.prompt.names_file(name) and not (
            folder and PurePosixPath(name).name in self.variant.input
        )
        return is_named or bool(
            folder
            and re.search(
                rf"\b{re.escape(folder)}(?:/|`|\W{{0,2}} (?:folder|dir))"
                rf"|\b(?:folder|directory) (?:called |named )?\W?{re.escape(folder)}\b",
                self.text,
            )
        )

    def propose(self, name: str, but: type[BaseCheck] | None = None) -> Proposal:
        """What the first kind that takes on this file makes of it."""
        for kind in kinds().values():
            if kind is not but and kind.suits(name) and (proposal := kind.propose(self, name)):
                return proposal
        return Proposal()

    def option_lists(self) -> list[list[str]]:
        """What a document may be asked to choose among: from the input, or else from the prompt."""
        listed = []
        for (file, column), cells in self.input_columns.items():
            names = list(
                dict.fromkeys(row[column] for row in self.input_tables[file].rows if row[column])
            )
            if 2 <= len(cells) <= 12 and all(
                name[0].isalpha() and len(name) < 40 for name in names
            ):
                listed.append(names)
        return sorted(
            listed, key=lambda names: not all(map(self.prompt.names, names))
        ) + asks.offered(self.text)

    def is_given(self, words: str) -> bool:
        """Whether the solver sees these words anyway, so that a prompt may repeat them."""
        return self.prompt.names(words) or bool(name_pattern(words).search(self.input_text))

    def about(self, file: str) -> list[str]:
        """The sentences that may speak of this file."""
        outer = file.partition("/")[0]
        return [s.text for s in self.prompt.sentences if not s.files or s.files & {file, outer}]

    def says(self, pattern: str, file: str) -> str:
        """The first such sentence that matches, or ""."""
        return next((text for text in self.about(file) if re.search(pattern, text, re.I)), "")

    def are_input_values(self, texts: Collection[str]) -> bool:
        """Whether one column of the input holds them all, as it would customers or sites."""
        wanted = set(map(folded, texts))
        return any(wanted <= cells for cells in self.input_columns.values())

    def names_an_input_value(self, text: str) -> bool:
        """Whether a text picks out something, such as a site, that the prompt does not name."""
        words = " ".join(["", *re.findall(r"[\w-]+", folded(text)), ""])
        cells = (cell for column in self.input_columns.values() for cell in column)
        return any(
            f" {cell} " in words
            and len(cell) > 2
            and cell[0].isalpha()
            and not self.prompt.names(cell)
            for cell in cells
        )

    @cached_property
    def input_columns(self) -> dict[tuple[str, str], set[str]]:
        """The values of each file's each column."""
        return {
            (file, column): {folded(row[column]) for row in table.rows} - {""}
            for file, table in self.input_tables.items()
            for column in table.columns[:60]
        }

    def leaves_out(
        self,
        file: str,
        name: str,
        values: Sequence[object],
        others: Sequence[str],
        *,
        is_standard: bool = False,
    ) -> bool:
        """Whether a field is no part of the answer: free text, unasked for, or excused."""
        if name and asks.is_free(self.about(file), name, others):
            return True
        spaced = name.replace("_", " ")
        if name and not is_standard and not self.prompt.names(name):
            is_listed = 2 * sum(map(self.prompt.names, set(others))) > len(set(others))
            if RUN_RECORD.search(spaced) or (is_listed and not self.is_given(name)):
                return True
        if not all(isinstance(value, str) for value in values):
            return False
        texts = list(dict.fromkeys(filter(None, map(str, values))))[:20]
        is_wordy = sum(len(text.split()) for text in texts) > 6 * len(texts)
        if not (is_wordy or FREE_TEXT.search(spaced)):
            return not (texts or is_standard or self.prompt.names(name))
        seen = folded(f"{self.text} {self.input_text}")
        return not texts or not all(folded(text) in seen for text in texts)

    def unknown_word(self, texts: Iterable[str]) -> str:
        """A word among these values that the solver is never shown, and would have to guess."""
        words = {
            word
            for text in texts
            if len(text) < 80
            for word in re.findall(r"\b[a-z]{4,14}\b", folded(text))
        }
        seen = folded(f"{self.text} {self.input_text} {COMMON_WORDS}")
        unknown = (word for word in sorted(words)[:200] if word[:-1] not in seen)
        return next((word for word in unknown if self.text and not set(word) <= set("acgtun")), "")

    def totals(self, table: Table) -> list[int]:
        """Its rows of totals. One that the input has too, such as a firm called Total, is data."""
        labels = {at: folded(table.rows[at][table.columns[0]]) for at in total_rows(table)}
        return [
            at
            for at, label in labels.items()
            if label == "total" or not self.are_input_values([label])
        ]

    def has_many_answers(self, file: str) -> bool:
        said = partial(asks.has_many_answers, self.about(file))
        if not said(is_arrangement=True, is_grouping=True):
            return False
        is_arrangement = is_grouping = False
        with suppress(Invalid):
            table = rows_of(self.variant.read(file), file)
            cells = (cell for row in table.rows[:500] for cell in row.values())
            fractions = {abs(value) for cell in cells if "." in cell and (value := number(cell))}
            is_arrangement = not fractions or fractions <= self.input_figures
            is_grouping = is_arrangement and any(
                self._numbers_groups(table, c) for c in table.columns
            )
        return said(is_arrangement=is_arrangement, is_grouping=is_grouping)

    def _numbers_groups(self, table: Table, column: str) -> bool:
        """Whether a column that the input lacks runs from 1 upwards, with each number shared."""
        labels = {row[column] for row in table.rows}
        return (
            labels == {str(n + 1) for n in range(len(labels))}
            and 2 <= len(labels) <= len(table.rows) / 1.5
            and not any(held.column(column) for held in self.input_tables.values())
        )

    def case_counts(self, file: str) -> bool:
        """It says so; or it asks for tidying, to a spelling that the input has in another case."""
        if any(map(asks.wants_case, self.about(file))):
            return True
        if not self.says(asks.TIDYING, file) or self.says(asks.CASE_IS_FREE, file):
            return False
        with suppress(Invalid):
            rows = rows_of(self.variant.read(file), file).rows
            answers = {cell for row in rows for cell in row.values()}
            given = {
                cell for t in self.input_tables.values() for row in t.rows for cell in row.values()
            }
            shown = {folded(cell) for cell in answers if len(cell) > 1 and cell in self.text}
            return not shown.isdisjoint(map(folded, given - answers))
        return False

    def order(self, file: str) -> str:
        """The sentence that asks for the rows or items in some order, if one does."""
        said = stance(self.prompt, "row_order", file)
        if said.allows and not re.search(r"(?i)\bties?\b|\bequal\b", said.allows):
            return ""
        return " ".join(text for text in self.about(file) if asks.wants_order(text))


def question(
    text: str, file: str, keep: str = "The checks are right now", **more: object
) -> OpenQuestion:
    """A question that the expert answers by correcting the file's checks, or by a choice."""
    return OpenQuestion.model_validate(
        {"text": text, "file": file, "choices": [Choice(label=keep)], **more}
    )
