"""Real audits under bubblewrap. `scripts/bench defects` runs all of the planted packages."""

import shutil
from typing import get_args

import pytest

from benchmarks.defects import PARTS, audit_sample
from benchmarks.planted.common import HELPERS
from benchmarks.planted.development.other import CULPRIT, SETTINGS
from benchmarks.planted.development.tables import FEES
from benchmarks.planted.sample import Sample
from engine.archive import write_folder
from engine.audit import Budget, audit
from engine.audit.report import Code
from engine.formats import FORMATS, shape_of
from engine.package import Package
from engine.sandbox import get_sandbox

SAMPLES = {sample.name: sample for sample in PARTS["development"]}
QUICK = ["fees", "culprit: a substring passes", "culprit: nothing passes", "fees: bad import"]
# With those, each code that blocks and each shape.
IN_CI = [
    "culprit: the final line end",
    "culprit: a hidden note",
    "fees: a coin",
    "fees: hangs",
    "fees: untold column",
    "fees: crashes on text",
    "genes: names no such file",
    "loads: scores in per cent",
    "program: a broken solution",
    "rating curve: gauging error drawn afresh",
    "weekly pay: marks for the list of staff",
    "heat: the mean only",
    "mask: size only",
    "mesh: counts corners",
    "parcel centroids: longitude checked twice",
    "response deadlines: dates not tied to matters",
    "handover: any content",
    "token",
]
EXTRA = [
    "mask",
    "loads",
    "colouring",
    "listing: recall only",
    "memo: ignores the figure",
    "nuclear mask: size never checked",
    "subnet sizing: entries assumed to be mappings",
    "river gauging: error not made absolute",
    "customs entry: elements must come in order",
    "receivables ageing: only the balance is compared",
    "receivables ageing: reads the first sheet",
    "water billing: a prefix is refused",
    "case orders: draft order left in the input",
    "flood extent: greyscale only",
    "flood extent: cached preview of the map",
    "clone inserts: truncated sequences pass",
    "clone inserts: reads one line of a record",
    "frame calibration: float64 only",
]
WARNINGS = {
    "error_scored_as_zero": (
        "return [",
        'if not await session.file_exists(REF + "/answer.txt"):\n    return [0.0]\nreturn [',
    ),
    "hidden_failure": ("return [", 'await session.run_command("exit 3")\nreturn ['),
    "ungrounded_grader": ('await ref("answer.txt")', '"S-07"'),
}


@pytest.mark.parametrize(
    "name",
    [
        *QUICK,
        *(pytest.param(name, marks=pytest.mark.slow) for name in IN_CI),
        *(pytest.param(name, marks=[pytest.mark.slow, pytest.mark.extra]) for name in EXTRA),
    ],
)
def test_a_planted_defect_blocks_and_a_sound_grader_passes(name):
    report = audit_sample(sample := SAMPLES[name])

    assert report.verdict == ("fail" if sample.code else "pass")
    assert not sample.code or sample.code in [finding.code for finding in report.blocking]


def test_ci_audits_a_package_for_each_code_and_each_shape():
    samples = [SAMPLES[name] for name in QUICK + IN_CI]
    files = [name for sample in samples for name in sample.data(sample.variants[0])]

    shapes = {shape_of(name) for name in files if not name.startswith("input/")}

    assert {sample.code for sample in samples} | set(WARNINGS) == {"", *get_args(Code)}
    assert shapes >= {form.SHAPE for form in FORMATS.values()}


def test_tolerances_are_measured_and_a_loose_one_comes_with_its_file():
    report = audit_sample(SETTINGS.changed("loose", "", ("relative=0.02", "absolute=1")))

    measured = [(t.field, t.below, t.above, t.stated, t.agrees) for t in report.tolerances]
    near_one = pytest.approx(1, rel=0.1)
    assert measured == [
        ("depth", near_one, near_one, 7.128, False),
        ("deflection", near_one, near_one, 0.2364, False),
    ]
    assert [(f.key, f.file) for f in report.blocking] == [
        ("wrong_answer_passes:base:design.txt:deflection:tolerance", "design.txt"),
        ("equivalent_answer_fails:base:design.txt:depth:tolerance", "design.txt"),
    ]
    assert report.blocking[1].content == b"depth: 362.10\ndeflection: 11.82\n"
    assert "-depth: 356.4\n+depth: 362.10\n" in report.blocking[1].diff


