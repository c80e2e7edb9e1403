"""The limits and thresholds that a prompt states: "at most 100 crates", "F1 of 0.8 or better"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from engine.prompts.precision import COUNTS, SETTLES, count
from engine.shapes.figures import figures

DIRECTIONS = [
    (
        1,
        r"at most|(?:no|not|never|n't|nobody|no one)(?: \w+){0,5} (?:more|longer|higher"
        r"|greater) than|up to"
        r"|(?:not|never|n't|cannot)(?: \w+)? (?:exceed|go (?:over|above))"
        r"|(?<!not )(?<!no )(?:below|under|less than)"
        r"|max(?:imum)?|<=?|≤|limit|budget|cap(?:ped)?|capacity|holds?|within|no worse than",
        r"or (?:fewer|less|under|lower|below)|at (?:the )?most|max",
    ),
    (
        -1,
        r"at least|(?:no|not|never)(?: \w+){0,4} (?:less|fewer|lower) than|above|over|exceeds?"
        r"|beats?|reach(?:es)?"
        r"|more than|min(?:imum)?|>=?|≥",
        r"or (?:more|better|higher|above|over)|at least",
    ),
]
METRIC = re.compile(
    r"\b(?:(?P<balanced_accuracy>balanced[ -]accuracy)|(?P<accuracy>accuracy(?! of (?:±|\+"
    r"|within)))"
    r"|(?P<precision>(?<!average )(?<!double )(?<!single )(?<!full )precision(?! of \d+ ))"
    r"|(?P<recall>recall)"
    r"|(?P<f1>f1|f-(?:score|measure))|(?P<auc>(?<!pr[ -])(?:au?roc|auc)|area under the roc)"
    r"|(?P<rmse>rmse|root[ -]mean[ -]squared?)|(?P<mape>mape|mean absolute percent(?:age)? error)"
    r"|(?P<mae>mae|mean absolute error)|(?P<rank_correlation>spearman|rank correlation)"
    r"|(?P<correlation>pearson|(?<!rank )(?<!spearman )(?<!spearman's )correlation)|(?P<ndcg>ndcg)"
    r"|(?P<r2>r²|r\^?2|r[ -]squared)|(?P<psnr>psnr)|(?P<ssim>ssim)|(?P<dice>dice)|(?P<iou>iou"
    r"|jaccard|intersection[ -]over[ -]union))\b",
    re.IGNORECASE,
)
DEMAND = re.compile(r"(?i)\b(?:must|need|accept|pass|target|want|hit|reach|requir|threshold|bar)")


@dataclass(frozen=True)
class Limit:
    value: float
    is_upper: bool
    sentence: str


def limits(sentences: Iterable[str], *, or_bare: bool = False) -> list[Limit]:
    """Each "at most 100" and "5 or more". With `or_bare`, a large figure alone may be a ceiling."""
    found = []
    for sentence in sentences:
        text = re.sub(rf"(?i)\b({'|'.join(COUNTS)})\b", lambda word: str(count(word[1])), sentence)
        for figure in figures(text):
            before, after = text[: figure.start][-45:], text[figure.end :][:25]
            is_bare = or_bare and figure.value > 100 and not figure.is_year
            if figure.value and (is_upper := _direction(before, after) or is_bare):
                found.append(Limit(float(figure.value), is_upper > 0, sentence))
    return found


def _direction(before: str, after: str) -> int:
    """1 for an upper bound, -1 for a lower one, and 0 for none."""
    for sign, leads, trails in DIRECTIONS:
        if re.search(
            rf"(?:{leads})(?: (?:of|is|be|to|at|a|an))*:? *\**$", before, re.I
        ) or re.match(rf"\** ?(?:\S+ )?(?:{trails})", after, re.I):
            return sign
    return 0


def most(sentences: Iterable[str], things: str) -> int:
    """The stated limit on slides or words, or 0."""
    for bound in limits(sentences):
        spelled = "|".join(
            [f"{bound.value:g}", *(w for w, n in COUNTS.items() if n == bound.value)]
        )
        if bound.is_upper and re.search(rf"(?i)\b(?:{spelled})[ -](?:{things})", bound.sentence):
            return int(bound.value)
    return 0


def thresholds(sentences: Iterable[str]) -> dict[str, float]:
    """Each metric that is held to a figure. A share is between 0 and 1."""
    found: dict[str, float] = {}
    for text, following in pairwise([*sentences, ""]):
        # "I will compute the RMSE. Up to 2.5 is good enough."
        if not any(figures(text)) and SETTLES.search(following) and not METRIC.search(following):
            text = f"{text} {following}"
        text = re.sub(r"(?i)(?<=ndcg) ?(?:@|at) ?\d+", "", text)
        names = [(m.start(), m.end(), m.lastgroup or "") for m in METRIC.finditer(text)]
        stated = [
            f
            for f in figures(text)
            if not f.is_year
            and (_direction(text[: f.start][-45:], text[f.end :]) or f.is_percent or "." in f.text)
        ]
        for start, end, metric in names:
            is_share = metric not in ("rmse", "mae", "psnr")
            fitting = [
                f
                for f in stated
                if not is_share or f.is_percent or abs(f.value) <= 1 or metric == "mape"
            ]
            # "80% recall" has it just before, and "recall of at least 0.8" somewhere after.
            before = [f for f in fitting if 0 <= start - f.end <= 2]
            after = [f for f in fitting if f.start >= end]
            bounded = [f for f in after if _direction(text[: f.start][-45:], text[f.end :])]
            is_demand = DEMAND.search(text) or metric not in (
                "precision",
                "accuracy",
                "correlation",
                "r2",
            )
            if near := before or bounded or after * bool(is_demand):
                value = float(near[0].value)
                found.setdefault(metric, value / 100 if metric == "mape" and value > 1 else value)
    return found
