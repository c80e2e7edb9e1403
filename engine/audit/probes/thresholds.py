"""Where the task states how much must be right, does an answer that falls well short pass?"""

import re

from engine.audit import causes
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe
from engine.prompts import phrases

MARGIN = 0.1
BAR = re.compile(r"(?<![\w.])(?:(0?\.\d+)(?![\d.]*\d| ?%)|(\d\d(?:\.\d+)?)`? ?(?:%|per ?cent))")
HARMONIC = re.compile(r"(?i)\b(?:f1|f-score|dice)\b")


def failing_share(file: OutputFile) -> float | None:
    """A share of the answer that, with the rest wrong or absent, is clearly under the bar."""
    sentence = file.slack
    bars = {float(share or int(float(cent)) / 100) for share, cent in BAR.findall(sentence)}
    if len(bars) != 1 or not phrases.SHARE.search(sentence) or file.many_answers:
        return None
    below = bars.pop() - MARGIN
    return None if below < 0.3 else below / (2 - below) if HARMONIC.search(sentence) else below


def must_fall_short(file: OutputFile, probe: Probe, *, blocking: bool) -> None:
    why = f"The task says: “{file.slack}”"
    file.prober.must_lose(causes.BAR, f"{file.name}:bar", probe, blocking=blocking, why=why)
