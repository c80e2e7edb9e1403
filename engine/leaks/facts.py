"""An answer as bare facts, which can be recognised in a text of any format."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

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
            self._vocabularies[decimals] = {plain(word, decimals) for word in set(self.words)}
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
                    found[current].add(plain(word, decimals))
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
    is_key: bool = False
    """It only names the rows, of which other fields say more."""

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

    @property
    def is_vocabulary(self) -> bool:
        """A few labels, used again and again. To list them says nothing of which row has which."""
        distinct = {words for _, words in self.values}
        return not (self.is_numeric or self._is_keyed) and 2 * len(distinct) < len(self.values)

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
        others = Counter(frozenset(plain(word, self.decimals) for word in v) for v in values)
        return not Counter(words for _, words in self.values) - others


def plain(word: str, decimals: int) -> str:
    """A number rounded as the answer is, so that 12.5, 12.50 and 12.4998 are one word."""
    if not FIGURE.fullmatch(word):
        return word
    return f"{float(word):.{decimals}f}" if decimals else word.removesuffix(".0")
