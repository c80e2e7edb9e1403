"""Nested lists and objects, as in JSON, YAML and XML, and the paths that name their fields."""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from engine.errors import Invalid
from engine.shapes import Passage
from engine.shapes.values import cell_text

MAX_DEPTH = 60
MAX_VALUES = 5_000_000
STEP = re.compile(r"\[\]|(?:\\.|[^.\[\\]|\[(?!\]))+")
ANY_ITEM = "[]"
ANY_KEY = "*"


class Tree(NamedTuple):
    """Numbers are Decimal, so that none loses digits. NaN, infinity and dates are text."""

    value: Any

    @classmethod
    def of(cls, value: Any) -> "Tree":
        """From what a parser gives. Aliases can make a small file into an endless tree."""
        left = MAX_VALUES

        def converted(node: Any, depth: int) -> Any:
            nonlocal left
            if (left := left - 1) < 0 or depth > MAX_DEPTH:
                raise Invalid(f"It has over {MAX_VALUES:,} values, or over {MAX_DEPTH} levels.")
            if isinstance(node, dict):
                return {cell_text(key): converted(item, depth + 1) for key, item in node.items()}
            if isinstance(node, list):
                return [converted(item, depth + 1) for item in node]
            if type(node) in (int, float):
                return Decimal(str(node)) if math.isfinite(node) else str(node)
            return node if isinstance(node, str | bool | Decimal | None) else cell_text(node)

        return cls(converted(value, 0))

    def plain(self) -> Any:
        """With Python's own numbers, for a library to write."""

        def number(value: Decimal) -> int | float:
            return float(value) if value.as_tuple().exponent else int(value)

        return json.loads(json.dumps(self.value, default=number))

    def passages(self) -> Iterator[Passage]:
        yield Passage(json.dumps(self.plain(), indent=1, ensure_ascii=False))


def steps(path: str) -> list[str]:
    """'items[].price' as ['items', '[]', 'price']. A backslash keeps a dot inside a key."""
    return [re.sub(r"\\(.)", r"\1", step) for step in STEP.findall(path)]


def joined(path: str, key: str) -> str:
    key = re.sub(r"([.\\])", r"\\\1", key)
    return f"{path}.{key}" if path else key


def values_at(value: Any, path: list[str]) -> Iterator[Any]:
    if not path:
        yield value
    elif isinstance(value, list) and path[0] == ANY_ITEM:
        for item in value:
            yield from values_at(item, path[1:])
    elif isinstance(value, dict):
        for key in value if path[0] == ANY_KEY else value.keys() & path[:1]:
            yield from values_at(value[key], path[1:])


def graded_paths(value: Any, paths: list[str]) -> Iterator[tuple[str, int | None, bool]]:
    """Each dotted path to a leaf, the first of `paths` that covers it, and if it is a number."""
    patterns = list(map(steps, paths))
    for path, is_number in dict(_leaves(value, ())).items():
        covering = (
            index
            for index, pattern in enumerate(patterns)
            if all(step in (key, ANY_KEY) for step, key in zip(pattern, path, strict=False))
        )
        yield ".".join(step for step in path if step != ANY_ITEM), next(covering, None), is_number


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], bool]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, (*path, ANY_ITEM))
    else:
        yield path, isinstance(value, Decimal)


def value_text(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{value.normalize():f}" if value else "0"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(value_text, value)) + "]"
    return value if isinstance(value, str) else json.dumps(value)


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in _children(parent)]
    return bool(level)


def _children(value: Any) -> Any:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
