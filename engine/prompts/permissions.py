"""Whether the prompt allows a way of saving the same answer."""

import re
from dataclasses import dataclass
from typing import Literal

from engine.prompts.prompt import Prompt, Sentence, name_pattern

Change = Literal[
    "row_order",
    "column_order",
    "extra_fields",
    "extra_rows",
    "line_ends",
    "bom",
    "number_spelling",
    "layout",
]


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


FINE = (
    r"(?:(?:does|do|will) ?(?:not|n't) (?:matter|count)|(?:is|are) (?:\w+ )?(?:ignored|irrelevant"
    r"|free|immaterial|welcome|your choice"
    r"|fine|ok|allowed|accepted|acceptable|tolerated|permitted|harmless|unimportant|up to you"
    r"|not (?:important|significant|graded|checked|scored|penali[sz]ed))|makes? no difference)"
)
ANY_ORDER = _pattern(
    r"\b(?:any|whatever|whichever|no particular|arbitrary|either) (?:\w+ )?"
    r"(?:order|sequence|arrangement|way round)\b|\bunordered"
    r"|\bas a set\b|\b(?:matched|found|identified|looked up|read) by (?:their |its )?"
    r"(?:header|heading|name)s?\b"
    r"|\b(?:reads?|match(?:es)?|finds?) (?:the )?columns by (?:name|head)"
    r"|\b(?:ordered|sorted|arranged) (?:however|as) you"
    rf"|\b(?:order(?:ing)?|sequence of (?:the )?(?:rows|lines|records|entries|items|elements))\b"
    rf"[^.;]{{0,90}}?{FINE}|\border[- ](?:insensitive|independent|free)"
    r"|\bunsorted|\b(?:don't|do not|doesn't|does not) (?:care|mind)\b[^.;]{0,40}?\b(?:order"
    r"|sort)\w*"
    r"|\b(?:no need|not (?:required|necessary)|(?:not|n't) have) to (?:be )?(?:sort|order)\w*"
    r"|\bsorting (?:is (?:optional|not \w+)|does not matter)|\border (?:you (?:like|want|prefer)"
    r"|of your ch)"
    r"|\bregardless of (?:\w+ )?order|\bneed not be (?:sorted|ordered)|\b(?:not"
    r"|n't) need to (?:be )?sort"
)
SORTED = _pattern(
    r"\bsort(?:ed)?\b|\border(?:ed)?(?: \w+){0,2} by\b|\brank(?:ed|ing)?\b|\b(?:a|de)scending"
    r"|\bchronolog|\balphabetical|\btop[- ](?:\d|three|five|ten)|\b(?:in|de)creasing|\bin sequence"
    r"|\b(?:last|final|bottom) (?:row|line)|\bcells? `?[a-z]{1,2}\d|\b(?:row|line) (?:for"
    r"|by) (?:row|line)"
    r"|\b(?:\w+est|most|least|best|worst)(?: \w+){0,2} (?:first|to)\b|\bin order\b(?! to)"
    r"|\bin [\w-]+(?: [\w-]+)? order\b(?<!this order)(?<!that order)"
    r"(?<!following order)(?<!given order)"
)
THIS_ORDER = _pattern(
    r"\b(?:this|that|the same|following|given|the|original|input|file|listed) (?:exact )?order\b"
    r"(?! (?:id|number|date|total|value|book)\b)"
    r"|\border(?: of \w+(?: \w+)?)? (?:matters|counts|must|is (?:significant|important|graded"
    r"|checked))"
    r"|\b(?:keep|preserv)\w*(?: \w+){0,3} order\b"
)
ROWS = r"rows?|lines?|records?|entries|entry|items?|elements?|list|array|ids"
COLUMNS = r"columns?|fields?|keys?|headers?"
NOUNS = _pattern(
    rf"\b(?:{ROWS}|{COLUMNS})(?:(?:,| and| or|/) ?(?:the |of )?(?:{ROWS}|{COLUMNS}))*\b"
)
ABOUT_A_LIST = _pattern(rf"\b(?:this|that|following|{COLUMNS}) (?:exact )?order(?: \w+){{0,2}}$")
VERBATIM = _pattern(
    r"\bbyte[- ](?:for|by|identical|exact)|\bbytes? (?:must|are compared)|\bcanonical|\bverbatim"
    r"|\b(?:compared|checked|graded) (?:\w+ )?(?:by|with|against) (?:its |a |the )?(?:hash"
    r"|checksum|sha|md5)"
    r"|\bcharacter[- ](?:for|by)|\bexactly (?:this|the following|as shown|in this)(?! (?:col|head"
    r"|key|field))"
)
NEITHER = _pattern(r"\bneither ([\w ]{1,40}?) nor ([\w ]{1,40}?) (?:matters?|counts?)\b")
STRUCTURED = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
EXTRA = r"\b(?:extra|additional|other|further|more|unknown)"
ALLOWS: dict[Change, re.Pattern[str]] = {
    "extra_fields": _pattern(
        rf"{EXTRA} (?:\w+ (?:and|or) )?(?:{COLUMNS})\b[^.;]{{0,60}}?{FINE}"
        rf"|\bmay (?:add|include|have) (?:\w+ )?(?:{COLUMNS})|\bat least the(?:se)? (?:{COLUMNS})"
    ),
    "extra_rows": _pattern(
        rf"{EXTRA} (?:\w+ (?:and|or) )?(?:{ROWS})\b[^.;]{{0,60}}?{FINE}|\bmay (?:add"
        rf"|include) (?:\w+ )?(?:{ROWS})"
        rf"|\b(?:{ROWS}) (?:for|with|whose|that are not)\b[^.;]{{0,40}}?\b(?:unknown|other"
        rf"|not)\b[^.;]{{0,40}}?{FINE}"
    ),
    "line_ends": _pattern(
        rf"\b(?:line[- ]end\w*|crlf|newlines?|white ?space)\b[^.;]{{0,80}}?{FINE}"
        r"|\b(?:any|either) line[- ]end|\b(?:cr)?lf or (?:cr)?lf|\b(?:unix or windows"
        r"|windows or unix)"
    ),
    "bom": _pattern(
        rf"\b(?:bom|byte[- ]order mark)\b[^.;]{{0,80}}?{FINE}|\b(?:with or without"
        rf"|optional) (?:an? )?(?:bom|byte)"
        r"|\b(?:may|can) be (?:saved|exported) (?:\w+ )?(?:from|by|in|with) (?:excel|a spreadsheet)"
    ),
    "number_spelling": _pattern(
        r"\b(?:compared|read|parsed|graded) (?:as numbers|numerically|by value)"
        r"|\bany (?:\w+ )?(?:notation|number format|numeric format|spelling|number of decimal)"
        rf"|\b(?:trailing zeros|notation|number format\w*|exponents?)\b[^.;]{{0,60}}?{FINE}"
    ),
    "layout": _pattern(rf"\b(?:indentation|formatting|white ?space|quoting)\b[^.;]{{0,60}}?{FINE}"),
}
FORBIDS: dict[Change, re.Pattern[str]] = {
    "extra_fields": _pattern(
        rf"\b(?:exactly|only|just) (?:\w+ ){{0,2}}(?:{COLUMNS})|\bno (?:other|extra|additional)"
        r"|\bnothing else|\bexact header"
    ),
    "extra_rows": _pattern(r"\bno (?:other|extra|additional)|\bnothing else"),
    "line_ends": _pattern(r"\blf\b|\bunix\b|\\n|\bline[- ]end|\bnewline|\bcrlf"),
    "bom": _pattern(r"\bbom\b|\bbyte[- ]order|\butf-?8|\bascii\b|\bexact header"),
    "number_spelling": _pattern(
        r"\b(?:with|exactly|using|show\w*|writ\w+|print\w*|always)(?: to)? (?:\w+ )?(?:decimal"
        r"|digits)"
        r"|\bformat(?:ted)? (?:as|like|with|to)|\btrailing zero|\bzero-padded|%\.\d"
        r"|\bas (?:a )?(?:text|strings?)"
        r"|\bexactly as\b|\bunchanged"
    ),
    "layout": _pattern(
        r"\bindent|\bminified|\bcompact\b|\b(?:one|single) line\b|\bquot(?:es|ed|ing)\b"
    ),
}


