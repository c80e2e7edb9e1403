"""Which of some named options a document recommends. It reads English."""

import re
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
    r"|let's|ought)",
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
OWN_VERB = re.compile(r"\b(?:and|then) (?!the\b|also\b|option\b)\w+", re.IGNORECASE)
ASSERTS = re.compile(
    r"(?:\b(?:is|are|was|were|remains?)(?: (?:now|\w+ly|therefore))?|:) \W?$", re.I
)
HEADING = re.compile(r"\b(?:recommendation|decision|conclusion|verdict|advice|our call)", re.I)
DOUBTS = re.compile(
    r"\?|\b(?:if|whether|either|unless|between|would|might)\b(?! (?:recommend|advise|suggest"
    r"|choose|go))",
    re.I,
)


def sentences_of(text: str) -> list[str]:
    return [" ".join(part.split()) for part in SENTENCE_END.split(text) if part.strip()]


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
    urged: set[str] = set()
    praised: set[str] = set()
    asserted: set[str] = set()
    denied: set[str] = set()
    is_under_heading = False
    for block in document.blocks:
        lines = [" ".join(row) for row in block.rows if len(row) == 2] or sentences_of(block.text)
        for sentence in lines:
            named = [option for option in options if mentions(option).search(sentence)]
            for clause in CLAUSE_END.split(sentence) if named else ():
                is_bare = (
                    len(clause.split()) <= 4
                    and sentence is lines[-1]
                    and block is document.blocks[-1]
                )
                urges = URGES.search(clause) or is_under_heading or is_bare
                found = [(o, m) for o in named if (m := mentions(o).search(clause))]
                kept = [(o, m) for o, m in found if not SET_ASIDE.search(clause[: m.start()])]
                # In "Lease, not Buy" the denial has found its object.
                rest = clause
                for _, match in set(found) - set(kept):
                    rest = rest.replace(SET_ASIDE.search(clause[: match.start()])[0], " ")  # type: ignore[index]
                if not found or DOUBTS.search(clause) or (len(kept) > 1 and " or " in clause):
                    continue
                # An option may itself be called "reject".
                for option in named:
                    rest = mentions(option).sub(" ", rest)
                # In "ship Express and retire Classic" the second has a verb of its own.
                kept.sort(key=lambda pair: pair[1].start())
                if len(kept) > 1 and OWN_VERB.search(clause[kept[0][1].end() : kept[1][1].start()]):
                    kept = kept[:1]
                if DENIES.search(rest):
                    denied.update(option for option, _ in kept if urges)
                elif urges or PRAISES.search(clause):
                    (urged if urges else praised).update(option for option, _ in kept)
                else:
                    asserted.update(o for o, m in kept if ASSERTS.search(clause[: m.start()]))
                is_under_heading = False
            is_heading = len(sentence.split()) <= 4 and bool(HEADING.search(sentence))
            is_under_heading = not named and (
                is_heading or (is_under_heading and "#" not in block.marker)
            )
    return (urged or praised or asserted) - denied
