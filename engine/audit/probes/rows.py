"""Does every row count, early or late, and does a row too few or too many lose marks?"""

import math
import re
from contextlib import suppress
from typing import Any

from engine.audit import causes
from engine.audit.dry_run import BLOCKS_AT, WARNS_AT, must_score_little
from engine.audit.outline import COARSE, Address, Collection, edit, entries, spread
from engine.audit.output_file import CannotSave, OutputFile
from engine.audit.probes.fields import reach
from engine.audit.probes.thresholds import failing_share, must_fall_short
from engine.prompts import phrases
from engine.shapes.leaves import far, is_leaf

MOST_ROWS = 16
LONG = 5000


def graded_collections(file: OutputFile) -> list[Collection]:
    assert file.outline
    collections = [found for found in file.outline.collections if _graded_cells(file, found)]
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
        with suppress(CannotSave):  # Columns that share their rows cannot change length singly.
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
        if not prober.must_lose(causes.PART, subject, probe, blocking=not file.many_answers):
            return
    if (share := failing_share(file)) and len(steps) >= 10:
        chosen = spread(steps, math.ceil((1 - share) * len(steps)))
        changes = {at: value for step in chosen for at, value in wrong[step].items()}
        probe = file.edited(
            f"Changing {len(chosen)} of the {len(steps)} {noun}s of {where}", changes
        )
        # Where rows weigh differently, as by class, the metric may have fallen by less.
        is_even = not re.search(r"(?i)balanced|macro|weight|\bf1|recall", file.slack)
        must_fall_short(file, probe, blocking=is_even or len(file.fields) == 1)
    if file.slack or file.many_answers:
        return
    probes = [
        file.edited(f"Changing {noun} {_place(step)} of {len(steps)} of {where}", wrong[step])
        for step in spread(steps, MOST_ROWS if len(steps) <= LONG else 4)
    ]
    missed = [probe for probe in probes if prober.keeps_marks(probe)]
    if missed:
        sure = len(steps) <= COARSE or len(missed) < len(probes)
        prober.must_lose(causes.PART, subject, missed[-1], blocking=sure)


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
    lenient = file.many_answers or file.says(phrases.ANY_NUMBER)
    for which, dropped in drops.items():
        gone = set(dropped)
        kept = {step: item for step, item in entries(rows.items) if step not in gone}
        items = kept if isinstance(rows.items, dict) else list(kept.values())
        probe = file.edited(f"Dropping {which} of {where}", {rows.at: items})
        if file.slack and len(gone) == 1:
            file.prober.grade(probe)
            continue
        # A repeated item, such as the point that closes a ring, may say nothing new.
        repeats = all(rows.items[step] in kept.values() for step in dropped[:1])
        sure = not lenient and not (repeats and is_leaf(rows.items[dropped[0]]) and len(gone) == 1)
        sure = sure and (len(gone) > 1 or len(steps) <= COARSE)
        if not file.prober.must_lose(causes.PART, subject, probe, blocking=sure) and sure:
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
    # A table of one column is a list with a heading.
    is_column = rows.has_records and len(right) == 1 and not file.graded[0].is_fractional
    key = next(iter(right)) if is_column else rows.key
    if isinstance(items, dict):
        known = [str(name) for name in items]
    else:
        column = [row if is_listing else dict(entries(row)).get(key) for row in items]
        known = [str(value) for value in column] if is_listing or key is not None else []

    def with_more(names: list[str]) -> Any:
        if isinstance(items, dict):
            return items | dict.fromkeys(names, right)
        sample = right if is_listing else right[key]
        typed = [int(n) if isinstance(sample, int) and n.isdigit() else n for n in names]
        return items + [name if is_listing else edit(right, {(key,): name}) for name in typed]

    said = file.permission("extra_rows")
    labelled = any(name in file.field_names for name in known)
    if not (said and said.allows):
        lenient = labelled or file.many_answers or file.says(phrases.ANY_NUMBER)
        if known and len(rivals := file.sight.rivals(known)) > len(items) // 4:
            count = len(rivals) + len(items)
            action = f"Listing all {count:,} candidates from the input in {where}"
            probe = file.edited(action, {rows.at: with_more(rivals)})
            is_alone = len(prober.correct) == len(file.graded) == 1
            is_all = (is_listing or is_column) and is_alone and not lenient
            if prober.must_lose(causes.RECALL, subject, probe, blocking=not lenient) and is_all:
                must_score_little(prober, probe, BLOCKS_AT, WARNS_AT)
        # Where a few may be wrong, it takes as many again to prove anything.
        is_blunt = bool(file.slack) or len(items) > COARSE
        unknown = list(dict.fromkeys(map(far, known)).keys() - known)
        unknown = sorted(unknown) if is_blunt else sorted(unknown)[-1:]
        invented = with_more(unknown) if unknown else None if known else [*items, mistaken]
        if invented is not None and (unknown or not is_blunt):
            more = f"{len(unknown):,} invented {noun}s" if unknown[1:] else f"an invented {noun}"
            probe = file.edited(f"Adding {more} to {where}", {rows.at: invented})
            # Within a row, a key too many is a spare field more than a second answer.
            is_spare = isinstance(items, dict) and any(isinstance(step, int) for step in rows.at)
            prober.must_lose(causes.RECALL, subject, probe, blocking=not (lenient or is_spare))
    if not isinstance(items, list) or file.slack:
        return
    # With a wrong row on either side, neither "the first counts" nor "the last counts" passes.
    if rows.key is not None and mistaken[rows.key] == right[rows.key]:
        action = f"Giving three different answers for one {noun} of {where}"
        probe = file.edited(action, {rows.at: [mistaken, *items, mistaken]})
        prober.must_lose(
            causes.REPEATS, f"{subject} as a hedge", probe, blocking=len(items) <= COARSE
        )
    ban = file.says(phrases.NO_DUPLICATES)
    if ban or file.says(phrases.ONE_EACH):
        probe = file.edited(f"Repeating the last {noun} of {where}", {rows.at: [*items, right]})
        sure = bool(ban) and len(graded_collections(file)) == len(prober.correct) == 1
        why = f"The prompt says: “{ban}”" if ban else ""
        prober.must_lose(causes.REPEATS, f"{subject} twice", probe, blocking=sure, why=why)
