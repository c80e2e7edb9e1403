"""NumPy's files of one array (NPY) or several (NPZ)."""

import io
import math
from typing import Any

from engine.errors import Invalid
from engine.shapes.arrays import Arrays
from engine.shapes.folders import ZIP_MAGIC, unzipped, zipped

NAME = "an NPY or NPZ file"
SUFFIXES = ("npy", "npz")
SHAPE = Arrays
LIBRARIES = ("numpy",)
MAX_BYTES = 200 * 2**20


def recognises(data: bytes) -> bool:
    first_name = data[30 : 30 + int.from_bytes(data[26:28], "little")]
    return data.startswith(b"\x93NUMPY") or (
        data.startswith(ZIP_MAGIC) and first_name.endswith(b".npy")
    )


def read(data: bytes, name: str) -> Arrays:
    members = unzipped(data) if data.startswith(ZIP_MAGIC) else {"": data}
    return Arrays({member.removesuffix(".npy"): _array(each) for member, each in members.items()})


def _array(data: bytes) -> Any:
    """NumPy sets aside whatever memory the header asks for, before it reads."""
    from numpy.lib import format as npy

    is_first = npy.read_magic(file := io.BytesIO(data)) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    if math.prod(shape) * max(kind.itemsize, 1) > len(data):
        raise Invalid("It is cut short: it holds fewer values than its header says.")
    return npy.read_array(io.BytesIO(data))


def write(shape: Arrays, like: bytes) -> bytes:
    import numpy as np

    def saved(array: Any) -> bytes:
        np.save(out := io.BytesIO(), array)
        return out.getvalue()

    if "" in shape.arrays:
        return saved(shape.arrays[""])
    return zipped({f"{name}.npy": saved(array) for name, array in shape.arrays.items()})
