"""How well each reviewer suits each task, in points out of 1,000."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# A shared subfield outweighs occupations and text together.
SUBFIELD, CLUSTER, OCCUPATIONS, TEXT = 450, 150, 150, 250
WORDS_KEPT = 40
ROWS_PER_BLOCK = 1024
WORD = re.compile(r"\w{3,}")


@dataclass(frozen=True)
class Profile:
    """What a task is about, or what a reviewer knows."""

    subfields: Collection[str] = ()
    clusters: Collection[int] = ()
    occupations: Collection[str] = ()
    text: str = ""


def affinities(tasks: Sequence[Profile], reviewers: Sequence[Profile]) -> NDArray[np.int16]:
    """A row for each task and a column for each reviewer."""
    points = np.zeros((len(tasks), len(reviewers)), np.int16)
    if not points.size:
        return points
    words = _word_vectors([profile.text for profile in (*tasks, *reviewers)])
    tags = _matrix([*map(_asked, tasks), *(dict.fromkeys(_asked(r), 1.0) for r in reviewers)])
    features = sparse.hstack([tags, words * TEXT**0.5], format="csr")
    known = features[len(tasks) :].T.tocsr()
    for start in range(0, len(tasks), ROWS_PER_BLOCK):
        rows = slice(start, min(start + ROWS_PER_BLOCK, len(tasks)))
        points[rows] = np.rint((features[rows] @ known).toarray())
    return points


def _asked(profile: Profile) -> dict[str, float]:
    """The points that each tag is worth: its kind's, shared among the tags of that kind."""
    kinds: list[tuple[str, Collection[object], int]] = [
        ("subfield", profile.subfields, SUBFIELD),
        ("cluster", profile.clusters, CLUSTER),
        ("occupation", profile.occupations, OCCUPATIONS),
    ]
    return {f"{kind} {tag}": worth / len(tags) for kind, tags, worth in kinds for tag in tags}


def _word_vectors(texts: Sequence[str]) -> sparse.csr_array:
    """TF-IDF unit vectors over each text's most telling words, which keeps products sparse."""
    vectors = _matrix(Counter(WORD.findall(text.casefold())) for text in texts)
    rarity = np.log((1 + len(texts)) / np.bincount(vectors.indices).clip(1))
    vectors.data = (1 + np.log(vectors.data)) * rarity[vectors.indices]
    for weights in np.split(vectors.data, vectors.indptr[1:-1]):
        weights[np.argsort(weights)[:-WORDS_KEPT]] = 0
        weights /= np.linalg.norm(weights) or 1
    vectors.eliminate_zeros()
    return vectors


def _matrix(rows: Iterable[Mapping[str, float]]) -> sparse.csr_array:
    columns: dict[str, int] = {}
    values: list[float] = []
    indices: list[int] = []
    ends = [0]
    for row in rows:
        indices += [columns.setdefault(key, len(columns)) for key in row]
        values += row.values()
        ends.append(len(indices))
    return sparse.csr_array(
        (np.array(values, float), np.array(indices, int), ends), (len(ends) - 1, len(columns) + 1)
    )
