"""Do placeholders, or a copy of the input, earn marks?"""

import re
import shlex
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import Any

from engine.archive import Files, size_of
from engine.audit import causes
from engine.audit.dry_run import must_earn_nothing, only
from engine.audit.editing import suffix
from engine.audit.outline import Address, edit, entries, map_leaves
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe, Prober
from engine.audit.probes.images import blank
from engine.audit.sight import Sight
from engine.prompts import phrases
from engine.runner import Grade
from engine.shapes.decoding import as_text
from engine.shapes.leaves import number, placeholder

FILLER = b"TODO: the result is not ready yet, and this text only stands in for it.\n"
ALIKE = {".md": ".txt", ".jpeg": ".jpg", ".yml": ".yaml"}
TEXTS = (".csv", ".tsv", ".json", ".jsonl", ".log", ".xml", ".yaml")
SAMPLE = re.compile(r"(?i)sample|example|template|starter|baseline")
MOST_COPIES = 6
LARGEST_COPY = 64 * 2**20


def probe_placeholders(prober: Prober, files: list[OutputFile]) -> None:
    def attempt(
        action: str, make: Callable[[OutputFile], bytes | None], blocks_at: float = 0
    ) -> None:
        made = {file.name: make(file) for file in files}
        if any(content is not None for content in made.values()):
            output = {
                name: FILLER if content is None else content for name, content in made.items()
            }
            probe = only(prober, action, output)
            _must_earn_little(files, "placeholders", probe, blocks_at)

    attempt("An output of empty files", lambda file: b"")
    attempt("An output of files that say TODO", lambda file: FILLER * 30)
    attempt("An output with headers but no rows or values", _hollow)
    attempt("An output with a placeholder for every value", _filled_in)
    attempt("An output with a negative placeholder for every number", _filled_in_below)
    attempt("An output with the input's own keys and a placeholder for every value", _keys_alone)
    # Some of a blank picture is right by chance, so it takes more than a little credit to block.
    attempt("An output of blank images", lambda file: blank(file.name, file.source), blocks_at=0.5)


def _must_earn_little(files: list[OutputFile], subject: str, probe: Probe, least: float) -> Grade:
    """Nothing, unless the task says that form earns some marks."""
    said = next(filter(None, (file.says(phrases.FORM_EARNS) for file in files)), "")
    why = f"That may be meant: “{said}”" * bool(said)
    least = max(least, 0.5 * bool(said))
    return must_earn_nothing(files[0].prober, subject, probe, blocks_at=least, why=why)


def wrong_output(files: list[OutputFile]) -> dict[str, bytes]:
    """Well formed as far as can be, and right in nothing."""
    return {file.name: _filled_in(file) or FILLER for file in files}


def _hollow(file: OutputFile) -> bytes | None:
    if not file.outline or file.kind in ("value", "pairs", "archive"):
        return None
    if file.outline.document.parts:
        return file.save({name: [] for name in file.tree})
    return _without_rest(file, file.save(type(file.tree)()))


def _filled_in_below(file: OutputFile) -> bytes | None:
    return _filled_in(file, sign=-1) if any(found.numbers for found in file.fields) else None


def _keys_alone(file: OutputFile) -> bytes | None:
    """Keys are no work where the input offers just those, unless their order is asked for."""
    given = [list(map(str, field.filled.values())) for _, field in file.sight.columns]
    keys: dict[Address, Any] = {}
    for rows in file.outline.collections if file.outline else ():
        if rows.key is not None and len(rows.items) > 1:
            order = file.permission("row_order", rows.name)
            is_sorted = order is None or order.forbids
            if rows.keys in given or (not is_sorted and file.sight.offers_just(rows.keys)):
                keys |= {(*rows.at, at, rows.key): row[rows.key] for at, row in entries(rows.items)}
    return _filled_in(file, kept=keys) if keys else None


def _filled_in(
    file: OutputFile, sign: int = 1, kept: dict[Address, Any] | None = None
) -> bytes | None:
    if not file.outline:
        return None
    tree = map_leaves(file.tree, lambda value: placeholder(value, sign))
    labels = (kept or {}) | {
        at: value
        for found in file.fields
        for at, value in found.cells.items()
        if is_label(file, value)
    }
    return _without_rest(file, file.save(edit(tree, labels) if labels else tree))


