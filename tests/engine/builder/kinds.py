"""A small task for every kind of check and of composition."""

import io
import json
import struct

import docx
from PIL import Image, ImageDraw

from engine.builder import TaskSource, VariantSource, parse_spec
from tests.engine.formats.samples import SAMPLES, deck
from tests.engine.grading.files import workbook

FEES = (
    "invoice,client,due,fee\n"
    "A-101,Müller & Söhne,2024-03-15,1234.50\n"
    'A-102,"Roux, Fils",2024-01-02,7.25\n'
    "A-103,Ash Ltd,2024-11-30,-19000.00\n"
    "A-104,Birch Ltd,2024-05-06,310.10\n"
)
FEE_COLUMNS = [
    {"name": "invoice", "key": True},
    {"name": "client"},
    {"name": "due", "type": "date"},
    {"name": "fee", "type": "number", "tolerance": {"absolute": 0.01}},
]
FEE_TABLE = {"kind": "table", "file": "fees.csv", "columns": FEE_COLUMNS}
SUMMARY = {
    "total": 1551.85,
    "approved": True,
    "lines": [{"id": "a7", "price": 2.5}, {"id": "b9", "price": 40.75}],
}
MEMO = "# Memo\n\nThe fees come to $1,551.85. We advise settling with Birch Ltd by March.\n"
DOUBLER = b"import sys\nprint(2 * float(sys.stdin.read()))\n"
TOUR_LENGTH = b"""\
stops = [int(word) for word in open("tour.txt").read().split()]
assert sorted(stops) == [3, 14, 27, 58]
print(sum(abs(a - b) for a, b in zip(stops, stops[1:])))
"""
CORNERS = [(x, y, z) for x in (0, 10) for y in (0, 10) for z in (0, 10)]
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def chart(heights=(20, 45, 30), size=(96, 64), image_format="PNG", **options):
    image = Image.new("RGB", (96, 64), "white")
    for index, height in enumerate(heights):
        ImageDraw.Draw(image).rectangle([10 + 28 * index, 60 - height, 28 + 28 * index, 60], "navy")
    out = io.BytesIO()
    image.resize(size, Image.Resampling.NEAREST).save(out, image_format, **options)
    return out.getvalue()


def cube_obj(shift=0.0, sides=SIDES):
    points = "".join(f"v {x + shift} {y} {z}\n" for x, y, z in CORNERS)
    return (points + "".join(f"f {' '.join(str(i + 1) for i in s)}\n" for s in sides)).encode()


def cube_stl():
    """Cut along the other diagonals than the OBJ's."""
    triangles = [t for a, b, c, d in SIDES for t in ((b, c, d), (b, d, a))]
    facets = (
        struct.pack("<12fH", 0, 0, 0, *(v for i in t for v in CORNERS[i]), 0) for t in triangles
    )
    return bytes(80) + struct.pack("<I", len(triangles)) + b"".join(facets)


