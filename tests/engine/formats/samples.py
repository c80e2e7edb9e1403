"""A small file of each format, written by its own library or by hand. Each holds 1234.5."""

import gzip
import io
import json
import sqlite3
import struct
import tarfile
import tempfile
from pathlib import Path

import docx
import h5py
import netCDF4
import nibabel
import numpy as np
import pptx
import pyarrow
import pyarrow.parquet
import shapely

from engine.shapes.folders import zipped
from tests.engine.documents.samples import pdf
from tests.engine.grading.files import workbook

GRID = np.array([[1234.5, 2.25, 3.0], [4.75, 5.5, 6.125]])
SQUARE = [[0.1, 52.0], [0.101, 52.0], [0.101, 52.001], [0.1, 52.001], [0.1, 52.0]]
VCF = """\
##fileformat=VCFv4.2
##fileDate=20260101
##contig=<ID=chr1,length=9000>
##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">
##INFO=<ID=DB,Number=0,Type=Flag,Description="Known">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS1
chr1\t100\trs7\tA\tG\t1234.5\tPASS\tDP=20;DB\tGT\t0/1
chr1\t250\t.\tC\tT,G\t31\tPASS\tDP=44\tGT\t1/2
"""
ICS = """\
BEGIN:VCALENDAR
VERSION:2.0
PRODID:sample
BEGIN:VEVENT
UID:1
DTSTART;TZID=Europe/London:20260601T100000
DURATION:PT1H
RRULE:FREQ=WEEKLY;COUNT=2
SUMMARY:Review 1234.5
END:VEVENT
END:VCALENDAR
"""
PDB = """\
ATOM      1  N   GLY A   1    1234.500   2.000   3.000  1.00 10.00           N
ATOM      2  CA  GLY A   1      11.639   6.071  -5.147  1.00 12.50           C
END
"""


def written(save):
    save(out := io.BytesIO())
    return out.getvalue()


def hdf5(grid=GRID):
    def save(out):
        with h5py.File(out, "w") as file:
            file["run/depth"] = grid
            file["run/depth"].attrs["units"] = "m"

    return written(save)


def netcdf(grid=GRID, axes=("y", "x"), flavour="NETCDF4"):
    with tempfile.TemporaryDirectory() as folder:
        with netCDF4.Dataset(path := Path(folder, "a.nc"), "w", format=flavour) as file:
            for axis, size in zip(axes, grid.shape, strict=True):
                file.createDimension(axis, size)
            file.createVariable("depth", "f8", axes)[:] = grid
            file["depth"].units = "m"
        return path.read_bytes()


def database(script, *rows):
    connection = sqlite3.connect(":memory:")
    connection.executescript(script)
    for row in rows:
        connection.execute(f"INSERT INTO plots VALUES ({','.join('?' * len(row))})", row)
    connection.commit()
    return connection.serialize()


def geopackage():
    blob = struct.pack("<2sBBi4d", b"GP", 0, 3, 4326, 0, 1, 52, 53) + shapely.Polygon(SQUARE).wkb
    script = """
        PRAGMA application_id = 1196444487;
        CREATE TABLE gpkg_spatial_ref_sys (srs_id, organization, organization_coordsys_id);
        INSERT INTO gpkg_spatial_ref_sys VALUES (4326, 'EPSG', 4326);
        CREATE TABLE gpkg_geometry_columns (table_name, column_name, srs_id);
        INSERT INTO gpkg_geometry_columns VALUES ('plots', 'geom', 4326);
        CREATE TABLE plots (fid INTEGER PRIMARY KEY, geom BLOB, plot TEXT, area REAL);
    """
    return database(script, (1, blob, "P1", 1234.5))


def geojson(*features):
    """Each is its properties and its ring."""
    listed = [
        {
            "type": "Feature",
            "properties": held,
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }
        for held, ring in features
    ]
    return json.dumps({"type": "FeatureCollection", "features": listed}).encode()


