"""What a prompt asks for, as far as a proposal needs to know."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from engine.prompts.prompt import Prompt, name_pattern
from engine.shapes.figures import figures

COUNTS = {
    word: n
    for n, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    )
}
COUNT = rf"\d+|{'|'.join(COUNTS)}"
SLACK = r"\bwithin\b|±|\+/-|\btoleran|\bgive or take|\b(?:off|out) by\b|\baccura|\bgood to\b"
ROUNDING = re.compile(
    rf"\b(?P<places>{COUNT}|no|a single)(?: or more)?[ -]?(?:decimals?\b|d\.?p\b|places\b)"
    rf"|\b(?P<digits>{COUNT})[ -]?(?:significant|sig\.? ?fig|s\.f\b)"
    r"|\b(?:nearest|round\w*(?: \w+)? to|to the|whole)(?: (?:whole|the|a))? [$€£]?"
    r"(?P<unit>cents?|penny|pence|pennies|tenth|hundredth|thousandth|hundred|thousand|0\.0*1|10+"
    r"|(?:number|integer|pound|dollar|euro|unit|percent|minute|second|day|metre|meter|gram)s?)\b",
    re.IGNORECASE,
)
PLACES = {"cent": 2, "penny": 2, "pence": 2, "pennie": 2, "tenth": 1, "hundredth": 2}
PLACES |= {"thousandth": 3, "hundred": -2, "thousand": -3}
METRES = {"mm": 0.001, "millimet": 0.001, "cm": 0.01, "centimet": 0.01, "km": 1000, "kilomet": 1000}
MANY_ANSWERS = (
    r"\bany (?:\w+ ){0,2}(?:plan|schedule|rot[ae]|roster|timetable|assignment|allocation|packing"
    r"|route|selection|solution|layout|arrangement|combination|portfolio|seating|mix|set|subset)s?\b"
    r"(?! (?:of (?:the )?(?:rows|columns|sheets?|slides)|is (?:fine|ok)\W*$))"
    r"|\bfeasible\b|\bminimi[sz]|\bmaximi[sz]|\boptim(?:al|um|i[sz])|\bas (?:few|little|cheap\w*"
    r"|short|low|high|many|much) (?:\w+ ){0,2}as (?:possible|you can)|\bnot (?:be )?unique"
    r"|\b(?:several|many|multiple|more than one|lots of|plenty of) (?:\w+ ){0,2}(?:solution|answer"
    r"|schedule|route|plan|way|rot[ae]|roster)s?\b|\b(?:need not|n't (?:have|need) to) (?:match|be "
    r"the (?:same|best))|\b(?:labels|names|numbering) (?:themselves )?do(?:es)? not matter"
)
PLANNING = (
    r"\b(?:plan|schedul|rot[ae]\b|roster|timetabl|assign|allocat|pack|rout|select|choos|pick|seat"
    r"|load|cut|book|slot|arrang|fund|staff|group|split|put|place|fit)"
)
CONSTRAINT = (
    r"\bat (?:most|least)\b|\bno (?:more|fewer|less) than\b|\b(?:not|never|cannot|n't) (?:\w+ )?exceed"
    r"|\bexactly (?:once|one)\b|\bcapacity|\bbudget|\boverlap|\bclash|\bsame (?:time|slot)|\bmaximum"
    r"|\b(?:nobody|no one|no \w+) (?:\w+ ){0,3}(?:twice|more than|two)|\bor (?:fewer|less|under)\b"
)
LIVE = (
    r"\b(?<!no )(?<!without )formula(?:s|e|-driven)\b|\blive\b|\bhard[- ]?(?:cod|wir|typ)"
    r"|\b(?:typed|pasted)[- ](?:in|values|numbers|results)|\brecalculat|\bflow through"
    r"|\b(?:when|if|so (?:that )?) ?(?:I|we) (?:can )?(?:change|flex|overtype|edit|alter|tweak)"
)
NO_NEED_OF_FORMULAS = (
    r"\b(?:values|numbers) or formula|\bformula\w* or (?:\w+ )?(?:values|numbers)"
    r"|\bno (?:need for )?formula|\bformula\w* (?:are |is )?(?:not |n't )(?:needed|required)"
    r"|\b(?:not|n't) need (?:\w+ )?formula|\bformula\w* (?:are )?(?:optional|fine)"
)
CASE_COUNTS = (
    r"(?<!not )\bcase[- ]sensitive|\b(?:must be|write \w+|all) in (?:upper|lower)[- ]?case"
    r"|\b(?:case|capitali[sz]ation) (?:matters|counts)|\bsoft[- ]mask"
)
CHANGE = r"\b(?:chang|flex|overtyp|edit|alter|tweak|vary|adjust|try|play with|updat|sensitiv)"
PERIODS = r"\b(?:years?|months?|weeks?|days?|periods?|term|life|horizon|quarters?)\b(?<!per year)(?<!per month)"
KEEP_ALL = (
    r"\b(?:all|every|same|original|existing)(?: \w+){0,2} (?:properties|attributes|fields|columns)"
)
DIRECTIONS = [
    (
        1,
        r"at most|(?:no|not|never|n't|nobody|no one)(?: \w+){0,5} (?:more|longer|higher|greater) than|up to"
        r"|(?:not|never|n't|cannot)(?: \w+)? (?:exceed|go (?:over|above))|(?<!not )(?<!no )(?:below|under|less than)"
        r"|max(?:imum)?|<=?|≤|limit|budget|cap(?:ped)?|capacity|holds?|within|no worse than",
        r"or (?:fewer|less|under|lower|below)|at (?:the )?most|max",
    ),
    (
        -1,
        r"at least|(?:no|not|never)(?: \w+){0,4} (?:less|fewer|lower) than|above|over|exceeds?|beats?|reach(?:es)?"
        r"|more than|min(?:imum)?|>=?|≥",
        r"or (?:more|better|higher|above|over)|at least",
    ),
]
METRIC = re.compile(
    r"\b(?:(?P<balanced_accuracy>balanced[ -]accuracy)|(?P<accuracy>accuracy(?! of (?:±|\+|within)))"
    r"|(?P<precision>(?<!average )(?<!double )(?<!single )(?<!full )precision(?! of \d+ ))|(?P<recall>recall)"
    r"|(?P<f1>f1|f-(?:score|measure))|(?P<auc>(?<!pr[ -])(?:au?roc|auc)|area under the roc)"
    r"|(?P<rmse>rmse|root[ -]mean[ -]squared?)|(?P<mape>mape|mean absolute percent(?:age)? error)"
    r"|(?P<mae>mae|mean absolute error)|(?P<rank_correlation>spearman|rank correlation)"
    r"|(?P<correlation>pearson|(?<!rank )(?<!spearman )(?<!spearman's )correlation)|(?P<ndcg>ndcg)"
    r"|(?P<dice>dice)|(?P<iou>iou|jaccard|intersection[ -]over[ -]union))\b",
    re.IGNORECASE,
)
ESTIMATE = r"\bforecast|\bpredict|\bapproximat|\broughly|\bsimulat|\bbest (?:guess|estimate)"
MOSTLY_RIGHT = (
    r"\d ?% (?:or more )?of [^.;]*\b(?:correct|right|match|agree)|\bheld[- ]?(?:out|back)\b|\bground truth"
    r"|\b(?:up to|at most|no more than) [\w.%]+ [^.;]{0,30}\b(?:wrong|mistakes?|misclassif\w+|missed)\b"
    r"|\b(?:f1|auc|rmse|mape|ndcg|dice|iou|ssim|psnr|log[- ]?loss|brier|kappa)\b[^.;]*(?:at least|at most|above|below|[<>≤≥])"
)
PARTIAL_CREDIT = (
    r"\b(?<!no )partial (?:credit|marks)|\b(?:marks|credit|points) (?:for|per) (?:each|every)"
    r"|\bin proportion to (?:the )?(?:number|share) of"
)
ORDER = re.compile(
    r"\bsort(?:ed)?\b(?! of| out)|\border(?:ed)?(?: \w+){0,2} by\b|\b(?:a|de)scending|\bchronolog"
    r"|\balphabetical|\b(?:\w+est|most|least|best|worst)(?: \S+){0,3} first\b|\bin (?:\w+ ){0,2}order\b(?! to)"
    r"|\bfrom (?:\w+est|most|least|best|worst)(?: \w+)? to\b|\b(?:same|input|original) (?:row )?order\b"
    r"|\b(?:keep|preserv)\w*(?: \w+){0,3} order\b|\border matters",
    re.IGNORECASE,
)
NO_ORDER = re.compile(
    r"\b(?:any|whatever|whichever|no particular) (?:\w+ )?order|\b(?:this|that|following) order"
    r"|(?:\bnot|n't|\bno need|\bnever)\b[^.;]{0,40}\b(?:sort|order|matter|care|mind)|\bI(?:'ll| will"
    r"| can) sort|\b(?:we|loader|system|it) (?:will )?sorts?\b|\bcolumns?\b[^.;]{0,20}\border",
    re.IGNORECASE,
)
FREE = re.compile(
    r"\b(?:(?:is|are) )?(?:not (?:graded|checked|scored|marked|compared|important)|ignored|optional"
    r"|free[- ]?(?:text|form)|up to you|your (?:call|choice)|in your own words|(?:can|may) be anything"
    r"|(?:whatever|anything) you like|do(?:es)? ?(?:not|n't) matter)"
    r"|(?P<leads>\b(?:do(?:es)? ?(?:not|n't) (?:care|mind|check|look at)|(?:will |we |I )ignore))",
    re.IGNORECASE,
)
# "The order of the ids does not matter" frees no field.
OTHER_THING = re.compile(
    r"\b(?:order|ordering|case|capital\w+|spac\w+|extra|other|rows?|lines?|records?|decimals?|zeros"
    r"|format\w*|wrap\w*|width|whose|where|with|without)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rounding:
    """To so many decimal `places`, or significant `digits`."""

    places: int
    digits: int
    is_own: bool


def count(word: str) -> int:
    return int(word) if word.isdigit() else COUNTS.get(word.lower(), int(word.lower() != "no"))


def names_any(text: str, names: Iterable[str]) -> bool:
    return any(name_pattern(name).search(text) for name in names)


def roundings(
    sentences: Iterable[str], names: Collection[str], rivals: Collection[str]
) -> list[Rounding]:
    """Each way of rounding that is asked for. It is a field's own if that is named just before."""
    found = []
    for text in sentences:
        start = 0
        for match in ROUNDING.finditer(text):
            before, start = text[start : match.start()], match.end()
            last = {
                name: max((m.end() for m in name_pattern(name).finditer(before)), default=0)
                for name in [*names, *rivals]
            }
            is_own = any(last[name] and last[name] == max(last.values()) for name in names)
            unit = (match["unit"] or "").lower()
            if unit[:1].isdigit():
                places = -Decimal(unit).adjusted()
            else:
                places = (
                    PLACES.get(unit.removesuffix("s"), 0) if unit else count(match["places"] or "0")
                )
            found.append(Rounding(places, count(match["digits"] or "0"), is_own))
    return found


