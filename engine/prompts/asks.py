"""What a prompt asks for, as far as a proposal needs to know."""

import re
from collections.abc import Collection, Iterable, Sequence

from engine.prompts.limits import limits
from engine.prompts.precision import ROUNDING
from engine.prompts.prompt import Prompt, name_pattern

ANSWER = (
    r"(?:plan|schedule|rot[ae]|roster|timetable|assignment|allocation|packing|route|selection"
    r"|solution|combination|portfolio|seating|mix|slate|line-?up|grouping|pairing|answer)s?"
)
MANY_ANSWERS = re.compile(
    rf"\b(?:any|whichever|whatever) (?:\w+ ){{0,2}}{ANSWER}\b(?! (?:of (?:the )?(?:rows|columns)"
    r"|within|to the))"
    r"|\bany \w+(?: \w+)? (?:that|which) (?:works|fits|satisf|meets|respects|obeys|keeps|scores)"
    r"|\bfeasible\b|\bminimi[sz]|\bmaximi[sz]|\boptim(?:al|um|i[sz])|\bnot (?:be )?unique"
    r"|\bas (?:few|little|cheap\w*|short|low|high|many|much|even\w*) (?:\w+ ){0,3}as (?:possible"
    r"|you can)"
    r"|\b(?:\w+est|most|least) (?:\w+ ){0,4}(?:you can|possible)\b"
    rf"|\b(?:several|many|multiple|more than one|lots of|plenty of|other) (?:\w+ ){{0,2}}{ANSWER}\b"
    r"|(?:\bneed ?not|\bneedn't|n't (?:have|need) to) (?:match|be the (?:same|best))"
    r"|(?:\bnot|n't) (?:care|mind) (?:which|who|what) (?:\w+ )?(?:goes|gets|does|sits|takes)"
    r"|\b(?:so|as) long as (?:\w+ ){1,3}fits?\b"
    r"|\b(?:keep|hold|get|bring) (?:the )?(?:total|overall|combined) (?:\w+ ){1,3}(?:to|under"
    r"|below|within"
    r"|above|at)\b"
    r"|\bkeep\w* (?:\w+ ){1,3}(?:down|low|to a minimum)\b"
    r"|\b(?:anything|any \w+|or) (?:cheaper|shorter|quicker|faster)\b|\bcheapest (?:way|set"
    r"|\w+ that)"
    r"|\d ?% (?:\w+er|more|less|worse|above|over)\b[^.;]{0,40}\b(?:mine|ours|benchmark|best|accept)"
    r"|\b(?:labels|numbering) (?:themselves )?do(?:es)? ?(?:not|n't) matter"
    r"|\b(?:number|label) (?:the \w+|them) (?:how(?:ever)?|as) you",
    re.IGNORECASE,
)
PLANNING = re.compile(
    r"\b(?:plan|schedule|rot[ae]|roster|timetable|assign|allocate|pack|route|seat|spread"
    r"|distribute|share out|divvy|pair (?:up|each|them)|lay out|put together|come up with|arrange"
    r"|draw up)\b"
    r"|\b(?:choose|pick|select|decide|work out|tell me) (?:which|who|a set|\d+"
    r"|the \w+ (?:so as )?to)\b"
    r"|\b(?:split|divide|put|sort|group|load|place|fit|give|book) (?:\w+ ){1,4}(?:into|onto|among"
    r"|across|between)\b",
    re.IGNORECASE,
)
HINTS = re.compile(
    r"\bidentical \w+s\b|\binterchangeable|\bup to you (?:which|who|how)|\bno preference|\bworkable"
    r"|\b(?:in (?:total|all)|altogether|combined|the whole lot|between them)\b[^.]{0,40}"
    r"\b(?:within|under|below|or less|or more|at least|limit)|\b(?:done|finished"
    r"|fit) (?:with)?in \d"
    r"|\b(?:nice|better|good) but not|\bsign(?:s|ed)? off|\bsubject to\b"
    r"|\b(?:total|overall|combined)\b[^.]{0,40}\b(?:under|below|or less|or more|at (?:least|most)"
    r"|more than)"
    r"|\bone (?:each|apiece)\b|\b(?:covered|staffed|filled|served|visited) by",
    re.IGNORECASE,
)
# Each is a way of limiting the answer as a whole. A filter on single rows uses none of them.
CONSTRAINTS = [
    r"\b(?:no|not) (?:more|fewer) than\b|\bat most\b|\bor fewer\b|\bmax(?:imum)?(?: of)? \d",
    r"(?:\bnot|\bnever|\bcannot|n't) (?:\w+ )?(?:exceed|go over|be (?:over|split|together"
    r"|in the same))",
    r"\b(?:nobody|no one|no two)\b|\bno \w+ (?:may|can|must|should|over|twice|gets|goes|works"
    r"|more)\b",
    r"\bexactly (?:once|one|two|three|\d+)\b(?! (?:row|line|col|dec|these))|\b(?:each"
    r"|every) \w+ once\b",
    r"\bcapacity|\bbudget of|\b(?:within|under|over) (?:the |our )?budget|\b(?:only"
    r"|just) (?:got |have )?\d+ \w+s\b",
    r"\boverlap|\bclash|\bdouble[- ]book|\bat (?:the same|a|one) time|\bsame (?:slot|table|room"
    r"|shift)",
    r"\b(?:each|every) (?:\w+ ){1,3}(?:must|needs?|has to) (?:\w+ ){0,2}at least\b",
    r"\b(?:can(?:not|'t)|must not|may not) (?:start|begin)|\bmust (?:finish|end|be done) (?:before"
    r"|by)",
]
LIVE = (
    r"\b(?<!no )(?<!without )formula(?:s|e|-driven|-based)\b|\blive\b|\bhard[- ]?(?:cod|wir|typ)"
    r"|\b(?:typed|pasted)[- ](?:in|values|numbers|results)|\brecalc|\b(?:flow|ripple"
    r"|feed)s? through"
    r"|\btry (?:out )?(?:different|other)|\bfollow from|\bkeys? in\b|\bwhat-?if|\breusable"
    r"|\bdriven (?:by|from)"
    r"|\bovertyp|\bplay with|\b(?:update|move|follow|respond)s? (?:by (?:it|them)sel|automatic"
    r"|when|if)"
    r"|\b(?:when|if|so (?:that )?) ?(?:I|we|they) (?:can )?(?:change|flex|edit|alter|tweak|type"
    r"|swap)"
)
UNCHANGED = (
    r"\bun(?:changed|altered|touched|modified|edited)|\bintact|\bas (?:they|it) (?:are|is|stands?"
    r"|were)"
    r"|\bverbatim|\bpreserv|\bretain|\bidentical|\bexactly as|\bcarr(?:y|ied)|\b(?:everything"
    r"|nothing) else"
    r"|\bleave .{0,40}alone|(?:\bnot|n't) (?:change|touch|alter|edit|strip|drop)"
    r"|\b(?:all|every|same|original|existing|their|its)(?: \w+){0,2} (?:propert|attribute|field"
    r"|column)"
)
NO_NEED_OF_FORMULAS = (
    r"\b(?:values|numbers) or formula|\bformula\w* or (?:\w+ )?(?:values|numbers)"
    r"|\bno (?:need for )?formula|\bformula\w* (?:are |is )?(?:not |n't )(?:needed|required)"
    r"|\b(?:not|n't) need (?:\w+ )?formula|\bformula\w* (?:are )?(?:optional|fine)"
)
CASE_COUNTS = re.compile(
    r"(?<!not )\bcase[- ]sensitive|\b(?:must be|write \w+|all) in (?:upper|lower)[- ]?case"
    r"|\b(?:case|capitali[sz]ation) (?:matters|counts)|\bsoft[- ]mask",
    re.IGNORECASE,
)
CASE_IS_FREE = (
    r"case[- ]insensitiv|\b(?:any|either|ignor\w+|whatever) (?:\w+ )?case|\bcase (?:does|is)\b"
)
TIDYING = r"\b(?:tid(?:y|ie)|normali[sz]|standardi[sz]|harmoni[sz]|clean|consistent|canonical)"
NAMES_A_CASE = re.compile(
    r"(?i)\b(?:(?:upper|lower|title)[- ]?cas(?:e|ed|ing)|capitals|capital letters)\b"
)
ANY_CASE = re.compile(
    r"(?i)\b(?:or|either|and (?:upper|lower)|compar|match|ignor|treat|same|mix|some|may|fine|matter"
    r"|mind|care|regardless|count)(?:[a-z]?|ing|ed|times)\b"
)
CHANGE = r"\b(?:chang|flex|overtyp|edit|alter|tweak|vary|adjust|try|play with|updat|sensitiv)"
PERIODS = (
    r"\b(?:years?|months?|weeks?|days?|periods?|term|life|horizon"
    r"|quarters?)\b(?<!per year)(?<!per month)"
)
ESTIMATE = r"\bforecast|\bpredict|\bapproximat|\broughly|\bsimulat|\bbest (?:guess|estimate)"
MOSTLY_RIGHT = (
    r"\d ?% (?:or more )?of [^.;]*\b(?:correct|right|match|agree)|\bheld[- ]?(?:out|back)\b"
    r"|\bground truth"
    r"|\b(?:up to|at most|no more than) [\w.%]+ [^.;]{0,30}\b(?:wrong|mistakes?|misclassif\w+"
    r"|missed)\b"
    r"|\b(?:f1|auc|rmse|mape|ndcg|dice|iou|ssim|psnr|log[- ]?loss|brier|kappa)\b[^.;]*(?:at least"
    r"|at most|above|below|[<>≤≥])"
)
PARTIAL_CREDIT = (
    r"\b(?<!no )partial (?:credit|marks)|\b(?:marks|credit|points) (?:for|per) (?:each|every)"
    r"|\bin proportion to (?:the )?(?:number|share) of"
)
ORDER = re.compile(
    r"\bsort(?:ed)?\b(?! of| out)|\border(?:ed)?(?: \w+){0,2} by\b|\b(?:a|de)scending|\bchronolog"
    r"|\balphabetical|\b(?:\w+est|most|least|best|worst)(?: \S+){0,3} first\b"
    r"|\bin (?:\w+ ){0,2}order\b(?! to)"
    r"|\bfrom (?:\w+est|most|least|best|worst)(?: \w+)? to\b|\b(?:same|input"
    r"|original) (?:row )?order\b"
    r"|\b(?:keep|preserv)\w*(?: \w+){0,3} order\b|\border matters"
    r"|\b(?:rows|lines|list) (?:\w+ ){0,2}(?:runs?|go(?:es)?|starts?) (?:from|with"
    r"|by)\b(?!.*\bhead)"
    r"|\bfrom (?:the )?\w+ down(?:wards)?\b(?! to)|\b(?:\w+est|best|winner)(?: \S+){0,3} (?:at the"
    r"|on) top",
    re.IGNORECASE,
)
NO_ORDER = re.compile(
    r"\b(?:any|whatever|whichever|no particular) (?:\w+ )?order|\b(?:this|that|following) order"
    r"|(?:\bnot|n't|\bno need|\bnever)\b[^.;]{0,40}\b(?:sort|order|matter|care|mind)|\bI(?:'ll"
    r"| will"
    r"| can) sort|\b(?:we|loader|system|it) (?:will )?sorts?\b|\bcolumns?\b[^.;]{0,20}\border"
    r"|\bor not\b|\bunsorted|\boptional|\bif you (?:like|want|wish)|\bup to you|\birrelevant"
    r"|\bimmaterial"
    r"|\bas you (?:like|please)|\bhow(?:ever)? you|\bbother|\b(?:is|are|'s) (?:fine|ok)\b",
    re.IGNORECASE,
)
FREE = re.compile(
    r"\b(?:(?:is|are) )?(?:not (?:graded|checked|scored|marked|compared|important)|ignored|optional"
    r"|free[- ]?(?:text|form)|up to you|your (?:call|choice)|in your own words|(?:can"
    r"|may) be anything"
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


def has_many_answers(
    sentences: Sequence[str], *, is_arrangement: bool, is_grouping: bool = False
) -> bool:
    """Whether it says so, or limits the answer as a whole in the way that a plan is limited.

    Less will do where the expert's answer only arranges what is given, and works nothing out,
    and less again where it puts things into groups that it numbers itself.
    """
    text = " ".join(s for s in sentences if not ROUNDING.search(s) or PLANNING.search(s))
    kinds = sum(bool(re.search(each, text, re.IGNORECASE)) for each in CONSTRAINTS)
    is_planning = is_grouping or bool(PLANNING.search(text))
    if is_arrangement:
        has_ceiling = any(limit.is_upper for limit in limits(sentences))
        kinds += bool(HINTS.search(text)) + (has_ceiling and is_planning and not kinds)
    return bool(MANY_ANSWERS.search(text)) or kinds + is_planning > 1


def wants_order(text: str) -> bool:
    clauses = re.split(r";|\(|,? (?=(?:ties|with ties|but)\b)", text)
    return any(map(_demands_order, clauses))


def _demands_order(clause: str) -> bool:
    """One order, and no choice of two. "Sort it as you see fit" says by nothing."""
    found = ORDER.search(clause)
    if not found or NO_ORDER.search(clause):
        return False
    is_choice = re.search(
        r"(?i)\b(?:either|or)\b(?: \S+){0,2} ?$", clause[: found.start()]
    ) or re.match(
        r"(?i)(?: \S+){0,2},? or (?!(?:\w+ )?(?:ties?|equal|if|where)\b)", clause[found.end() :]
    )
    is_bare = len(ORDER.findall(clause)) == 1 and re.match(
        r"(?i)sort(?!.*\b(?:by|on|first|last)\b).*\byour?\b", clause[found.start() :]
    )
    return not (is_choice or is_bare)


def wants_case(text: str) -> bool:
    """Whether letter case is part of the answer, and not of how the input is to be matched."""
    return bool(
        CASE_COUNTS.search(text) or (NAMES_A_CASE.search(text) and not ANY_CASE.search(text))
    )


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


def emphasised(sentences: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The labels that are set off as such, or else that stand where the prompt speaks of labels."""
    text = " ".join(sentences)
    marked = [
        label
        for label in labels
        if re.search(rf"(?i)[*`\"“'‘]{re.escape(label)}(?: ?\([^)]*\))?[,.:]?[*`\"”'’]", text)
    ]
    at = [
        i for i, sentence in enumerate(sentences) if re.search(r"(?i)\blabel|\bcaption", sentence)
    ]
    near = " ".join(
        sentence for i in at for sentence in sentences[i : i + 1 + 6 * sentences[i].endswith(":")]
    )
    capitalised = [
        x for x in labels if x[0].isupper() and re.search(rf"[a-z,:] {re.escape(x)}(?!\w)", text)
    ]
    found = marked or [label for label in labels if name_pattern(label).search(near)] or capitalised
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
        r"\b(?:whether to|either|should we|whether we"
        r"|:) ([a-z]{3,})\b[^.?;]{0,40}? or (?:to )?([a-z]{3,})\b",
        text,
    )
    pairs += re.findall(r"[\"“`]([\w -]{2,30})[\"”`],? or [\"“`]([\w -]{2,30})[\"”`]", text)
    return [each for each in [*found, *map(list, pairs)] if len(set(each)) > 1]


def deliverables(prompt: Prompt, known: Iterable[str]) -> list[str]:
    """The files that it seems to ask for, other than the known ones."""
    names = {name.rpartition("/")[2].casefold() for name in known}
    verb = (
        r"\b(?:send|sav|deliver|submit|writ|produc|return|hand (?:in|back)|attach|give me"
        r"|export)\w*\b"
    )
    found = []
    for sentence in prompt.sentences:
        for name in re.finditer(
            r"(?<![\w<>{}*/.-])[\w-]+\.(?:docx|pptx|pdf|xlsx|csv|md|py|sql|png|json|txt)\b",
            sentence.text,
        ):
            before = sentence.text[: name.start()]
            is_source = re.search(
                r"(?i)\b(?:from|in|of|using|like|e\.g\.|example|against|holding|containing"
                r"|with)\W+(?:the )?\W?$",
                before,
            )
            if name[0].casefold() not in names and re.search(verb, before, re.I) and not is_source:
                found.append(name[0])
    return list(dict.fromkeys(found))
