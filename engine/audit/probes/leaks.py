"""Can the solver see the answer? Tells the leak scan what the answer is."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from engine.archive import content_of, list_files, size_of
from engine.audit import causes
from engine.audit.editing import CODE, LARGEST, suffix
from engine.audit.outline import Address, Field, spread
from engine.audit.output_file import OutputFile
from engine.audit.prober import Prober
from engine.audit.sight import Sight
from engine.leaks.facts import FIGURE, MOST_FACTS, Facts, Text, plain
from engine.leaks.scan import Scan
from engine.prompts import phrases
from engine.shapes.decoding import as_text
from engine.shapes.leaves import last_place, number


def probe_leaks(prober: Prober, sight: Sight, files: list[OutputFile]) -> None:
    for gap in sight.search.gaps[:3]:
        prober.leave_unchecked(f"{gap} for the answer.")
    graded = [file for file in files if file.is_graded]
    columns = [(file, field.name, field.cells.values()) for file, field in sight.columns]
    programs = [file.name for file in graded if suffix(file.name) in CODE]
    scan = Scan(sight.search.places, sight.prompt, sight.description, columns, programs)
    leaks = scan.find(
        outputs=((f.name, f.content) for f in graded if size_of(f.source) <= 4 * LARGEST),
        hidden=_hidden_files(prober),
        facts={file.name: _facts_of(file) for file in graded[:50]},
    )
    for place, what, is_sure in leaks:
        subject = place.file.partition("/.git/")[0]
        message = f"The solver can see {what} in {place.where}."
        prober.find(causes.LEAK, subject, message, blocking=is_sure, file=place.file)
    if programs and (promise := files[0].says(phrases.HIDDEN_CASES)):
        seen = {place.digest for place in sight.search.places}
        hidden = [data for name, data in _hidden_files(prober) if name.startswith("reference/")]
        if hidden and all(hashlib.sha256(data).hexdigest() in seen for data in hidden):
            message = f"The solver can see every test case, though the prompt says: “{promise}”"
            prober.find(causes.LEAK, "test cases", message)


def _hidden_files(prober: Prober) -> Iterator[tuple[str, bytes]]:
    package = prober.runner.package
    reference = list_files(package.data(prober.variant.name) / "reference")
    for name, path in list(reference.items())[:200]:
        if size_of(path) <= LARGEST:
            yield f"reference/{name}", content_of(path)
    if script := package.solution("correct"):
        yield "the solution script", script.read_bytes()


def _facts_of(file: OutputFile) -> list[Facts]:
    if file.outline:
        fields = file.graded or [field for field in file.fields if not file.excuses(field)]
        keys = _keys(file)
        found = [_field_facts(field, keys) for field in spread(fields, 40) if not field.is_prose]
        naming = {rows.key for rows in file.outline.collections} if fields[1:] else set()
        for facts in found:
            facts.is_key = facts.label.rpartition(".")[2] in naming
        return [facts for facts in found if facts.values]
    figures = sorted(Text(as_text(file.content[: 2**20]) or "").figures)
    values = [figure for figure in figures if FIGURE.fullmatch(figure) and len(figure) > 3]
    facts = _field_facts(Field((), dict(zip(enumerate(values), values, strict=True))), {})
    return [facts] if facts.values and file.name.endswith((".txt", ".md")) else []


def _field_facts(field: Field, keys: dict[Address, str]) -> Facts:
    places = [-int(last_place(value).adjusted()) for value in field.numbers.values()]
    decimals = min(max([0, *places]), 6)
    values = []
    for at, value in spread(list(field.filled.items()), MOST_FACTS):
        parsed = number(value)
        words = Text(str(value) if parsed is None else f"{parsed:f}").words
        key = keys.get(at) or keys.get(at[:-1], "")
        if words:
            values.append(
                ("" if key in words else key, frozenset(plain(w, decimals) for w in words))
            )
    return Facts(field.label, values, len(field.filled), decimals, bool(field.numbers))


def _keys(file: OutputFile) -> dict[Address, str]:
    """For each row, a word of its key that no other row's key has."""
    assert file.outline
    keys = {}
    for rows in file.outline.collections:
        names: dict[Any, Any] = {}
        if isinstance(rows.items, dict):
            names = {name: name for name in rows.items}
        elif rows.key is not None:
            names = {index: row[rows.key] for index, row in enumerate(rows.items)}
        words = {step: Text(str(name)).words for step, name in names.items()}
        uses = Counter(word for found in words.values() for word in found)
        for step, found in words.items():
            keys[(*rows.at, step)] = next((word for word in found if uses[word] == 1), "")
    return keys
