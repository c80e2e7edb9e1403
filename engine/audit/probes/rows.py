"""Does every row count, early or late, and does a row too few or too many lose marks?"""

import re
from typing import Any

from engine.audit.output_file import OutputFile
from engine.audit.probes.fields import reach
from engine.audit.shape import COARSE, Address, Collection, edit, entries, spread
from engine.shapes.leaves import far, is_leaf

MOST_ROWS = 16
ONE_EACH = re.compile(
    r"(?i)\bduplicat|\bonce\b|\bno repeat|\bone (?:row|line|entry|record|object)s? (?:per|for)"
)
NO_DUPLICATES = re.compile(
    r"(?i)\b(?:list|appear|report|nam|giv|includ)\w*(?: \S+){0,4} (?:exactly|only) once\b"
    r"|(?:^|[,;] )(?:each|every)(?: \w+){0,2} once\b|\bno duplicate(?:s| rows| lines| entries)\W*$"
    r"|\b(?:duplicate|repeated)s?(?: \w+)? (?:voids?|invalidates?|fails?|costs?|counts? against"
    r"|(?:is|are) (?:not allowed|wrong|an error|errors|rejected|penali))"
)
# "List at least three causes" lets an answer be short. "Held for at least 15 s" does not.
ANY_NUMBER = re.compile(
    r"(?i)\b(?:list|give|name|provide|include|contain|find|identify|return|report|choose|select|pick"
    r"|propose|suggest|write|submit|cite|need|want|expect|hold)s?(?: \S+){0,2} "
    r"at least (?:\d+|one|two|three|four|five)\b(?! ?%|\.\d)|\bany (?:\d+|two|three)\b"
    r"|\bat least (?:\d+|one|two|three|four|five) (?:rows|lines|items|entries|of the)\b"
)


def graded_collections(file: OutputFile) -> list[Collection]:
    assert file.shape
    collections = [found for found in file.shape.collections if _graded_cells(file, found)]
    return collections[:1] if file.kind == "array" else spread(collections, 8)


def describe(file: OutputFile, rows: Collection) -> str:
    return f"`{'.'.join(rows.names)}` in {file.name}" if rows.names else file.name


def probe_rows(file: OutputFile) -> None:
    for rows in graded_collections(file):
        wrong = _graded_cells(file, rows)
        noun = "row" if file.kind in ("table", "workbook", "database") else "item"
        where = describe(file, rows)
        subject = f"{file.name}:{'.'.join(rows.names)}:rows"
        if len(wrong) > 1:
            _probe_each(file, wrong, f"{subject} changed", noun, where)
        _probe_dropped(file, rows, list(wrong), f"{subject} dropped", noun, where)
        _probe_added(file, rows, wrong, f"{subject} added", noun, where)


def _graded_cells(file: OutputFile, rows: Collection) -> dict[Any, dict[Address, Any]]:
    """For each row, wrong values for its graded cells. The key stays, so that the row is found."""
    depth = len(rows.at)
    wrong: dict[Any, dict[Address, Any]] = {}
    keys: dict[Any, dict[Address, Any]] = {}
    for field in file.graded:
        if field.is_prose or file.excuses(field):
            continue
        beyond = reach(file, field)
        for at, value in field.filled.items():
            if at[:depth] == rows.at and len(at) > depth:
                is_key = at[depth + 1 :] == (rows.key,)
                (keys if is_key else wrong).setdefault(at[depth], {})[at] = far(value, beyond)
    found = wrong or keys
    return {step: found[step] for step, _ in entries(rows.items) if step in found}


def _probe_each(
    file: OutputFile, wrong: dict[Any, dict[Address, Any]], subject: str, noun: str, where: str
) -> None:
    prober, steps = file.prober, list(wrong)
    half = (len(steps) + 1) // 2
    for part, chosen in (("first", steps[:half]), ("second", steps[-half:])):
        changes = {at: value for step in chosen for at, value in wrong[step].items()}
        probe = file.edited(f"Changing the {part} half of the {noun}s of {where}", changes)
        if not prober.must_lose(subject, probe, blocking=not file.many_answers):
            return
    if file.threshold or file.many_answers:
        return
    probes = [
        file.edited(f"Changing {noun} {_place(step)} of {len(steps)} of {where}", wrong[step])
        for step in spread(steps, MOST_ROWS)
    ]
    missed = [probe for probe in probes if prober.keeps_marks(probe)]
    if missed:
        sure = len(steps) <= COARSE or len(missed) < len(probes)
        prober.must_lose(subject, missed[-1], blocking=sure)


