"""How often the tagger's suggestions hold the right tag.

FIVEGATE_TEST_ALE is a checkout of ALE, whose labelled task cards are the test set.
FIVEGATE_TEST_DATA holds onet/. The weights were chosen on tagging_cases.csv, which is
model-labelled, so the figures under "development" flatter the tagger.
"""

import csv
import json
import os
from collections.abc import Sequence
from pathlib import Path

from taxonomy import shipped
from taxonomy.tagging import embedding, offline
from taxonomy.tagging.tagger import Tagger
from taxonomy.tagging.text_fit import Query

Cases = list[tuple[Query, str]]


def ale_cards(tree: Path) -> Cases:
    paths = sorted(tree.glob("tasks/**/task_card.json"))
    cards = [json.loads(path.read_bytes()) for path in paths]
    return [
        (offline.to_query(c), c["taxonomy"]["subdomain_id"]) for c in cards if c.get("taxonomy")
    ]


def development_cases(label: str) -> Cases:
    with Path(__file__).with_name("tagging_cases.csv").open(encoding="utf-8") as file:
        return [(offline.to_query(row), row[label]) for row in csv.DictReader(file) if row[label]]


def accuracy(tagger: Tagger, cases: Cases, kind: str, tops: Sequence[int]) -> dict[str, float]:
    """A card that is labelled with a retired subfield counts as a miss."""
    ranked = [([s.id for s in getattr(tagger.suggest(q), kind)], label) for q, label in cases]
    hits = {top: sum(label in ids[:top] for ids, label in ranked) for top in tops}
    return {"cases": len(cases)} | {f"top_{k}": round(hits[k] / len(cases), 3) for k in tops}


def main(size: int | None) -> dict[str, object]:
    ale, data = os.environ.get("FIVEGATE_TEST_ALE"), os.environ.get("FIVEGATE_TEST_DATA")
    occupations = offline.occupations(Path(data, "onet") if data else None)
    embedding.download()
    results: dict[str, object] = {"occupations": len(occupations)}
    for method, embedder in [("model", embedding.load()), ("keywords", None)]:
        tagger = Tagger(shipped.current_subfields(), occupations, embedder)
        results[method] = {
            "ale": accuracy(tagger, ale_cards(Path(ale))[:size], "subfields", (1, 3))
            if ale
            else "Set FIVEGATE_TEST_ALE to measure this.",
            "development": {
                f"{label}s": accuracy(tagger, development_cases(label)[:size], f"{label}s", tops)
                for label, tops in [("subfield", (1, 3)), ("occupation", (1, 5))]
            },
        }
    return results
