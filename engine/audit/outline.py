"""The fields and collections of a document's tree, and edits that leave the original alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar

from engine.shapes.editable import Editable, Named
from engine.shapes.leaves import is_blank, is_leaf, is_prose, last_place, magnitude, number

Address = tuple[Any, ...]
EACH = object()
COARSE = 200  # Past this many rows, one wrong row may vanish in a score that is rounded.
IDENTIFIER = re.compile(r"(?i)(^|[\W_])(id|key|no|code|zip|year|rank|index|sku)$|(?-i:[a-z]Id)$")
T = TypeVar("T")


@dataclass
class Field:
    """A column, or all that one path reaches in a tree."""

    names: tuple[str, ...]
    cells: dict[Address, Any] = field(default_factory=dict)
    position: int | None = None
    keyed: bool = False
    """Its last name is a header or a key that the solver has to write."""

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""

    @property
    def label(self) -> str:
        column = () if self.position is None else (f"column {self.position + 1}",)
        return ".".join(self.names + column)

    @cached_property
    def paths(self) -> set[str]:
        """The keys that lead to its values, joined by dots, with and without a sheet's name."""
        keys = {tuple(step.strip() for step in at if isinstance(step, str)) for at in self.cells}
        return {".".join(steps[start:]) for steps in keys for start in (0, 1)} | {self.name}

    @cached_property
    def numbers(self) -> dict[Address, Any]:
        found = {at: value for at, value in self.cells.items() if number(value) is not None}
        return found if 2 * len(found) >= len(self.filled) else {}

    @cached_property
    def filled(self) -> dict[Address, Any]:
        return {at: value for at, value in self.cells.items() if not is_blank(value)}

    @cached_property
    def largest(self) -> Decimal:
        return max(map(magnitude, self.numbers.values()), default=Decimal(0))

    @cached_property
    def is_fractional(self) -> bool:
        return any(last_place(value) < 1 for value in self.numbers.values())

    @property
    def is_identifier(self) -> bool:
        return bool(IDENTIFIER.search(self.name)) and not self.is_fractional

    @cached_property
    def is_prose(self) -> bool:
        return any(map(is_prose, self.cells.values()))


@dataclass
class Collection:
    """Rows, the items of a list, or the entries of a map from data to values."""

    at: Address
    names: tuple[str, ...]
    items: Any

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""

    @property
    def has_records(self) -> bool:
        return isinstance(self.items, list) and all(isinstance(row, dict) for row in self.items)

    @cached_property
    def keys(self) -> list[str]:
        """What tells each row or entry from the others; nothing for bare items."""
        if isinstance(self.items, dict):
            return list(map(str, self.items))
        return [] if self.key is None else [str(row[self.key]) for row in self.items]

    @cached_property
    def key(self) -> Any:
        """The first column that tells the rows apart and is no measurement, if there is one."""
        if not isinstance(self.items, list) or not self.items or is_leaf(self.items[0]):
            return None
        rows = [dict(entries(row)) for row in self.items]
        for column in rows[0] if len(rows[0]) > 1 else ():
            values = [row.get(column) for row in rows]
            usable = all(
                v is not None and is_leaf(v) and not is_prose(v) and last_place(v) == 1
                for v in values
            )
            numeric = all(number(value) is not None for value in values)
            leads = column == next(iter(rows[0])) or IDENTIFIER.search(str(column))
            if usable and (leads or not numeric) and len(set(values)) == len(values):
                return column
        return None


