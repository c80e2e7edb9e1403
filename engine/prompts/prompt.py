"""What the solver is told, as far as patterns can read it.

A misreading must never block a sound grader, so whatever may excuse the grader is matched broadly,
and whatever may condemn it narrowly.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

BREAK = re.compile(
    r"(?<!e\.g\.)(?<!i\.e\.)(?<!\d\.)(?<=[.!?])\s+|(?<=\d\.)\s+(?=[A-Z`])|\n(?=\s*(?:[-*•|#]"
    r"|\d+[.)]\s))"
    # A list of columns needs no bullets: "depth  total reads", or "depth: total reads".
    r"|\n(?=[ \t]*`?\w+`?(?: {2}|\t| [-–—] |: )|[ \t]+`?\w+`? \()"
)
GRADED = r"(?:graded|scored|checked|marked|evaluated|compared|assessed|verified|validated|judged)"
NOT_GRADED = re.compile(
    rf"(?:\bnot|n't|\bnever) (?:be |being |\w+ly )?(?:{GRADED}|read|required|part of the (?:scor"
    rf"|grad|mark))"
    r"|\bun(?:graded|scored|checked|marked)|\bignored|\boptional|\bfree[- ]?(?:text|form)"
    r"|\b(?:grader|grading|we|checker|scoring) (?:will )?(?:ignores?|(?:does not|doesn't|do not"
    r"|never) \w+)"
    r"|\byou (?:may|can) (?:also )?(?:add|include|leave|write|save|attach|put|keep)\b"
    r"|(?:\bnot|n't|\bnever|\bno|\bnobody|\bwithout) (?:\w+ ){0,4}?(?:grad(?:e|ing)|mark|scor|check"
    r"|assess|look|bearing|influence|impact|weight|inspect|examin|review|pars(?:e|ing)"
    r"|contribut)\w*"
    r"|\b(?:describe|explain|justify) (?:your|how you|why)|\byour (?:reasoning|approach|notes?"
    r"|remarks)"
    r"|\b(?:skipped|disregarded|excluded) (?:by|in|from|when) (?:the )?(?:grad|scor|mark)"
    r"|\b(?:cosmetic|for (?:context|documentation|readability|the record)|zero weight)"
    r"|\bfeel free to \w+|\bnot (?:looked at|used (?:for|in) (?:scor|grad))|\bif (?:needed|useful)"
    r"|\b(?:if|where) (?:available|possible|you(?:r \w+)? can)\b"
    r"|\binformation(?:al| only)|\bfor (?:your own|information|reference only|humans?"
    r"|human readers)"
    r"|\b(?:any|your own) (?:wording|words|text|content|value|style|string|name|layout|design)"
    r"|\b(?:anything|whatever|however|as) you (?:like|want|wish|prefer)|\bif you (?:like|want|wish)"
    r"|\bno (?:marks|points|credit|effect)|(?:not|n't) (?:affect|count|matter)|\bup to you"
    r"|\bof your (?:own )?(?:choice|choosing)|\bonly (?:its |for |that it )?(?:presence|exist)"
    r"|\b(?:may|can) be (?:left )?(?:blank|empty|omitted|anything)|\bnon-?empty|\bnot be (?:blank"
    r"|empty)",
    re.IGNORECASE,
)
# "Row order is ignored" and "rows whose `status` is void are ignored" excuse no field.
OTHER_SUBJECT = re.compile(
    r"\b(?:order|ordering|case|capitali\w+|white ?space|spaces|spacing|extra|other|additional"
    r"|rows|lines|records|endings?|zeros|punctuation|spelling|formatting|duplicates|sign|mark|bom"
    r"|header)\b",
    re.IGNORECASE,
)
ONLY_GRADED = re.compile(
    rf"\bonly\b(?P<a>[^;]*?)\b(?:is|are|will be) {GRADED}"
    rf"|\bonly\b(?P<b>[^;]*?)\bcounts?\b(?! of)\W*$"
    rf"|\b(?:{GRADED}|grades?|checks?|scores?) (?:only|solely)\b(?P<c>[^;]*)",
    re.IGNORECASE,
)
# "Each `.png` must exist and be non-empty" is all that will be asked of it.
PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".gif", ".pdf", ".mp4")
FORM_ALONE = re.compile(
    r"(?i)^(?!.*\b(?:compar|match|pixel|similar))"
    r".*\b(?:exist|non-?empty|non-?zero|signature|structure|dimensions|readable|file size)"
)
INSTRUCTIONS = re.compile(
    r"(?i)read_?me|instruction|(?<![a-z])spec(?![a-hj-z]|ie|im)|task|format|schema|requirement"
    r"|rubric|brief|guide|template|output_contract|deliverable|submission"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    files: frozenset[str]
    """The output files that it names."""
    topic: frozenset[str]
    """Those, or else the ones that its paragraph named last."""


@cache
def name_pattern(name: str) -> re.Pattern[str]:
    """Matches `net_total` also as "net total" and "NetTotal", but not inside a longer name."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    body = r"[\W_]{0,2}".join(map(re.escape, words)) or "(?!)"
    return re.compile(rf"(?<!\w){body}(?!\w|\.[a-z]{{2,5}}\b)", re.IGNORECASE)


