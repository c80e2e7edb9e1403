"""What one sentence of a task can say, as a table of named patterns. The tests run the examples.

A misreading must never block a sound grader, so whatever may excuse the grader is matched broadly,
and whatever may condemn it narrowly. Tolerances, orders and ungraded fields take more than one
pattern, and have modules of their own.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engine.prompts.permissions import FINE

TABLE: dict[str, "Phrase"] = {}


@dataclass(frozen=True)
class Phrase:
    name: str
    meaning: str
    """As an engineer is shown it. Without one, it is only a hint of how sure a finding is."""
    pattern: re.Pattern[str]
    examples: Sequence[str]
    counterexamples: Sequence[str]

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text)


def phrase(
    name: str, meaning: str, pattern: str, *, yes: Sequence[str], no: Sequence[str] = ()
) -> Phrase:
    TABLE[name] = Phrase(name, meaning, re.compile(pattern, re.IGNORECASE), yes, no)
    return TABLE[name]


# How close an answer must be

METRIC = (
    r"(?:f1|f-score|recall|precision|accuracy|iou|dice|jaccard|ssim|psnr|similarity|agreement"
    r"|overlap\w*|coverage|concordance|correlation|spearman|pearson|match(?:ing)? rate"
    r"|intersection over union|c-?index|au[cr]\w{0,3}|ndcg|kappa)"
)
SLACK = phrase(
    "slack",
    "An answer that is only mostly right gets full marks",
    r"(?:at least|≥|>=|more than|over|minimum of) ?`?\d+(?:\.\d+)?`? ?(?:%|percent|of\b|out of)"
    r"[^.;]*\b(?:correct|right|match|agree|within|marks|credit|pass|found|referenc|expected|gold)"
    rf"|\b{METRIC}\b[^.;]{{0,50}}?(?:at least|≥|>=|>|above|exceeds?|reach\w*|threshold"
    rf"|minimum) ?\D{{0,6}}\d"
    rf"|\d ?%?`? (?:\w+ )?{METRIC}\b|\b{METRIC}\b[^.;]{{0,40}}? (?:of|is) [\d.]+%? or"
    r"|^(?=.*\b(?:scor|marks|credit|pass)).*(?-i:\b[A-Z]{3,6})`? ?(?:>=|≥) ?`?0\.\d"
    r"|\d ?% (?:or more )?of [^.;]*\b(?:correct|right|match|agree)"
    r"|\b(?:up to|at most|no more than) [\w.%]+ [^.;]{0,40}(?:wrong|mistakes?|errors?|miss|differ)"
    r"|\b(?:rmse|mae|mape|mse|root[- ]mean|mean (?:absolute|squared?)|average (?:error"
    r"|difference))\b",
    yes=[
        "At least 95% of the rows must be right.",
        "The list needs 80% overlap with the reference.",
        "Gene overlap must be >= 0.8.",
        "Up to two labels may be wrong.",
        "The score is 1 if SEG >= 0.5.",
    ],
    no=["List the loans of which at least 95% is repaid."],
)
SHARE = phrase(
    "share",
    "",
    r"^(?!.*\b(?:at most|up to|no more than|precision|correlation|ssim|au[cr]|error|within)).*"
    r"(?:\b(?:f1|f-score|recall|accuracy|iou|dice|jaccard|overlap|intersection over union)\b"
    r"|% (?:or more )?of)",
    yes=["Dice must be at least 0.8.", "At least 95% of the rows must be right."],
    no=["SSIM must be over 0.9.", "Up to 10% of the rows may be wrong."],
)
MANY_ANSWERS = phrase(
    "many_answers",
    "There is more than one right answer",
    r"\bany (?:\w+ )?(?:valid|feasible|optimal|proper|shortest|such|consistent|correct)\b"
    r"|\bany \w+(?: \w+)? that (?:satisf|meet|respect|obey|fit|keep)|\bnot (?:be )?unique"
    r"|\b(?:several|many|multiple|more than one) (?:\w+ )?(?:solution|answer|schedule|route"
    r"|way)s?\b"
    r"|\barbitrary|\bup to (?:a )?(?:relabel|renam|permut|sign|scal)|\bcorrelation (?:with|of at)"
    r"|\bauc\b|\bc-?index|\bconcordance\b"
    r"|\brand index|\b(?:labels|names|numbering) (?:themselves )?do(?:es)? not matter",
    yes=["Any valid schedule will do.", "The numbering does not matter."],
    no=["Flag any invoice over 500."],
)
# "List at least three causes" lets an answer be short. "Held for at least 15 s" does not.
ANY_NUMBER = phrase(
    "any_number",
    "The number of items is the solver's choice",
    r"\b(?:list|give|name|provide|include|contain|find|identify|return|report|choose|select|pick"
    r"|propose|suggest|write|submit|cite|need|want|expect|hold)s?(?: \S+){0,2} "
    r"at least (?:\d+|one|two|three|four|five)\b(?! ?%|\.\d)|\bany (?:\d+|two|three)\b"
    r"|\bat least (?:\d+|one|two|three|four|five) (?:rows|lines|items|entries|of the)\b",
    yes=["List at least three causes."],
    no=["Count the presses held for at least 15 s."],
)
ONE_SIDED = phrase(
    "one_sided",
    "",
    r"\bat (?:least|most)\b|\bno (?:more|less|worse|greater|higher|lower|longer) than\b"
    r"|[<>≤≥]=? ?`?[-\d]"
    r"|\bor (?:better|more|less|fewer|higher|lower|above|below)\b|\b(?:must|not) exceed"
    r"|\bbetween \S+ and|\bin[- ](?:band|range)\b|\bplausib"
    r"|\b(?:be|stay) (?:above|below|under|over)\b|\bminimi[sz]e|\bmaximi[sz]e",
    yes=["`cost` must not exceed 400."],
    no=["`cost` is the sum of the fares."],
)
ESTIMATE = phrase(
    "estimate",
    "",
    r"\bestimat|\bapproximat|\broughly|\bforecast|\bpredict|\bclose to|\bsimulat|\btoleran",
    yes=["Forecast next month's demand.", "It is compared within a hidden tolerance."],
)
ROUNDED = phrase(
    "rounded", "", r"\bround|\bnearest\b|\bdecimal|\bexact", yes=["Round to the nearest cent."]
)
FORGIVES = phrase(
    "forgives",
    "",
    r"\b(?:close|near|enough|accept|allow|forgiv|miss|stray|off|fine|margin)",
    yes=["Straying by 3 is fine."],
)
FORM_EARNS = phrase(
    "form_earns",
    "Files that are there and well formed earn some marks",
    r"(?:\d ?%|\b0?\.\d+\b|\bpoints?\b|\bpts\b|\bcredit\b|\bmarks\b|\bweight)[^.;]{0,60}"
    r"\b(?:exist|presen|format|schema|structur|well[- ]formed|pars(?:e|able)|completeness)"
    r"|\b(?:exist|presen|format|schema|structur|well[- ]formed|pars(?:e|able)|completeness)"
    r"[^.;]{0,40}(?:\d ?%|\b0?\.\d+\b|\d ?(?:points?|pts)\b|\bcredit\b|\bmarks\b)",
    yes=["Valid schema: 10 points.", "0.1 is given for files that exist."],
    no=["The file must exist."],
)

ALL_OR_NOTHING = phrase(
    "all_or_nothing",
    "There is no partial credit",
    r"^(?!\||.*\b(?:each|per|every (?:question|part|file)|component|gate|section|weight"
    r"|0\.\d*[1-9]\d*)\b).*"
    r"(?:\bany (?:mismatch|mistake|difference)\b[^.;]{0,20}\b(?:returns|scores|gives|earns) \W?"
    r"(?:0|zero|nothing)\b(?!\.\d*[1-9])|\bno partial (?:credit|marks)|\ball[- ]or[- ]nothing)",
    yes=["An exact match returns `1.0`; any mismatch returns `0.0`.", "It is all or nothing."],
    no=[
        "Each question is all or nothing.",
        "Any mistake scores 0.5.",
        "Sources, 0.8: no partial credit.",
    ],
)
MERELY_THERE = phrase(
    "merely_there",
    "",
    r"\b(?:includes?|contains?|has|present|exists?|required (?:keys|fields|columns))\b"
    r"(?!.*\b(?:match|equal|correct|within|toleran|referenc|expected))",
    yes=["Check that manifest.json includes platform and version."],
    no=["The table includes a total that matches the reference."],
)
FULL_ACCOUNT = phrase(
    "full_account",
    "",
    r"^(?!.*\b(?:every\w*|all|each|whole)\b).*"
    r"(?:\b1\.0\b|\bscores? (?:is |= )?1\b|\bfull (?:marks|credit))\W* (?:only )?(?:when|if|iff)\b",
    yes=["The task returns `1.0` only when the capital is right.", "Full marks if it balances."],
    no=["Report 1 if the loan is overdue.", "Full marks only if every figure is right."],
)

PLOT = phrase(
    "plot",
    "",
    r"plot|\b(?:figure|chart|graph|diagram|screenshot|heat ?map|histogram|visuali[sz]|preview)"
    r"|\bspectr(?:um|a)\b|band ?structure",
    yes=["Save volcano_plot.png."],
    no=["Save the mask as mask.png."],
)

# What an answer must be like

SORTED = phrase(
    "sorted",
    "The order of the rows counts",
    r"\bmust (?:be|appear|come) (?:sorted|ordered|ranked|in (?:\w+ )?order)\b"
    r"|\border(?: of \w+(?: \w+)?)? (?:matters|counts|is (?:graded|checked|significant|part))",
    yes=["Rows must be sorted by date.", "The order of the stops matters."],
    no=["Sort it as you like."],
)
NO_DUPLICATES = phrase(
    "no_duplicates",
    "A repeated row is wrong",
    r"\b(?:list|appear|report|nam|giv|includ)\w*(?: \S+){0,4} (?:exactly|only) once\b"
    r"|(?:^|[,;] )(?:each|every)(?: \w+){0,2} once\b|\bno duplicate(?:s| rows| lines| entries)\W*$"
    r"|\b(?:duplicate|repeated)s?(?: \w+)? (?:voids?|invalidates?|fails?|costs?|counts? against"
    r"|(?:is|are) (?:not allowed|wrong|an error|errors|rejected|penali))",
    yes=["List each site exactly once.", "Duplicates are rejected."],
    no=["Drop the duplicate invoices of the input."],
)
ONE_EACH = phrase(
    "one_each",
    "",
    r"\bduplicat|\bonce\b|\bno repeat|\bone (?:row|line|entry|record|object)s? (?:per|for|an?)\b",
    yes=["Write one row per site."],
)
NO_OTHER_FILES = phrase(
    "no_other_files",
    "A file too many loses marks",
    r"\b(?:extra|additional|unexpected) (?:\w+ )?files\b[^.;]*\b(?:fail|reject|score[sd]? 0|zero)"
    r"|\b(?:fail|reject)\w*\b[^.;]*\b(?:extra|additional|unexpected) (?:\w+ )?files\b",
    yes=["Missing files, extra files and empty files fail."],
    no=["Extra files are ignored.", "Write no extra files."],
)
TIE_RULE = phrase(
    "tie_rule",
    "The prompt says how ties are broken",
    r"\bties?\b|\btied\b|\btie-?break|\bthen(?: \w+)? by\b|\bif (?:two|several|more than one)\b"
    r"|\b(?:equal|same)\b[^.;]{0,60}\b(?:first|earli|later|lower|higher|alphabet|order)|\bstable\b",
    yes=["Break ties by name.", "Sort by score, then by id."],
    no=["Name the store with the highest sales."],
)
ANY_OF_A_TIE = phrase(
    "any_of_a_tie",
    "Either side of a tie will do",
    r"\b(?:ties?|tied|equal\w*|level|shar\w+|same|if (?:two|several|more than one))\b[^.;]{0,80}"
    r"\b(?:any|either|whichever you)\b",
    yes=["If several tie, name any of them.", "Rows with equal scores may be in either order."],
    no=["Break ties by name."],
)
ANY_LABELS = phrase(
    "any_labels",
    "The names of the groups are the solver's choice",
    r"\b(?:labels?|names?|number(?:s|ing)|ids?)\b[^.;]{0,50}\b(?:arbitrary|do(?:es)? not matter"
    r"|up to you|your (?:own )?choice|as you (?:like|wish))"
    r"|\bup to (?:a )?(?:relabel|renam)|\bonly (?:the grouping|which \w+ (?:are|go) together)",
    yes=["Cluster numbers are arbitrary.", "Only the grouping is graded."],
    no=["Number the clusters by size."],
)
EXTREME = phrase(
    "extreme",
    "",
    r"\b(?!(?:interest|request|suggest|manifest|harvest|invest|forest|ingest|digest)\b)"
    r"(?:[a-z]{2,}est|most|least|worst|top|peak|max(?:imum)?|min(?:imum)?)\b",
    yes=["Name the busiest gate.", "Which line has the most faults?"],
    no=["Name the gate that is shut."],
)
ASKS_FOR_ONE = phrase(
    "asks_for_one",
    "",
    r"\b(?:exactly|only|just|the|which) one\b|\bsingle\b|\bno other\b|^(?:one|which|name the)\b",
    yes=["Name exactly one supplier.", "One zone leaks."],
)
ASKS_FOR_FIGURE = phrase(
    "asks_for_figure",
    "",
    r"\b(?:stat|giv|report|quot|includ|contain|show|say|writ)\w*\b.*"
    r"\b(?:total|number|count|mean|average|median|amount|figure|value|rate|percentage|sum|cost)s?\b",
    yes=["The memo must state the total."],
)
ASKS_FOR_CONCLUSION = phrase(
    "asks_for_conclusion",
    "",
    r"\b(?:recommend|conclu[ds]|verdict|advi[cs]e|decision|decide|diagnos|root cause|caused"
    r"|(?:say|state|tell \w+|telling \w+|saying|stating) (?:whether|which|who|what|why))",
    yes=["Say whether we should buy.", "End with your recommendation."],
    no=["Describe the data."],
)
ASKS_FOR_COPY = phrase(
    "asks_for_copy",
    "",
    r"\b(?:copy|unchanged|recover\w*|restore\w*|as (?:it )?is)\b(?!\.\w)",
    yes=["Copy access.csv to the output."],
    no=["List them in recover.txt."],
)
KEEPS_TEXT = phrase(
    "keeps_text",
    "The rest of the text must stay as it is",
    r"\b(?:keep|leave|preserve)\b (?:all|every\w*|the) ?(?:other|else|rest|remaining)\b"
    r"(?! (?:col|fi))|\bchange nothing else|\bnothing else (?:may|must|should) change",
    yes=["Keep all other words as they are.", "Change nothing else."],
    no=["Keep all other columns."],
)
HIDDEN_CASES = phrase(
    "hidden_cases",
    "",
    r"\b(?:run|tr[yi]|test|grad)\w*\b[^.;]{0,40}"
    r"\b(?:other|another|hidden|unseen|held[- ]out|new)\b",
    yes=["We will run it on other barcodes."],
)
LIMITS_CODE = phrase(
    "limits_code",
    "",
    r"\bcomments?\b|\b\d+ (?:lines|bytes|characters)\b|\bchange (?:only|nothing)|\bonly change",
    yes=["Use no comments.", "It may have at most 20 lines."],
)
ASKS_FOR_HISTORY = phrase(
    "asks_for_history",
    "",
    r"\b(?:git|commit|repository'?s?) (?:history|log)|\b(?:earlier|previous|old|which|past)"
    r" commits?\b",
    yes=["Find the key in the git history."],
)

# Words and numbers

OWN_WORDS = phrase(
    "own_words",
    "The solver may use its own words",
    r"\byour own (?:words|wording|phrasing)|\b(?:any|whatever) (?:wording|phrasing|words)"
    r"|\b(?:word|phrase|put) it (?:how(?:ever)?|as) you|\bparaphras|\bfree[- ](?:text|form)"
    rf"|\b(?:wording|phrasing)\b[^.;]{{0,30}}?(?:{FINE}|is yours)",
    yes=["Give the reason in your own words.", "The wording is up to you."],
    no=["Use the policy's own words."],
)
KEYWORDS = phrase(
    "keywords",
    "Text is graded on what it mentions",
    r"\bfuzzy|\bsimilar|\bspelling|\btypos?\b|\bmention|\bkey ?(?:words?|terms?|phrases?)\b"
    r"|\bedit distance|\bsubstring|\brequired (?:terms|phrases|sections|headings)",
    yes=["The memo must mention the pump.", "The report is checked for keywords."],
    no=["Name the pump that failed."],
)
ANY_SPELLING = phrase(
    "any_spelling",
    "",
    r"\bas numbers|\bnumerically|\bby value|\bany (?:notation|spelling)",
    yes=["Counts are compared as numbers."],
)
DICTATES_DIGITS = phrase(
    "dictates_digits",
    "",
    rf"^(?!.*(?:with or without|optional|{FINE})).*(?:separator|commas?\b|digits)",
    yes=["Use no thousands separators."],
    no=["Write it with or without thousands separators."],
)
DICTATES_TYPE = phrase(
    "dictates_type",
    "",
    r"\bfloat64|\bdouble\b|\bdtype|\b64[- ]bit|\bsame (?:data )?type",
    yes=["Save it as float64."],
)
EXPONENTS = phrase(
    "exponents",
    "",
    rf"{ANY_SPELLING.pattern.pattern}|\bscientific|\bexponent",
    yes=["Scientific notation is fine."],
)
WHOLE = phrase(
    "whole",
    "",
    r"\bint(?:eger)?s?\b|\bwhole\b|\bcounts?\b|\bnumber of\b|\bhow many\b|\bdigits\b|\bnearest\b",
    yes=["`days` is a whole number."],
)
MEASURE = phrase(
    "measure",
    "",
    r"(?<![a-z])(?:price|cost|amount|rent|pay|fee|balance|revenue|pounds|dollars|euros|usd|gbp|eur"
    r"|kg|km|kwh|litres|metres|tonnes|weight|length|area|volume|mean|average)(?![a-z])",
    yes=["net_pay", "`deposit` is in pounds."],
    no=["port"],
)
STATES_DECIMALS = phrase(
    "states_decimals",
    "",
    r"\bdecimal|\bd\.?p\b|\bnearest cent|\bsignificant (?:fig|dig)",
    yes=["Give two decimals."],
)

# Ways of saving an answer that a grader must accept only where they are offered

NOTES_SHEET = phrase(
    "notes_sheet",
    "Sheets may be added",
    r"\b(?:may|can) (?:\w+ )?(?:add|include|have|keep) (?:\w+ )?(?:work)?sheets"
    rf"|\b(?:extra|additional|other|further) (?:work)?sheets\b[^.;]{{0,60}}?{FINE}",
    yes=["You may add sheets.", "Other worksheets are ignored."],
)
IN_COLOUR = phrase(
    "in_colour",
    "Any colour mode will do",
    r"\bany (?:\w+ ){0,2}(?:colou?r )?mode|\b(?:gr[ae]yscale|palette),? or rgb"
    r"|\brgba? or gr[ae]yscale",
    yes=["Greyscale or RGB, as you like."],
)
SINGLE_PRECISION = phrase(
    "single_precision",
    "Single precision will do",
    r"\bfloat32 or\b|\bor float32|\bsingle or double|\bany (?:float[\w-]*|numeric) d?type",
    yes=["Save float32 or float64."],
)
PREFIXED = phrase(
    "prefixed",
    "Any namespace prefix will do",
    rf"\bany (?:namespace )?prefix|\bprefix(?:es)?\b[^.;]{{0,40}}?{FINE}",
    yes=["Use any prefix."],
)
FLOW_STYLE = phrase(
    "flow_style",
    "Any style of YAML will do",
    r"\bany (?:valid )?yaml|\b(?:block or flow|flow or block)",
    yes=["Any valid YAML is accepted."],
)
REWRAPPED = phrase(
    "rewrapped",
    "Sequences may be wrapped at any width",
    r"\bany (?:line )?(?:width|length)|\bwrapped or not"
    rf"|\b(?:wrapping|line (?:width|length))\b[^.;]{{0,40}}?{FINE}",
    yes=["Wrap at any width."],
)
# "Match names ignoring case" is part of the work, so only words about the answer count.
NOT_OF_THE_WORK = r"^(?!.*(?:\binput\b|\bwhen (?:you )?(?:match|count|compar|pars|read))).*"
OTHER_CASE = phrase(
    "other_case",
    "Values may be in any letter case",
    rf"{NOT_OF_THE_WORK}(?:\b(?:may|can) (?:be|come|use) (?:\w+ ){{0,2}}(?:any|either"
    r"|upper(?:[- ]?case)? or lower)[- ]?(?:letter )?case\b"
    r"|\b(?:is|are) (?:graded|checked|accepted) (?:\w+ ){0,2}case\b"
    r"|\b(?:letter[- ]case|capitali[sz]ation|case) (?:does not|doesn't) matter"
    rf"|\b(?:(?:lower|upper|either|any|letter)[- ]?case|capitali[sz]ation)(?: \w+)? {FINE}"
    r"|\b(?:letter )?case (?:and|or) [\w ]{1,30} do(?:es)? not matter"
    r"|\b(?:answers?|labels?|values?) (?:is|are) (?:\w+ )?case[- ]insensitive)",
    yes=["Names may be in any case.", "Upper or lower case is fine."],
    no=["Match stores ignoring case.", "Names in the input may be in any case."],
)
BLANK_LINE = phrase(
    "blank_line",
    "Blank lines do no harm",
    rf"{NOT_OF_THE_WORK}\b(?:blank|empty) lines\b[^.;]{{0,60}}?{FINE}",
    yes=["Blank lines are ignored."],
    no=["Blank lines in the input are ignored."],
)

# What a sentence says of a file that it names

READS = phrase(
    "reads",
    "",
    r"\b(?:read|load|open|given|provided?|supplied|inputs?|us(?:e|ing)|from|see|consult|listed"
    r"|(?:is|are) in|holds?|contains?|lists|gives|has|against|according)\b",
    yes=["The rates are in rates.csv."],
)
WRITES = phrase(
    "writes",
    "",
    r"\b(?:write|save|creat|produc|generat|export|output|deliver|submit|nam(?:e|ed)\b|call"
    r"|hand (?:in|back)|send)",
    yes=["Save totals.csv."],
)
DOUBTS = phrase(
    "doubts",
    "",
    r"\be\.g\.|\bfor (?:example|instance)|\bsuch as|\blike\b|\bif (?:it |they |one |there )?"
    r"(?:is |are )?(?:present|exists?|one|any|available|provided|given|an?\b)|\bif \S+ (?:exists"
    r"|is (?:present|there|missing|absent))"
    r"|\bmay (?:not |also )?(?:be|exist|have|include|contain)|\boptional|\bthere is no\b"
    r"|\bnot (?:provided|given|included|available)|\b(?:do not|don't|never)\b"
    r"|\b(?:was|were|been) (?:lost|deleted|removed)|\bis (?:missing|absent|gone)"
    r"|\b(?:when|where) present",
    yes=["Use notes.txt, if there is one.", "Do not write scratch.csv."],
    no=["Read notes.txt."],
)
SAME_AS_INPUT = phrase(
    "same_as_input",
    "",
    r"\b(?:same|original|existing|input'?s?|all|other|its|their) (?:\w+ )?(?:columns|fields"
    r"|keys|header|schema|format|structure)"
    r"|\b(?:add|append)\w* (?:\w+ ){0,3}(?:column|field|key)"
    r"|\bkeep\w* (?:\w+ ){0,2}(?:column|field|key)",
    yes=["Keep the original columns."],
)
