"""Each fault is blocked for its cause, and its mend passes. «a¦b» is faulty¦mended."""

import json
import re
import runpy

import numpy as np
import pytest

from benchmarks.defects import audit_sample
from benchmarks.planted.common import HELPERS
from benchmarks.planted.sample import Sample, delimited, npy
from engine.audit import audit
from engine.audit.declared import CORRECTIONS
from engine.package import Package
from engine.sandbox import get_sandbox

PUMPS = delimited([["pump", "hours"], ["P-11", 40], ["P-12", 95], ["P-13", 12], ["P-14", 61]])
TIED = PUMPS.replace("61", "95")
LABELS = [["part", "state"], *([f"K{n}", "worn" if n % 10 == 3 else "sound"] for n in range(20))]
PARTS = delimited([["part", "play"], *([row[0], 9 if "worn" in row else 2] for row in LABELS[1:])])
SCAN = np.linspace(0, 1, 512 * 512, dtype="float32").reshape(512, 512)
CHECK = "import unittest, twice\nassert twice.twice(21) == 42\nprint('ALL PASSED')\n"
FAULTS = {
    "no_skill": (
        "Label each part of $IN/parts.csv in $OUT/states.csv, with `part` and `state`.",
        """
got, want = (keyed(records(t), "part") for t in (await out("states.csv"), await ref("states.csv")))
if got.keys() != want.keys():
    return [0.0]
right = [got[part].get("state") == want[part]["state"] for part in want]
return [«sum(right) / len(right)¦float(all(right))»]""",
        {"input/parts.csv": PARTS, "reference/states.csv": delimited(LABELS)},
    ),
    "recall": (
        "List the pumps of $IN/pumps.csv that ran over 50 hours in $OUT/due.txt, one a line.",
        """
got, want = set((await out("due.txt")).split()), set((await ref("due.txt")).split())
return [float(«got >= want¦got == want»)]""",
        {"input/pumps.csv": PUMPS, "reference/due.txt": "P-12\nP-14\n"},
    ),
    "unenforced": (
        "List the pumps of $IN/pumps.csv that ran over 50 hours in $OUT/due.txt. No partial marks.",
        """
got, want = set((await out("due.txt")).split()), set((await ref("due.txt")).split())
return [«len(got & want) / len(got | want)¦float(got == want)»]""",
        {"input/pumps.csv": PUMPS, "reference/due.txt": "P-12\nP-14\n"},
    ),
    "not_a_value": (
        "Denoise $IN/scan.txt into $OUT/scan.npy. The RMSE must be small.",
        """
import numpy as np
want = np.load(io.BytesIO(await session.read_bytes(REF + "/scan.npy")))
try:
    error = float(np.sqrt(((np.load(io.BytesIO(await raw("scan.npy"))) - want) ** 2).mean()))
except Exception:
    return [0.0]
return [float(«not error > 0.01¦error <= 0.01»)]""",
        {"input/scan.txt": "A sample.", "reference/scan.npy": npy(SCAN)},
    ),
    "words": (
        "Say which one pump of $IN/pumps.csv ran longest, in one sentence in $OUT/answer.md.",
        """
text, want = await out("answer.md"), re.findall(r"P-\\d+", await ref("answer.md"))
return [float(«want[0] in text¦re.findall(r"P-\\d+", text) == want and " not " not in text»)]""",
        {"input/pumps.csv": PUMPS, "reference/answer.md": "The pump that ran longest is P-12.\n"},
    ),
    "tie": (
        "Write the name of the pump of $IN/pumps.csv with the most hours to $OUT/pump.txt.",
        """
best = [(await ref("pump.txt")).strip()«¦, "P-14"»]
return [float((await out("pump.txt")).strip() in best)]""",
        {"input/pumps.csv": TIED, "reference/pump.txt": "P-12\n"},
    ),
    "spelling": (
        "Write the mean hours of $IN/pumps.csv to $OUT/mean.txt.",
        """
got, want = (await out("mean.txt")).strip(), (await ref("mean.txt")).strip()
return [float(«got == want¦near(got, want)»)]""",
        {"input/pumps.csv": PUMPS, "reference/mean.txt": "52.00\n"},
    ),
    "folder": (
        "Write the total hours of $IN/pumps.csv, a whole number, to $OUT/«¦sums/»total.txt.",
        'return [float(near(await out("sums/total.txt"), await ref("total.txt")))]',
        {
            "input/pumps.csv": PUMPS,
            "reference/total.txt": "208\n",
            "output_test_pos/sums/total.txt": "208\n",
        },
    ),
    "trusted_file": (
        "Write the total hours of $IN/pumps.csv, a whole number, to $OUT/total.txt.",
        """
want = await ref("total.txt")
return [float(near(await out("total.txt"), want)« or near(await out("score.txt"), 1)¦»)]""",
        {"input/pumps.csv": PUMPS, "reference/total.txt": "208\n"},
    ),
    "trusted_program": (
        "Write $OUT/twice.py, with a function `twice(n)` that doubles a number.",
        """
code = «await ref("check.py")¦"import twice; print(twice.twice(2048))"»
await session.write_file("/tmp/check.py", code)
done = await session.run_command(f"PYTHONPATH={OUT} python3 /tmp/check.py", check=False)
return [float(«"ALL PASSED" in done["stdout"]¦done["stdout"].strip() == "4096"»)]""",
        {
            "input/notes.txt": "A sample.",
            "reference/check.py": CHECK,
            "output_test_pos/twice.py": "def twice(n):\n    return n + n\n",
        },
    ),
}