def file_pattern(file: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(PurePosixPath(file).name)}(?!\w)", re.IGNORECASE)


def is_instructions(file: str) -> bool:
    """Whether an input's name says that it carries on the prompt."""
    path = PurePosixPath(file.lower())
    if re.search(r"schema|template|output_contract", path.stem):
        return True
    return path.suffix in ("", ".md", ".txt", ".rst") and bool(INSTRUCTIONS.search(path.stem))


class Prompt:
    def __init__(self, text: str, outputs: Collection[str] = (), notes: str = "") -> None:
        """`notes` is what the card says of grading: the author's intent, unseen by the solver."""
        self.text = text
        self.outputs = {file: file_pattern(file) for file in list(outputs)[:200]}
        self.sentences = list(self._split(text))
        self.notes = list(self._split(notes))
        self._named: dict[str, bool] = {}

    def _split(self, text: str) -> Iterator[Sentence]:
        for paragraph in re.split(r"\n\s*\n", text):
            topic: frozenset[str] = frozenset()
            # A table's row is about one thing, however many sentences it has.
            whole = re.sub(r"(?m)^\s*\|.*", lambda row: row[0].replace(". ", "; "), paragraph)
            for part in BREAK.split(whole):
                if words := " ".join(part.split()).removeprefix("- "):
                    files = frozenset(f for f, named in self.outputs.items() if named.search(words))
                    topic = files or topic
                    yield Sentence(words, files, topic)

    def names(self, name: str) -> bool:
        if name not in self._named:
            self._named[name] = len(name) < 80 and bool(name_pattern(name).search(self.text))
        return self._named[name]

    def names_file(self, file: str) -> bool:
        return bool(file_pattern(file).search(self.text))

    def about(self, file: str) -> list[Sentence]:
        """All sentences, the card's too, but those that name only other output files."""
        return [s for s in self.sentences + self.notes if not s.files or file in s.files]

    def says(self, pattern: re.Pattern[str], file: str) -> str:
        """The first sentence about the file that matches, or ""."""
        return next((s.text for s in self.about(file) if pattern.search(s.text)), "")

    def disowns(self, name: str, file: str) -> str:
        """The sentence, if any, that says in so many words that a field is not graded."""
        plainly = re.compile(
            rf"(?<![\w.]){re.escape(name)}[`'\"]?(?: column| field| key)?(?: is| \(|:)"
            rf"(?: ?free[- ]\w+(?: text)?(?:,|;| and)(?: it)?(?: is)?)? ?(?:not {GRADED}"
            rf"|ignored)[.)]|^\| ?`?{re.escape(name)}`? ?\|.*(?:[|;,]| and) (?i:not {GRADED})\W*$"
        )
        return next((s.text for s in self.about(file) if plainly.search(s.text)), "")

    def excuses_file(self, file: str, fields: Collection[str] = ()) -> str:
        others = [name_pattern(name) for name in fields if self.names(name)]
        said = self._excuses(file_pattern(file), [*self.outputs.values(), *others], file)
        kind = re.compile(
            rf"(?i)(?<![\w.])\*?\.?{re.escape(PurePosixPath(file).suffix[1:])}s?\b(?!\.)"
        )
        clauses = (c for s in self.about(file) for c in re.split(r"[;,] (?=\w+s )", s.text))
        of_its_kind = (
            c for c in clauses if PurePosixPath(file).suffix in PICTURES and kind.search(c)
        )
        return said or next(filter(FORM_ALONE.search, of_its_kind), "")

    def excuses_field(self, file: str, name: str, fields: Collection[str]) -> str:
        others = [name_pattern(other) for other in fields if self.names(other)]
        return self._excuses(name_pattern(name), [*self.outputs.values(), *others], file)

    def _excuses(self, own: re.Pattern[str], others: list[re.Pattern[str]], file: str) -> str:
        """The sentence, if any, by which this file or field, among the others, is not graded."""
        rivals = [other for other in others if other.pattern != own.pattern]
        is_file = own.pattern == file_pattern(file).pattern
        peers = [r for r in rivals if (r in self.outputs.values()) == is_file]
        previous = ""
        for sentence in self.sentences + self.notes:
            text = sentence.text
            if re.match(
                r"(?:It|Its|This|That|These|They|Their|The (?:text|wording|content))", text
            ):
                text = f"{previous} {text}"
            previous = sentence.text
            if not (is_file or file in sentence.files or not sentence.files):
                continue
            if any(_is_subject(own, rivals, text, found) for found in NOT_GRADED.finditer(text)):
                return text
            if only := ONLY_GRADED.search(text):
                graded = only["a"] or only["b"] or only["c"] or ""
                if not own.search(graded) and any(peer.search(graded) for peer in peers):
                    return text
        return ""


