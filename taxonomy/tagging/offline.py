"""Tagging a file of tasks against the shipped taxonomy."""

import json
import re
from pathlib import Path

from engine.errors import Invalid
from engine.shapes.decoding import decode
from taxonomy import shipped
from taxonomy.onet import OccupationEntry, read_release
from taxonomy.tagging.text_fit import Query, split_programs

EXAMPLE = '{"title": "…", "summary": "…", "software": ["…"]}'


def occupations(onet: Path | None) -> list[OccupationEntry]:
    if onet:
        return read_release(onet).occupations
    return [OccupationEntry(code, title) for code, title in shipped.occupation_titles().items()]


def read_queries(data: bytes, name: str) -> list[Query]:
    queries = []
    for number, line in enumerate(decode(data, name).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            queries.append(to_query(json.loads(line)))
        except (ValueError, RecursionError):
            raise Invalid(
                f"{name}, line {number}: this is not JSON. Put one task on each line: {EXAMPLE}"
            ) from None
        except Invalid as error:
            raise Invalid(f"{name}, line {number}: {error}") from None
    if not queries:
        raise Invalid(f"{name} is empty. Put one task on each line: {EXAMPLE}")
    return queries


def to_query(record: object) -> Query:
    if not isinstance(record, dict):
        raise Invalid(f"a task is an object, such as {EXAMPLE}")
    fields = {key.strip().casefold(): value for key, value in record.items()}
    title, summary, software = (fields.get(key) or "" for key in ("title", "summary", "software"))
    if not isinstance(title, str) or not isinstance(summary, str):
        raise Invalid("the title and the summary must be text.")
    if isinstance(software, str):
        software = split_programs(software)
    if not isinstance(software, list) or not all(isinstance(name, str) for name in software):
        raise Invalid("software must be text, or a list of names.")
    if not (title.strip() or summary.strip() or software):
        raise Invalid("there is no title, summary or software to go by.")
    # JSON can spell half of a surrogate pair, which is not text and which the model refuses.
    title, summary, *software = (
        re.sub("[\ud800-\udfff]", " ", text) for text in (title, summary, *software)
    )
    return Query(title, summary, software)
