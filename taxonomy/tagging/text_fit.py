"""How well a text fits each of a list of things, be they subfields or occupations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten

import numpy as np

from taxonomy.tagging.embedding import Embedder, Vectors
from taxonomy.tagging.keywords import KeywordIndex, Scores, SoftwareIndex, stem, words

# The model reads no further than this, and it bounds the work that one request can ask for.
MAX_CHARACTERS = 4000
MAX_PROGRAMS = 30
SOFTWARE = "Software:"


@dataclass
class Query:
    """A task, as the tagger reads it."""

    title: str
    summary: str
    software: Sequence[str] = ()
    vector: Vectors | None = None

    @cached_property
    def text(self) -> str:
        text = f"{self.title}. {self.summary[:MAX_CHARACTERS]}"
        return f"{text} {SOFTWARE} {', '.join(self.programs)}" if self.programs else text

    @cached_property
    def programs(self) -> list[str]:
        names = (name.strip()[:100] for name in self.software)
        return list(dict.fromkeys(filter(None, names)))[:MAX_PROGRAMS]

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(map(stem, words(self.text)))


@dataclass(frozen=True)
class Candidate:
    passages: Sequence[str]  # each is embedded by itself; the first describes the whole
    keywords: str
    software: Sequence[str]


@dataclass(frozen=True)
class Weights:
    """Log-odds for each standard deviation of a signal, or for each vote of software."""

    centre: float
    closest: float
    keywords: float
    keywords_alone: float
    software: float


class Matcher:
    def __init__(
        self, candidates: Sequence[Candidate], weights: Weights, embedder: Embedder | None
    ) -> None:
        self.keywords = KeywordIndex([candidate.keywords for candidate in candidates])
        self.software = SoftwareIndex([candidate.software for candidate in candidates])
        self._candidates = candidates
        self._weights = weights
        self._passages: list[Vectors] = []
        self.vector_file = embedder.vector_file(all_passages(candidates)) if embedder else None
        if embedder:
            vectors = embedder.embed_once(all_passages(candidates))
            ends = np.cumsum([len(candidate.passages) for candidate in candidates])
            self._passages = np.split(vectors, ends[:-1])
            self._centres = np.array([unit(group.mean(axis=0)) for group in self._passages])

    def log_odds(self, query: Query) -> Scores:
        weights = self._weights
        keywords = standardised(self.keywords.scores(query.text))
        software = weights.software * self.software.scores(query.programs)
        if query.vector is None or not self._passages:
            return weights.keywords_alone * keywords + software
        # A field is wide and a task is narrow, so its two closest passages count beside the whole.
        closest = np.array([np.sort(group @ query.vector)[-2:].mean() for group in self._passages])
        return (
            weights.centre * standardised(self._centres @ query.vector)
            + weights.closest * standardised(closest)
            + weights.keywords * keywords
            + software
        )

    def reasons(self, query: Query, row: int) -> list[str]:
        reasons = []
        if query.vector is not None and self._passages:
            likeness = self._passages[row] @ query.vector
            passage = self._candidates[row].passages[int(likeness.argmax())]
            if not passage.startswith(SOFTWARE):  # the next reason says that better
                reasons.append(f"Close to “{shorten(passage.rstrip('.'), 100, placeholder='…')}”")
        if programs := [name for name in query.programs if row in self.software.find(name)]:
            reasons.append(f"Uses {', '.join(programs[:3])}")
        if shared := self.keywords.shared_words(f"{query.title} {query.summary}", row):
            reasons.append(f"Mentions {', '.join(shared[:4])}")
        return reasons


def all_passages(candidates: Sequence[Candidate]) -> list[str]:
    return [passage for candidate in candidates for passage in candidate.passages]


def standardised(scores: Scores | Vectors) -> Scores:
    return ((scores - scores.mean()) / (scores.std() or 1)).astype(np.float64)


def unit(vector: Vectors) -> Vectors:
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def split_programs(text: str) -> list[str]:
    """The programs in a line or a list, as people write them: "Excel 365, R (4.3, any OS)"."""
    names = re.split(r"[,;\n|]|\s(?:and|or|with|\+|/)\s", re.sub(r"\([^()]*\)", "", text))
    return [name for each in names if (name := each.strip(" \t\r-*•.`"))]
