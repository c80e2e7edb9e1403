"""The files of the larger samples, made when the demo is seeded. All their data is made up.

A sample's `work` names a module here. Its `files()` are under input/ and reference/, and its
examples under right/NAME/ and wrong/NAME/.
"""

import csv
import io
from collections.abc import Iterable
from typing import Any


def table(heading: str, rows: Iterable[Iterable[object]]) -> bytes:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([heading.split(), *rows])
    return out.getvalue().encode()


def saved(document: Any) -> bytes:
    """A workbook or a deck."""
    document.save(out := io.BytesIO())
    return out.getvalue()
