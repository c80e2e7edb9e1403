"""The tolerances that a prompt states in prose."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal

from engine.prompts.prompt import Prompt, name_pattern

WORDS = {"half a": "0.5", "half of a": "0.5", "a tenth of a": "0.1", "a": "1", "an": "1"}
WORDS |= {word: str(n) for n, word in enumerate(["one", "two", "three", "four", "five"], 1)}
WORDS |= {"ten": "10"}
AMOUNT = (
    r"[$€£]?(?P<amount>(?:\d[\d,]*(?:\.\d+)?|\.\d+)(?:e-?\d+)?"
    rf"|(?:{'|'.join(WORDS)})(?= (?:cent|penny|percent|per cent|unit|degree|pixel|day|dollar"
    rf"|euro)))"
    r"`? ?(?P<unit>%|percentage points?|per ?cent\b|pp\b|cents?\b|penny|pence|basis points?|bps?\b"
    r"|(?:[mck]m|[mk]g|ms|seconds?|minutes?|hours?|days?)\b)?"
)
BOUND = re.compile(
    r"(?:\bwithin(?: an? \w+(?: \w+)? of| about)?|±|\+/-|\+-|\bplus or minus|\b(?:[ar]|rel_"
    r"|abs_)?tol\b ?[=:]?"
    r"|\bgive or take|\b(?:leeway|slack|closer) (?:of|than)|\b(?:off|out|differ"
    r"|deviate) by(?= [\d$.])"
    r"|\btolerances?\b[^.;\d]{0,45}?"
    r"|\b(?:accurate|correct|precise|good|agree|agreement|care|checked|match|holds?) to"
    r"|\b(?:accuracy"
    r"|precision"
    r"|margin|(?<=a )difference|deviation|discrepancy) of"
    r"|\b(?:off|differ\w*|deviat\w+|errors?)\b[^.;\d]{0,40}?"
    r"(?:at most|up to|(?:more|less|greater|larger|bigger|worse) than|below|under|exceed\w*|<=?|≤)"
    r"(?: by)?|\b(?:allowance|latitude|wiggle room|(?:allowed|permitted|maximum) (?:error"
    r"|deviation|difference))(?: of| is|:)?|\bno (?:further|farther) than)"
    rf" ?`?(?:±|\+/-)? ?{AMOUNT}(?! ?(?:decimal|significant|digits|places|d\.?p)|\d|\.\d)",
    re.IGNORECASE,
)
TRAILING = re.compile(
    rf"(?<![\w.]){AMOUNT} ?(?:relative |absolute )?(?:tolerance|relative|absolute|error"
    r"|(?:away|off|out\b(?! of)|either (?:way|side)|margin|leeway|slack|deviation|difference)\b)",
    re.IGNORECASE,
)
ALTERNATIVE = re.compile(rf"\bor (?:within |±)?{AMOUNT}", re.IGNORECASE)
# "List the wells that lie within 5 km" is the task, and says nothing of grading.
GRADING = re.compile(
    r"accept|grad(?:ed|er|ing)|check|scor|mark(?:s|ing|ed)|credit|referenc|expected|\btrue\b|\bexact|correct"
    r"|\bright\b|accura|to within|toleran|tolerat|\b[ar]tol|compared|must (?:be|lie|match|agree)"
    r"|\bours?\b"
    r"|may (?:be off|differ|deviate)|\(\s*(?:within|±|\+/-)|±|\+/-|, within|\bfine\b"
    r"|\b(?:each|every|all)(?: \S+){0,2} within|\benough\b|\bwill do\b|\bsuffic|\bok(?:ay)?\b"
    r"|\ballow|\bcounts?\b|give or take|leeway|should (?:be|lie|match|agree)|needs? to be|\bpass"
    r"|\bgood to|\bis wrong|\b(?:relative|absolute) error|\b(?:abs|rel)\.? tol|latitude|permitted"
    r"|\bno (?:problem|matter)|\bfrom rounding",
    re.IGNORECASE,
)
CONDITION = re.compile(
    r"\b(?:that|which|whose|where|when|if|unless|flag\w*|out of|outside)\b", re.IGNORECASE
)
MARKING = re.compile(
    r"accept|grad(?:ed|er|ing)|mark(?:s|ing)|scor(?:e is|ing)|credit|referenc|expected|correct"
    r"|\b(?:true|right|ours)\b",
    re.IGNORECASE,
)
UNIVERSAL = re.compile(r"(?i)\b(?:all|every|each) (?:number|numeric|value|figure|amount)|^both\b")
EACH = re.compile(
    r"(?i), (?:with )?(?:all|every|each) (?:number|value|figure|amount)s? within \S+$"
)
PARTS_IN = re.compile(
    r"\b(?:one|1) part (?:in|per) (?:a |one )?(hundred|thousand|million|[1-9][\d,]{0,9}\d)"
)
POWERS = {"hundred": "100", "thousand": "1000", "million": "1000000"}
# In "`share` is reads / `depth`, within 1%", the bound is not that of `depth`.
OPERAND = re.compile(
    r"(?: [/×*+]|\b(?:divided by|multiplied by|times|over|per|minus|plus)) (?:the )?`?$"
)
RESCALED = {"cent": "0.01", "cents": "0.01", "penny": "0.01", "pence": "0.01"}


@dataclass(frozen=True)
class Bound:
    absolute: Decimal
    relative: Decimal
    sentence: str
    firm: bool = True
    """It surely speaks of grading, in the field's own unit."""
    own: bool = True
    """It names this field, or says that it holds for every number."""

    def around(self, value: Decimal) -> Decimal:
        return max(self.absolute, self.relative * abs(value))


