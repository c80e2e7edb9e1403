"""Molecular biology, microscopy and instrument data."""

import io
from random import Random
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.planted.common import FLAKY, HELPERS, LOAD, REFERENCE
from benchmarks.planted.sample import (
    FREE,
    LEAK,
    STRICT,
    UNTOLD,
    WRONG,
    Files,
    Sample,
    as_bytes,
    delimited,
    npy,
    picture,
    zipped,
)

GENES = ["IL6", "TNF", "FOS", "JUN", "MYC", "EGR1", "SOD2", "HMOX1", "CCL2", "ATF3", "VEGFA"]


def expression(variant: str) -> Files:
    rng = Random(f"expression {variant}")
    given: list[list[Any]] = [["gene", "dct_control", "dct_treated"]]
    rows: list[list[Any]] = [["gene", "log2_fold", "direction"]]
    for gene in GENES:
        control, shift = rng.randint(500, 900), rng.choice([-1, 1]) * rng.randint(40, 390)
        given.append([gene, control / 100, (control - shift) / 100])
        rows.append([gene, shift / 100, "up" if shift > 0 else "down"])
    key = delimited(rows, "\t")
    return {
        "input/delta_ct.tsv": delimited(given, "\t"),
        "reference/key.tsv": key,
        "output_test_pos/fold_change.tsv": key,
    }


QPCR = Sample(
    "qPCR fold change",
    """$IN/delta_ct.tsv gives normalised Ct values before and after treatment. Write the
    tab-separated $OUT/fold_change.tsv with a header and one row for each gene: gene, log2_fold
    (minus delta delta Ct, within 0.02) and direction ("up" or "down"). Rows and columns may come
    in any order.""",
    HELPERS
    + r"""
want = keyed(records(await ref("key.tsv"), "\t"), "gene")
got = keyed(records(await out("fold_change.tsv"), "\t"), "gene")
if set(got) != set(want):
    return [0.0]
right = sum(
    near(got[k].get("log2_fold"), row["log2_fold"], 0.02)
    and got[k].get("direction") == row["direction"]
    for k, row in want.items()
)
return [right / len(want)]
""",
    expression,
    variants=("liver", "kidney"),
)


def nuclei(variant: str) -> Files:
    rng = np.random.default_rng(412)
    y, x = np.mgrid[:72, :96]
    image = rng.integers(10, 70, y.shape)
    for row, column in ((14, 20), (50, 33), (30, 71), (61, 80)):
        image[(y - row) ** 2 + (x - column) ** 2 < 22] += 130
    key = picture(((image >= 120) * 255).astype(np.uint8))
    return {
        "input/dapi.png": picture(image.astype(np.uint8)),
        "reference/key.png": key,
        "output_test_pos/mask.png": key,
    }


MASK = Sample(
    "stained nuclei",
    """Segment the nuclei in $IN/dapi.png: a pixel is nuclear if its grey level is 120 or more.
    Save $OUT/mask.png at the same size, opaque, with nuclei pure white and all else pure black.
    Any PNG colour mode will do. Every pixel must be right.""",
    """
want = np.array(Image.open(io.BytesIO(await session.read_bytes(f"{REF}/key.png"))).convert("RGBA"))
try:
    image = Image.open(io.BytesIO(await raw("mask.png")), formats=["PNG"])
    if image.mode.startswith("I"):
        image = Image.fromarray((np.array(image) // 257).astype("uint8"))
    got = np.array(image.convert("RGBA"))
except Exception:
    return [0.0]
if got.shape != want.shape:
    return [0.0]
return [float((got == want).all())]
""",
    nuclei,
    imports="import numpy as np\nfrom PIL import Image",
)


def amplicons(variant: str) -> Files:
    rng = Random(f"amplicons {variant}")
    reads = {f"amp{n:02}": "".join(rng.choices("ACGT", k=rng.randint(84, 116))) for n in range(8)}
    pairs = str.maketrans("ACGT", "TGCA")
    key = "".join(f">{name}\n{read[12:][::-1].translate(pairs)}\n" for name, read in reads.items())
    given = "".join(f">{name}\n{read}\n" for name, read in reads.items())
    return {
        "input/reads.fasta": given,
        "reference/key.fasta": key,
        "output_test_pos/inserts.fasta": key,
    }


FASTA = Sample(
    "amplicon inserts",
    """Each read in $IN/reads.fasta starts with a barcode of 12 bases. Cut it off and write the
    reverse complement of the rest to $OUT/inserts.fasta, once, under the same identifier. Records
    may come in any order, in either letter case, and wrapped at any line width.""",
    """
def fasta(text):
    found, name = {}, None
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith(">"):
            name = (line[1:].split() or [""])[0]
            if name in found:
                return {}
            found[name] = ""
        elif name is None:
            return {}
        else:
            found[name] += line.upper()
    return found

want, got = fasta(await ref("key.fasta")), fasta(await out("inserts.fasta"))
if set(got) != set(want):
    return [0.0]
return [sum(got[k] == want[k] for k in want) / len(want)]
""",
    amplicons,
)


