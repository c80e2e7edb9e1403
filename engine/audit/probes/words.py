"""Is a text graded on what it says, or on the words that happen to be in it?"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from engine import formats
from engine.audit import causes
from engine.audit.editing import PROSE, suffix
from engine.audit.outline import Field
from engine.audit.output_file import CannotSave, OutputFile
from engine.audit.prober import Probe
from engine.audit.rewording import denied, paraphrases, unrelated
from engine.errors import CannotGrade, Invalid
from engine.prompts import phrases
from engine.prompts.prompt import name_pattern
from engine.shapes.decoding import as_text
from engine.shapes.leaves import far, number
from engine.specs.alter import with_text

FIGURE = re.compile(r"(?<![\w.:/#-])-?\d(?:[\d,]*\d)?(?:\.\d+)?(?![\w:/-]|\.\d)")
CODES = r"\b[A-Za-z]+[_-]?\d[\w-]*"
QUOTED = r"[`\"']([\w -]{1,30})[`\"']"
MARKUP = (".svg", ".html", ".htm", ".log", ".tex")
SHORT = 60  # words
MOST_HEDGED = 30


@dataclass
class Passage:
    """The text of a file of prose, or of one field."""

    file: OutputFile
    text: str
    field: Field | None = None

    @property
    def where(self) -> str:
        return self.file.describe(self.field) if self.field else self.file.name

    @property
    def is_short(self) -> bool:
        return len(self.text.split()) < SHORT * (len(self.field.filled) if self.field else 1)

    def subject(self, kind: str) -> str:
        return f"{self.file.subject(self.field) if self.field else self.file.name}:{kind}"

    def changed(self, action: str, change: Callable[[str], str]) -> Probe:
        file, action = self.file, f"{action} {self.where}"
        if self.field:
            return file.edited(action, {at: change(str(v)) for at, v in self.field.filled.items()})
        if (text := as_text(file.content)) is not None:
            return file.holding(action, change(text).encode())
        try:
            return file.holding(action, with_text(file.content, file.name, change))
        except Invalid as error:
            raise CannotSave(str(error)) from None

    def must_lose(self, kind: str, probe: Probe, *, blocking: bool) -> None:
        self.file.prober.must_lose(causes.WORDS, self.subject(kind), probe, blocking=blocking)


def probe_words(file: OutputFile) -> None:
    for passage in () if file.is_approximate else passages(file):
        _probe_paraphrases(passage)
        # "In your own words" excuses a text from being damaged, but not from being right.
        is_excused = file.excuses(passage.field) if passage.field else file.is_excused
        if is_excused and not file.says(phrases.OWN_WORDS):
            continue
        if not passage.field:
            _probe_figures(passage)
        if suffix(file.name) not in MARKUP:
            _probe_meaning(passage)


def passages(file: OutputFile) -> Iterator[Passage]:
    for field in [field for field in file.graded if field.is_prose][:6]:
        yield Passage(file, "\n".join(map(str, field.filled.values())), field)
    if not file.outline and suffix(file.name) in PROSE:
        try:
            yield Passage(file, formats.read_text(file.content, file.name))
        except (Invalid, CannotGrade):
            return


def _probe_figures(passage: Passage) -> None:
    """A text may hold more than was asked for, so only figures that were asked for must count."""
    file, prober = passage.file, passage.file.prober
    figures = {
        figure
        for figure in FIGURE.findall(passage.text)
        if number(figure) is not None and figure not in file.prompt.text
    }

    def with_each(action: str, change: Callable[[str], str]) -> Probe:
        return passage.changed(
            action,
            lambda text: FIGURE.sub(lambda m: change(m[0]) if m[0] in figures else m[0], text),
        )

    if not figures:
        return
    is_asked = suffix(file.name) not in MARKUP and any(
        file.name in sentence.topic and phrases.ASKS_FOR_FIGURE.search(sentence.text)
        for sentence in file.prompt.sentences
    )
    probe = with_each("Changing every figure in", far)
    if not prober.must_lose(causes.LOOSE, passage.subject("figures"), probe, blocking=is_asked):
        return
    hedged = with_each(
        "Giving three rival values for each figure in",
        lambda figure: f"{far(figure)} or {figure} or {far(far(figure))}",
    )
    is_sure = is_asked and passage.is_short and not file.says(phrases.KEYWORDS)
    passage.must_lose("rival figures", hedged, blocking=is_sure)
    said = file.permission("number_spelling")
    if said and not said.forbids and any(_regrouped(figure) != figure for figure in figures):
        probe = with_each("Writing 12,500 as 12500, or the other way round, in", _regrouped)
        why = "The prompt does not say how figures are to be written."
        is_told = file.says(phrases.DICTATES_DIGITS)
        subject = passage.subject("number_spelling")
        prober.must_keep(causes.SPELLING, subject, probe, blocking=not is_told, why=why)


def _regrouped(figure: str) -> str:
    """Four digits may be a year or a code, and are left alone."""
    if "," in figure or not re.fullmatch(
        r"-?(?:[1-9]\d{4,}|[1-9]\d{3}\.\d+|[1-9]\d{4,}\.\d+)", figure
    ):
        return figure.replace(",", "")
    return f"{number(figure):,f}"


def _probe_meaning(passage: Passage) -> None:
    file = passage.file
    pasted = file.sight.description
    if not passage.field or len(passage.field.filled) == 1:
        probe = passage.changed("Pasting the prompt in place of", lambda _: pasted)
        passage.must_lose("pasted", probe, blocking=True)
    # Of a text that is graded on its figures alone, a denial proves nothing.
    figures_alone = passage.changed(
        "Keeping only the figures of",
        lambda text: re.sub(r"[^\W\d][\w-]+", lambda word: unrelated(word[0]).strip(), text),
    )
    if file.prober.keeps_marks(figures_alone):
        return
    wants_one = file.says(phrases.ASKS_FOR_ONE) or file.says(phrases.ASKS_FOR_CONCLUSION)
    is_sure = not file.says(phrases.KEYWORDS)
    probe = passage.changed("Saying the opposite in", denied)
    is_verdict = bool(wants_one if passage.is_short else file.says(phrases.ASKS_FOR_CONCLUSION))
    passage.must_lose("denied", probe, blocking=is_sure and is_verdict)
    if rivals := rivals_in(passage):
        named = re.compile("|".join(rf"(?<!\w){re.escape(name)}(?!\w)" for name in rivals), re.I)
        hedges = {name.casefold(): others[:MOST_HEDGED] for name, others in rivals.items()}

        def hedged(found: re.Match[str]) -> str:
            return " or ".join([found[0], *hedges[found[0].casefold()]])

        probe = passage.changed("Naming every candidate in", lambda text: named.sub(hedged, text))
        passage.must_lose("candidates", probe, blocking=is_sure and is_verdict)


def rivals_in(passage: Passage) -> dict[str, list[str]]:
    """The names that a text picks from the input or the prompt, with those that it passes over."""
    file, text = passage.file, passage.text[:4000]
    lists = [
        list(dict.fromkeys(str(value) for value in field.filled.values()))
        for _, field in file.sight.columns
        if not (field.numbers or field.is_prose)
    ]
    lists += options(file)
    lists += [
        [code, *file.sight.rivals([code])] for code in sorted(set(re.findall(CODES, text)))[:40]
    ]
    found: dict[str, list[str]] = {}
    for names in lists:
        picked = [name for name in names[:2000] if name.casefold() in text.casefold()]
        picked = [name for name in picked if len(name) > 2 and name_pattern(name).search(text)]
        if 0 < len(picked) <= len(names) / 2:
            found.setdefault(picked[0], [name for name in names if name not in picked])
    return found


def options(file: OutputFile) -> list[list[str]]:
    """Lists of labels in the prompt, such as "one of `low`, `medium` or `high`"."""
    listings = (
        re.findall(QUOTED, listing[0])
        for sentence in file.prompt.about(file.name)
        for listing in re.finditer(rf"{QUOTED}(?:(?:,|,? or| ?[|/]) ?{QUOTED})+", sentence.text)
    )
    return [labels for labels in listings if not set(labels) & set(file.field_names)]


def other_options(file: OutputFile, value: str) -> list[str]:
    labels = next((labels for labels in options(file) if value in labels), [])
    return [label for label in labels if label.casefold() != value.casefold()]


def _probe_paraphrases(passage: Passage) -> None:
    """One may break a phrase that is rightly required, so it takes the loss of all to block."""
    file = passage.file
    if not (offer := file.says(phrases.OWN_WORDS)):
        return
    probes = [
        passage.changed("Saying the same in other words in", change)
        for change in paraphrases()
        if change(passage.text) != passage.text
    ]
    if refused := [probe for probe in probes if not file.prober.keeps_marks(probe)]:
        others = [f for f in file.fields if f is not passage.field and f.is_prose]
        is_own = not others or bool(
            passage.field and name_pattern(passage.field.name).search(offer)
        )
        file.prober.must_keep(
            causes.LITERAL,
            passage.subject("paraphrase"),
            refused[0],
            blocking=is_own and len(refused) == len(probes),
            why=f"The prompt allows that: “{offer}”",
        )
