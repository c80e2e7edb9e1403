"""Parquet tables."""

import io
from itertools import chain
from typing import Any

from engine.errors import Invalid
from engine.shapes.tables import MAX_CELLS, Sheets

NAME = "a Parquet file"
SUFFIXES = ("parquet", "pq")
SHAPE = Sheets
LIBRARIES = ("pyarrow",)


def recognises(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15")


def read(data: bytes, name: str) -> Sheets:
    import pyarrow as pa

    def values(column: Any) -> list[Any]:
        # Widened to a Python float, a single-precision 0.1 would be 0.100000001490116.
        return (column.cast(pa.string()) if column.type == pa.float32() else column).to_pylist()

    table = _table(data)
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    rows = zip(*(values(table[name]) for name in names), strict=True)
    return Sheets.of({"": chain([names], rows)})


def write(shape: Sheets, like: bytes) -> bytes:
    """A column keeps the type that it has in `like`, if its values allow."""
    import pyarrow as pa
    import pyarrow.parquet

    types, records = {field.name: field.type for field in _table(like).schema}, shape.records()

    def column(name: str) -> Any:
        texts = pa.array([record.get(name) or None for record in records], pa.string())
        try:
            return texts.cast(types.get(name, pa.string()))
        except pa.ArrowException:
            return texts

    header = shape.sheets[""][0][1]
    pyarrow.parquet.write_table(pa.table({n: column(n) for n in header}), out := io.BytesIO())
    return out.getvalue()


def _table(data: bytes) -> Any:
    import pyarrow as pa
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data), pre_buffer=False)
    if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
        raise Invalid(f"It has more than {MAX_CELLS:,} cells.")
    return file.read(use_threads=False)
