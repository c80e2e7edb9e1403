"""Named arrays of any number of dimensions."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from engine.errors import Invalid
from engine.shapes import Passage
from engine.shapes.values import cell_text

MAX_BYTES = 2**29
SHOWN_VALUES = 200_000


class Arrays(NamedTuple):
    """A file that can hold only one array calls it "". `depth@units` is an attribute of `depth`."""

    arrays: Mapping[str, Any]
    axes: Mapping[str, tuple[str, ...]] = {}
    """Where the format names an array's axes, their order does not matter."""

    def passages(self) -> Iterator[Passage]:
        for name, array in self.arrays.items():
            width = min(array.shape[-1], 1000) if array.ndim > 1 and array.size else 1
            values = list(map(cell_text, array.ravel()[:SHOWN_VALUES].tolist()))
            lines = ("\t".join(values[at : at + width]) for at in range(0, len(values), width))
            yield Passage("\n".join(lines), name)


def require_small(size: int) -> None:
    """A few compressed bytes can declare an array that no machine holds."""
    if size > MAX_BYTES:
        raise Invalid(f"Its arrays unpack to more than {MAX_BYTES >> 20} MB.")