def metres(text: str) -> float:
    """The distance that a sentence allows, or 0."""
    pattern = (
        rf"(?:{SLACK}|more than|less than|at most|up to|under)[^.;\d]{{0,25}}?(\d+(?:\.\d+)?|half a|an?|one)"
        r" ?([mck]m\b|m\b|(?:milli|centi|kilo)?met)"
    )
    if not (found := re.search(pattern, text, re.IGNORECASE)):
        return 0
    amount = float(found[1]) if found[1][0].isdigit() else 0.5 if "half" in found[1] else 1
    return amount * METRES.get(found[2].lower(), 1)


def is_condition(text: str) -> bool:
    """ "List the wells that lie within 5 km" is the task, and says nothing of grading."""
    words = r"\b(?:that|which|whose|where|when|if|unless|flag\w*|keep|only|match\w*|lies?|falls?)\b"
    return bool(re.search(rf"{words}[^.;]{{0,60}}(?:{SLACK}|differ)", text, re.IGNORECASE))


def wants_order(text: str) -> bool:
    return any(ORDER.search(part) and not NO_ORDER.search(part) for part in text.split(";"))


def is_free(sentences: Iterable[str], name: str, others: Collection[str]) -> bool:
    """Whether a clause says, of this field among the others, that its content does not count."""
    own = name_pattern(name)
    for text in filter(own.search, sentences):
        for found in FREE.finditer(text):
            clause = re.split(r"[;:]|\b(?:but|though|while)\b", text[: found.start()])[-1]
            after = re.split(r"[;.]|\b(?:but|as long as|provided)\b", text[found.end() :])[0]
            subject = after if found["leads"] else clause
            named = sorted((m.end(), o) for o in others for m in name_pattern(o).finditer(subject))
            if (
                named
                and not found["leads"]
                and not re.search(r"\b(?:are|do)\b", found[0] + clause[named[-1][0] :])
            ):
                named = named[-1:]
            if name in (other for _, other in named) and not OTHER_THING.search(subject):
                return True
    return False


