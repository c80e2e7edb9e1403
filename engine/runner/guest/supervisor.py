"""The sandbox's long-lived process. It never runs a task's code, so each fork starts clean."""

import gc
import importlib
import os
import py_compile
import re
import sys
import warnings
from contextlib import suppress

from . import folders, linux
from .plan import Plan
from .run import Run
from .wire import Message, Wire

KEPT_VARIABLES = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
VARIABLES = {
    "HOME": str(folders.HOME),
    "USER": "user",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "MPLBACKEND": "Agg",
    "PYTHONUNBUFFERED": "1",
    "PYTHONNOUSERSITE": "1",
    # Thread pools do not survive a fork, and their size would vary with the host.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# Libraries that are safe to import before a fork. Any other is imported anew by each run.
PRELOADED = {
    *("numpy", "scipy", "pandas", "sklearn", "skimage", "PIL", "openpyxl", "docx", "pypdf"),
    *("lxml", "yaml", "pydantic", "openai", "httpx", "httpcore", "anyio", "requests"),
    *("python_calamine", "formualizer", "pptx", "bs4", "soupsieve", "shapely", "trimesh"),
    *("h5py", "netCDF4", "nibabel", "vcfpy", "Bio", "icalendar", "recurring_ical_events"),
    *sys.stdlib_module_names,
} - {"antigravity", "idlelib", "this", "tkinter", "turtle", "turtledemo"}

SPARE_RUNS = 2


class Warmer:
    """Does once, between runs, the imports and the compiling that each run would repeat."""

    def __init__(self) -> None:
        self.libraries: dict[str, None] = {}
        self.files: dict[str, None] = {}
        self.patterns: dict[tuple[str, int], None] = {}
        self.tried: set[object] = set()

    def note(self, message: Message) -> None:
        with suppress(KeyError, TypeError, ValueError):
            self.libraries |= dict.fromkeys(map(str, message["libraries"]))
            self.files |= dict.fromkeys(map(str, message["files"]))
            self.patterns |= {(str(text), int(flags)): None for text, flags in message["patterns"]}

    @property
    def has_work(self) -> bool:
        return not self.tried.issuperset([*self.libraries, *self.files])

    def warm(self) -> None:
        code = folders.STORE / "code"
        with warnings.catch_warnings(action="ignore"):
            for name in self.files.keys() - self.tried:
                with suppress(Exception):
                    if (path := (code / name).resolve()).is_relative_to(code):
                        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
                        py_compile.compile(str(path), doraise=True, invalidation_mode=unchecked)
        for name in self.libraries:
            wanted = name.partition(".")[0] in PRELOADED and "__main__" not in name
            if wanted and name not in self.tried:
                with suppress(Exception):
                    importlib.import_module(name)
        for pattern in self.patterns.keys() - self.tried:
            with suppress(Exception):
                re.compile(*pattern)
        self.tried.update(self.libraries, self.files, self.patterns)
        self.libraries, self.files, self.patterns = {}, {}, {}
        # Or each fork's collector would touch, and so copy, every page of the libraries.
        gc.freeze()


def main() -> None:
    host = Wire(os.dup(0), os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout.reconfigure(line_buffering=True, encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    sys.path[:] = [entry for entry in sys.path if entry]
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    os.environ.clear()
    os.environ.update(kept | VARIABLES)
    os.umask(0o022)
    gc.set_threshold(50_000)  # Most runs end before a collection could repay its cost.
    linux.become_supervisor()
    folders.make_store()
    host.send({"kind": "ready"})
    with suppress(EOFError):
        serve(host)
    os._exit(0)


def serve(host: Wire) -> None:
    warmer = Warmer()
    last: Plan | None = None
    spares: list[Run] = []
    while True:
        message, data = host.receive()
        match message:
            case {"kind": "file", "name": name}:
                path = folders.STORE / name
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as file:
                    file.write(data)
                path.chmod(0o755)
            case {"kind": "folder", "name": name}:
                (folders.STORE / name).mkdir(parents=True, exist_ok=True)
            case {"kind": "remove", "name": name}:
                folders.remove(folders.STORE / name)
            case {"kind": "run", "plan": fields, "seconds": seconds}:
                plan = Plan(**fields)
                # An audit repeats one plan with output after output.
                is_repeated, last = last == plan, plan
                while spares and (warmer.has_work or not is_repeated):
                    spares.pop().discard()
                if not spares:
                    warmer.warm()
                run = spares.pop(0) if spares else Run(plan, host, warmer.note)
                result = run.conduct(seconds, spares, SPARE_RUNS * is_repeated)
                host.send({"kind": "result", **result})
                run.discard()
