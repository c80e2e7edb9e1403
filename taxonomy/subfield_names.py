"""Finds the subfields that a person means by the text in a cell."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from engine.errors import Invalid
from taxonomy.models import Subfield


def _key(name: str) -> str:
    return re.sub(r"[^\w.]|_|\band\b|\.$", "", name.casefold().replace("_", " "))


class SubfieldNames:
    """Knows each subfield by id, code and name. A retired one stands for its successor."""

    def __init__(self, subfields: Iterable[Subfield]) -> None:
        self._by_id = {subfield.id: subfield for subfield in subfields}
        self._by_key = {
            _key(name): subfield
            for subfield in self._by_id.values()
            for name in (subfield.id, subfield.code, subfield.name, subfield.id + subfield.name)
        }

    def parse(self, text: str) -> list[Subfield]:
        text = unicodedata.normalize("NFKC", text)
        if re.fullmatch(r"\d+,\d+", text):  # an id, saved with a decimal comma
            text = text.replace(",", ".")
        found = []
        for part in re.split(r"[;|/\n]|(?<=\d)\s+(?=\d)", text):
            # Commas separate subfields, and also stand inside names: take the longest that fits.
            pieces = [piece for piece in part.split(",") if piece.strip()]
            while pieces:
                runs = (",".join(pieces[:end]) for end in range(min(len(pieces), 6), 0, -1))
                name = next((run for run in runs if _key(run) in self._by_key), None)
                if name is None:
                    raise Invalid(self._unknown(",".join(pieces).strip()))
                found.append(self._current(self._by_key[_key(name)]))
                pieces = pieces[name.count(",") + 1 :]
        return list(dict.fromkeys(found))

    def doubt(self, text: str) -> str:
        """A warning, if a spreadsheet may have dropped the last zero of this id."""
        plain = text.replace(",", ".")
        if plain in self._by_id and (other := self._by_id.get(f"{plain}0")):
            return (
                f"Spreadsheets turn {other.id} into {text}. If you meant “{other}”, write its name."
            )
        return ""

    def _current(self, subfield: Subfield) -> Subfield:
        if subfield.current:
            return subfield
        if subfield.successor_id is None:
            raise Invalid(f"“{subfield}” is no longer a subfield.")
        return self._by_id[subfield.successor_id]

    def _unknown(self, text: str) -> str:
        message = f"“{text[:80]}” is not a subfield."
        if not re.search(r"[^\W\d]{4}", text):
            return f"{message} If a spreadsheet changed an id, write the subfield's name instead."
        current = [subfield for subfield in self._by_id.values() if subfield.current]
        names = {subfield.name.casefold(): subfield for subfield in current}
        words = {
            word: subfield
            for subfield in current
            for word in re.findall(
                r"\w{4,}", " ".join([subfield.name, *subfield.topics]).casefold()
            )
        } | {word: s for name, s in names.items() for word in re.findall(r"\w{4,}", name)}
        for known, cutoff in [(names, 0.7), (words, 0.8)]:
            if close := difflib.get_close_matches(text[:80].casefold(), known, 1, cutoff):
                return f"{message} Did you mean “{known[close[0]]}”?"
        return message
