"""YAML. Several documents in one file are read as a list."""

from engine.shapes.decoding import decode
from engine.shapes.editable import Editable, Named
from engine.shapes.trees import Tree

NAME = "YAML"
SUFFIXES = ("yaml", "yml")
SHAPE = Tree
LIBRARIES = ("pyyaml",)
MAX_BYTES = 10 * 2**20


def read(data: bytes, name: str) -> Tree:
    import yaml

    documents = list(yaml.safe_load_all(decode(data, name)))
    return Tree.of(documents[0] if len(documents) == 1 else documents)


def write(shape: Tree, like: bytes) -> bytes:
    import yaml

    return yaml.safe_dump(shape.plain(), sort_keys=False).encode()


def editable(data: bytes, named: Named) -> list[Editable]:
    """Dates stay dates. `read` goes first, to refuse a file whose aliases multiply."""
    import yaml

    read(data, "")
    tree = yaml.safe_load(data)
    return [Editable("data", tree, lambda tree: yaml.safe_dump(tree, sort_keys=False).encode())]
