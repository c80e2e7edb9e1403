"""JSON, read strictly."""

import json
import re
from decimal import Decimal
from typing import Any

from engine.errors import Invalid
from engine.shapes.decoding import as_text, decode, storable_json, unfenced
from engine.shapes.editable import Editable, Named
from engine.shapes.trees import MAX_DEPTH, Tree, is_too_deep
from engine.shapes.values import PLAIN, quoted

NAME = "JSON"
SUFFIXES = ("json",)
SHAPE = Tree


def read(data: bytes, name: str) -> Tree:
    return Tree(parse(json_text(data, name), name, 1))


def write(shape: Tree, like: bytes) -> bytes:
    return json.dumps(shape.plain(), indent=2).encode() + b"\n"


def editable(data: bytes, named: Named) -> list[Editable]:
    text = as_text(data) or ""
    tree = json.loads(text)
    indented = re.match(r"\s*[\[{]\r?\n([ \t]+)", text)
    indent = indented[1] if indented else None
    ending = text[len(text.rstrip()) :]

    def save(tree: Any, indent: str | None = indent) -> bytes:
        return (json.dumps(tree, indent=indent, ensure_ascii=text.isascii()) + ending).encode()

    styles = {"Changing the indentation of": lambda: save(tree, None if indent else "    ")}
    return [Editable("json", tree, save, styles=styles)]


def json_text(data: bytes, name: str) -> str:
    text = storable_json(unfenced(decode(data, name)))
    if not text.strip():
        raise Invalid(f"{name} is empty.")
    return text


def parse(text: str, name: str, line: int) -> Any:
    def number(spelling: str) -> Decimal:
        if not PLAIN.fullmatch(spelling):
            raise Invalid(f"{name} holds {quoted(spelling)}, which is too long for a number.")
        return Decimal(spelling)

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = {}
        for key, value in pairs:
            if key in found:
                raise Invalid(f"{name} gives the field {quoted(key)} twice in one object.")
            found[key] = value
        return found

    too_deep = Invalid(f"{name} is nested more than {MAX_DEPTH} levels deep.")
    try:
        value = json.loads(
            text,
            parse_float=number,
            parse_int=number,
            parse_constant=str,
            object_pairs_hook=unique,
        )
    except json.JSONDecodeError as error:
        where = f"line {line + error.lineno - 1}, column {error.colno}"
        raise Invalid(f"{name}, {where}: this is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise too_deep from None
    if is_too_deep(value):
        raise too_deep
    return value
