"""The atoms of a molecular structure. Their serial numbers and the remarks mean nothing."""

import io
from typing import Any

from engine.shapes.decoding import decode
from engine.shapes.tables import Sheets

NAME = "a PDB file"
SUFFIXES = ("pdb",)
SHAPE = Sheets
LIBRARIES = ("biopython",)
KEYS = ("model", "chain", "residue number", "atom")
CORE = ("residue name", "x", "y", "z")
COLUMNS = (*KEYS, "residue name", "x", "y", "z", "occupancy", "B-factor")


def read(data: bytes, name: str) -> Sheets:
    from Bio.PDB.PDBParser import PDBParser

    structure = PDBParser(QUIET=True).get_structure("", io.StringIO(decode(data, name)))
    rows: list[Any] = [COLUMNS]
    for number, model in enumerate(structure, start=1):
        for residue in (each for chain in model for each in chain.get_unpacked_list()):
            _, place, insertion = residue.id
            for atom in residue.get_unpacked_list():
                where = [number, residue.get_parent().id, f"{place}{insertion}"]
                what = [f"{atom.name} {atom.altloc}", residue.resname]
                position = [f"{value:.3f}" for value in atom.coord]
                rows.append([*where, *what, *position, atom.occupancy, atom.bfactor])
    if len(rows) == 1:
        raise ValueError
    return Sheets.of({"": rows}, keys=KEYS)


def write(shape: Sheets, like: bytes) -> bytes:
    lines, last = [], ""
    for serial, (_, cells) in enumerate(shape.sheets[""][1:], start=1):
        model, chain, place, atom, residue, x, y, z, occupancy, b = cells
        if model != last:
            lines += ["ENDMDL"] * bool(last) + [f"MODEL     {model:>4}"]
            last = model
        name, _, alternative = atom.partition(" ")
        place += " " * place[-1:].isdigit()
        lines.append(
            f"ATOM  {serial % 100_000:5} {name if len(name) > 3 else ' ' + name:<4.4}"
            f"{alternative:1.1}{residue:>3.3} {chain:1.1}{place:>5.5}   "
            f"{x:>8.8}{y:>8.8}{z:>8.8}{occupancy:>6.6}{b:>6.6}          {name[:1]:>2}"
        )
    return "\n".join([*lines, "ENDMDL", "END   ", ""]).encode()
