"""What a task's words say of one output file, as one record that an engineer can correct."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import starmap
from typing import Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from engine.prompts.permissions import Change, Stance, stance
from engine.prompts.phrases import TABLE, Phrase
from engine.prompts.prompt import Prompt
from engine.prompts.stated import Bound, stated_bounds

MEANINGS = {
    "tolerance": "Numbers have a tolerance",
    "ungraded": "It is not graded",
    "row_order": "Rows may be in any order",
    "column_order": "Columns or keys may be in any order",
    "extra_fields": "Extra columns or keys do no harm",
    "extra_rows": "Extra rows do no harm",
    "line_ends": "Any line ends will do",
    "bom": "A byte-order mark does no harm",
    "number_spelling": "A number may be written in any way",
    "layout": "Any layout or quoting will do",
} | {name: phrase.meaning for name, phrase in TABLE.items() if phrase.meaning}


class Term(BaseModel):
    """One thing that is said of a file, or of a field in it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: str
    file: str
    field: str = ""
    holds: bool = Field(default=True, description="False: the opposite is said.")
    absolute: Decimal = Field(default=Decimal(0), ge=0)
    relative: Decimal = Field(default=Decimal(0), ge=0)
    sentence: str = Field(default="", description="The words, or an engineer's reason.")
    source: Literal["words", "spec", "engineer"] = "words"
    is_firm: bool = Field(default=True, description="The words surely speak of grading.")
    is_own: bool = Field(default=True, description="The words surely speak of this field.")

    @property
    def meaning(self) -> str:
        if self.kind == "tolerance" and self.holds:
            amounts = [f"±{self.absolute.normalize():f}"] * bool(self.absolute)
            amounts += [f"±{(self.relative * 100).normalize():f}%"] * bool(self.relative)
            return f"Numbers may be off by {' or '.join(amounts)}" if amounts else "It is exact"
        meaning = MEANINGS.get(self.kind, self.kind)
        return meaning if self.holds else f"Not so: {meaning[0].lower()}{meaning[1:]}"

    @property
    def is_shown(self) -> bool:
        """Hints, and bounds that seem meant for something else, only make a finding less sure."""
        is_stray = self.kind == "tolerance" and not (self.is_firm or self.is_own)
        return self.kind in MEANINGS and not is_stray


class Correction(Term):
    """It replaces whatever was read of its kind. With no field, it holds for the whole file."""

    sentence: str = Field(min_length=1)
    source: Literal["engineer"] = "engineer"

    @model_validator(mode="after")
    def _is_of_a_known_kind(self) -> Self:
        if self.kind not in MEANINGS:
            raise ValueError(f"'{self.kind}' is not one of {', '.join(MEANINGS)}")
        return self

    @property
    def subject(self) -> tuple[str, str, str]:
        return self.kind, self.file, self.field

    def covers(self, kind: str, field: str) -> bool:
        return self.kind == kind and (not self.field or f".{self.field}." in f".{field}.")


class Said(NamedTuple):
    """One sentence's meaning, with all that it was taken to speak of."""

    term: Term
    where: str


def grouped(terms: Iterable[Term]) -> list[Said]:
    alike: dict[Term, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for term in terms:
        shared = term.model_copy(update={"file": "", "field": "", "is_firm": True, "is_own": True})
        alike[shared][term.file].append(term.field)

    def place(file: str, fields: list[str]) -> str:
        named = [f"`{field}`" for field in dict.fromkeys(fields) if field]
        return f"{', '.join(named)} in {file}" if named else file

    return [Said(term, "; ".join(starmap(place, at.items()))) for term, at in alike.items()]


class Reading:
    def __init__(self, terms: Iterable[Term], corrections: Collection[Correction] = ()) -> None:
        self.corrections = corrections
        self.terms = [t for t in terms if not any(c.covers(t.kind, t.field) for c in corrections)]
        self._by_subject: dict[tuple[str, str], list[Term]] = defaultdict(list)
        for term in self.terms:
            self._by_subject[term.kind, term.field].append(term)

    def of(self, kind: str, field: str = "") -> list[Term]:
        corrected: list[Term] = [c for c in self.corrections if c.covers(kind, field)]
        # The one that names the field outweighs the one for the whole file.
        return sorted(corrected, key=lambda c: len(c.field))[-1:] or self._by_subject[kind, field]

    def says(self, what: Phrase | str, field: str = "") -> str:
        """The sentence that says so, or ""."""
        terms = self.of(what if isinstance(what, str) else what.name, field)
        return next((term.sentence or "the spec" for term in terms if term.holds), "")

    def bounds(self, field: str) -> list[Bound]:
        return [
            Bound(term.absolute, term.relative, term.sentence, term.is_firm, term.is_own)
            for term in self.of("tolerance", field)
            if term.holds
        ]

    def stance(self, change: Change, name: str = "") -> Stance | None:
        """None where a spec or an engineer has ruled the change out."""
        against = [term for term in self.of(change, name) if not term.holds]
        if any(term.source != "words" for term in against):
            return None
        return Stance(self.says(change, name), against[0].sentence if against else "")


def read(
    prompt: Prompt,
    file: str,
    fields: Mapping[str, tuple[str, ...]],
    numeric: Collection[str],
    lists: Collection[str],
) -> Iterator[Term]:
    """`fields` has the names on the way to each field, by its label. `numeric` holds labels too."""
    known = list(dict.fromkeys(name for names in list(fields.values())[:300] for name in names))
    for phrase in TABLE.values():
        if sentence := prompt.says(phrase.pattern, file):
            yield Term(kind=phrase.name, file=file, sentence=sentence)
    for change in get_args(Change):
        for name in dict.fromkeys(["", *lists]) if change == "row_order" else [""]:
            said = stance(prompt, change, file, name)
            for holds, sentence in ((True, said.allows), (False, said.forbids)):
                if sentence:
                    yield Term(kind=change, file=file, field=name, holds=holds, sentence=sentence)
    if sentence := prompt.excuses_file(file, known):
        yield Term(kind="ungraded", file=file, sentence=sentence, is_firm=False)
    for label, names in {"": (), **fields}.items():
        excuses = (prompt.excuses_field(file, name, known) for name in names if prompt.names(name))
        plainly = prompt.disowns(names[-1], file) if names else ""
        if sentence := plainly or next(filter(None, excuses), ""):
            yield Term(
                kind="ungraded", file=file, field=label, sentence=sentence, is_firm=bool(plainly)
            )
        is_measured = not label or label in numeric
        for bound in stated_bounds(prompt, file, names, known if label else ()) * is_measured:
            yield Term(
                kind="tolerance",
                file=file,
                field=label,
                absolute=bound.absolute,
                relative=bound.relative,
                sentence=bound.sentence,
                is_firm=bound.firm,
                is_own=bound.own,
            )