def _is_subject(
    own: re.Pattern[str], rivals: list[re.Pattern[str]], text: str, phrase: re.Match[str]
) -> bool:
    """Whether a phrase such as "not graded" speaks of `own`, going by the nearest name."""
    before, after = text[: phrase.start()], text[phrase.end() :]

    def nearest(pattern: re.Pattern[str]) -> int:
        return max((found.end() for found in pattern.finditer(before)), default=-1)

    leads = re.match(
        r"you|feel|optional|free|ungraded|unscored|non|grader|grading|we|checker", phrase[0], re.I
    )
    if leads and not re.search(r"(?:\b(?:is|are)|[(:`—-]) ?(?:an? )?$", before):
        following = [(found, p) for p in [own, *rivals] if (found := p.search(after))]
        if following:
            found, pattern = min(following, key=lambda pair: pair[0].start())
            if re.fullmatch(r"[\s`'\",]*(?:[\w-]+[\s`'\"]+){0,3}", after[: found.start()]):
                return pattern is own or bool(_listed_with(own, after[found.end() :]))
    if (end := nearest(own)) < 0:
        return False
    last = max([end, *map(nearest, rivals)])
    gap = before[last:]
    if OTHER_SUBJECT.search(re.split(r"[;(]|, (?:and|but|which)\b", gap)[-1][-45:]):
        return False
    if phrase[0].lower() == "ignored" and re.search(
        r"(?i)\b(?:whose|where|with an?) \W?\w+$", before[:last]
    ):
        return False
    if last == end:
        return True
    # "`note` and `source` are not graded" covers both; "`total` and `note` (not graded)" does not.
    plural = re.search(r"\b(?:are|do|both|all|neither|columns|fields|keys)\b", gap + phrase[0])
    return bool(
        plural and re.fullmatch(r"[`'\"]?(?:(?:,| and| or| nor)+ (?:the )?\S+)+", before[end:last])
    )


def _listed_with(own: re.Pattern[str], rest: str) -> re.Match[str] | None:
    listed = re.match(r"[`'\"]?(?:(?:,| and| or)+ [`'\"]\S+)+", rest)
    return own.search(listed[0]) if listed else None
