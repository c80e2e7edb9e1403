"""JSON Lines, read as a list."""

import json

from engine.formats.json import json_text, parse
from engine.shapes.editable import Editable, Named
from engine.shapes.trees import Tree

NAME = "JSON Lines"
SUFFIXES = ("jsonl", "ndjson")
SHAPE = Tree


def read(data: bytes, name: str) -> Tree:
    lines = enumerate(json_text(data, name).split("\n"), start=1)
    return Tree([parse(line, name, number) for number, line in lines if line.strip()])


def write(shape: Tree, like: bytes) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in shape.plain()).encode()


def editable(data: bytes, named: Named) -> list[Editable]:
    return [Editable("json", read(data, "").plain(), lambda tree: write(Tree(tree), data))]
