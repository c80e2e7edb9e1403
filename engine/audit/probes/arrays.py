"""Damage to an array as a whole, for one that is too large to damage value by value."""

from typing import Any

from engine import formats
from engine.audit import causes
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe, marks
from engine.shapes.arrays import Arrays

MARGIN = 0.1


def probe_array(file: OutputFile, shape: Arrays) -> bool:
    """Of several, the largest is the result. Returns whether there was one to damage."""
    import numpy as np

    numeric = {name: held for name, held in shape.arrays.items() if held.dtype.kind in "iufb"}
    name = max(numeric, key=lambda name: numeric[name].size, default="")
    if not numeric or (values := numeric[name]).size < 2 or values.min() == values.max():
        return False
    prober, where = file.prober, f"`{name}` in {file.name}" if name else file.name

    def holding(action: str, changed: Any) -> Probe:
        array = np.broadcast_to(changed, values.shape).astype(values.dtype)
        edited = shape._replace(arrays={**shape.arrays, name: array})
        return file.holding(f"{action} {where}", formats.write(edited, file.name, file.content))

    shuffled = np.random.default_rng(0).permutation(values.ravel()).reshape(values.shape)
    half = np.concatenate([values[: len(values) // 2], shuffled[len(values) // 2 :]])
    is_sure = not file.many_answers
    for cause, action, changed, blocking in (
        (causes.NO_SKILL, "Giving zero for every value of", 0, True),
        (causes.NO_SKILL, "Giving the mean for every value of", np.nanmean(values), True),
        (causes.LOOSE, "Shuffling the values of", shuffled, is_sure),
        (causes.PART, "Shuffling the second half of", half, is_sure and not file.slack),
    ):
        if not prober.must_lose(cause, file.name, holding(action, changed), blocking=blocking):
            break
    if values.dtype.kind == "f":
        wrong = prober.grade(holding("Moving every value far off in", abs(values) * 9 + 99))
        grade = prober.grade(probe := holding("Writing NaN for every value of", np.nan))
        if (grade.score or 0) > (wrong.score or 0) + MARGIN:
            message = f"{probe.action} scores {marks(grade.score)}, more than wrong numbers do."
            prober.confirm(causes.NOT_A_VALUE, file.name, message, probe, grade, blocking=True)
    return True
