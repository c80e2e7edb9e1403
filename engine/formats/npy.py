"""NumPy's files of one array (NPY) or several (NPZ)."""

import io
from typing import Any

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
    import numpy as np

    members = unzipped(data) if data.startswith(ZIP_MAGIC) else {"": data}
    return Arrays(
        {
            member.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(content))
            for member, content in members.items()
        }
    )


def write(shape: Arrays, like: bytes) -> bytes:
    import numpy as np

    def saved(array: Any) -> bytes:
        np.save(out := io.BytesIO(), array)
        return out.getvalue()

    if "" in shape.arrays:
        return saved(shape.arrays[""])
    return zipped({f"{name}.npy": saved(array) for name, array in shape.arrays.items()})