def cube_ply(binary=False, sides=SIDES):
    header = (
        f"ply\nformat {'binary_big_endian' if binary else 'ascii'} 1.0\nelement vertex 8\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(sides)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    if binary:
        rows = [struct.pack(">3f", *c) for c in CORNERS] + [
            struct.pack(">B4i", 4, *s) for s in sides
        ]
        return header.encode() + b"".join(rows)
    rows = [*CORNERS, *((4, *side) for side in sides)]
    return (header + "".join(" ".join(map(str, row)) + "\n" for row in rows)).encode()


def word_file(*paragraphs):
    document, out = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(out)
    return out.getvalue()


def task(reference, inputs=None, **parts):
    files = {
        name: data.encode() if isinstance(data, str) else data for name, data in reference.items()
    }
    variant = VariantSource("base", inputs or {"notes.txt": b"Sample notes.\n"}, files)
    defaults = {"title": "Sample fees", "description": "Work out the fees.", "variants": [variant]}
    return TaskSource(task_id="samples/fees", canary="CANARY-1234", **defaults | parts)


def spec(*checks, **settings):
    return parse_spec({"checks": checks, **settings})


def _number(**settings):
    return {"kind": "number", "file": "total.txt", "tolerance": {"relative": 0.01}, **settings}


GRID = [["invoice", "fee"], ["A-101", 1234.5], ["A-102", 7.25], ["A-103", 310.1]]
JSON_FIELDS = [
    {"path": "total", "tolerance": {"absolute": 0.05}},
    {"path": "approved"},
    {"path": "lines[].id"},
    {"path": "lines[].price", "tolerance": {"relative": 0.01}},
]
STOPS = "stop,x,y,crates\nDepot,0,0,0\nA,3,4,4\nB,6,8,4\nC,-3,0,5\nD,-1,0,5\n"
ROUTES = "van,sequence,stop\n1,1,A\n1,2,C\n2,1,B\n2,2,D\n"
ROUTE = {"stop": "stop", "group": "van", "order": "sequence", "depot": "Depot", "file": "stops.csv"}
ROUTES_CHECK = {
    "kind": "rules",
    "file": "routes.csv",
    "columns": ["van", "sequence", "stop"],
    "lookups": [{"column": "stop", "file": "stops.csv"}],
    "once": [{"file": "stops.csv", "key": "stop", "column": "stop", "but": "Depot"}],
    "limits": [{"group": "van", "amount": "crates", "limit": "10"}],
    "objective": {"name": "distance", "route": ROUTE | {"columns": "stop, x, y"}, "gap": 0.02},
}
MODEL = [
    ["Sales", 48200],
    ["Margin", 0.17],
    ["Rate", 0.095],
    ["Profit", "=B1*B2"],
    ["Present value", "=B4/B3"],
]
SALES = "shop,amount\nAsh,4\nElm,12\nAsh,5\n"
SUMMER = """\
import csv, sys
totals, rows = {}, csv.DictReader(open(sys.argv[1]))
for row in rows:
    totals[row["shop"]] = totals.get(row["shop"], 0) + int(row["amount"])
csv.writer(open(sys.argv[2], "w")).writerows([("shop", "total"), *sorted(totals.items())])
"""
INPUTS = {"rules": {"stops.csv": STOPS.encode()}, "program": {"sales.csv": SALES.encode()}}
PLOT_COLUMNS = [
    {"name": "plot", "key": True},
    {"name": "area", "type": "number", "tolerance": {"absolute": 0.1}},
]
# name: (reference files, checks)
KINDS = {
    "exact": ({"verdict.txt": "Clause 14(b)\n"}, [{"kind": "exact", "file": "verdict.txt"}]),
    "hash": (
        {"key.bin": bytes(range(200))},
        [{"kind": "exact", "file": "key.bin", "compare": "bytes"}],
    ),
    "number": ({"total.txt": "1551.85\n"}, [_number()]),
    "labelled number": ({"total.txt": "Net: 12\nTotal: 1551.85\n"}, [_number(label="Total")]),
    "cell": (
        {"fees.xlsx": workbook(Fees=GRID)},
        [_number(file="fees.xlsx", cell="Fees!B2")],
    ),
    "json": (
        {"summary.json": json.dumps(SUMMARY)},
        [{"kind": "json", "file": "summary.json", "fields": JSON_FIELDS, "match_by": "id"}],
    ),
    "csv": ({"fees.csv": FEES}, [FEE_TABLE]),
    "tsv": (
        {"fees.tsv": "".join(f"{a}\t{b}\n" for a, b in GRID)},
        [{"kind": "table", "file": "fees.tsv", "columns": FEE_COLUMNS[::3], "credit_by": "cell"}],
    ),
    "xlsx": (
        {"fees.xlsx": workbook(Fees=GRID)},
        [{"kind": "table", "file": "fees.xlsx", "columns": FEE_COLUMNS[::3], "ordered": True}],
    ),
    "set": ({"late.txt": "A-101\nA-104\nB-377\n"}, [{"kind": "set", "file": "late.txt"}]),
    "text": (
        {"memo.md": MEMO},
        [
            {
                "kind": "text",
                "file": "memo.md",
                "required": ["1551.85", "Birch"],
                "forbidden": ["sue"],
            }
        ],
    ),
    "docx": (
        {"memo.docx": word_file(MEMO)},
        [{"kind": "text", "file": "memo.docx", "required": ["1551.85"]}],
    ),
    "image": ({"chart.png": chart()}, [{"kind": "image", "file": "chart.png"}]),
    "obj": ({"part.obj": cube_obj()}, [{"kind": "shape", "file": "part.obj", "max_distance": 0.1}]),
    "stl": ({"part.stl": cube_stl()}, [{"kind": "shape", "file": "part.stl", "max_distance": 0.1}]),
    "point cloud": (
        {"scan.ply": cube_ply(sides=[])},
        [{"kind": "shape", "file": "scan.ply", "max_distance": 0.1, "distance": "mean"}],
    ),
    "behaviour": (
        {"double.py": DOUBLER, "cases/a.in": "21", "cases/a.out": "42\n"}
        | {"cases/b.in": "0.35", "cases/b.out": "0.7\n"},
        [
            {
                "kind": "behaviour",
                "file": "double.py",
                "command": "python3 double.py",
                "cases": "cases",
            }
        ],
    ),
    "measure": (
        {"tour.txt": "3 14 27 58\n", "plain.txt": "3 58 14 27\n", "length.py": TOUR_LENGTH},
        [
            {
                "kind": "behaviour",
                "compare": "measure",
                "file": "tour.txt",
                "command": "python3 length.py",
                "tool_files": ["length.py"],
                "scale": {"baseline_file": "plain.txt"},
            }
        ],
    ),
    "question": (
        {"memo.md": MEMO},
        [{"kind": "question", "file": "memo.md", "questions": [{"text": "Is there “settling”?"}]}],
    ),
    "rules": ({"routes.csv": ROUTES}, [ROUTES_CHECK]),
    "metric": (
        {"fees.csv": FEES},
        [
            {
                "kind": "metric",
                "file": "fees.csv",
                "keys": ["invoice"],
                "column": "fee",
                "thresholds": [{"metric": "mae", "value": 50}],
            }
        ],
    ),
    "workbook": (
        {"model.xlsx": workbook(Model=MODEL)},
        [
            {
                "kind": "workbook",
                "file": "model.xlsx",
                "results": [{"label": "Profit", "tolerance": {"relative": 0.01}}],
                "assumptions": ["Sales"],
            }
        ],
    ),
    "facts": (
        {"deck.pptx": deck(["Lease saves £1,240,000.", "We recommend Lease."])},
        [
            {
                "kind": "facts",
                "file": "deck.pptx",
                "figures": [{"value": "£1.24m", "of": "Lease"}],
                "options": ["Lease", "Buy"],
                "choice": "Lease",
            }
        ],
    ),
    "array": (
        {"a.nc": SAMPLES["a.nc"]},
        [
            {
                "kind": "array",
                "file": "a.nc",
                "arrays": [{"name": "depth", "tolerance": {"absolute": 0.01}}],
            }
        ],
    ),
    "geometry": (
        {"a.gpkg": SAMPLES["a.gpkg"]},
        [{"kind": "geometry", "file": "a.gpkg", "max_distance": 1, "columns": PLOT_COLUMNS}],
    ),
    "parquet": (
        {"a.parquet": SAMPLES["a.parquet"]},
        [{"kind": "table", "file": "a.parquet", "columns": PLOT_COLUMNS}],
    ),
    "program": (
        {"sum.py": SUMMER},
        [
            {
                "kind": "program",
                "file": "sum.py",
                "command": "python3 sum.py sales.csv totals.csv",
                "input_files": ["sales.csv"],
                "checks": [{"kind": "table", "file": "totals.csv", "all_columns": {}}],
            }
        ],
    ),
    "scaled": ({"total.txt": "1551.85\n"}, [_number(scale={"baseline": 200})]),
    "composed": (
        {"fees.csv": FEES, "total.txt": "1551.85\n", "memo.md": MEMO, "late.txt": "A-104\nB-377\n"},
        [
            {"kind": "set", "file": "late.txt", "role": "gate"},
            FEE_TABLE | {"weight": 3},
            _number(),
            {"kind": "text", "file": "memo.md", "forbidden": ["sue"], "role": "penalty"},
        ],
    ),
}


def example(name):
    reference, checks = KINDS[name]
    return task(reference, INPUTS.get(name)), spec(*checks)


def searching_judge(request):
    """Stands in for a model: it answers yes if the work has the word that the question quotes."""
    material, question = (message["content"] for message in request["messages"][1:])
    word = question.partition("“")[2].partition("”")[0]
    found = word in material[0].get("text", "")
    reply = {"evidence": word if found else "", "answer": "yes" if found else "no"}
    return {"choices": [{"message": {"role": "assistant", "content": json.dumps(reply)}}]}