class Outline:
    def __init__(self, document: Editable, named: Named) -> None:
        self.document = document
        self.named = named
        self._fields: dict[Address, Field] = {}
        self._collections: dict[Address, Collection] = {}
        self._walk(document.tree, (), ())
        self.fields = list(self._fields.values())
        self.collections = list(self._collections.values())

    def _walk(self, node: Any, at: Address, pattern: Address, keyed: bool = False) -> None:
        if is_leaf(node):
            if pattern not in self._fields:
                position = pattern[-1] if pattern and isinstance(pattern[-1], int) else None
                self._fields[pattern] = Field(_names(pattern), position=position, keyed=keyed)
            self._fields[pattern].cells[at] = node
        elif isinstance(node, list) and self._is_row(node, pattern):
            for index, value in enumerate(node):
                self._walk(value, (*at, index), (*pattern, index))
        elif isinstance(node, list) or self._is_map(node, at):
            known = self._collections.get(pattern)
            if known is None or len(node) > len(known.items):
                self._collections[pattern] = Collection(at, _names(pattern), node)
            labels = self._labels(node)
            for step, value in entries(node):
                if labels:
                    (first, label), (second, figure) = entries(value)
                    self._walk(label, (*at, step, first), (*pattern, EACH, first))
                    self._walk(figure, (*at, step, second), (*pattern, str(label)))
                else:
                    self._walk(value, (*at, step), (*pattern, EACH))
        else:
            for name, value in node.items():
                self._walk(value, (*at, name), (*pattern, str(name)), keyed=True)

    def _is_row(self, node: list[Any], pattern: Address) -> bool:
        """A row of a table without a header, whose cells are known by their position."""
        tabular = self.document.kind in ("table", "workbook")
        return tabular and pattern[-1:] == (EACH,) and len(node) <= 12

    def _labels(self, node: Any) -> bool:
        """Whether these are rows like `net_total, 12.5`, each of which is a field of its own."""
        if not isinstance(node, list) or not 0 < len(node) <= 40:
            return False
        if any(is_leaf(row) or len(row) != 2 for row in node):
            return False
        labels = [next(entries(row))[1] for row in node]
        words = [label for label in labels if isinstance(label, str) and number(label) is None]
        return len(set(words)) == len(node) and 2 * sum(map(self.named, words)) > len(node)

    def _is_map(self, node: dict[Any, Any], at: Address) -> bool:
        """Whether the keys are data, such as customers or months, and not names of fields."""
        if (self.document.parts and not at) or (at and isinstance(at[-1], int)) or len(node) < 2:
            return False
        if len({_type_of(value) for value in node.values()}) > 1 or self.document.kind == "pairs":
            return False
        keys = [str(key) for key in node]
        if len(keys) > 40:
            return True
        if 2 * sum(map(self.named, keys)) >= len(keys):
            return False
        return bool(at) or not all(re.fullmatch(r"[a-z]+(_[a-z]+)+", key) for key in keys)


def _names(pattern: Address) -> tuple[str, ...]:
    return tuple(step.lstrip("@") for step in pattern if isinstance(step, str) and step)


def _type_of(value: Any) -> str:
    return "number" if type(value) in (int, float) else type(value).__name__


def entries(node: Any) -> Iterator[tuple[Any, Any]]:
    if is_leaf(node):
        return iter(())
    return iter(node.items()) if isinstance(node, dict) else enumerate(node)


def edit(tree: Any, changes: Mapping[Address, Any]) -> Any:
    """A tree with new values at some addresses. What is unchanged is shared, not copied."""
    if () in changes:
        return changes[()]
    below: dict[Any, dict[Address, Any]] = defaultdict(dict)
    for at, value in changes.items():
        below[at[0]][at[1:]] = value
    copy = tree.copy()
    for step, inner in below.items():
        copy[step] = edit(tree[step], inner)
    return copy


def fetch(tree: Any, at: Address) -> Any:
    for step in at:
        tree = tree[step]
    return tree


def map_leaves(tree: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(tree, dict):
        return {name: map_leaves(value, change) for name, value in tree.items()}
    return [map_leaves(value, change) for value in tree] if isinstance(tree, list) else change(tree)


def spread(items: Sequence[T], count: int) -> list[T]:
    """Up to `count` items at even distances, the first and the last among them."""
    if len(items) <= count:
        return list(items)
    return [items[round(step * (len(items) - 1) / (count - 1))] for step in range(count)]
