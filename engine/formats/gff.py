"""Genome annotations in GFF3 or GTF. Each attribute is a column, so their order means nothing."""

import re
from typing import Any
from urllib.parse import quote, unquote

from engine.errors import Invalid
from engine.shapes.decoding import decode
from engine.shapes.tables import Sheets

NAME = "a GFF file"
SUFFIXES = ("gff", "gff3", "gtf")
SHAPE = Sheets
KEYS = ("seqid", "type", "start", "end")
CORE = ("strand", "attributes.ID")
FIXED = ("seqid", "source", "type", "start", "end", "score", "strand", "phase")
ATTRIBUTE = re.compile(r'\s*([^\s=;]+)[= ]"?([^;]*?)"?\s*(?:;|$)')


def read(data: bytes, name: str) -> Sheets:
    records = []
    for number, line in enumerate(decode(data, name).partition("##FASTA")[0].splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            if len(cells := line.split("\t")) != len(FIXED) + 1:
                raise Invalid(f"{name}, line {number}: {len(cells)} columns, where GFF has 9.")
            fixed = {
                key: "" if cell == "." else cell for key, cell in zip(FIXED, cells, strict=False)
            }
            found = ATTRIBUTE.findall(cells[-1])
            records.append(fixed | {f"attributes.{key}": unquote(value) for key, value in found})
    columns = list(dict.fromkeys([*FIXED, *(column for record in records for column in record)]))
    rows: list[Any] = [columns, *([record.get(column) for column in columns] for record in records)]
    return Sheets.of({"": rows}, keys=KEYS)


def write(shape: Sheets, like: bytes) -> bytes:
    text = decode(like, "")
    lines = [line for line in text.splitlines() if line.startswith("##gff")]
    pair = '{} "{}"' if '";' in text else "{}={}"
    for record in shape.records():
        attributes = ";".join(
            pair.format(key.partition(".")[2], quote(value, safe=" ,:|/"))
            for key, value in record.items()
            if value and key not in FIXED
        )
        lines.append("\t".join(cell or "." for cell in [*map(record.get, FIXED), attributes]))
    return "\n".join([*lines, ""]).encode()
