"""NetCDF 3 and 4: each variable, unpacked and with NaN for what is missing, and each attribute."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine.shapes.arrays import Arrays, require_small

NAME = "a NetCDF file"
SUFFIXES = ("nc", "nc4")
SHAPE = Arrays
LIBRARIES = ("netCDF4", "numpy")
MAX_BYTES = 200 * 2**20
PACKING = ("_FillValue", "missing_value", "scale_factor", "add_offset")


def recognises(data: bytes) -> bool:
    return data.startswith((b"CDF\1", b"CDF\2", b"CDF\5", b"\x89HDF"))


def read(data: bytes, name: str) -> Arrays:
    import netCDF4
    import numpy as np

    with netCDF4.Dataset("in memory", memory=data) as file:
        variables = dict(_variables(file))
        require_small(sum(8 * int(variable.size) for variable in variables.values()))
        arrays = {}
        for path, variable in variables.items():
            held = variable[...]
            is_masked = np.ma.is_masked(held) and held.dtype.kind in "iuf"
            arrays[path] = held.astype(float).filled(np.nan) if is_masked else np.asarray(held)
        for path, item in {"": file, **variables}.items():
            keys = (key for key in item.ncattrs() if key not in PACKING)
            arrays |= {f"{path}@{key}": np.asarray(item.getncattr(key)) for key in keys}
        arrays = {path: a.astype(str) if a.dtype.kind in "OS" else a for path, a in arrays.items()}
        return Arrays(arrays, {path: variable.dimensions for path, variable in variables.items()})


def write(shape: Arrays, like: bytes) -> bytes:
    import netCDF4

    with tempfile.TemporaryDirectory() as folder:
        with netCDF4.Dataset(saved := Path(folder, "arrays.nc"), "w") as file:
            for name in sorted(shape.arrays, key=lambda name: "@" in name):
                array, (path, _, key) = shape.arrays[name], name.partition("@")
                is_text = array.dtype.kind == "U"
                if key:
                    holder: Any = file[path] if path else file
                    holder.setncattr(key, array.tolist() if is_text else array)
                    continue
                axes = shape.axes[path]
                for axis, size in zip(axes, array.shape, strict=True):
                    if axis not in file.dimensions:
                        file.createDimension(axis, size)
                variable: Any = file.createVariable(path, str if is_text else array.dtype, axes)
                variable[...] = array.astype(object) if is_text else array
        return saved.read_bytes()


def _variables(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    yield from ((prefix + name, variable) for name, variable in group.variables.items())
    for name, inner in group.groups.items():
        yield from _variables(inner, f"{prefix}{name}/")
