"""An answer as bare facts, which can be recognised in a text of any format."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from engine.audit.output_file import OutputFile
from engine.audit.shape import Address, Field, spread
from engine.shapes.decoding import as_text
from engine.shapes.leaves import last_place, number

WORD = re.compile(r"[^\W_]+(?:[._@-][^\W_]+)*")
FIGURE = re.compile(r"\d{1,18}(?:\.\d+)?")
MOST_FACTS = 200


class Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self._vocabularies: dict[int, set[str]] = {}

    @cached_property
    def squeezed(self) -> str:
        return "".join(self.text.split()).replace('"', "")

    @cached_property
    def words(self) -> list[str]:
        return WORD.findall(self.text.casefold())

    @cached_property
    def figures(self) -> set[str]:
        """Its distinct numbers, dates and codes."""
        return {word for word in set(self.words) if re.search(r"\d", word)}

    def vocabulary(self, decimals: int) -> set[str]:
        if decimals not in self._vocabularies:
            self._vocabularies[decimals] = {_plain(word, decimals) for word in set(self.words)}
        return self._vocabularies[decimals]

    def words_by_key(self, keys: set[str], decimals: int) -> dict[str, set[str]]:
        """The words that stand with each key: on its line, or after it and before the next key."""
        found: dict[str, set[str]] = defaultdict(set)
        numeric = all(key.isdigit() for key in keys)
        current, since = "", 0
        for line in self.text.casefold().splitlines():
            words = WORD.findall(line)
            here = keys.intersection(words[:1] if numeric and len(words) < 40 else words)
            if len(here) == 1:
                current, since = next(iter(here)), 0
            for word in words:
                if len(here) > 1 and word in keys:
                    current, since = word, 0
                elif current and since < 60:
                    found[current].add(_plain(word, decimals))
                    since += 1
        return found

    def rules_out_chance(self, fields: Sequence["Facts"]) -> bool:
        return 10 ** min(sum(facts.digits for facts in fields), 30) > 500 * len(self.figures)


@dataclass
class Facts:
    """One field's values, as words, each with the key of its row where it has one."""

    label: str
    values: list[tuple[str, frozenset[str]]]
    size: int
    decimals: int = 0
    is_numeric: bool = False

    @cached_property
    def digits(self) -> float:
        """Roughly how many digits one would have to guess to state them all."""
        distinct = {words for _, words in self.values}
        if self._is_keyed and len(distinct) > 1:
            return max(len(self.values) * 0.5, self._length(distinct))
        return self._length(distinct)

    def _length(self, distinct: set[frozenset[str]]) -> float:
        words = [word for value in distinct for word in value]
        return sum(len(re.sub(r"\D", "", word).strip("0")) for word in words)

    @cached_property
    def _is_keyed(self) -> bool:
        """Long numbers speak for themselves. Labels and small counts do only beside their keys."""
        telling = self._length({words for _, words in self.values}) >= 3.5 * len(self.values)
        return all(key for key, _ in self.values) and not telling

    def share_in(self, texts: Sequence[Text]) -> float:
        """The share of the facts that some of the texts state."""
        left = self.values
        keys = {key for key, _ in left}
        for text in texts:
            vocabulary = text.vocabulary(self.decimals)
            if not self._is_keyed:
                left = [fact for fact in left if not fact[1] <= vocabulary]
            elif any(key in vocabulary and words <= vocabulary for key, words in left):
                beside = text.words_by_key(keys, self.decimals)
                left = [(key, words) for key, words in left if not words <= beside[key]]
        return 1 - len(left) / len(self.values)

    def equals(self, values: list[list[str]]) -> bool:
        others = Counter(frozenset(_plain(word, self.decimals) for word in v) for v in values)
        return not Counter(words for _, words in self.values) - others


def _plain(word: str, decimals: int) -> str:
    """A number rounded as the answer is, so that 12.5, 12.50 and 12.4998 are one word."""
    if not FIGURE.fullmatch(word):
        return word
    return f"{float(word):.{decimals}f}" if decimals else word.removesuffix(".0")


def facts_of(file: OutputFile) -> list[Facts]:
    if file.shape:
        fields = file.graded or [field for field in file.fields if not file.excuses(field)]
        keys = _keys(file)
        found = [_field_facts(field, keys) for field in spread(fields, 40) if not field.is_prose]
        return [facts for facts in found if facts.values]
    figures = sorted(Text(as_text(file.content[: 2**20]) or "").figures)
    values = [figure for figure in figures if FIGURE.fullmatch(figure) and len(figure) > 3]
    facts = _field_facts(Field((), dict(zip(enumerate(values), values, strict=True))), {})
    return [facts] if facts.values and file.name.endswith((".txt", ".md")) else []


def _field_facts(field: Field, keys: dict[Address, str]) -> Facts:
    places = [-int(last_place(value).adjusted()) for value in field.numbers.values()]
    decimals = min(max([0, *places]), 6)
    values = []
    for at, value in spread(list(field.filled.items()), MOST_FACTS):
        parsed = number(value)
        words = Text(str(value) if parsed is None else f"{parsed:f}").words
        key = keys.get(at) or keys.get(at[:-1], "")
        if words:
            values.append(
                ("" if key in words else key, frozenset(_plain(w, decimals) for w in words))
            )
    return Facts(field.label, values, len(field.filled), decimals, bool(field.numbers))


def _keys(file: OutputFile) -> dict[Address, str]:
    """For each row, a word of its key that no other row's key has."""
    assert file.shape
    keys = {}
    for rows in file.shape.collections:
        names: dict[Any, Any] = {}
        if isinstance(rows.items, dict):
            names = {name: name for name in rows.items}
        elif rows.key is not None:
            names = {index: row[rows.key] for index, row in enumerate(rows.items)}
        words = {step: Text(str(name)).words for step, name in names.items()}
        uses = Counter(word for found in words.values() for word in found)
        for step, found in words.items():
            keys[(*rows.at, step)] = next((word for word in found if uses[word] == 1), "")
    return keys