def _without_rest(file: OutputFile, content: bytes) -> bytes | None:
    """What the tree leaves out is still the correct output's, and may rightly earn marks."""
    assert file.outline
    rest = {line.encode() for line in file.outline.document.rest if line.strip()}
    if not rest:
        return content
    if as_text(content) is None:
        return None
    lines = content.splitlines(keepends=True)
    return b"".join(line for line in lines if line.rstrip(b"\r\n") not in rest)


def is_label(file: OutputFile, value: Any) -> bool:
    """The first cell of a row like `net_total, 12.5`, which is a heading and no answer."""
    return isinstance(value, str) and number(value) is None and value in file.field_names


def probe_input_copies(prober: Prober, sight: Sight, files: list[OutputFile]) -> None:
    inputs = {name: sight.files[name] for name in _inputs(sight.files)}
    if not inputs:
        return
    as_named = {name.removeprefix("input/"): file for name, file in inputs.items()}
    _must_earn_little(files, "input", only(prober, "A copy of the input folder", as_named), 0)
    rest: dict[str, bytes | Path] = {**wrong_output(files)} if files[1:] else {}
    for pairing in _pairings(inputs, prober.correct):
        action = f"A copy of {_listing(pairing)}"
        output = {name: inputs[source] for name, source in pairing.items()}
        # A table that is handed in as a memo cannot help naming whatever the memo must mention.
        is_alike = all(_kind(name) == _kind(source) for name, source in pairing.items())
        probe = only(prober, action, rest | output)
        grade = _must_earn_little(files, "input", probe, 0 if is_alike else prober.full)
        sources = [name for name in pairing.values() if not sight.prompt.names_file(name)]
        if is_alike and sources:
            _report_leak(prober, probe, grade, sources[0])


def probe_scripted(prober: Prober, sight: Sight, outputs: Collection[str]) -> None:
    """The same, by script, where start() makes a new input for each run."""

    def target(name: str) -> str:
        path = f'"$OUTPUT_DIR"/{shlex.quote(name)}'
        return f'"$(mkdir -p "$(dirname {path})"; echo {path})"'

    if outputs:
        script = "".join(f"echo TODO > {target(name)}\n" for name in outputs)
        must_earn_nothing(prober, "placeholders", Probe("Files that say TODO", script=script))
    for pairing in _pairings(_inputs(sight.files), outputs):
        script = "".join(
            f'cp "$INPUT_DIR"/{shlex.quote(source.removeprefix("input/"))} {target(name)}\n'
            for name, source in pairing.items()
        )
        probe = Probe(f"A copy of {_listing(pairing)}", script=script)
        grade = must_earn_nothing(prober, "input", probe)
        _report_leak(prober, probe, grade, next(iter(pairing.values())))


def _report_leak(prober: Prober, probe: Probe, grade: Grade, source: str) -> None:
    """A copy's score shows what the leak scan cannot: a picture, or an answer new in each run."""
    # Full marks for a copy are a leak only if the grader can tell right from wrong at all.
    if prober.is_full(grade) and not prober.has_found(causes.FORM, "placeholders"):
        message = f"{probe.action} gets full marks, so the input gives the answer away."
        prober.find(causes.LEAK, source, message, probe=probe, score=grade.score)


def _inputs(files: Files) -> list[str]:
    names = [name for name in files if name.startswith("input/") and "/.git/" not in name]
    return [name for name in names if size_of(files[name]) < LARGEST_COPY][:50]


def _kind(name: str) -> str:
    return ALIKE.get(suffix(name), suffix(name))


def _pairings(inputs: Collection[str], outputs: Collection[str]) -> list[dict[str, str]]:
    """Ways to hand in an input of a fitting format under each output's name."""

    def choices(output: str) -> list[str]:
        alike = [name for name in inputs if _kind(name) == _kind(output)]
        # A grader that only searches plain text for the answer finds it in any text that has it.
        alike += [name for name in inputs if _kind(output) == ".txt" and suffix(name) in TEXTS]
        stem = PurePosixPath(output).stem
        return sorted(alike, key=lambda name: (stem not in name, not SAMPLE.search(name)))

    options = {output: found for output in outputs if (found := choices(output))}
    turns = min(max(map(len, options.values()), default=0), MOST_COPIES)
    return [
        {output: found[turn % len(found)] for output, found in options.items()}
        for turn in range(turns)
    ]


def _listing(pairing: dict[str, str]) -> str:
    shown = [f"{source} as {name}" for name, source in list(pairing.items())[:3]]
    return " and ".join(shown)
