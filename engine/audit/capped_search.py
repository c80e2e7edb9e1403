"""Opening a task's files to search them, outside the worker's own process."""

from pathlib import Path

from engine.audit.places import Search
from engine.audit.prober import Files, size_of
from engine.capped import Cap, OverCap


def capped_search(files: Files) -> Search:
    """Past its cap it finds nothing, and has a gap that says so."""
    files = {name: f.absolute() if isinstance(f, Path) else f for name, f in files.items()}
    try:
        return Cap("the files", sum(map(size_of, files.values()))).run(Search, files)
    except OverCap:
        search = Search({})
        search.gaps.append("the files take too much time or memory to search")
        return search
