"""What a proposal goes by: the prompt, the input and the expert's own answer."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path, PurePosixPath

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.grading.records import total_rows
from engine.grading.sql import rows_of
from engine.prompts import asks
from engine.prompts.permissions import stance
from engine.prompts.prompt import Prompt, name_pattern
from engine.prompts.stated import Bound, stated_bounds
from engine.shapes.figures import Figure, figures
from engine.shapes.geometry import METRES_IN_A_DEGREE
from engine.shapes.tables import Table
from engine.shapes.values import folded, half_place
from engine.specs.settings import BaseCheck, Choice, OpenQuestion, Proposal, Tolerance, kinds
from engine.specs.source import VariantSource, content

LARGEST_INPUT = 20 * 2**20
MOST_INPUTS = 30
SEARCHED_CHARACTERS = 2_000_000
COORDINATE = re.compile(r"(?i)(?:^|[\W_])(?:(lat|latitude)|lon|lng|long|longitude)(?:$|[\W_])")
PERCENT = re.compile(r"(?i)%|pct|per ?cent|_pc\b")
FREE_TEXT = re.compile(
    r"(?i)\b(notes?|comments?|remarks?|explanation|rationale|reasoning|justification|description)\b"
)
RUN_RECORD = re.compile(
    r"(?i)\b(?:generated|created|exported|prepared|timestamp|author|run ?time)\b"
)
# A figure with more digits than these was not rounded by anyone.
ROUNDED_DIGITS = 9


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
        tables = {}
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
            and re.search(rf"\b{re.escape(folder)}(?:/|`|\W{{0,2}} (?:folder|dir))", self.text)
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

    def grading_sentences(self, file: str) -> list[str]:
        return [text for text in self.about(file) if not asks.is_condition(text)]

    def figure_tolerance(self, file: str, figure: Figure) -> Tolerance:
        """For a figure in prose: the stated tolerance that is of its kind and suits its size."""
        size = float(abs(figure.value))
        for bound in self._bounds(file, (), ()):
            absolute, relative = float(bound.absolute), float(bound.relative)
            if figure.is_percent and absolute >= size / 4:
                absolute /= 100
            if (relative or absolute <= size / 10) and figure.is_percent == (
                "point" in bound.sentence and not relative and absolute < 0.1
            ):
                return Tolerance(absolute=absolute, relative=relative)
        return Tolerance()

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
        """Whether a field is no part of the answer: free text, unasked for, or said not to count."""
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
            return not texts and not self.prompt.names(name)
        seen = folded(f"{self.text} {self.input_text}")
        return not texts or not all(folded(text) in seen for text in texts)

    def totals(self, table: Table) -> list[int]:
        """Its rows of totals. One that the input has too, such as a firm called Total, is data."""
        cells = set().union(*self.input_columns.values()) - {"total"}
        return [
            at for at in total_rows(table) if folded(table.rows[at][table.columns[0]]) not in cells
        ]

    def order(self, file: str, name: str = "") -> str:
        """The sentence that asks for the rows or items in some order, if one does."""
        said = stance(self.prompt, "row_order", file, name)
        if said.allows and not re.search(r"(?i)\bties?\b|\bequal\b", said.allows):
            return ""
        return " ".join(text for text in self.about(file) if asks.wants_order(text))

    def tolerance(
        self,
        file: str,
        names: Sequence[str],
        values: Sequence[Decimal],
        others: Collection[str] = (),
        *,
        as_percent: bool = False,
        in_hundreds: bool = False,
        is_scaled: bool = False,
    ) -> Tolerance | None:
        """What the prompt allows a field, or else half of its last place. None: it takes asking.

        `others` are the file's other fields. `as_percent` says that 0.19 was written 19%, and
        `in_hundreds` that 19 was. A figure that `is_scaled` with its inputs is no count.
        """
        values = [value for value in values if value.is_finite()]
        places = max((-int(value.as_tuple().exponent) for value in values), default=0)
        is_whole = places <= 0 or all(value == value.to_integral_value() for value in values)
        names = [*names, *["%"] * in_hundreds]
        if stated := self._stated(
            file, tuple(names), values, others, as_percent, is_whole and not is_scaled
        ):
            return stated
        rivals = [other for other in others if other not in names]
        said = asks.roundings(self.about(file), names, rivals)
        shift = 2 * as_percent
        own = [found for found in said if found.is_own]
        if digits := [found.digits for found in own or said if found.digits and not is_whole]:
            return Tolerance(relative=5 * 10.0 ** -min(digits))
        wanted = sorted(found.places + shift for found in own or said if not found.digits)
        is_copied = all(abs(value) in self.input_figures for value in values[:200])
        if is_whole and places <= shift and not (own or (shift in wanted and not is_copied)):
            return Tolerance() if is_copied or not as_percent else Tolerance(absolute=0.005)
        if wanted and (own or not is_copied or places <= wanted[-1]):
            place = wanted[0] if own else next((p for p in wanted if p >= places), wanted[-1])
            extra = 10.0**-places if place < places < place + 4 else 0
            return Tolerance(absolute=float(f"{(10.0**-place + extra) / 2:.6g}"))
        if is_copied:
            return Tolerance()
        if max(len(value.as_tuple().digits) for value in values) > ROUNDED_DIGITS and places > 6:
            return None
        return Tolerance(absolute=float(min(map(half_place, values))))

    def stated(self, file: str) -> Tolerance | None:
        """The tolerance that the prompt gives a file as a whole, if any."""
        return self._stated(file, (), [], (), as_percent=False, is_whole=False)

    def _stated(
        self,
        file: str,
        names: tuple[str, ...],
        values: Sequence[Decimal],
        others: Collection[str],
        as_percent: bool,
        is_whole: bool,
    ) -> Tolerance | None:
        sizes = sorted(abs(value) for value in values) or [Decimal(10**9)]
        usual = sizes[len(sizes) // 2] or sizes[-1]
        label = " ".join(names)
        bounds = list(self._bounds(file, names, others))
        # A count is exact, unless the words are about it or about nothing else.
        if is_whole and not any(bound.own for bound in bounds) and usual < 1000 and len(others) > 1:
            return None
        absolute, relative = [], []
        for bound in bounds:
            metres = asks.metres(bound.sentence)
            if (axis := COORDINATE.search(label)) and metres and sizes[-1] <= 180:
                absolute.append(metres / METRES_IN_A_DEGREE * (1 if axis[1] else math.sqrt(2)))
            elif bound.relative:
                relative.append(float(bound.relative))
            elif bound.firm or bound.absolute <= usual / 10:
                absolute.append(float(bound.absolute))
        # "Half a point" has two readings, a hundred apart, and the field's own unit settles it.
        in_hundreds = not as_percent and (PERCENT.search(label) or sizes[-1] > 1)
        if len(absolute) == 2 and math.isclose(max(absolute), 100 * min(absolute)):
            absolute = [max(absolute) if in_hundreds else min(absolute)]
        elif as_percent and absolute and not relative:
            absolute = [each / 100 if each >= usual / 2 else each for each in absolute]
        if not (absolute or relative) or min(relative, default=0) >= 1:
            return None
        tight = (float(f"{min(found, default=0):.6g}") for found in (absolute, relative))
        return Tolerance(**dict(zip(("absolute", "relative"), tight, strict=True)))

    def _bounds(
        self, file: str, names: tuple[str, ...], others: Collection[str]
    ) -> Iterator[Bound]:
        """Those that are meant for this field, by its name or by a word of it such as "fee"."""

        def words(name: str) -> set[str]:
            return {
                word for word in re.findall(r"[a-z]{3,}", folded(name)) if self.prompt.names(word)
            }

        rivals = [other for other in others if other not in names]
        shared = {word for other in rivals for word in words(other)}
        if not any(map(self._is_bounded, names)):
            names += tuple(sorted({word for name in names for word in words(name)} - shared))
            rivals += sorted(shared - {word for name in names for word in words(name)})
        for bound in stated_bounds(self.prompt, file, names, rivals):
            is_foreign = not bound.own and not bound.firm and asks.names_any(bound.sentence, rivals)
            if bound.firm or not (is_foreign or asks.is_condition(bound.sentence)):
                yield bound

    def _is_bounded(self, name: str) -> bool:
        found = (s.text for s in self.prompt.sentences if name_pattern(name).search(s.text))
        return any(re.search(asks.SLACK, text, re.IGNORECASE) for text in found)


def question(
    text: str, file: str, keep: str = "The checks are right now", **more: object
) -> OpenQuestion:
    """A question that the expert answers by correcting the file's checks, or by a choice."""
    return OpenQuestion.model_validate(
        {"text": text, "file": file, "choices": [Choice(label=keep)], **more}
    )


def how_close(what: str, file: str) -> OpenQuestion:
    return question(
        f"How close must {what} in {PurePosixPath(file).name} be? The task does not say, and your "
        "own figures are not rounded.",
        file,
    )
