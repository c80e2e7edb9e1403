"""Ranks subfields, then occupations, and says why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from taxonomy.onet import OccupationEntry
from taxonomy.shipped import SubfieldEntry
from taxonomy.tagging.embedding import Embedder
from taxonomy.tagging.keywords import Scores
from taxonomy.tagging.text_fit import SOFTWARE, Candidate, Matcher, Query, Weights, all_passages

# Fitted by softmax regression on benchmarks/tagging_cases.csv, then rounded.
SUBFIELD_WEIGHTS = Weights(centre=1.0, closest=1.0, keywords=0.5, keywords_alone=0.9, software=1.7)
OCCUPATION_WEIGHTS = Weights(
    centre=1.2, closest=0.6, keywords=0.4, keywords_alone=0.9, software=0.5
)
# The share of an occupation's score that comes from the likely subfields' crosswalk. The rest
# comes from O*NET's text, so that work outside the crosswalk is still found.
CROSSWALK_SHARE = 0.5
CROSSWALK_SHARE_WITHOUT_ONET = 0.9  # a bare title is little to go by
# Lets the second and third subfields bring their occupations too.
SUBFIELD_DOUBT = 0.7
# O*NET lists an occupation's tasks by importance. More than these double the time and gain nothing.
EMBEDDED_TASKS = 10


@dataclass(frozen=True)
class Suggestion:
    id: str
    name: str
    reasons: list[str]


@dataclass(frozen=True)
class Suggestions:
    subfields: list[Suggestion]
    occupations: list[Suggestion]


@dataclass(frozen=True)
class Precedents:
    """Log-odds that people's confirmed tags on similar tasks add, by id or code."""

    subfields: Mapping[str, float] = field(default_factory=dict)
    occupations: Mapping[str, float] = field(default_factory=dict)


class Tagger:
    """With no embedder it works from keywords and software alone.

    Embedding all of O*NET takes most of a minute, the first time. With `patient=False`,
    occupations are matched by keyword until some other process has done that.
    """

    def __init__(
        self,
        subfields: Sequence[SubfieldEntry],
        occupations: Sequence[OccupationEntry],
        embedder: Embedder | None,
        *,
        patient: bool = True,
    ) -> None:
        self.embedder = embedder
        self._subfields, self._occupations = subfields, occupations
        self._by_subfield = Matcher(list(map(_subfield, subfields)), SUBFIELD_WEIGHTS, embedder)
        has_onet = any(entry.description for entry in occupations)
        if embedder and has_onet and not patient and not is_embedded(occupations, embedder):
            embedder = None
        candidates = list(map(_occupation, occupations))
        self._by_occupation = Matcher(candidates, OCCUPATION_WEIGHTS, embedder)
        # Tasks are done at a computer, and so are the occupations that list much software.
        self._prior = np.log1p([len(entry.technologies) for entry in occupations])
        self._crosswalk = _crosswalk(subfields, occupations)
        self._share = CROSSWALK_SHARE if has_onet else CROSSWALK_SHARE_WITHOUT_ONET

    @property
    def vector_files(self) -> list[Path]:
        return [m.vector_file for m in (self._by_subfield, self._by_occupation) if m.vector_file]

    def embedded(self, query: Query) -> Query:
        if self.embedder and query.vector is None:
            return replace(query, vector=self.embedder.embed([query.text])[0])
        return query

    def suggest(
        self, query: Query, *, limit: int = 5, precedents: Precedents | None = None
    ) -> Suggestions:
        query = self.embedded(query)
        precedents = precedents or Precedents()
        subfield_odds = self._by_subfield.log_odds(query)
        subfield_odds += [precedents.subfields.get(entry.id, 0) for entry in self._subfields]
        through = _softmax(SUBFIELD_DOUBT * subfield_odds)[:, None] * self._crosswalk
        direct = _softmax(self._by_occupation.log_odds(query) + self._prior)
        chances = self._share * through.sum(axis=0) + (1 - self._share) * direct
        chances *= np.exp([precedents.occupations.get(e.code, 0) for e in self._occupations])

        subfields, occupations = [], []
        for row in _best(subfield_odds, limit):
            subfield = self._subfields[row]
            reasons = _precedent(precedents.subfields, subfield.id)
            reasons += self._by_subfield.reasons(query, row)
            subfields.append(Suggestion(subfield.id, subfield.name, reasons))
        for row in _best(chances, limit):
            occupation = self._occupations[row]
            reasons = _precedent(precedents.occupations, occupation.code)
            if homes := [home for home in _best(subfield_odds, 3) if through[home, row]]:
                reasons.append(f"Works in {self._subfields[homes[0]].name}")
            if occupation.description:
                reasons += self._by_occupation.reasons(query, row)
            occupations.append(Suggestion(occupation.code, occupation.title, reasons))
        return Suggestions(subfields, occupations)


def is_embedded(occupations: Sequence[OccupationEntry], embedder: Embedder) -> bool:
    return embedder.vector_file(all_passages(list(map(_occupation, occupations)))).exists()


def _subfield(entry: SubfieldEntry) -> Candidate:
    passages = [f"{entry.name}. {entry.description}", *entry.topics]
    if entry.software:
        passages.append(f"{SOFTWARE} {', '.join(entry.software)}")
    return Candidate(passages, " ".join(passages), entry.software)


def _occupation(entry: OccupationEntry) -> Candidate:
    whole = f"{entry.title}. {entry.description}"
    keywords = [entry.title, whole, *entry.tasks, *entry.reported_titles, *entry.technologies]
    return Candidate([whole, *entry.tasks[:EMBEDDED_TASKS]], " ".join(keywords), entry.technologies)


def _crosswalk(
    subfields: Sequence[SubfieldEntry], occupations: Sequence[OccupationEntry]
) -> Scores:
    """The chance of each occupation, given each subfield. It falls with the occupation's rank."""
    columns = {entry.code: column for column, entry in enumerate(occupations)}
    chances = np.zeros((len(subfields), len(occupations)))
    for row, entry in enumerate(subfields):
        for rank, code in enumerate(filter(columns.__contains__, entry.occupations), start=1):
            chances[row, columns[code]] = 1 / rank
    return chances / chances.sum(axis=1, keepdims=True).clip(min=1)


def _precedent(bonuses: Mapping[str, float], key: str) -> list[str]:
    return ["People confirmed it for similar tasks"] if bonuses.get(key) else []


def _softmax(log_odds: Scores) -> Scores:
    odds = np.exp(log_odds - log_odds.max())
    return odds / odds.sum()


def _best(scores: Scores, limit: int) -> list[int]:
    return np.argsort(-scores, kind="stable")[:limit].tolist()
