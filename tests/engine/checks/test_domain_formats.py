"""Each is judged by its meaning, with checks that are proposed and need no question."""

import gzip

import nibabel
import numpy as np
import pytest

from engine.shapes.folders import zipped
from tests.engine.builder.jobs import Job
from tests.engine.formats import samples
from tests.engine.formats.samples import GRID, ICS, PDB, SAMPLES, SQUARE, VCF, geojson, written

METRE = 1 / 111_320
PLOT = {"plot": "P1", "area": 1234.5}
HEAD, _, CALLS = VCF.partition("S1\n")


def moved(metres):
    return [[x, y + metres * METRE] for x, y in SQUARE]


def nifti(volume, affine):
    return gzip.compress(nibabel.Nifti1Image(volume[..., None], affine).to_bytes())


FLIPPED = np.array([[-1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])
CASES = {
    "a.vcf": (
        VCF.replace("20260101", "20270505")
        .replace(CALLS, "".join(CALLS.splitlines(True)[::-1]))
        .replace("DP=20;DB", "DB;DP=20"),
        VCF.replace("T,G", "T,A"),
    ),
    "a.bed": (
        "chr2\t5\t9\tdip\t7.0\t-\nchr1\t10\t20\tpeak\t1234.5\t+\n",
        "chr1\t11\t20\tpeak\t1234.5\t+\nchr2\t5\t9\tdip\t7\t-\n",
    ),
    "a.gff3": (
        "chr1\tlab\tgene\t10\t90\t1234.5\t+\t.\tName=a%3Bb;ID=g1\n",
        "chr1\tlab\tgene\t10\t90\t1234.5\t-\t.\tID=g1;Name=a%3Bb\n",
    ),
    "a.fasta": (
        ">s2\nggcc\n>s1 weight 1234.5\nACGTACGT\n",
        ">s1 weight 1234.5\nACGTACGA\n>s2\nGGCC\n",
    ),
    "a.pdb": (
        "REMARK moved\n" + PDB.replace("ATOM      1", "ATOM     77"),
        PDB.replace("6.071", "6.971"),
    ),
    "a.ics": (
        ICS.replace(";TZID=Europe/London:20260601T100000", ":20260601T090000Z"),
        ICS.replace(";TZID=Europe/London:20260601T100000", ":20260601T100000Z"),
    ),
    "a.xml": (
        "<plots>\n <plot id='P2'>7.0</plot>\n <plot id='P1'>1234.5</plot>\n</plots>",
        "<plots><plot id='P1'>7</plot><plot id='P2'>1234.5</plot></plots>",
    ),
    "a.yaml": ("# Plots\nplots:\n- P2\n- P1\narea: 1234.50\n", "area: 1234.5\nplots: [P1]\n"),
    "a.db": (
        samples.database("CREATE TABLE plots (area, plot PRIMARY KEY)", (7, "P2"), (1234.5, "P1")),
        samples.database("CREATE TABLE plots (plot, area)", ("P1", 1234.5)),
    ),
    "a.npy": (
        written(lambda out: np.save(out, np.float32(GRID + 0.004))),
        written(lambda out: np.save(out, GRID.T)),
    ),
    "a.h5": (samples.hdf5(GRID + 0.004), samples.hdf5(GRID + 0.02)),
    "a.nc": (samples.netcdf(GRID.T, ("x", "y"), "NETCDF3_CLASSIC"), samples.netcdf(GRID[::-1])),
    "a.nii.gz": (nifti(GRID[::-1], FLIPPED), nifti(GRID, FLIPPED)),
    "a.geojson": (
        geojson((PLOT, [*moved(0.5)[2::-1], *moved(0.5)[3:1:-1]])),
        geojson((PLOT, moved(600))),
    ),
    "a.gpkg": (SAMPLES["a.gpkg"] + bytes(4096), samples.database("CREATE TABLE plots (a)")),
}
PROMPT = (
    "Send {}, with each plot, plots, id, area and depth, and all else unchanged. Numbers are "
    "accepted within 0.01. Every corner must be within 1 metre."
)


@pytest.mark.parametrize("name", CASES)
def test_another_way_of_saving_it_is_right_and_another_meaning_is_wrong(name):
    job = Job(PROMPT.format(name), {name: SAMPLES[name]}, {"notes.txt": "weight review peak gene"})

    job.build()
    assert job.questions == []
    assert job.scores(*CASES[name]) == [1, 0], [job.grade(answer) for answer in CASES[name]]


def test_bare_columns_of_numbers_are_compared_by_value():
    job = Job(PROMPT.format("a.dat"), {"a.dat": SAMPLES["a.gnu"]})

    job.build()
    assert job.scores("5e-1\t1234.504\n1.5\t7.0\n", "0.5 1234.6\n1.5 7\n", "0.5 1234.5\n") == [
        1,
        0,
        0,
    ]


def test_features_with_no_key_are_matched_by_place_and_each_only_once():
    far = moved(500)
    job = Job(PROMPT.format("a.geojson"), {"a.geojson": geojson(({}, SQUARE), ({}, far))})

    assert job.scores(geojson(({}, far), ({}, SQUARE)), geojson(({}, far), ({}, far))) == [1, 0]


SITES = {
    f"sites/{name}.csv": f"day,rain\n1,{n}\n2,5\n" for n, name in enumerate(["ash", "elm", "oak"])
}


def test_a_folder_of_like_files_is_one_check_that_names_none_of_them():
    job = Job("Write a file for each site in sites/, with day and rain.", SITES)

    assert ([check.file for check in job.spec.checks], job.questions) == (["sites/*.csv"], [])
    assert b"oak" not in job.build()["tasks/samples/fees/prompts/base.md"]
    assert job.grade({"sites/elm.csv": "rain,day\n5,2\n1,1\n"})[0] == 1
    assert (
        "sites/elm.csv: 1 of 2 rows"
        in job.grade({"sites/elm.csv": SITES["sites/ash.csv"]})[1].lower()
    )
    assert job.grade({"sites/yew.csv": "day,rain\n"}) == (
        0,
        "3 of 4 files are right. Sites/yew.csv should not be there.",
    )


def test_the_files_of_an_archive_are_checked_even_if_their_folder_was_packed():
    files = {name: text.encode() for name, text in SITES.items()}
    job = Job(
        "Send all.zip, with day and rain for each site in sites/.", {"all.zip": zipped(files)}
    )
    nested = {f"all/{name}": data for name, data in files.items()}

    job.build()
    assert job.scores(
        zipped(nested), zipped(files | {"sites/oak.csv": b"day,rain\n"}), b"no zip"
    ) == [1, 0, 0]
