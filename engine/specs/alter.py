"""An expert's file with a change in it, to show that a check accepts or refuses that."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from engine import formats
from engine.errors import Invalid
from engine.shapes import leaves
from engine.shapes.arrays import Arrays
from engine.shapes.documents import Document
from engine.shapes.figures import Figure, rewritten
from engine.shapes.geometry import Features, Mesh
from engine.shapes.pictures import Picture
from engine.shapes.tables import Sheets, Table
from engine.shapes.trees import Tree

ENOUGH_ROWS = 2000


def with_text(data: bytes, name: str, change: Callable[[str], str]) -> bytes:
    """With each paragraph or cell changed."""
    shape = formats.read(data, name)
    if isinstance(shape, Sheets):
        sheets = {
            title: [(number, list(map(change, cells))) for number, cells in rows]
            for title, rows in shape.sheets.items()
        }
        return formats.write(shape._replace(sheets=sheets), name, data)
    if not isinstance(shape, Document):
        raise Invalid(f"{name} has no text to change.")
    if shape.source:
        return change(shape.source).encode()
    blocks = [
        block._replace(text=change(block.text), rows=[list(map(change, row)) for row in block.rows])
        for block in shape.blocks
    ]
    return formats.write(Document(blocks), name, data)


def with_figures(data: bytes, name: str, changes: Mapping[Decimal, Decimal]) -> bytes:
    def changed(found: Figure) -> str:
        for reading in found.readings:
            if reading in changes:
                is_share = found.is_percent and reading == found.value
                return f"{changes[reading] * (100 if is_share else 1):f}{'%' * found.is_percent}"
        return found.text

    return with_text(data, name, lambda text: rewritten(text, changed))


def with_rows(data: bytes, name: str, table: Table, rows: Sequence[Mapping[str, str]]) -> bytes:
    """With other rows in one of its tables."""
    shape = formats.read_as(Sheets, data, name, "delimited")
    grid = [table.columns, *([row.get(column, "") for column in table.columns] for row in rows)]
    sheets = {**shape.sheets, table.sheet: list(enumerate(grid, start=1))}
    return formats.write(shape._replace(sheets=sheets), name, data, "delimited")


def spoiled(data: bytes, name: str) -> bytes:
    """A well-formed file of the same format, in which everything is wrong."""
    shape = formats.read(data, name)
    match shape:
        case Sheets():
            sheets = {
                title: rows[:1]
                + [(at, list(map(leaves.far, cells))) for at, cells in rows[1:ENOUGH_ROWS]]
                for title, rows in shape.sheets.items()
            }
            shape = shape._replace(sheets=sheets)
        case Tree():
            shape = Tree(_far(shape.plain()))
        case Document():
            return with_text(data, name, lambda text: text.translate(leaves.SHIFTED))
        case Arrays():
            shape = shape._replace(
                arrays={key: _far_array(key, a) for key, a in shape.arrays.items()}
            )
        case Features():
            shape = shape._replace(
                geometries=shape.geometries[:-1], properties=shape.properties[1:]
            )
        case Mesh():
            shape = Mesh(shape.points * 3 + 9e9, shape.triangles * 3 + 9e9)
        case Picture():
            from PIL import ImageOps

            shape = Picture(ImageOps.invert(shape.seen()))
        case _:
            shape = shape._replace(files={})
    return formats.write(shape, name, data)


def _far(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _far(value) for key, value in node.items()}
    return list(map(_far, node)) if isinstance(node, list) else leaves.far(node)


def _far_array(name: str, array: Any) -> Any:
    import numpy as np

    if "@" in name or name == "affine" or array.dtype.kind not in "biuf":
        return array
    return np.asarray(
        array * 3 + 1000 if array.dtype.kind == "f" else (array == 0).astype(array.dtype)
    )