def deck(*slides, hidden=(), notes=""):
    """A slide is its lines, or its rows of a table."""
    file = pptx.Presentation()
    for number, lines in enumerate(slides, start=1):
        slide = file.slides.add_slide(file.slide_layouts[6])
        if isinstance(lines[0], str):
            slide.shapes.add_textbox(0, 0, 10**6, 10**6).text = "\n".join(lines)
        else:
            table = slide.shapes.add_table(len(lines), len(lines[0]), 0, 0, 10**6, 10**6).table
            for cell, text in zip(table.iter_cells(), sum(lines, []), strict=True):  # noqa: RUF017
                cell.text = text
        if number in hidden:
            slide.element.set("show", "0")
        if notes:
            slide.notes_slide.notes_text_frame.text = notes
    return written(file.save)


def word(seen, hidden=""):
    file = docx.Document()
    file.add_paragraph(seen).add_run(hidden).font.hidden = True
    return written(file.save)


def tar(name, content):
    def save(out):
        with tarfile.open(fileobj=out, mode="w:gz") as archive:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

    return written(save)


TEXTS = {
    "a.csv": "plot,area\nP1,1234.5\nP2,7\n",
    "a.json": '{"area": 1234.5, "plots": ["P1"]}',
    "a.jsonl": '{"area": 1234.5}\n{"area": 7}\n',
    "a.yaml": "area: 1234.5\nplots: [P1, P2]\n",
    "a.toml": "area = 1234.5\n",
    "a.xml": '<plots><plot id="P1">1234.5</plot><plot id="P2">7</plot></plots>',
    "a.txt": "The area is 1234.5.",
    "a.md": "# Plots\n\nThe area is 1234.5.\n",
    "a.html": "<p>The area is 1234.5.</p><table><tr><td>P1</td><td>7</td></tr></table>",
    "a.gnu": "# energy, weight\n0.5 1234.5\n\n1.5D+00 7\n",
    "a.vcf": VCF,
    "a.bed": "track name=peaks\nchr1\t10\t20\tpeak\t1234.5\t+\nchr2\t5\t9\tdip\t7\t-\n",
    "a.gff3": "##gff-version 3\nchr1\tlab\tgene\t10\t90\t1234.5\t+\t.\tID=g1;Name=a%3Bb\n",
    "a.fasta": ">s1 weight 1234.5\nACGTAC\nGT\n>s2\nGGCC\n",
    "a.pdb": PDB,
    "a.ics": ICS,
}
SAMPLES = {name: text.encode() for name, text in TEXTS.items()} | {
    "a.vcf.gz": gzip.compress(VCF.encode(), mtime=0),
    "a.xlsx": workbook(Plots=[["plot", "area"], ["P1", "=1234+0.5"], ["P2", 7]]),
    "a.db": database("CREATE TABLE plots (plot TEXT, area REAL)", ("P1", 1234.5), ("P2", 7)),
    "a.parquet": written(
        lambda out: pyarrow.parquet.write_table(
            pyarrow.table({"plot": ["P1", "P2"], "area": [1234.5, 7]}), out
        )
    ),
    "a.npy": written(lambda out: np.save(out, GRID)),
    "a.npz": written(lambda out: np.savez(out, depth=GRID, count=np.arange(3))),
    "a.h5": hdf5(),
    "a.nc": netcdf(),
    "a.nii.gz": gzip.compress(nibabel.Nifti1Image(GRID[..., None], np.eye(4)).to_bytes(), mtime=0),
    "a.geojson": geojson(({"plot": "P1", "area": 1234.5}, SQUARE)),
    "a.gpkg": geopackage(),
    "a.docx": word("The area is 1234.5."),
    "a.pptx": deck(["The area is 1234.5."]),
    "a.pdf": pdf("The area is 1234.5.").getvalue(),
    "a.zip": zipped({"1234.5.csv": b"plot\nP1\n"}),
    "a.tar.gz": tar("1234.5.csv", b"plot\nP1\n"),
}