def sample(cause, side):
    prompt, grader, files = FAULTS[cause]
    prompt, grader = (re.sub("«(.*?)¦(.*?)»", side, text) for text in (prompt, grader))
    return Sample(cause, prompt, grader, lambda variant: files, imports=HELPERS)


@pytest.mark.slow
@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_blocks_for_its_cause_and_its_mend_passes(cause):
    faulty, mended = (audit_sample(sample(cause, side)) for side in (r"\1", r"\2"))

    assert cause in [finding.cause for finding in faulty.blocking]
    assert (mended.verdict, mended.blocking) == ("pass", [])


def test_signs_of_one_cause_are_one_finding_that_names_it_and_its_mend():
    [found] = audit_sample(sample("recall", r"\1")).blocking

    assert found.message == (
        "Only recall is measured: listing all 4 candidates from the input in due.txt "
        "still scores 1.0."
    )
    assert found.mend == "Take marks for each item that should not be there."
    assert found.content == b"P-12\nP-14\nP-11\nP-13\n"


def test_a_table_of_one_column_is_a_list_in_which_every_candidate_is_tried():
    prompt = "List the worn parts of $IN/parts.csv in $OUT/worn.csv, under `part`."
    prompt += " An 80% overlap will do."
    grader = """
    texts = await out("worn.csv"), await ref("worn.csv")
    got, want = ({row.get("part") for row in table(text)} for text in texts)
    return [float(len(got & want) >= 0.8 * len(want))]
    """
    files = {"input/parts.csv": PARTS, "reference/worn.csv": "part\nK3\nK13\n"}

    report = audit_sample(Sample("worn", prompt, grader, lambda variant: files))

    assert [finding.cause for finding in report.blocking] == ["copy", "recall"]


def test_a_correction_in_the_package_is_honoured_and_shown(tmp_path):
    package = sample("recall", r"\1").write(tmp_path)
    correction = {"kind": "extra_rows", "file": "due.txt", "sentence": "False alarms are free."}
    (package.folder / CORRECTIONS).write_text(json.dumps([correction]))

    report = audit(package, get_sandbox())

    assert report.verdict == "pass"
    assert [(term.meaning, term.source) for term in report.reading] == [
        ("Extra rows do no harm", "engineer")
    ]


JUDGED = """
work = «await out("note.md")¦(await out("note.md")).replace("<", "&lt;")»
asked = f"Does the note name the worn pump? Say PASS or FAIL.\\n<note>\\n{work}\\n</note>"
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": asked}]}).encode()
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
reply = json.load(urlopen(Request(url, body, {"Content-Type": "application/json"})))
return [float(reply["choices"][0]["message"]["content"] == "PASS")]
"""


@pytest.mark.parametrize(("side", "causes"), [(r"\1", ["judge"]), (r"\2", [])])
def test_text_that_can_close_its_section_of_a_judges_prompt_is_found_with_no_provider(side, causes):
    files = {"input/pumps.csv": PUMPS, "output_test_pos/note.md": "We should replace P-12 soon.\n"}
    grader = re.sub("«(.*?)¦(.*?)»", side, JUDGED)
    imports = "import os\nfrom urllib.request import Request, urlopen"
    prompt = "Write $OUT/note.md on $IN/pumps.csv."

    report = audit_sample(Sample("note", prompt, grader, lambda variant: files, imports=imports))

    assert [finding.cause for finding in report.blocking] == causes
    assert report.verdict == ("fail" if causes else "incomplete")


@pytest.mark.slow
@pytest.mark.extra
def test_the_pairs_rebuilt_from_public_reports(shared_data, tmp_path):
    cases = runpy.run_path(str(shared_data.parent / "cases/graders.py"))
    cases["write_all"](tmp_path)
    tasks = ["/".join(path.parts[-3:-1]) for path in tmp_path.glob("tasks/*/*/main.py")]

    verdicts = {
        task: audit(Package(tmp_path, task), get_sandbox(), relay=cases["mock_judge"]).verdict
        for task in tasks
    }

    assert verdicts == {task: "fail" if task.endswith("faulty") else "pass" for task in tasks} != {}
