"""A set of items, in any order: a file's lines, a table's column or a list in JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Literal

from engine.errors import Invalid
from engine.formats import read_table, read_text, read_tree, shape_of, suffix
from engine.grading.work import Outcome, Settings, Work, reference_name, tally
from engine.shapes.documents import Document
from engine.shapes.tables import Sheets
from engine.shapes.trees import Tree, graded_paths, steps, value_text, values_at
from engine.shapes.values import folded, quoted
from engine.specs.brief import Brief, question
from engine.specs.settings import MATCH_CASE, TEXTUAL, BaseCheck, Promise, Proposal, ask
from engine.specs.source import VariantSource
from engine.specs.wording import case

BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
WHOLE_NUMBER = re.compile(r"-?(0|[1-9]\d*)\.0+")


class SetCheck(BaseCheck):
    """`field` is a table's column or a JSON path. Without it, each line is an item."""

    heading = "A set of items"
    about = "The right items in any order. Missing and extra ones both lose marks."
    shapes = (Document, Sheets, Tree)
    rank = 55

    kind: Literal["set"] = "set"
    field: str = ask(
        "The column or field that holds them",
        "",
        "Such as late, or bills[].id. Leave it empty if each line is an item.",
        pick="column",
    )
    commas: bool = ask("Commas also separate items", False)
    ordered: bool = ask("Their order counts", False)
    allow_repeats: bool = ask("An item may be listed twice", False)
    match_case: bool = ask(MATCH_CASE, False)

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        if suffix(name) not in ("txt", "lst", "md"):
            return None
        data = brief.variant.read(name)
        lines = read_items(data, name, {})
        commas = not any(re.search("[,;]", line) for line in lines[1:]) and (
            len(lines) > 1 or lines[:1] != read_items(data, name, {"commas": True})[:1]
        )
        items = read_items(data, name, {"commas": commas})
        is_short = all(len(item.split()) <= 6 and item[0] != "#" for item in items)
        if len(items) < 2 or not is_short or len(set(items)) < len(items):
            return None
        ordered, match_case = bool(brief.order(name)), brief.case_counts(name)
        proposal = Proposal([cls(file=name, commas=commas, ordered=ordered, match_case=match_case)])
        if not all(map(brief.is_given, items[:20])) and not brief.says(
            r"\b(?:per|a|each) line", name
        ):
            asked = f"Is each line of {name} an item that must be spelled as you spell it?"
            proposal.questions.append(question(asked, name, "Yes"))
        return proposal

    def sentences(self) -> Iterator[str]:
        if shape_of(self.file) is Tree:
            yield f"A list of items{f' at `{self.field}`' if self.field else ''}."
        elif self.field:
            yield f"A table with a header row, and the items in the column `{self.field}`."
        else:
            yield f"One item on each line{' or between commas' * self.commas}, and nothing else."
        order = "the order that the task asks for" if self.ordered else "any order"
        once = "" if self.allow_repeats else ", each once"
        yield f"List them in {order}{once}. Missing and extra items count as wrong."
        yield case(self.match_case)

    def promise(self, variant: VariantSource) -> Promise:
        name = self.reference_file
        allowed = TEXTUAL | ({"column_order", "extra_fields", "layout"} if self.field else set())
        promise = Promise(allowed if self.ordered else allowed | {"row_order"})
        if shape_of(name) is Tree:
            paths = graded_paths(read_tree(variant.read(name), name), [self.field])
            promise.fields.extend((path, covering is not None, None) for path, covering, _ in paths)
        elif self.field:
            table = read_table(variant.read(name), name, expect=[self.field])
            promise.fields.extend((c, c == table.column(self.field), None) for c in table.columns)
        return promise


async def grade(check: Settings, work: Work) -> Outcome:
    parse = partial(read_items, check=check)
    want = dict.fromkeys(await work.expected(reference_name(check), parse))
    got = Counter(await work.submitted(check["file"], parse))
    missing = [f"{quoted(item)} is missing" for item in want if item not in got]
    surplus = [f"{quoted(item)} should not be there" for item in got if item not in want]
    if not check.get("allow_repeats"):
        surplus += [f"{quoted(item)} is listed more than once" for item in want if got[item] > 1]
    # Wrong items count against the share, so listing every candidate earns little.
    right, total = len(want) - len(missing), len(want) + len(surplus)
    if check.get("ordered") and not missing + surplus and list(got) != list(want):
        return Outcome(0.0, "The items are right, but not in the right order.")
    return tally(check, right, total, "items", missing + surplus)


def read_items(data: bytes, name: str, check: Settings) -> list[str]:
    field = check.get("field", "")
    if shape_of(name) is Tree:
        found = list(values_at(read_tree(data, name), steps(field)))
        if not found and "[]" not in field:
            raise Invalid(f"{name} has no field {quoted(field)}.")
        lists = (value if isinstance(value, list) else [value] for value in found)
        items = [value_text(item) for values in lists for item in values]
    elif field:
        table = read_table(data, name, expect=[field])
        if (column := table.column(field)) is None:
            raise Invalid(f"{name} has no column {quoted(field)}.")
        items = [row[column] for row in table.rows if row[column]]
    else:
        lines = read_text(data, name).splitlines()
        items = [BULLET.sub("", line) for line in lines if line.strip()]
        if check.get("commas"):
            items = [item for line in items for item in re.split("[,;]", line) if item.strip()]
    return [_canonical(folded(item, check.get("match_case", False))) for item in items]


def _canonical(item: str) -> str:
    """12.0 is 12, but a code such as 007 or 1.10 keeps its zeros."""
    return item.partition(".")[0] if WHOLE_NUMBER.fullmatch(item) else item