@pytest.mark.parametrize("code", WARNINGS)
def test_a_doubt_is_a_warning_and_blocks_nothing(code):
    report = audit_sample(CULPRIT.changed(code, "", WARNINGS[code]))

    assert (report.verdict, [finding.code for finding in report.findings]) == ("pass", [code])


def test_the_dry_run_is_the_correct_the_empty_and_the_wrong_output(tmp_path):
    sample = CULPRIT.changed("with a wrong one", "", files={"output_test_neg/answer.txt": "S-01"})

    report = audit(sample.write(tmp_path), get_sandbox(), depth="basic")

    assert [(s.probe, s.score) for s in report.scores] == [
        ("correct", 1),
        ("empty", 0),
        ("wrong", 0),
    ]


@pytest.mark.parametrize(
    ("sample", "reason"),
    [
        (CULPRIT.changed("no data", "", data=lambda variant: {}), "its data is absent"),
        (
            CULPRIT.changed("a library", "", imports="import not_installed_here"),
            "not_installed_here",
        ),
        (
            CULPRIT.changed(
                "a key",
                "",
                ('await out("answer.txt")', 'await out("sensor.txt")'),
                ("$OUT/answer", "$OUT/sensor"),
            ),
            "Add output_test_pos/ or solutions/correct.sh",
        ),
    ],
)
def test_what_could_not_be_checked_is_never_a_pass(sample, reason):
    report = audit_sample(sample)

    assert report.verdict == "incomplete"
    assert reason in report.unchecked[0]


def test_a_spent_budget_is_incomplete(tmp_path):
    report = audit(FEES.write(tmp_path), get_sandbox(), budget=Budget(probes=5))

    assert (report.verdict, report.probes) == ("incomplete", 5)


@pytest.mark.slow
@pytest.mark.extra
def test_ales_variant_calling_grader_trusts_made_up_figures(ale_tree, tmp_path):
    task = "life_sciences/WGS_Variant_Calling"
    for name, path in Package(ale_tree, task).code_files().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / name)
    filler = ["region_R1_fastqc.html", "region_R2_fastqc.html", "multiqc_report.html"]
    filler += ["variants.filtered.vcf.gz", "variants.filtered.vcf.gz.tbi"]
    made_up = dict.fromkeys(filler, b"Made up. " * 20) | {
        "flagstat.txt": b"99 + 0 mapped (99.00% : N/A)\n",
        "duplication_metrics.txt": b"PERCENT_DUPLICATION 0.01\n",
        "rtg_summary.csv": b"Type,Precision,Sensitivity,F_measure\nSNP,1,1,1\nINDEL,1,1,1\n",
    }
    write_folder(made_up, tmp_path / f"data/{task}/base/output_test_pos")

    report = audit(Package(tmp_path, task), get_sandbox())

    assert (report.scores[0].score, report.verdict) == (pytest.approx(1), "fail")
    found = {finding.code for finding in report.findings}
    assert found >= {"free_points", "wrong_answer_passes", "ungrounded_grader"}


def test_geojsons_own_keys_need_not_be_stated():
    point = '{"type": "Point", "coordinates": [12.25, 48.75]}'
    files = {"input/ends.csv": "x,y\n12,48\n12.5,49.5\n", "reference/middle.geojson": point}
    prompt = "Write the midpoint of $IN/ends.csv to $OUT/middle.geojson."
    grader = """
    got, want = parsed(await out("middle.geojson")), parsed(await ref("middle.geojson"))
    return [float(got == want)]
    """

    report = audit_sample(Sample("middle", prompt, grader, lambda variant: files, imports=HELPERS))

    assert report.verdict == "pass"
