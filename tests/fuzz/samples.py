"""One small valid file of each kind that people upload, by name."""

import io
import json
import tarfile
import zipfile
from datetime import date

from tests.engine.builder import kinds
from tests.engine.documents.samples import pdf
from tests.engine.exchange.run_folders import probe_runs
from tests.engine.grading.files import workbook
from tests.exchange.trees import task_files
from tests.fuzz.damage import zip_of
from tests.taxonomy.conftest import SAMPLE_RELEASE


def tar_of(files, mode):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, content in files.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue().rstrip(b"\0") + bytes(1024)


def word_file():
    """With no styles, which would be nearly all of it, and take nearly all of the damage."""
    parts = ("[Content_Types].xml", "word/document.xml", "docProps/core.xml")
    with zipfile.ZipFile(io.BytesIO(kinds.word_file("Fees", "They come to 12."))) as whole:
        files = {name: whole.read(name) for name in parts}
    link = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    files["_rels/.rels"] = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{link}" Target="word/document.xml"/></Relationships>'
    )
    return zip_of(files)


FILES = {
    "fees.csv": kinds.FEES.encode(),
    "fees.tsv": kinds.FEES.replace(",", "\t").encode("utf-16"),
    "fees.xlsx": workbook(Fees=[["invoice", "due", "fee"], ["A-101", date(2024, 3, 15), 12.5]]),
    "summary.json": json.dumps(kinds.SUMMARY).encode(),
    "lines.jsonl": b'{"id": "a7", "price": 2.5}\n{"id": "b9", "price": 40.75}\n',
    "total.txt": b"Total: 1,551.85 EUR\n",
    "memo.md": kinds.MEMO.encode(),
    "memo.html": b"<html><script>x</script><p>The fees come to &euro;12.</p></html>",
    "memo.docx": word_file(),
    "memo.pdf": pdf("The fees come to 12.", author="Sample Author").read(),
}
IMAGES = {
    f"chart.{kind.lower()}": kinds.chart(size=(24, 16), image_format=kind)
    for kind in ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")
}
SHAPES = {
    "cube.obj": kinds.cube_obj(),
    "cube.stl": kinds.cube_stl(),
    "cube.ply": kinds.cube_ply(),
    "binary.ply": kinds.cube_ply(binary=True),
}

PLAIN = {"a/one.txt": b"one " * 20, "a/b/twö.txt": b"two"}
ARCHIVES = [
    *(zip_of(PLAIN, kind) for kind in (zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)),
    *(tar_of(PLAIN, mode) for mode in ("w", "w:gz", "w:bz2", "w:xz")),
]
TREE = task_files(
    software=["Any spreadsheet"],
    inputFiles=[{"name": "ledger.csv", "description": "The ledger"}],
    variants=["base"],
    tags=["fees"],
    vm={"snapshot": "cpu-free-ubuntu", "timeout": 60, "vcpus": 2, "memory_gb": 4},
) | {
    "tasks/legal/fees/helper.py": b"from tasks.shared.sums import total\nfrom . import main\n",
    "tasks/shared/sums.py": b"import tasks.shared.other\n",
    "tasks/published_tasks.json": b'{"published": {"legal/fees": {"variants": ["base"]}}}',
    "selected_tasks/full/near.txt": b"legal/fees  # a comment\n",
}
RUNS = probe_runs("a" * 64, correct={"usage": {"total_cost_usd": 0.5, "total_input_tokens": 9}})
ONET = {name: "\r\n".join(lines).encode() for name, lines in SAMPLE_RELEASE.items()}
INVITEES = [
    ["Email", "Name", "Affiliation", "Roles", "Subfields"],
    ["one@example.org", "Sample Expert 1", "Sample Institute", "expert; reviewer", "6.1"],
    ["two@example.org", "Sample Expert 2", "", "", "6.1; 6.2"],
]