def has_many_answers(sentences: Iterable[str]) -> bool:
    """Whether it says so, or sets a task of planning under several constraints."""
    text = " ".join(sentences)
    limits = [
        found
        for found in re.finditer(CONSTRAINT, text, re.IGNORECASE)
        if not ROUNDING.search(text[found.end() :][:24])
    ]
    is_planning = re.search(PLANNING, text, re.IGNORECASE) and len(limits) > 2
    return bool(is_planning or re.search(MANY_ANSWERS, text, re.IGNORECASE))


@dataclass(frozen=True)
class Bound:
    value: float
    is_upper: bool
    sentence: str


def bounds(sentences: Iterable[str]) -> list[Bound]:
    """Each "at most 100" and "5 or more"."""
    found = []
    for sentence in sentences:
        text = re.sub(rf"(?i)\b({'|'.join(COUNTS)})\b", lambda word: str(count(word[1])), sentence)
        for figure in figures(text):
            before, after = text[: figure.start][-45:], text[figure.end :][:25]
            if is_upper := _direction(before, after):
                found.append(Bound(float(figure.value), is_upper > 0, sentence))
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
    for bound in bounds(sentences):
        spelled = "|".join(
            [f"{bound.value:g}", *(w for w, n in COUNTS.items() if n == bound.value)]
        )
        if bound.is_upper and re.search(rf"(?i)\b(?:{spelled})[ -](?:{things})", bound.sentence):
            return int(bound.value)
    return 0


