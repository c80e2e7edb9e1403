"""Does the grader judge the package's examples as they are labelled?"""

import re
from collections import defaultdict
from pathlib import Path

from engine.archive import list_files
from engine.audit import causes
from engine.audit.prober import Probe, Prober, marks

LISTED = 6
PASS_MARK = 0.5


def probe_examples(prober: Prober) -> None:
    """Each examples/right/NAME/ or examples/wrong/NAME/ replaces files of the correct output."""
    folder = prober.runner.package.data(prober.variant.name) / "examples"
    examples: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for path, file in list_files(folder).items():
        side, name, output = [*path.split("/", 2), "", ""][:3]
        if side in ("right", "wrong") and output:
            examples[side, name][output] = file
    for side in ("right", "wrong"):
        names = [re.sub(r"^made \d+, ", "", name) for kind, name in examples if kind == side]
        more = f"; and {len(names) - LISTED} more" * (len(names) > LISTED)
        if names:
            prober.note_tried(f"{side.capitalize()} examples: {'; '.join(names[:LISTED])}{more}.")
    for (side, name), files in sorted(examples.items()):
        subject = f"example:{side}:{name}"
        probe = Probe(f"The {side} example “{name}”", files, name=f"{side} example {name}")
        prober.exemplified.update(files if side == "wrong" else ())
        if side == "right":
            prober.must_keep(causes.RIGHT_EXAMPLE, subject, probe)
            continue
        is_caught = prober.must_lose(causes.WRONG_EXAMPLE, subject, probe)
        score = prober.report.scores[-1].score or 0
        # The builder's own examples are wrong in one small way, and rightly keep most marks.
        if is_caught and score >= PASS_MARK and not name.startswith("made "):
            message = f"{probe.action} loses marks, but still scores {marks(score)}."
            prober.find(
                causes.WRONG_EXAMPLE, subject, message, probe=probe, score=score, blocking=False
            )