def stated_bounds(
    prompt: Prompt, file: str, names: tuple[str, ...], fields: Collection[str]
) -> list[Bound]:
    """The bounds that may apply to a field: those that name it, else the rest, less surely."""
    own: list[Bound] = []
    general: list[Bound] = []
    foreign: list[Bound] = []
    known = [name for name in dict.fromkeys([*names, *fields]) if prompt.names(name)]
    for sentence in prompt.about(file):
        for clause, found, firm in _statements(PARTS_IN.sub(_per_cent, sentence.text), known):
            named, nearest = _subjects(clause, known)
            # "total - the fee; we allow 0.05" starts with the field that it is about.
            if not named:
                named, nearest = _subjects(re.split(r"(?<=\w)\W*\s", sentence.text)[0], known)
            if EACH.search(
                clause
            ):  # "…, in any order, each amount within 0.01" speaks of them all.
                named = nearest = set()
            is_mine, is_other = bool(named & set(names)), bool(named - set(names))
            sure = bool(nearest & set(names))
            applies = file in sentence.topic or not sentence.topic or is_mine
            universal = not is_other and bool(UNIVERSAL.search(clause))
            bounds = _bounds(found, sentence.text, firm and applies, sure or universal)
            (own if is_mine else foreign if is_other else general).extend(bounds)
    if any(bound.own for bound in own):
        return own
    unsure = [Bound(b.absolute, b.relative, b.sentence, firm=False, own=False) for b in foreign]
    return own + general or unsure


def _per_cent(found: re.Match[str]) -> str:
    return f"{100 / Decimal(POWERS.get(found[1], found[1]).replace(',', '')):f}%"


def _subjects(clause: str, names: list[str]) -> tuple[set[str], set[str]]:
    """The fields that a clause names, and those of them that stand in the last list of names."""
    found = [(match, name) for name in names for match in name_pattern(name).finditer(clause)]
    found = [(m, name) for m, name in found if not OPERAND.search(clause[: m.start()])] or found
    quoted = [(m, name) for m, name in found if clause[m.start() - 1 : m.start()] in ("`", '"')]
    found = sorted(quoted or found, key=lambda pair: pair[0].start())
    nearest: set[str] = set()
    end = 0
    for match, name in found:
        if not re.fullmatch(r"(?:[`\"'*,./ ]|and|or|the)*", clause[end : match.start()]):
            nearest = set()
        nearest.add(name)
        end = match.end()
    return {name for _, name in found}, nearest


def _statements(text: str, names: list[str]) -> list[tuple[str, re.Match[str], bool]]:
    """Each bound with the stretch of the sentence that belongs to it, and whether it is firm."""
    found = list(BOUND.finditer(text))
    for extra in (TRAILING, ALTERNATIVE) if found else (TRAILING,):
        taken = {match.start("amount") for match in found}
        found += [match for match in extra.finditer(text) if match.start("amount") not in taken]
    found.sort(key=lambda match: match.start())
    statements, start, clause = [], 0, ""
    for match in found:
        target = re.match(
            r"\W? ?(?:\w+ )?(?:for|on|in) [^,;]*?(?= and (?:within|±|\d)|[,;]|$)",
            text[match.end() :],
        )
        before = text[start : match.start()].rpartition(";")[2]
        if target and _subjects(before, names)[0] and not _subjects(target[0], names)[0]:
            target = None
        if target:
            clause = match[0] + target[0]
        elif not (match.re is ALTERNATIVE and clause):
            clause = before + match[0]
        start = match.end() + (target.end() if target else 0)
        conditional = CONDITION.search(before[-60:]) and not MARKING.search(text)
        statements.append((clause, match, bool(GRADING.search(text)) and not conditional))
    return statements


def _bounds(found: re.Match[str], sentence: str, firm: bool, own: bool) -> list[Bound]:
    """Every reading of one statement. The audit holds a grader only to what all of them say."""
    spelled = found["amount"].lower()
    amount = Decimal(WORDS.get(spelled) or spelled.replace(",", ""))
    unit = (found["unit"] or "").lower()
    around = found.string[max(found.start() - 12, 0) : found.end() + 12].lower()
    zero = Decimal(0)
    if unit in ("%", "percent", "per cent"):
        readings = [(zero, amount / 100)]
        if "relative" not in around and re.search(r"pct|percentage|_percent|in percent", sentence):
            readings.append((amount, zero))
    elif unit.startswith(("percentage", "pp")):
        readings = [(amount, zero), (amount / 100, zero)]
    elif unit.startswith("b"):
        readings = [(amount / 100, zero), (amount / 10_000, zero)]
    elif unit in RESCALED:
        readings = [(amount * Decimal(RESCALED[unit]), zero)]
        readings += [(amount, zero)] if re.search(r"_cents|in cents|pence", sentence) else []
    elif re.search(r"relative|rtol", found[0].lower()) or (
        "relative" in around
        and "absolute" not in found[0].lower()
        and not re.match(r"\W*abs", found.string[found.end() :])
    ):
        readings = [(zero, amount)]
    else:
        readings = [(amount, zero)]
    return [Bound(absolute, relative, sentence, firm, own) for absolute, relative in readings]
