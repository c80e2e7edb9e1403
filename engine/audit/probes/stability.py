"""Does a score depend on the output and the reference, and on nothing else?"""

import time

from engine.audit import causes
from engine.audit.dry_run import Baseline
from engine.audit.prober import Probe, Prober, marks

REPEATS, FEWEST = 12, 2
RESTARTS = 6
SECONDS = 6  # For each kind of repeat. A slow grader gets the fewest.


def probe_repeats(prober: Prober, baseline: Baseline) -> None:
    deadline = time.monotonic() + SECONDS
    for done in range(FEWEST if baseline.grade.model_calls else REPEATS):
        if done >= FEWEST and time.monotonic() > deadline:
            break
        prober.must_repeat(baseline.probe, baseline.grade)


def probe_restarts(prober: Prober, baseline: Baseline) -> None:
    """Probes are forked from one interpreter, so the order of sets changes only in a new one."""
    deadline = time.monotonic() + SECONDS
    for done in range(RESTARTS):
        if done and time.monotonic() > deadline:
            break
        prober.runner.close()
        prober.must_repeat(baseline.probe, baseline.grade)
        for earlier in filter(None, (prober.partial, prober.witness)):
            prober.must_repeat(*earlier)


def probe_reference(prober: Prober, baseline: Baseline) -> None:
    folders = {read.partition("/")[0] for read in baseline.grade.reads}
    if "reference" in folders:
        action = "With the reference removed, the correct output"
        probe = Probe(
            "Removing the reference, which must be an error", script=baseline.probe.script
        )
        grade = prober.run(probe, with_reference=False)
        if grade.score is not None:
            message = (
                f"{action} scores {marks(grade.score)}. The grader should raise an error, "
                "so that a broken task is not taken for the solver's result."
            )
            prober.find(causes.SWALLOWED, "", message, blocking=False, score=grade.score)
    elif not folders & {"input", "software"} and prober.correct and not baseline.grade.model_calls:
        message = (
            "The grader reads neither the input nor the reference. Unless its code holds the "
            "answer, it takes the output's word, and made-up figures will pass."
        )
        prober.find(causes.UNGROUNDED, "", message, blocking=False)
