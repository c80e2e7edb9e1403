"""Bare columns of numbers, as simulation and plotting programs write them. Each is an array."""

import io

from engine.shapes.arrays import Arrays
from engine.shapes.decoding import decode

NAME = "columns of numbers"
SUFFIXES = ("gnu", "xy", "xvg")
SHAPE = Arrays
LIBRARIES = ("numpy",)
# Commas may separate the columns, and Fortran writes 1.5D+02.
SPELLINGS = str.maketrans(",;dD", "  ee")


def read(data: bytes, name: str) -> Arrays:
    import numpy as np

    text = decode(data, name).translate(SPELLINGS).strip()
    lines = [line for line in text.splitlines() if line.strip()[:1] not in "#@%!"]
    grid = np.loadtxt(lines or ["?"], ndmin=2)
    return Arrays({f"column {number}": column for number, column in enumerate(grid.T, start=1)})


def write(shape: Arrays, like: bytes) -> bytes:
    import numpy as np

    np.savetxt(out := io.BytesIO(), np.column_stack(list(shape.arrays.values())), "%.15g")
    return out.getvalue()
