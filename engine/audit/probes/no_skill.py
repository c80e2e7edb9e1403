"""Does an answer with no skill score well: zeros, the mean, the commonest, an input's column?"""

from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from engine.audit import causes
from engine.audit.dry_run import BLOCKS_AT, WARNS_AT, must_score_little
from engine.audit.outline import Address, Collection, Field, edit, entries
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe, Prober
from engine.audit.probes.free_points import FILLER, is_label
from engine.shapes.leaves import last_place, moved, number, placeholder

FEWEST = 4  # The mean of fewer values is as good as the answer.
Cells = dict[Address, Any]
Guess = Callable[[OutputFile, Field], Cells]


def probe_no_skill(prober: Prober, files: list[OutputFile]) -> None:
    work = [(file, fields) for file in files if (fields := _work(file))]
    rest = {f.name: FILLER for f in files if f.is_graded and not f.outline}
    # Rows that the solver had to find rightly earn marks, whatever else is in them.
    is_all_guessed = all(
        _is_given(file, rows) for file in files if file.outline for rows in file.outline.collections
    ) and all(_work(file) for file in files if file.graded)
    tried: list[dict[str, bytes]] = []
    for action, guess in GUESSES.items() if work else ():
        cells = {
            file.name: {at: value for field in fields for at, value in guess(file, field).items()}
            for file, fields in work
        }
        made = {file.name: file.save(edit(file.tree, cells[file.name])) for file, _ in work}
        if made in tried:
            continue
        tried.append(made)
        is_new = {
            file.name: any(
                _differs(cells[file.name][at], v) for f in fields for at, v in f.filled.items()
            )
            for file, fields in work
        }
        if any(is_new.values()):
            probe = Probe(f"Giving {action} in {', '.join(list(made)[:3])}", made | rest)
            must_score_little(
                prober, probe, BLOCKS_AT if is_all_guessed else 1, WARNS_AT if is_all_guessed else 1
            )
        for name in filter(is_new.get, made) if len(made) + len(rest) > 1 else ():
            must_score_little(prober, Probe(f"Giving {action} in {name}", {name: made[name]}), 1, 1)
    if len(work) == 1 and len(work[0][1]) == 1:
        _check_column_is_no_answer(work[0][0], work[0][1][0])
    if work:
        prober.note_tried("Zeros, the mean, the commonest value and the input's own columns.")


def _check_column_is_no_answer(file: OutputFile, field: Field) -> None:
    """All that there is to work out stands in a column of the input that the prompt passes over."""
    answer = [str(value).casefold() for value in field.filled.values()]
    if len(answer) < 2 * FEWEST or len(set(answer)) < 2 or len(file.fields) < 2:
        return
    for source, column in file.sight.columns[:60]:
        copy = [str(value).casefold() for value in _copied(file, field, column).values()]
        if copy == answer and not file.prompt.names(column.name):
            message = f"The solver can see {file.describe(field)} in {source}, as `{column.name}`."
            file.prober.find(causes.LEAK, source, message, file=source)


def _work(file: OutputFile) -> list[Field]:
    """The graded fields, less keys, headings and what is carried over from the input."""
    if not file.outline:
        return []
    keys = {(rows.at, rows.key) for rows in file.outline.collections}

    def is_work(field: Field) -> bool:
        at, value = next(iter(field.filled.items()))
        if at and ((at[:-2], at[-1]) in keys or is_label(file, value)):
            return False
        values = set(map(str, field.filled.values()))
        return not any(
            values <= set(map(str, column.filled.values()))
            and (not field.name or _copied(file, field, column) == field.filled)
            for _, column in file.sight.columns
            if column.name.casefold() == field.name.casefold() or not field.name
        )

    return list(filter(is_work, file.graded))


def _is_given(file: OutputFile, rows: Collection) -> bool:
    return all(map(file.prompt.names, rows.keys)) or file.sight.offers_just(rows.keys)


def _differs(one: Any, other: Any) -> bool:
    return str(one) != str(other) and (number(one) is None or number(one) != number(other))


def _set_to(value: Any, target: Decimal) -> Any:
    if (was := number(value)) is None:
        return value
    return moved(value, round(target, -last_place(value).adjusted()) - was)


def _commonest(file: OutputFile, field: Field) -> Cells:
    if len(field.filled) < FEWEST:
        return {at: placeholder(value) for at, value in field.filled.items()}
    return dict.fromkeys(field.filled, Counter(field.filled.values()).most_common(1)[0][0])


def _zeros(file: OutputFile, field: Field) -> Cells:
    zeros = {at: _set_to(value, Decimal(0)) for at, value in field.numbers.items()}
    return _commonest(file, field) | zeros


def _mean(file: OutputFile, field: Field) -> Cells:
    if len(field.numbers) < FEWEST:
        return _commonest(file, field)
    mean = sum(filter(None, map(number, field.numbers.values())), Decimal(0)) / len(field.numbers)
    return field.filled | {at: _set_to(value, mean) for at, value in field.numbers.items()}


def _nearest_column(file: OutputFile, field: Field) -> Cells:
    def distance(cells: Cells) -> Decimal:
        pairs = ((cells[at], value) for at, value in field.filled.items())
        return sum((_gap(*pair) for pair in pairs), Decimal(0))

    columns = [
        column
        for _, column in file.sight.columns
        if bool(column.numbers) == bool(field.numbers) and len(field.filled) >= FEWEST
    ]
    copies = filter(None, (_copied(file, field, column) for column in columns[:60]))
    return min(copies, key=distance, default=None) or _commonest(file, field)


def _gap(one: Any, other: Any) -> Decimal:
    a, b = number(one), number(other)
    if a is None or b is None or a == b:
        return Decimal(_differs(one, other))
    return abs(a - b) / (abs(a) + abs(b))


def _copied(file: OutputFile, field: Field, column: Field) -> Cells:
    """The field with an input column's values, row for row: by key, or else by place."""
    assert file.outline
    source = next(name for name, each in file.sight.columns if each is column)
    values = list(column.cells.values())
    first = next(iter(field.filled))
    for rows in file.outline.collections:
        depth = len(rows.at)
        if first[:depth] != rows.at or not (keys := rows.keys):
            continue
        key_of = dict(zip((step for step, _ in entries(rows.items)), keys, strict=True))
        for name, ids in file.sight.columns:
            if name == source and len(ids.cells) == len(values) and ids is not column:
                by_key = dict(zip(map(str, ids.cells.values()), values, strict=True))
                if by_key.keys() >= set(keys) and all(at[:depth] == rows.at for at in field.filled):
                    return _typed(field, [by_key[key_of[at[depth]]] for at in field.filled])
    return _typed(field, values) if len(values) == len(field.filled) else {}


def _typed(field: Field, values: list[Any]) -> Cells:
    def typed(like: Any, value: Any) -> Any:
        if isinstance(like, str):
            return str(value)
        return value if (parsed := number(value)) is None else _set_to(like, parsed)

    pairs = zip(field.filled.items(), values, strict=True)
    return {at: typed(like, value) for (at, like), value in pairs}


GUESSES: dict[str, Guess] = {
    "the commonest value for every row": _commonest,
    "zero for every number": _zeros,
    "the mean for every number": _mean,
    "a column of the input as the answer": _nearest_column,
}
