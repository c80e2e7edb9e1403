"""Where the data shows a tie that the prompt does not break, are both sides of it accepted?"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

from engine.audit import causes
from engine.audit.outline import Collection, Field
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe
from engine.audit.probes.rows import describe, graded_collections
from engine.audit.probes.words import passages
from engine.prompts import phrases
from engine.prompts.asks import shares_a_word
from engine.shapes.leaves import is_leaf, number

MOST_PICKED = 25
MOST_TIES = 3


@dataclass(frozen=True)
class Tie:
    picked: str
    rival: str
    reason: str
    is_sure: bool
    cells: dict[str, str]
    """Each value of the picked one's row, with the rival's."""


def probe_ties(file: OutputFile) -> None:
    if file.is_approximate or file.is_excused:
        return
    _probe_renamed_groups(file)
    if file.says(phrases.TIE_RULE) and not file.says(phrases.ANY_OF_A_TIE):
        return
    for rows in graded_collections(file) if file.outline else ():
        _probe_tied_rows(file, rows)
    if not any(phrases.EXTREME.search(sentence.text) for sentence in file.prompt.sentences):
        return
    for field in file.graded:
        if len(field.filled) <= MOST_PICKED and not (field.is_fractional or field.is_prose):
            for tie in _ties(file, set(map(str, field.filled.values()))):
                _must_accept(file, tie, *_swapped(file, field, tie))
    for rows in graded_collections(file) if file.outline else ():
        _probe_twins(file, rows)
    for passage in passages(file):
        for tie in _ties(file, passage.text):
            named = re.compile(rf"(?<!\w){re.escape(tie.picked)}(?!\w)")
            action = f"Naming `{tie.rival}` in place of `{tie.picked}` in"
            probe = passage.changed(action, lambda text: named.sub(lambda _: tie.rival, text))  # noqa: B023
            _must_accept(file, tie, probe, passage.is_short)


def _probe_renamed_groups(file: OutputFile) -> None:
    if not (offer := file.says(phrases.ANY_LABELS)):
        return
    for field in file.graded:
        labels = list(dict.fromkeys(field.filled.values()))
        if 1 < len(labels) < len(field.filled) and shares_a_word(offer, field.name):
            renamed = dict(zip(labels, labels[1:] + labels[:1], strict=True))
            probe = file.edited(
                f"Naming the same groups otherwise in {file.describe(field)}",
                {at: renamed[label] for at, label in field.filled.items()},
            )
            why = f"The prompt allows that: “{offer}”"
            file.prober.must_keep(causes.NARROW, f"{file.subject(field)}:names", probe, why=why)


def _probe_twins(file: OutputFile, rows: Collection) -> None:
    """One row is picked from each group, and another of that group differs only in its name."""
    if not rows.has_records or rows.key is None:
        return
    for source in dict(file.sight.columns):
        columns = [column for name, column in file.sight.columns if name == source]
        if len(columns) < 3 or len({len(column.cells) for column in columns}) > 1:
            continue
        table = list(zip(*([_plain(v) for v in c.cells.values()] for c in columns), strict=True))
        for index, row in enumerate(rows.items[:MOST_PICKED]):
            said = {_plain(value): key for key, value in row.items() if is_leaf(value)}
            picked = [line for line in table if said.keys() <= set(line)]
            for line in table if len(picked) == 1 and len(said) > 1 else ():
                differing = [pair for pair in zip(picked[0], line, strict=True) if len({*pair}) > 1]
                if len(differing) != 1 or said.get(differing[0][0], rows.key) == rows.key:
                    continue
                ((own, rival),) = differing
                if number(own) is None:
                    action = f"Giving `{rival}` in place of `{own}` in {describe(file, rows)}"
                    probe = file.edited(action, {(*rows.at, index, said[own]): rival})
                    tie = Tie(own, rival, f"In {source} both have the same figures", True, {})
                    _must_accept(file, tie, probe, any(column.numbers for column in columns))
                    return


def _must_accept(file: OutputFile, tie: Tie, probe: Probe, is_whole: bool) -> None:
    offer = file.says(phrases.ANY_OF_A_TIE)
    said = f"says: “{offer}”" if offer else "does not say which to take."
    why = f"{tie.reason}, and the prompt {said}"
    blocking = tie.is_sure and is_whole and bool(offer or len(file.prober.correct) == 1)
    file.prober.must_keep(causes.TIE, f"{file.name}:tie", probe, blocking=blocking, why=why)


def _swapped(file: OutputFile, field: Field, tie: Tie) -> tuple[Probe, bool]:
    """The answer with the rival, and whether all else that is said of it could be filled in."""
    at = next(at for at, value in field.filled.items() if str(value) == tie.picked)
    is_item = not at or (isinstance(at[-1], int) and field.position is None)
    beside = {
        place: value
        for other in file.graded
        for place, value in other.filled.items()
        if place == at or (not is_item and place[:-1] == at[:-1] and other.name != "rank")
    }
    known = {place: tie.cells.get(_plain(value)) for place, value in beside.items()}
    changes = {
        place: new if isinstance(beside[place], str) else type(beside[place])(new)
        for place, new in known.items()
        if new is not None and new != _plain(beside[place])
    }
    action = f"Giving `{tie.rival}` in place of `{tie.picked}` for {file.describe(field)}"
    return file.edited(action, changes), None not in known.values()


def _plain(value: Any) -> str:
    return str(value) if (parsed := number(value)) is None else f"{parsed.normalize():f}"


def _ties(file: OutputFile, answer: set[str] | str) -> list[Tie]:
    """`answer` is the values that were picked, or a text that names them."""
    found: list[Tie] = []
    for source, names in file.sight.columns:
        offered = list(map(str, names.cells.values()))
        if isinstance(answer, str):
            words = set() if names.numbers else set(offered[:2000])
            picked = {w for w in words if len(w) > 2 and re.search(rf"\b{re.escape(w)}\b", answer)}
        else:
            picked = answer if not names.numbers or names.is_identifier else set()
        if picked and picked < set(offered):
            columns = [c for name, c in file.sight.columns if name == source and c is not names]
            columns = [c for c in columns if len(c.cells) == len(offered)]
            found += _ties_in(file, source, offered, picked, columns)
    return sorted(found, key=lambda tie: not tie.is_sure)[:1]


def _ties_in(
    file: OutputFile, source: str, names: list[str], picked: set[str], columns: list[Field]
) -> Iterator[Tie]:
    is_unique = len(set(names)) == len(names)
    measures = {} if is_unique else {"": _totals(names, [1] * len(names))}
    amounts = [column for column in columns if column.numbers and not column.is_identifier]
    measures |= {column.name: _totals(names, list(column.cells.values())) for column in amounts}
    asked = [s.text for s in file.prompt.sentences if phrases.EXTREME.search(s.text)]
    named = [name for name in measures if name and any(shares_a_word(s, name) for s in asked)]
    if not is_unique and any(re.search(r"(?i)\b(?:mean|average)", text) for text in asked):
        counts = measures[""]
        measures |= {m: {k: v / counts[k] for k, v in measures[m].items()} for m in measures if m}
    # Only one measure can be the one that is asked for.
    fitting = [(name, last) for name in measures if (last := _last_in(measures[name], picked))]

    def rivals(last: str, among: list[str]) -> Iterator[str]:
        for name in dict.fromkeys(names):
            if name not in picked and all(measures[m][name] == measures[m][last] for m in among):
                yield name

    def tie(last: str, rival: str, reason: str, is_sure: bool) -> Tie:
        rows = [list(column.cells.values()) for column in columns if is_unique]
        cells = {_plain(row[names.index(last)]): _plain(row[names.index(rival)]) for row in rows}
        cells |= {_plain(m[last]): _plain(m[rival]) for m in measures.values()}
        # A label that the prompt names may be what rules the rival out.
        labels = [c for c in columns if not c.numbers and is_unique and not c.is_identifier]
        values = [(c.name, list(c.cells.values())) for c in labels]
        is_filtered = any(
            row[names.index(last)] != row[names.index(rival)]
            and (len(set(row)) < len(row) or file.prompt.names(name))
            and any(map(file.prompt.names, {name, *map(str, row[:200])}))
            for name, row in values
        )
        cells[_plain(last)] = rival
        return Tie(last, rival, f"In {source} {reason}", is_sure and not is_filtered, cells)

    for name, last in fitting:
        for rival in list(rivals(last, [name]))[:MOST_TIES]:
            what = f"`{name}`" if name else "number of rows"
            is_named = named == [name] or (not named and (not name or len(measures) == 1))
            is_beaten = any(not any(rivals(other, [m])) for m, other in fitting if m in named)
            if not is_beaten:
                yield tie(last, rival, f"both have the same {what}", is_named)
    for last in sorted(picked) if len(amounts) > 1 else ():
        for rival in list(rivals(last, list(measures)))[:1]:
            yield tie(last, rival, "both have the same figures", is_unique)


def _totals(names: list[str], values: list[Any]) -> dict[str, Decimal]:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for name, value in zip(names, values, strict=True):
        totals[name] += number(value) or 0
    return totals


def _last_in(measure: dict[str, Decimal], picked: set[str]) -> str:
    """If the picked ones are those at one end of the measure: the one nearest to the rest."""
    rest = [value for name, value in measure.items() if name not in picked]
    order = sorted(picked, key=lambda name: (measure[name], name))
    if len(set(measure.values())) < 3:
        return ""
    return (
        order[0]
        if measure[order[0]] >= max(rest)
        else order[-1] * (measure[order[-1]] <= min(rest))
    )


def _probe_tied_rows(file: OutputFile, rows: Collection) -> None:
    """Rows that are sorted by one column, and have the same value in it."""
    said = file.permission("row_order", rows.name)
    if not (said and said.forbids and rows.has_records) or len(rows.items) < 3:
        return
    items = rows.items
    columns = [name for name in items[0] if all(is_leaf(row.get(name)) for row in items)]
    ranks = [
        c for c in columns if [number(row.get(c)) for row in items] == [*range(1, len(items) + 1)]
    ]
    clause = re.split(r"(?i)\b(?=sort|order|rank)", said.forbids, maxsplit=1)[-1][:80]
    named = [c for c in columns if c not in ranks and shares_a_word(clause, str(c))]
    if len(named) != 1:
        return
    (column,) = named
    values = [number(row.get(column)) or str(row.get(column)) for row in items]
    if len(set(map(type, values))) > 1 or values not in (sorted(values), sorted(values)[::-1]):
        return
    for at, (one, other) in enumerate(pairwise(items)):
        if one != other and values[at] == values[at + 1]:
            kept = [{rank: row[rank] for rank in ranks} for row in (one, other)]
            changes = {(*rows.at, at): other | kept[0], (*rows.at, at + 1): one | kept[1]}
            action = f"Swapping two rows with the same `{column}` in {describe(file, rows)}"
            # Figures that were rounded for the file may have differed before.
            given = {_plain(v) for _, c in file.sight.columns for v in c.cells.values()}
            is_exact = "." not in _plain(one[column]) or _plain(one[column]) in given
            why = f"The prompt does not say how ties are broken: “{said.forbids}”"
            probe = file.edited(action, changes)
            file.prober.must_keep(causes.TIE, f"{file.name}:tie", probe, blocking=is_exact, why=why)
            return
