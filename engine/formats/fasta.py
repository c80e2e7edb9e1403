"""Sequences, however their lines are wrapped."""

import io

from engine.shapes.decoding import decode
from engine.shapes.tables import Sheets

NAME = "a FASTA file"
SUFFIXES = ("fasta", "fa", "fna", "faa")
SHAPE = Sheets
KEYS = ("id",)
CORE = ("sequence",)
LIBRARIES = ("biopython",)


def read(data: bytes, name: str) -> Sheets:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    text = decode(data, name).lstrip()
    if not text.startswith((">", ";")):
        raise ValueError
    rows = [["id", "description", "sequence"]]
    for title, sequence in SimpleFastaParser(io.StringIO(text)):
        identifier, _, description = title.replace("\t", " ").partition(" ")
        rows.append([identifier, description, sequence])
    return Sheets.of({"": rows}, keys=KEYS)


def write(shape: Sheets, like: bytes) -> bytes:
    lines = []
    for record in shape.records():
        sequence = record["sequence"]
        lines.append(f">{record['id']} {record['description']}".rstrip())
        lines += [sequence[at : at + 60] for at in range(0, len(sequence), 60)]
    return "\n".join([*lines, ""]).encode()
