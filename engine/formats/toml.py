"""TOML."""

import tomllib
from typing import Any

from engine.shapes.decoding import decode
from engine.shapes.trees import Tree

NAME = "TOML"
SUFFIXES = ("toml",)
SHAPE = Tree


def read(data: bytes, name: str) -> Tree:
    return Tree.of(tomllib.loads(decode(data, name)))


def write(shape: Tree, like: bytes) -> bytes:
    import tomli_w

    return tomli_w.dumps(_without_nulls(shape.plain())).encode()


def _without_nulls(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_nulls(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_without_nulls(value) for value in node]
    return "" if node is None else node