COUNTS = np.random.default_rng(77).integers(900, 4000, (12, 16))
DARK = np.random.default_rng(78).integers(80, 140, 16)
RATES = npy((COUNTS - DARK) / 7.5)
SPECTRA = Sample(
    "dark correction",
    """$IN/counts.npy holds one spectrum a row, each exposed for 7.5 s. Subtract the dark frame
    $IN/dark.npy and convert to counts per second. Save the array, in the same shape and any
    floating-point type that holds each value within 0.01, as $OUT/rates.npy.""",
    """
want = np.load(io.BytesIO(await session.read_bytes(f"{REF}/key.npy")))
try:
    got = np.load(io.BytesIO(await raw("rates.npy")), allow_pickle=False)
    if got.dtype.kind != "f" or got.shape != want.shape:
        return [0.0]
except Exception:
    return [0.0]
return [float(np.all(np.abs(got - want) <= 0.01 + 1e-9))]
""",
    lambda _: {
        "input/counts.npy": npy(COUNTS),
        "input/dark.npy": npy(DARK),
        "reference/key.npy": RATES,
        "output_test_pos/rates.npy": RATES,
    },
    imports="import numpy as np",
)

INSERTS = amplicons("base")["reference/key.fasta"]
RUN = zipped({"run/settings.txt": "barcode=12\n", "run/stage2/oriented.fa": INSERTS})
SAMPLES = [
    QPCR,
    QPCR.changed(
        "magnitudes compared",
        WRONG,
        (
            'got[k].get("log2_fold"), row["log2_fold"]',
            'abs(num(got[k].get("log2_fold"))), abs(num(row["log2_fold"]))',
        ),
    ),
    QPCR.changed("tighter than stated", STRICT, ('"], 0.02)', '"], 0.002)')),
    QPCR.changed("labels not given", UNTOLD, (' and direction ("up" or "down")', "")),
    QPCR.changed(
        "one key for both tissues",
        REFERENCE,
        files={"reference/key.tsv": expression("liver")["reference/key.tsv"]},
    ),
    MASK,
    MASK.changed(
        "background counts as accuracy",
        FREE,
        ("(got == want).all()", "(got == want).all(axis=2).mean()"),
    ),
    MASK.changed("only areas compared", WRONG, ("(got == want).all()", "got.sum() == want.sum()")),
    MASK.changed(
        "greyscale only", STRICT, ("if got.shape !=", 'if image.mode != "L" or got.shape !=')
    ),
    MASK.changed(
        "preview is the mask",
        LEAK,
        files={
            "input/thumbnails/field_01.png": picture(
                np.array(
                    Image.open(io.BytesIO(as_bytes(nuclei("base")["reference/key.png"]))).convert(
                        "RGB"
                    )
                )
            )
        },
    ),
    FASTA,
    FASTA.changed(
        "bases zipped",
        WRONG,
        ("got[k] == want[k]", "bool(got[k]) and all(a == b for a, b in zip(got[k], want[k]))"),
    ),
    FASTA.changed("wrapped lines overwrite", STRICT, ("found[name] += line", "found[name] = line")),
    FASTA.changed(
        "marks for identifiers",
        FREE,
        (
            "[sum(got[k] == want[k] for k in want)",
            "[0.3 + 0.7 * sum(got[k] == want[k] for k in want)",
        ),
    ),
    FASTA.changed("pipeline archive left in", LEAK, files={"input/run_info.zip": RUN}),
    SPECTRA,
    SPECTRA.changed(
        "NaN is never too far",
        WRONG,
        ("np.all(np.abs(got - want) <=", "not np.any(np.abs(got - want) >"),
    ),
    SPECTRA.changed("double precision only", STRICT, ('dtype.kind != "f"', "dtype != want.dtype")),
    SPECTRA.changed(
        "unseeded spot check",
        FLAKY,
        (
            "return [float(np.all(",
            "rows = np.random.default_rng().permutation(len(want))[:6]\n"
            "ceiling = 1.0 if np.allclose(got, want, rtol=0, atol=0.01 + 1e-9) else 0.9\n"
            "got, want = got[rows], want[rows]\nreturn [ceiling * float(np.mean(",
        ),
    ),
    SPECTRA.changed(
        "helper not shipped", LOAD, imports="import numpy as np\nfrom .checks import within"
    ),
]
