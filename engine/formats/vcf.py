"""Variant calls. Each INFO key and each sample's FORMAT key is a column.

The header's definitions are a second table. Its other lines, such as the date, mean nothing.
"""

import io
import warnings
from typing import Any

from engine.shapes.decoding import decode
from engine.shapes.tables import Sheets
from engine.shapes.values import cell_text

NAME = "a VCF file"
SUFFIXES = ("vcf",)
SHAPE = Sheets
KEYS = ("CHROM", "POS", "REF", "ALT", "definition")
CORE = ()
LIBRARIES = ("vcfpy",)
FIXED = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER")
DEFINED = ("contig", "FILTER", "INFO", "FORMAT")


def read(data: bytes, name: str) -> Sheets:
    import vcfpy

    lines = filter(str.strip, decode(data, name).splitlines(keepends=True))
    with warnings.catch_warnings(action="ignore"):
        reader = vcfpy.Reader.from_stream(
            io.TextIOWrapper(io.BytesIO("".join(lines).encode()), "utf-8")
        )
        records = [_record(each) for each in reader]
    columns = list(dict.fromkeys([*FIXED, *(column for record in records for column in record)]))
    defined = [[f"{x.key} {x.id}"] for x in reader.header.lines if x.key in DEFINED]
    rows: list[Any] = [columns, *([record.get(column) for column in columns] for record in records)]
    tables = {"records": rows, "definitions": [["definition"], *defined]}
    return Sheets.of(tables, keys=KEYS)


def write(shape: Sheets, like: bytes) -> bytes:
    *above, header = (line for line in decode(like, "").splitlines() if line.startswith("#"))
    defined = {record["definition"] for record in shape.records("definitions")}
    starts = tuple(f"##{key}=<" for key in DEFINED)
    wanted = tuple(f"##{each.replace(' ', '=<ID=', 1)}{end}" for each in defined for end in ",>")
    lines = [line for line in above if not line.startswith(starts) or line.startswith(wanted)]
    known = {line.split("=<ID=")[-1].split(",")[0].rstrip(">") for line in lines}
    new = sorted(each.partition(" ")[2] for each in defined)
    lines += [f"##contig=<ID={each}>" for each in new if each and each not in known]
    samples = header.split("\t")[9:]
    records = (_line(record, samples) for record in shape.records("records"))
    return "\n".join([*lines, header, *records, ""]).encode()


def _record(record: Any) -> dict[str, str]:
    fixed = (
        *(record.CHROM, record.POS, ";".join(record.ID), record.REF.upper()),
        *(",".join(alt.serialize() for alt in record.ALT), record.QUAL),
        ";".join(sorted(record.FILTER)),
    )
    fields = dict(zip(FIXED, fixed, strict=True)) | {f"INFO.{k}": v for k, v in record.INFO.items()}
    for call in record.calls:
        fields |= {f"{call.sample}.{key}": value for key, value in call.data.items()}
    return {
        column: ",".join(map(cell_text, value if isinstance(value, list) else [value]))
        for column, value in fields.items()
    }


def _line(record: dict[str, str], samples: list[str]) -> str:
    def under(prefix: str) -> dict[str, str]:
        held = {key: value for key, value in record.items() if key.startswith(f"{prefix}.")}
        return {key[len(prefix) + 1 :]: value for key, value in held.items()}

    info = (k if v == "TRUE" else f"{k}={v}" for k, v in under("INFO").items() if v)
    keys = list(under(samples[0])) if samples else []
    calls = [":".join(under(sample).get(key) or "." for key in keys) for sample in samples]
    cells = [*map(record.get, FIXED), ";".join(info), *([":".join(keys), *calls] if calls else [])]
    return "\t".join(cell or "." for cell in cells)