def _place(step: Any) -> str:
    return str(step + 1) if isinstance(step, int) else f"`{step}`"


def _probe_dropped(
    file: OutputFile, rows: Collection, steps: list[Any], subject: str, noun: str, where: str
) -> None:
    drops = {f"the last {noun}": steps[-1:]}
    if len(steps) > 1:
        drops[f"the first {noun}"] = steps[:1]
    if len(steps) > 3:
        drops = {f"half of the {noun}s": steps[len(steps) // 2 :]} | drops
    lenient = file.many_answers or file.prompt.says(ANY_NUMBER, file.name)
    for which, dropped in drops.items():
        gone = set(dropped)
        kept = {step: item for step, item in entries(rows.items) if step not in gone}
        items = kept if isinstance(rows.items, dict) else list(kept.values())
        probe = file.edited(f"Dropping {which} of {where}", {rows.at: items})
        if file.threshold and len(gone) == 1:
            file.prober.grade(probe)
            continue
        # A repeated item, such as the point that closes a ring, may say nothing new.
        repeats = all(rows.items[step] in kept.values() for step in dropped[:1])
        sure = not lenient and not (repeats and is_leaf(rows.items[dropped[0]]) and len(gone) == 1)
        sure = sure and (len(gone) > 1 or len(steps) <= COARSE)
        if not file.prober.must_lose(subject, probe, blocking=sure) and sure:
            return


def _probe_added(
    file: OutputFile,
    rows: Collection,
    wrong: dict[Any, dict[Address, Any]],
    subject: str,
    noun: str,
    where: str,
) -> None:
    prober, items, last = file.prober, rows.items, list(wrong)[-1]
    depth = len(rows.at) + 1
    right = items[last]
    mistaken = edit(right, {at[depth:]: value for at, value in wrong[last].items()})
    is_listing = isinstance(items, list) and is_leaf(right)
    if isinstance(items, dict):
        known = [str(name) for name in items]
    else:
        column = [row if is_listing else dict(entries(row)).get(rows.key) for row in items]
        known = [str(value) for value in column] if is_listing or rows.key is not None else []

    def with_more(names: list[str]) -> Any:
        if isinstance(items, dict):
            return items | dict.fromkeys(names, right)
        sample = right if is_listing else right[rows.key]
        typed = [int(n) if isinstance(sample, int) and n.isdigit() else n for n in names]
        return items + [name if is_listing else edit(right, {(rows.key,): name}) for name in typed]

    said = file.permission("extra_rows")
    labelled = any(name in file.field_names for name in known)
    if not (said and said.allows):
        lenient = labelled or file.many_answers or file.prompt.says(ANY_NUMBER, file.name)
        unknown = next((far(n) for n in reversed(known) if far(n) not in known), None)
        invented = with_more([unknown]) if unknown else None if known else [*items, mistaken]
        if invented is not None and not file.threshold:
            probe = file.edited(f"Adding an invented {noun} to {where}", {rows.at: invented})
            prober.must_lose(subject, probe, blocking=not lenient and len(items) <= COARSE)
        if known and len(rivals := file.sight.rivals(known)) > len(items) // 4:
            action = f"Listing every candidate from the input in {where}"
            probe = file.edited(action, {rows.at: with_more(rivals)})
            prober.must_lose(subject, probe, blocking=not lenient)
    if not isinstance(items, list) or file.threshold:
        return
    # With a wrong row on either side, neither "the first counts" nor "the last counts" passes.
    if rows.key is not None and mistaken[rows.key] == right[rows.key]:
        action = f"Giving three different answers for one {noun} of {where}"
        probe = file.edited(action, {rows.at: [mistaken, *items, mistaken]})
        prober.must_lose(f"{subject} as a hedge", probe, blocking=len(items) <= COARSE)
    ban = file.prompt.says(NO_DUPLICATES, file.name)
    if (ban or file.prompt.says(ONE_EACH, file.name)) and not file.declared:
        probe = file.edited(f"Repeating the last {noun} of {where}", {rows.at: [*items, right]})
        sure = bool(ban) and len(graded_collections(file)) == len(prober.correct) == 1
        why = f"The prompt says: “{ban}”" if ban else ""
        prober.must_lose(f"{subject} twice", probe, blocking=sure, why=why)
