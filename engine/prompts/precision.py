"""How exact a prompt wants its numbers: roundings, distances, and slack that is not understood."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal

from engine.prompts.prompt import name_pattern
from engine.shapes.figures import figures

COUNTS = {
    word: n
    for n, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    )
}
COUNT = rf"\d+|{'|'.join(COUNTS)}"
SLACK = re.compile(
    r"\bwithin\b|±|\+/-|\btoleran|\bgive or take|\b(?:off|out) by\b|\baccura|\b(?:good|agree\w*"
    r"|care) to\b",
    re.IGNORECASE,
)
FLOOR = re.compile(
    r"(?i)\bat least\b|\bor (?:more|better|finer)\b|\bminimum\b|\b(?:enough|plenty|fine)\b"
)
# Words in which a prompt tells what it will settle for.
SETTLES = re.compile(
    r"\b(?:is|are|'s|be) (?:all |quite |perfectly )?(?:fine|ok|okay|acceptable|plenty|enough"
    r"|sufficient|ample|no (?:problem|matter|issue))\b"
    r"|\b(?:will|would|'ll) (?:do|accept|take|suffice|settle)\b|\b(?:good|close|near) enough"
    r"|\bI accept|\b(?:will|would) be accepted"
    r"|\b(?:content|happy|satisfied) with|\bonly care|\btolera(?:te|nce)|\bagree(?:ment)? (?:to"
    r"|within)",
    re.IGNORECASE,
)
ROUNDING = re.compile(
    rf"\b(?P<places>{COUNT}|no|a single)(?: or more)?[ -]?(?:decimals?\b|d\.?p\b|places\b)"
    rf"|\b(?P<digits>{COUNT})[ -]?(?:significant|sig\.? ?fig|s\.f\b)"
    r"|\b(?P<cents>(?:dollars|euros) and cents|pounds and pence)"
    r"|\b(?:nearest|round\w*(?: \w+)? to|to the|whole)(?: (?:whole|the|a))? [$€£]?"
    r"(?P<unit>cents?|penny|pence|pennies|tenth|hundredth|thousandth|hundred|thousand|0\.0*1|10+"
    r"|(?:number|integer|pound|dollar|euro|unit|percent|minute|second|day|metre|meter|gram)s?)\b",
    re.IGNORECASE,
)
# "Four decimals on the mean, two on the ratio" leaves the second "decimals" out.
ELIDED = re.compile(
    rf"((?:,|\band) (?:at least |to )?(?:{COUNT}))(?= (?:on|for|in) )", re.IGNORECASE
)
FOR_FIELDS = re.compile(rf"(?: places)? (?:on|for|in) (?:(?!\b(?:{COUNT})\b)[^;])*", re.IGNORECASE)
SPELLED = re.compile(
    rf"\b(?:{COUNT}|an?) (?=cents?\b|penny|pence|dollar|euro|pound|per ?cent)", re.I
)
PLACES = {"cent": 2, "penny": 2, "pence": 2, "pennie": 2, "tenth": 1, "hundredth": 2}
PLACES |= {"thousandth": 3, "hundred": -2, "thousand": -3}
METRES = {"mm": 0.001, "millimet": 0.001, "cm": 0.01, "centimet": 0.01, "km": 1000, "kilomet": 1000}


@dataclass(frozen=True)
class Rounding:
    """To so many decimal `places`, or significant `digits`."""

    places: int
    digits: int
    is_own: bool
    is_floor: bool
    """More may be given."""


def count(word: str) -> int:
    return int(word) if word.isdigit() else COUNTS.get(word.lower(), int(word.lower() != "no"))


def roundings(sentences: Iterable[str], name: str, rivals: Collection[str]) -> list[Rounding]:
    """Each way of rounding that is asked for. It is the field's own if that is named beside it."""
    found = []
    for text in sentences:
        if (first := ROUNDING.search(text)) and first["places"]:
            text = text[: first.end()] + ELIDED.sub(r"\1 decimals", text[first.end() :])
        start = 0
        for match in ROUNDING.finditer(text):
            before, start = text[start : match.start()], match.end()
            after = fields[0] if (fields := FOR_FIELDS.match(text, start)) else ""
            last = {
                each: max((m.end() for m in name_pattern(each).finditer(before)), default=0)
                for each in [name, *rivals]
            }
            is_own = 0 < last[name] == max(last.values())
            if named := [each for each in last if name_pattern(each).search(after)]:
                is_own, start = name in named, start + len(after)
            unit = (match["unit"] or "cent" * bool(match["cents"])).lower()
            if unit[:1].isdigit():
                places = -Decimal(unit).adjusted()
            else:
                places = (
                    PLACES.get(unit.removesuffix("s"), 0) if unit else count(match["places"] or "0")
                )
            is_floor = bool(FLOOR.search(text[max(match.start() - 15, 0) : match.end() + 25]))
            found.append(Rounding(places, count(match["digits"] or "0"), is_own, is_floor))
    return found


def metres(text: str) -> float:
    """The distance that a sentence allows, or 0."""
    pattern = (
        rf"(?:{SLACK.pattern}|more than|less than|at most|up to"
        rf"|under)[^.;\d]{{0,25}}?(\d+(?:\.\d+)?|half a|an?|one)"
        r" ?([mck]m\b|m\b|(?:milli|centi|kilo)?met)"
    )
    if not (found := re.search(pattern, text, re.IGNORECASE)):
        return 0
    amount = float(found[1]) if found[1][0].isdigit() else 0.5 if "half" in found[1] else 1
    return amount * METRES.get(found[2].lower(), 1)


def is_condition(text: str) -> bool:
    """ "List the wells that lie within 5 km" is the task, and says nothing of grading."""
    words = (
        r"\b(?:that|which|whose|where|when|if|unless|flag\w*|keep|only(?! care)|match\w*|lies?"
        r"|falls?)\b"
    )
    return bool(re.search(rf"{words}[^.;]{{0,60}}(?:{SLACK.pattern}|differ)", text, re.IGNORECASE))


def loosely_stated(sentences: Iterable[str]) -> float:
    """A tolerance in words unknown to us, such as "values must stay true to 0.001"; or 0."""
    for text in sentences:
        for found in re.finditer(r"\b([a-z]+) to (0\.0*[15]|[15]e-\d+)(?!\d|\.\d| ?%)", text):
            if not re.fullmatch(
                r"up|down|equal|set|clip\w*|\w+ed|floor|cap|close|it|them", found[1]
            ):
                return float(found[2])
    return 0


def unexplained(sentences: Iterable[str], rules: str) -> str:
    """A sentence that settles for some figure of which a check's rules say nothing, if any."""
    used = {abs(reading) for found in figures(rules) for reading in found.readings}
    for text in sentences:
        for clause in filter(SETTLES.search, re.split(r";|, (?:and|but) ", text)):
            bare = SPELLED.sub(lambda word: f"{count(word[0].strip())} ", ROUNDING.sub("", clause))
            # In "0.001 K" the K may be kelvin, and "5 cents" may be 0.05.
            said = [f.readings for f in figures(bare) if not f.is_year]
            said += [(r / 1000, r / 100) for readings in said for r in readings]
            is_example = re.search(
                r"(?i)\be\.g\.|\bsuch as|\bso\b|\beither\b|\bor\b(?! (?:more|less|better|fewer))",
                clause,
            )
            if said and not (is_example or metres(clause) or any(map(used.intersection, said))):
                return text
    return ""
