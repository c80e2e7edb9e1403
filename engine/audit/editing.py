"""An output file as a tree that can be damaged and saved again, whatever its format."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from engine import formats
from engine.archive import content_of, size_of
from engine.capped import Cap, OverCap
from engine.errors import CannotGrade, Invalid
from engine.shapes.arrays import Arrays
from engine.shapes.editable import Editable, Named
from engine.shapes.folders import ZIP_MAGIC, Folder, open_zip
from engine.shapes.leaves import leaves
from engine.shapes.tables import Sheets
from engine.shapes.trees import Tree

LARGEST = 16 * 2**20
MOST_ARRAY_VALUES = 200_000
CODE = {".py", ".sh", ".sql", ".js", ".ts", ".r", ".c", ".cpp", ".h", ".java", ".go", ".rs", ".m"}
CODE |= {".rb", ".pl", ".jl", ".awk", ".sed", ".jq", ".ipynb", ".v", ".sv", ".patch", ".diff"}
PROSE = {"", ".txt", ".md", ".rst", ".html", ".htm", ".tex", ".log", ".svg", ".eml", ".docx"}
Save = Callable[[Any], bytes]


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def over_cap(name: str, source: bytes | Path) -> str:
    """Why a file may not be read in this process, or "". It is first read once under the cap."""
    if size_of(source) > 4 * LARGEST or not formats.format_of(name):
        return ""
    try:
        Cap(name, size_of(source)).run(_try_reading, name, source)
    except OverCap as error:
        return str(error)
    return ""


def _try_reading(name: str, source: bytes | Path) -> None:
    with suppress(Invalid, CannotGrade):
        formats.read(content_of(source), name)


def editables(name: str, content: bytes, named: Named) -> list[Editable]:
    """The ways to read a file, best first; none for prose, code, images and unknown formats."""
    if len(content) > LARGEST or not (form := formats.format_of(name)):
        return []
    try:
        data = formats.unpacked(content, name)
        size = (
            sum(m.file_size for m in open_zip(data).infolist())
            if data.startswith(ZIP_MAGIC)
            else len(data)
        )
        # A workbook's XML is many times the size of its values.
        if size > LARGEST * (16 if form.SHAPE is Sheets and size != len(data) else 1):
            return []
        if hasattr(form, "editable"):
            views = form.editable(data, named)
        else:
            views = _of_shape(form.read(data, name), lambda shape: form.write(shape, data), named)
    except ImportError:
        raise
    except Exception:  # Each library fails in its own way. The file is then probed as plain bytes.
        return []
    if data is content:
        return views
    return [Editable("archive", v.tree, _packing(v.write, name), v.parts) for v in views]


def _packing(save: Save, name: str) -> Save:
    return lambda tree: formats.packed(save(tree), name)


def _of_shape(shape: Any, write: Save, named: Named) -> list[Editable]:
    match shape:
        case Tree():
            return [Editable("data", shape.plain(), lambda tree: write(Tree(tree)))]
        case Sheets():
            return [_of_sheets(shape, write)]
        case Arrays():
            return _of_arrays(shape, write)
        case Folder():
            return _of_folder(shape, write, named)
    return []


def _of_sheets(shape: Sheets, write: Save) -> Editable:
    tree = {title: shape.records(title) for title in shape.sheets}

    def save(tree: dict[str, list[dict[str, Any]]]) -> bytes:
        tables: dict[str, list[Any]] = {}
        for title, ((_, header), *_) in shape.sheets.items():
            records = tree.get(title, [])
            header = list(records[0]) if records and not shape.keys else header
            tables[title] = [header, *([record.get(key) for key in header] for record in records)]
        return write(Sheets.of(tables))

    kind: Any = "records" if shape.keys else "database"
    if "" in tree:
        return Editable(kind, tree[""], lambda records: save({"": records}))
    return Editable(kind, tree, save, parts=True)


def _of_arrays(shape: Arrays, write: Save) -> list[Editable]:
    import numpy as np

    numeric = {
        name: array
        for name, array in shape.arrays.items()
        if array.dtype.kind in "iufb"
        and "@" not in name
        and (name, "" in shape.arrays) != ("affine", True)
    }
    if not numeric or sum(array.size for array in numeric.values()) > MOST_ARRAY_VALUES:
        return []

    def array(tree: Any, like: Any) -> Any:
        try:
            return np.array(tree, dtype=like.dtype)
        except (ValueError, TypeError, OverflowError):
            edited = np.array(list(leaves(tree)), dtype=float)
            return edited.reshape(like.shape) if edited.size == like.size else edited

    def save(tree: dict[str, Any]) -> bytes:
        edited = {name: array(tree[name], numeric[name]) for name in numeric if name in tree}
        rest = {name: held for name, held in shape.arrays.items() if name not in numeric}
        # An array of another shape no longer fits the axes that it shared.
        axes = {
            name: names
            if name not in edited or edited[name].shape == numeric[name].shape
            else tuple(f"{name}_{at}" for at in range(edited[name].ndim))
            for name, names in shape.axes.items()
        }
        return write(Arrays(edited | rest, axes))

    tree = {name: held.tolist() for name, held in numeric.items()}
    if "" in tree:
        return [Editable("array", tree[""], lambda values: save({"": values}))]
    return [Editable("archive", tree, save, parts=True)]


def _of_folder(shape: Folder, write: Save, named: Named) -> list[Editable]:
    views = {
        name: found[0]
        for name, member in shape.files.items()
        if formats.shape_of(name) is not Folder and (found := editables(name, member, named))
    }

    def save(tree: dict[str, Any]) -> bytes:
        kept = {
            name: data for name, data in shape.files.items() if name in tree or name not in views
        }
        return write(
            Folder({n: views[n].write(tree[n]) if n in views else d for n, d in kept.items()})
        )

    tree = {name: view.tree for name, view in views.items()}
    return [Editable("archive", tree, save, parts=True)] if tree else []