def thresholds(sentences: Iterable[str]) -> dict[str, float]:
    """Each metric that is held to a figure. A share is between 0 and 1."""
    found: dict[str, float] = {}
    for text in sentences:
        text = re.sub(r"(?i)(?<=ndcg) ?(?:@|at) ?\d+", "", text)
        names = [(m.start(), m.end(), m.lastgroup or "") for m in METRIC.finditer(text)]
        stated = [
            f
            for f in figures(text)
            if not f.is_year
            and (_direction(text[: f.start][-45:], text[f.end :]) or f.is_percent or "." in f.text)
        ]
        for start, end, metric in names:
            is_share = metric not in ("rmse", "mae")
            fitting = [
                f
                for f in stated
                if not is_share or f.is_percent or abs(f.value) <= 1 or metric == "mape"
            ]
            # "80% recall" has it just before, and "recall of at least 0.8" somewhere after.
            before = [f for f in fitting if 0 <= start - f.end <= 2]
            after = [f for f in fitting if f.start >= end]
            bounded = [f for f in after if _direction(text[: f.start][-45:], text[f.end :])]
            if near := before or bounded or after:
                value = float(near[0].value)
                found.setdefault(metric, value / 100 if metric == "mape" and value > 1 else value)
    return found


def emphasised(sentences: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The labels that are set off as such, or else that stand where the prompt speaks of labels."""
    text = " ".join(sentences)
    marked = [
        label
        for label in labels
        if re.search(rf"(?i)[*`\"“'‘]{re.escape(label)}(?: ?\([^)]*\))?[,.:]?[*`\"”'’]", text)
    ]
    at = [i for i, sentence in enumerate(sentences) if re.search(r"(?i)\blabel", sentence)]
    near = " ".join(
        sentence for i in at for sentence in sentences[i : i + 1 + 6 * sentences[i].endswith(":")]
    )
    found = marked or [label for label in labels if name_pattern(label).search(near)]
    # "Total cost" may be named only as a part of "Total cost per unit".
    return [
        a for a in found if marked or not any(a != b and name_pattern(a).search(b) for b in found)
    ]


def shares_a_word(sentence: str, name: str) -> bool:
    words = (
        word.removesuffix("s") for word in re.findall(r"[a-z]{2,}", name.lower()) if word != "id"
    )
    return any(re.search(rf"(?i)\b{word}", sentence) for word in words)


def offered(text: str) -> list[list[str]]:
    """Lists of options: "Automate and Relocate", "lease or buy"."""
    name = r"[*`\"]*([A-Z][\w-]*(?: [A-Z\d][\w-]*){0,3})[*`\"]*"
    found = []
    for listing in re.finditer(
        rf"{name}(?: \([^)]*\))?(?:, {name})*,? (?:or|and|vs\.?|versus) (?:the )?{name}", text
    ):
        found.append(list(dict.fromkeys(re.findall(name, re.sub(r"\([^)]*\)", "", listing[0])))))
    pairs = re.findall(
        r"\b(?:whether to|either|should we|:) ([a-z]{3,})\b[^.?;]{0,40}? or (?:to )?([a-z]{3,})\b",
        text,
    )
    return [each for each in [*found, *map(list, pairs)] if len(set(each)) > 1]


def deliverables(prompt: Prompt, known: Iterable[str]) -> list[str]:
    """The files that it seems to ask for, other than the known ones."""
    names = {name.rpartition("/")[2].casefold() for name in known}
    verb = r"\b(?:send|sav|deliver|submit|writ|produc|return|hand (?:in|back)|attach|give me|export)\w*\b"
    found = []
    for sentence in prompt.sentences:
        for name in re.finditer(
            r"(?<![\w<>{}*/.-])[\w-]+\.(?:docx|pptx|pdf|xlsx|csv|md|py|sql|png|json|txt)\b",
            sentence.text,
        ):
            before = sentence.text[: name.start()]
            is_source = re.search(
                r"(?i)\b(?:from|in|of|using|like|e\.g\.|example|against|holding|containing|with)\W+(?:the )?\W?$",
                before,
            )
            if name[0].casefold() not in names and re.search(verb, before, re.I) and not is_source:
                found.append(name[0])
    return list(dict.fromkeys(found))