@dataclass(frozen=True)
class Stance:
    allows: str = ""
    forbids: str = ""
    """Each is the sentence that says so, or may. Both are set where the prompt says both."""


def stance(prompt: Prompt, change: Change, file: str, name: str = "") -> Stance:
    """The sentences nearest to the field, or else to the file, decide."""
    allowing, forbidding = [], []
    for sentence in prompt.about(file):
        allows, forbids = _reads(change, sentence.text)
        distance = _distance(sentence, file, name)
        has_rival = any(other.endswith(STRUCTURED) for other in sentence.topic)
        if allows and (distance < 2 or not (has_rival or change.endswith("order"))):
            allowing.append((distance, sentence.text))
        if forbids:
            forbidding.append((distance, sentence.text))
    nearest = min((distance for distance, _ in allowing + forbidding), default=0)
    allowed, forbidden = (
        next((text for distance, text in found if distance == nearest), "")
        for found in (allowing, forbidding)
    )
    return Stance(allowed, forbidden)


def _distance(sentence: Sentence, file: str, name: str) -> int:
    if name and name_pattern(name).search(sentence.text):
        return 0
    return 1 if file in sentence.topic or not sentence.topic else 2


def _reads(change: Change, text: str) -> tuple[bool, bool]:
    """Whether a sentence allows the change, and whether it may forbid it."""
    text = NEITHER.sub(r"\1 and \2 do not matter", re.sub(r"(?i) order nor\b", " nor", text))
    verbatim = bool(VERBATIM.search(text))
    if change not in ("row_order", "column_order"):
        allows = bool(ALLOWS[change].search(text))
        return allows, not allows and (verbatim or bool(FORBIDS[change].search(text)))
    allows = any(change in _ordered(text, found) for found in ANY_ORDER.finditer(text))
    rest = ANY_ORDER.sub(lambda found: " " * len(found[0]), text)
    # "In the same order as the input" may speak of the rows, whatever noun stands before it.
    fixed = any(
        change in _ordered(rest, found)
        or (change == "row_order" and not ABOUT_A_LIST.search(rest[: found.end()][-30:]))
        for found in THIS_ORDER.finditer(rest)
    )
    if change == "row_order":
        fixed = fixed or any(not ABOUT_A_LIST.search(found[0]) for found in SORTED.finditer(rest))
    return allows, verbatim or fixed


def _ordered(text: str, phrase: re.Match[str]) -> set[Change]:
    """Whether a phrase about order speaks of rows, of columns or of both."""
    of = re.match(r"(?: of)(?: the)? [\w ]{0,25}", text[phrase.end() :])
    start = len(re.sub(r"(?:\w+ (?:and|or) )?\w+ $", "", text[: phrase.start()]))
    nouns = NOUNS.findall(text[start : phrase.end()] + (of[0] if of else ""))
    words = " ".join(nouns or NOUNS.findall(text[: phrase.start()].rpartition(";")[2])[-1:])
    changes: set[Change] = set()
    if re.search(rf"\b(?:{COLUMNS})\b", words, re.IGNORECASE):
        changes.add("column_order")
    if not changes or re.search(rf"\b(?:{ROWS})\b", words, re.IGNORECASE):
        changes.add("row_order")
    return changes
