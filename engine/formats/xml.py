"""XML, as the content of its root. `@name` is an attribute, and a repeated element is a list."""

import json
from collections import defaultdict
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree

from engine.shapes.editable import Editable, Named
from engine.shapes.leaves import PLAIN_NUMBER, is_leaf
from engine.shapes.trees import Tree

NAME = "XML"
SUFFIXES = ("xml", "kml", "gpx", "bpmn", "sbml", "urdf", "musicxml", "xbrl")
SHAPE = Tree
TEXT = "#text"


def read(data: bytes, name: str) -> Tree:
    root = ElementTree.fromstring(data)
    repeated = {
        (parent.tag, tag)
        for parent in root.iter()
        for tag, children in _children(parent).items()
        if len(children) > 1
    }

    def to_tree(element: ElementTree.Element) -> Any:
        text = (element.text or "").strip()
        if not element.attrib and not len(element):
            return _value(text)
        node: dict[str, Any] = {f"@{key}": _value(value) for key, value in element.attrib.items()}
        for tag, children in _children(element).items():
            trees = list(map(to_tree, children))
            is_list = (element.tag, tag) in repeated
            node[tag.removeprefix(_namespace(root))] = trees if is_list else trees[0]
        return node | ({TEXT: _value(text)} if text else {})

    return Tree.of(to_tree(root))


def write(shape: Tree, like: bytes) -> bytes:
    root = ElementTree.fromstring(like)
    namespace = _namespace(root)
    element = _element(root.tag.removeprefix(namespace), shape.value)
    if namespace:
        element.set("xmlns", namespace[1:-1])
    ElementTree.indent(element)
    return ElementTree.tostring(element, encoding="utf-8", xml_declaration=True)


def editable(data: bytes, named: Named) -> list[Editable]:
    """Numbers stay as they are spelled."""
    tree = json.loads(json.dumps(read(data, "").value, default=str))
    return [Editable("data", tree, lambda tree: write(Tree(tree), data))]


def _children(element: ElementTree.Element) -> dict[str, list[ElementTree.Element]]:
    by_tag = defaultdict(list)
    for child in element:
        by_tag[child.tag].append(child)
    return by_tag


def _namespace(root: ElementTree.Element) -> str:
    return root.tag[: root.tag.find("}") + 1]


def _value(text: str) -> Decimal | str:
    return Decimal(text) if PLAIN_NUMBER.fullmatch(text) else text


def _element(tag: str, node: Any) -> ElementTree.Element:
    element = ElementTree.Element(tag)
    for name, value in ({TEXT: node} if is_leaf(node) else node).items():
        text = "" if value is None else str(value)
        if name.startswith("@"):
            element.set(name[1:], text)
        elif name == TEXT:
            element.text = text
        else:
            children = value if isinstance(value, list) else [value]
            element.extend(_element(name, child) for child in children)
    return element
