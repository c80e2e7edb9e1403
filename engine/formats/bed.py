"""Genomic intervals. Comments and track lines mean nothing."""

from engine.errors import Invalid
from engine.shapes.decoding import decode
from engine.shapes.tables import Sheets

NAME = "a BED file"
SUFFIXES = ("bed",)
SHAPE = Sheets
KEYS = ("chrom", "start", "end")
CORE = ("strand",)
COLUMNS = ["chrom", "start", "end", "name", "score", "strand"]


def read(data: bytes, name: str) -> Sheets:
    rows = []
    for number, line in enumerate(decode(data, name).splitlines(), start=1):
        if line.strip() and not line.startswith(("#", "track ", "browser ")):
            cells = line.strip().split("\t" if "\t" in line else None)
            if len(cells) > 2 and (cells[1] + cells[2]).isdigit():
                rows.append(cells)
            elif rows or len(cells) < 3:  # Only the first line may hold headings.
                raise Invalid(f"{name}, line {number}: this is not a chromosome, start and end.")
    width = max(map(len, rows), default=3)
    header = [*COLUMNS, *(f"column {n}" for n in range(len(COLUMNS) + 1, width + 1))][:width]
    return Sheets.of({"": [header, *rows]}, keys=KEYS)


def write(shape: Sheets, like: bytes) -> bytes:
    return "".join("\t".join(cells) + "\n" for _, cells in shape.sheets[""][1:]).encode()
