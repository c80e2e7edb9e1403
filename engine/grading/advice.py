"""Which of some named options a document recommends. It reads English."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from engine.shapes.documents import Document

SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z“\"*])|\n(?=\s*[A-Z•*-])")
CLAUSE_END = re.compile(
    r";|\s[-–—]\s|,? \b(?:but|while|whereas|because|since|although|though|which|so|given)\b"
    r"|, (?:and|as|with|at|it)\b| and (?=(?:\w+ ){0,3}(?:not|reject|drop|declin|shelv|recommend"
    r"|should))",
    re.IGNORECASE,
)
URGES = re.compile(
    r"\b(?:recommend|advi[sc]e|propos(?:e\b|al is)|approv|should|choose|choice|chosen|select|award"
    r"|go(?:ing)? (?:with|for|ahead)|proceed|opt for|prefer|urge|suggest|endors|adopt|decision"
    r"|verdict"
    r"|conclu(?:sion|de)|roll(?:ing)? out|ship|launch|switch to|pick|favou?r|we (?:will|must)"
    r"|let's|ought|our call|to (?:accept|take|back)\b)",
    re.IGNORECASE,
)
PRAISES = re.compile(r"\b(?:best|better|winner|wins|right (?:one|option|call)|way to go)\b", re.I)
DENIES = re.compile(
    r"\b(?:not(?! only)|never|cannot|no longer|reject\w*|declin\w+|rul\w+ out|drop\w*|avoid\w*"
    r"|abandon\w*"
    r"|shelv\w+|dismiss\w*|(?:recommend|advi[sc]e)\w* against|neither)\b|n't\b",
    re.IGNORECASE,
)
SET_ASIDE = re.compile(
    r"\b(?:rather than|instead of|over|than|not|against|versus|vs\.?|compared (?:with|to)|ahead of"
    r"|in (?:place|preference) (?:of|to)|from|replac\w+|away from)(?: \S+){0,2}\s*$",
    re.IGNORECASE,
)
JOINED = re.compile(r"[\s,]*(?:(?:and|or|&|as well as) )?(?:(?:the|also) )?", re.IGNORECASE)
ASSERTS = re.compile(
    r"(?:\b(?:is|are|was|were|remains?)(?: (?:now|\w+ly|therefore))?|:) \W?$", re.I
)
DESCRIBES = re.compile(r"\d\d|\b(?:is|are|was|were|has|costs?)\b")
HEADING = re.compile(r"\b(?:recommendation|decision|conclusion|verdict|advice|our call)", re.I)
DOUBTS = re.compile(
    r"\?|\b(?:if|whether|either|unless|between|would|might)\b(?! (?:recommend|advise|suggest"
    r"|choose|go))",
    re.I,
)


def sentences_of(text: str) -> list[str]:
    return [
        " ".join(part.split())
        for part in SENTENCE_END.split(text.replace("**", ""))
        if part.strip()
    ]


@cache
def mentions(option: str) -> re.Pattern[str]:
    """`Automate | robots` matches either, and "automating" too. "Option A" is not "option, a"."""
    forms = []
    for name in filter(None, map(str.strip, option.split("|"))):
        words = [
            w if len(w) > 1 else f"(?-i:{w})" for w in map(re.escape, re.findall(r"[^\W_]+", name))
        ]
        if len(name) > 3 and name[-4:].isalpha():
            words[-1] = words[-1].removesuffix("e") + r"(?:e|es|ed|s|ing|ion)?"
        forms.append(r"[\W_]{1,3}".join(words))
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(forms)})(?![^\W_])", re.IGNORECASE)


def advised(document: Document, options: list[str]) -> set[str]:
    """Those that it urges and does not also deny; or else calls the best; or else asserts."""
    said: dict[str, set[str]] = defaultdict(set)
    for sentence, is_verdict in _sentences(document, options):
        for clause in CLAUSE_END.split(sentence):
            stance, subjects = _stance(clause, options, is_verdict)
            said[stance].update(subjects)
            is_verdict = is_verdict and not subjects
    return (said["urged"] or said["praised"] or said["asserted"]) - said["denied"]


def _sentences(document: Document, options: list[str]) -> Iterator[tuple[str, bool]]:
    """Those that name an option, and whether its place makes each a verdict.

    The first under a heading such as "Recommendation" is one, and so are a few words at the end.
    """
    is_under_heading = False
    for block in document.blocks:
        lines = [" ".join(row) for row in block.rows if len(row) == 2] or sentences_of(block.text)
        for sentence in lines:
            is_short = len(sentence.split()) <= 4
            if any(mentions(option).search(sentence) for option in options):
                is_last = sentence is lines[-1] and block is document.blocks[-1] and not block.rows
                closes = is_last and is_short and not DESCRIBES.search(sentence)
                yield sentence, is_under_heading or closes
                is_under_heading = False
            elif is_short or "#" in block.marker:
                is_under_heading = is_short and bool(HEADING.search(sentence))


def _stance(clause: str, options: list[str], is_verdict: bool) -> tuple[str, list[str]]:
    """What a clause does, and to which options."""
    found = sorted(
        (m.span(), option) for option in options if (m := mentions(option).search(clause))
    )
    kept, rest = [], clause
    for span, option in found:
        # In "Lease, not Buy" the denial has found its object. And an option may be called "reject".
        aside = SET_ASIDE.search(clause[: span[0]])
        rest = mentions(option).sub(" ", rest.replace(aside[0], " ") if aside else rest)
        kept += [] if aside else [(span, option)]
    if not kept or DOUBTS.search(clause):
        return "", []
    cue = URGES.search(clause) or PRAISES.search(clause)
    # It speaks of the first option after its verb, or else the last before, and those joined to it.
    after = [at for at, (span, _) in enumerate(kept) if not cue or span[0] >= cue.start()]
    first = last = after[0] if after else len(kept) - 1
    while first and JOINED.fullmatch(clause[kept[first - 1][0][1] : kept[first][0][0]]):
        first -= 1
    while last + 1 < len(kept) and JOINED.fullmatch(
        clause[kept[last][0][1] : kept[last + 1][0][0]]
    ):
        last += 1
    subjects, urges = (
        [option for _, option in kept[first : last + 1]],
        is_verdict or URGES.search(clause),
    )
    if len(subjects) > 1 and " or " in clause:
        return "", []
    if DENIES.search(rest):
        return "denied" if urges else "", subjects
    if urges or cue:
        return "urged" if urges else "praised", subjects
    return "asserted" if ASSERTS.search(clause[: kept[first][0][0]]) else "", subjects
