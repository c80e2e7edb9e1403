"""HDF5: each dataset by its path, and each attribute."""

import io
from typing import Any

from engine.shapes.arrays import Arrays, require_small

NAME = "an HDF5 file"
SUFFIXES = ("h5", "hdf5", "hdf")
SHAPE = Arrays
LIBRARIES = ("h5py", "numpy")
MAX_BYTES = 200 * 2**20


def recognises(data: bytes) -> bool:
    return data.startswith(b"\x89HDF")


def read(data: bytes, name: str) -> Arrays:
    import h5py
    import numpy as np

    def array(value: Any) -> Any:
        held = np.asarray(value)
        if held.dtype.kind not in "OS":
            return held
        texts = [v.decode() if isinstance(v, bytes) else str(v) for v in held.ravel().tolist()]
        return np.array(texts, dtype=str).reshape(held.shape)

    with h5py.File(io.BytesIO(data)) as file:
        items = {"": file}
        file.visititems(items.__setitem__)
        # External and virtual datasets would read other files of this machine.
        datasets = {
            path: item
            for path, item in items.items()
            if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual)
        }
        require_small(sum(item.nbytes for item in datasets.values()))
        arrays = {path: array(item[()]) for path, item in datasets.items()}
        for path, item in items.items():
            arrays |= {f"{path}@{key}": array(value) for key, value in item.attrs.items()}
        return Arrays(arrays)


def write(shape: Arrays, like: bytes) -> bytes:
    import h5py

    with h5py.File(out := io.BytesIO(), "w") as file:
        for name in sorted(shape.arrays, key=lambda name: "@" in name):
            array, (path, _, key) = shape.arrays[name], name.partition("@")
            value = array.astype(h5py.string_dtype()) if array.dtype.kind == "U" else array
            if not key:
                file.create_dataset(path, data=value, track_times=False)
            else:
                holder = file[path or "/"] if (path or "/") in file else file.create_group(path)
                holder.attrs[key] = value
    return out.getvalue()
