"""Does each column and field count, and does a wrong value of any sort lose marks?"""

import datetime
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from random import Random
from typing import Any

from engine.archive import list_files
from engine.audit import causes
from engine.audit.editing import suffix
from engine.audit.outline import COARSE, Address, Field, fetch, spread
from engine.audit.output_file import REMARKS, OutputFile
from engine.audit.probes.requirements import check_field_is_named
from engine.audit.probes.words import other_options
from engine.audit.rewording import denied
from engine.formats import shape_of
from engine.leaks.places import Search
from engine.prompts import phrases
from engine.prompts.prompt import name_pattern
from engine.shapes.arrays import Arrays
from engine.shapes.leaves import (
    far,
    far_step,
    is_leaf,
    magnitude,
    moved,
    near,
    number,
    placeholder,
    shown,
)

MOST_FIELDS = 40
ODD = dict.fromkeys(("near miss", "candidates", "denied"), causes.WORDS)
ODD |= dict.fromkeys(("not a number", "blank"), causes.NOT_A_VALUE)
ODD |= dict.fromkeys(("sign", "another option"), causes.LOOSE)


def choose_document(file: OutputFile) -> bool:
    """Find a way to save the file that keeps its marks. Otherwise damage would prove nothing."""
    for document in file.documents:
        if file.outline is None or file.outline.document is not document:
            file.read_as(document)
        saved = file.save(document.tree)
        probe = file.holding(f"Saving {file.name} again with the same values", saved)
        if saved == file.content or file.prober.keeps_marks(probe):
            return True
    return False


def reach(file: OutputFile, field: Field) -> Decimal:
    """The widest tolerance that the prompt may give the field."""
    return max((bound.around(field.largest) for bound in file.bounds(field)), default=Decimal(0))


def probe_fields(file: OutputFile) -> None:
    """Damage each field in turn. Fills `file.graded`."""
    prober, unread = file.prober, []
    for field in file.fields:
        if not field.filled:
            continue
        beyond = reach(file, field)
        every = "every value of " if len(field.cells) > 1 else ""
        probe = file.edited(
            f"Changing {every}{file.describe(field)}",
            {at: far(value, beyond) for at, value in field.filled.items()},
        )
        if not prober.keeps_marks(probe):
            file.graded.append(field)
            check_field_is_named(file, field)
            for term in file.reading.of("ungraded", field.label):
                if term.holds and term.is_firm and term.source == "words":
                    why = f"The prompt says: “{term.sentence}”"
                    prober.must_keep(causes.NARROW, file.subject(field), probe, why=why)
        elif not file.excuses(field):
            check_field_is_named(file, field)  # It may have to be there, whatever it holds.
            unread.append((field, probe))
    for field, probe in unread:
        blocking, why = _should_count(file, field)
        prober.must_lose(
            causes.UNREAD_FIELD, file.subject(field), probe, blocking=blocking, why=why
        )


def _should_count(file: OutputFile, field: Field) -> tuple[bool, str]:
    if file.is_built or file.reading.of("ungraded", field.label):  # An engineer says it is graded.
        return True, ""
    if field.is_prose and (rule := file.says(phrases.KEEPS_TEXT)):
        return True, f"The prompt says: “{rule}”"
    if not field.numbers and (field.is_prose or REMARKS.search(field.name)):
        return False, "It looks like free text; if it is not graded, say so in the prompt."
    if REMARKS.search(field.name) and not file.prompt.names(field.name):
        return False, "It looks like a record of the run, and the prompt does not ask for it."
    if file.graded and _is_carried_over(file, field):
        return False, "It only names rows, whose values are checked."
    if field.keyed and not file.sight.shows(field.name) and file.graded + _later(file, field):
        return False, "The prompt does not ask for it."
    if _card_passes_over(file, field):
        return False, "The card's account of the grading does not say that its value counts."
    account = file.says(phrases.FULL_ACCOUNT)
    if any(any(_words_in(account, each)) for each in file.graded) and not all(
        _words_in(account, field)
    ):
        return False, f"The account of the marks leaves it out: “{account}”"
    if not field.numbers and _has_no_key(file, field):
        return False, "Neither the reference nor the input holds it, so it may be free text."
    if file.many_answers:
        junk = {at: placeholder(value) for at, value in field.filled.items()}
        if not file.prober.keeps_marks(
            file.edited(f"Placeholders for {file.describe(field)}", junk)
        ):
            return False, f"That may be another valid answer: “{file.many_answers}”"
    return True, ""


def _card_passes_over(file: OutputFile, field: Field) -> bool:
    """The card asks only that it be there; or it names each field that counts, and not this one."""

    def naming(found: Field) -> list[str]:
        pattern = name_pattern(found.name)
        return [note.text for note in file.prompt.notes if pattern.search(note.text)]

    if said := naming(field):
        return all(map(phrases.MERELY_THERE.search, said))
    return bool(file.graded) and all(map(naming, file.graded))


def _words_in(sentence: str, field: Field) -> list[bool]:
    words = [word for word in re.split(r"[\W_]+", field.name) if len(word) > 3]
    return [bool(name_pattern(word).search(sentence)) for word in words]


def _is_carried_over(file: OutputFile, field: Field) -> bool:
    """Whether it is the key of rows that the task gives, so that there is no work in it."""
    assert file.outline
    return any(
        rows.key == field.name
        and any(other.names[:-1] == field.names[:-1] for other in file.graded)
        and not file.sight.rivals(rows.keys)
        and all(map(file.sight.shows, rows.keys[:20]))
        for rows in file.outline.collections
    )


def _has_no_key(file: OutputFile, field: Field) -> bool:
    """Whether nothing that the grader is given could tell it the field's values."""
    values = list(field.filled.values())[:20]
    if not all(isinstance(value, str) for value in values):
        return False
    data = file.prober.runner.package.data(file.prober.variant.name)
    reference = Search(list_files(data / "reference")).places
    texts = [file.prompt.text, *(place.text for place in reference + file.sight.open_places)]
    known = sum(any(value in text for text in texts) for value in values)
    return bool(reference) and 2 * known < len(values)


def _later(file: OutputFile, field: Field) -> list[Field]:
    return [other for other in file.fields if other is not field and file.prompt.names(other.name)]


def probe_values(file: OutputFile) -> None:
    """Put one odd value at a time into each graded field."""
    for field in spread(file.graded, MOST_FIELDS):
        if file.excuses(field) or field.is_prose:
            continue
        for kind, at, value in _odd_values(file, field):
            subject = f"{file.subject(field)}:{kind}"
            if file.prober.has_found(ODD[kind], subject):
                continue
            # Where a few values may be wrong, it takes a whole column to prove anything.
            is_blunt = file.slack or len(field.cells) > COARSE
            cells = list(field.filled) if is_blunt and kind == "not a number" else [at]
            where = "every value of " if len(cells) > 1 else f"{shown(field.cells[at])} of "
            action = f"Writing {shown(value)} for {where}{file.describe(field)}"
            probe = file.edited(action, dict.fromkeys(cells, value))
            if file.slack and len(cells) == 1 < len(field.cells):
                file.prober.grade(probe)
            elif file.prober.keeps_marks(probe):
                cause = ODD[kind] if is_checked(file, field, cells) else causes.PART
                file.prober.must_lose(cause, subject, probe, blocking=_is_sure(file, field, kind))


def is_checked(file: OutputFile, field: Field, cells: list[Address]) -> bool:
    """If a plainly wrong value passes there too, then that is the cause of whatever else does."""
    if len(cells) == len(field.filled):
        return True
    changes = {at: far(field.cells[at], reach(file, field)) for at in cells}
    action = f"Changing {shown(field.cells[cells[0]])} of {file.describe(field)}"
    return not file.prober.keeps_marks(file.edited(action, changes))


def _is_sure(file: OutputFile, field: Field, kind: str) -> bool:
    if kind == "not a number":
        return True
    loose = file.many_answers or file.says(phrases.KEYWORDS)
    if kind in ("near miss", "denied") and (
        loose or any(bound.own for bound in file.bounds(field))
    ):
        return False
    return len(field.cells) <= COARSE and not (kind == "sign" and file.many_answers)


def _odd_values(file: OutputFile, field: Field) -> Iterator[tuple[str, Address, Any]]:
    if field.numbers and not field.is_identifier:
        yield from _odd_numbers(file, field)
        return
    at, value = next(iter(field.filled.items()))
    if isinstance(value, bool):
        # Where false is the answer, null passes a grader that goes by truth alone. That is no slip.
        yield from (("blank", at, None) for at, flag in list(field.cells.items())[:1] if flag)
        return
    yield "blank", at, "" if isinstance(value, str) else None
    if isinstance(value, str | datetime.date) and not re.fullmatch(r"[\d., ]+", str(value)):
        yield "near miss", at, near(value)
    if isinstance(value, str) and re.search(r"[A-Za-z]{5}$", value):
        yield "near miss", at, value[:-2]
    if isinstance(value, str) and not field.is_identifier:
        others = [str(other) for other in dict.fromkeys(field.filled.values()) if other != value]
        rivals = (others or file.sight.rivals([value]) or [far(value)])[:30]
        joint = "\n" if file.kind == "value" else " or "
        if file.kind != "lines":
            yield "candidates", at, joint.join([rivals[0], value, *(rivals[1:] or rivals)])
            yield "candidates", at, joint.join([value, rivals[0]])
            if re.search(r"[^\W\d]{2}", value):
                yield "denied", at, denied(value)
        if not others and (options := other_options(file, value)):
            yield "another option", at, options[0]


def _odd_numbers(file: OutputFile, field: Field) -> Iterator[tuple[str, Address, Any]]:
    sizes = {at: magnitude(value) for at, value in field.numbers.items()}
    at = max(sizes, key=sizes.__getitem__)
    value, beyond = field.numbers[at], reach(file, field)

    def spelled(text: str) -> Any:
        return text if isinstance(value, str) else float(text)

    yield "not a number", at, spelled("NaN")
    yield "not a number", at, spelled("inf")
    if sizes[at] > beyond:
        yield "not a number", at, "" if isinstance(value, str) else None
    if shape_of(file.name) is not Arrays:
        yield "not a number", at, "n/a"
    if zero := next((place for place, size in sizes.items() if not size), None):
        yield "not a number", zero, spelled("NaN")
    if sizes[at] > (2 * beyond or Decimal("0.05")):
        yield "sign", at, moved(value, -2 * (number(value) or Decimal(0)))
    if file.kind in ("value", "pairs"):
        wrong = far(value, beyond)
        yield "candidates", at, f"{wrong} or {value} or {far(wrong)}"


def probe_nesting(file: OutputFile) -> None:
    """Text where an object or a list belongs must not crash the grader."""
    if file.kind != "json" and suffix(file.name) not in (".yaml", ".yml"):
        return
    cells = (next(iter(field.cells)) for field in file.graded)
    holders = dict.fromkeys(cell[:depth] for cell in cells for depth in range(1, len(cell)))
    if isinstance(file.tree, dict):
        probe = file.edited(f"Putting all of {file.name} in a list", {(): [file.tree]})
        file.prober.grade(replace(probe, is_plausible=False))
    for at in spread(list(holders), 6):
        place = ".".join(str(step) for step in at)
        file.prober.grade(file.edited(f"Writing `n/a` for `{place}` in {file.name}", {at: "n/a"}))


def probe_ends(file: OutputFile) -> None:
    """A grader may read every row, and yet check one of the columns in only some of them."""
    if file.slack or file.many_answers or len(file.graded) < 2:
        return
    for field in spread(file.graded, MOST_FIELDS):
        if len(field.filled) < 2 or field.is_prose or file.excuses(field):
            continue
        beyond, probes = reach(file, field), []
        for end, (at, value) in zip(
            ("first", "last"), spread(list(field.filled.items()), 2), strict=True
        ):
            action = f"Changing the {end} value of {file.describe(field)}"
            probes.append(file.edited(action, {at: far(value, beyond)}))
        if missed := [probe for probe in probes if file.prober.keeps_marks(probe)]:
            sure = len(field.cells) <= COARSE or len(missed) == 1
            file.prober.must_lose(
                causes.PART, f"{file.subject(field)}:ends", missed[0], blocking=sure
            )


def probe_swaps(file: OutputFile) -> None:
    """Two values that trade places keep their column's sum, range and set of values."""
    for field in spread(file.graded, 12):
        cells = field.numbers or field.filled
        if len(cells) < 2 or file.slack or file.excuses(field) or field.is_prose:
            continue
        order = (
            sorted(cells, key=lambda at: number(cells[at]) or 0) if field.numbers else list(cells)
        )
        first = order[0]
        second = next((at for at in reversed(order) if _differ(cells[at], cells[first])), first)
        gap = abs((number(cells[first]) or Decimal(0)) - (number(cells[second]) or 0))
        size = max(magnitude(cells[at]) for at in (first, second))
        if field.numbers and gap <= max(2 * reach(file, field), size / 5):
            continue
        if second != first and _tells_rows_apart(file, field, first, second):
            action = (
                f"Swapping {shown(cells[first])} and {shown(cells[second])} "
                f"of {file.describe(field)}"
            )
            probe = file.edited(action, {first: cells[second], second: cells[first]})
            is_one = not file.many_answers or _any_shuffle_passes(file, field)
            blocking = is_one and len(cells) <= COARSE
            file.prober.must_lose(
                causes.LOOSE, f"{file.subject(field)}:swap", probe, blocking=blocking
            )


def _any_shuffle_passes(file: OutputFile, field: Field) -> bool:
    """Of a plan that must be the best, a few that are drawn at random will not all be so too."""
    values = list(field.filled.values())
    if len(set(map(str, values))) < 5 or not phrases.EXTREME.search(file.many_answers):
        return False
    drawn = (Random(seed).sample(values, len(values)) for seed in range(3))
    changes = (dict(zip(field.filled, each, strict=True)) for each in drawn)
    action = f"Shuffling {file.describe(field)}"
    return all(file.prober.keeps_marks(file.edited(action, each)) for each in changes)


def probe_transfers(file: OutputFile) -> None:
    """Two errors that cancel keep their row's sum."""
    if file.slack or file.many_answers:
        return
    amounts = [f for f in file.graded if f.numbers and not (f.is_identifier or file.excuses(f))]
    for one, other in spread(list(pairwise(amounts)), 6):
        beyond = reach(file, one) + reach(file, other)
        beside = {at[:-1]: at for at in other.numbers}
        changes: dict[Address, Any] = {}
        for at, value in one.numbers.items():
            if twin := beside.get(at[:-1]):
                step = far_step(value, beyond)
                changes |= {at: moved(value, step), twin: moved(other.numbers[twin], -step)}
        if changes:
            action = f"Moving an amount from `{other.label}` to {file.describe(one)}"
            file.prober.must_lose(
                causes.LOOSE, f"{file.subject(one)}:transfer", file.edited(action, changes)
            )


def _differ(one: Any, other: Any) -> bool:
    return str(one).strip().casefold() != str(other).strip().casefold()


def _tells_rows_apart(file: OutputFile, field: Field, first: Address, second: Address) -> bool:
    """Whether the swap makes another answer, and not the same rows in another order."""
    if first[:-1] == second[:-1]:
        return isinstance(fetch(file.tree, first[:-1]), dict)
    return any(
        _differ(value, other.cells.get((*second[:-1], at[-1])))
        for other in file.graded
        if other is not field
        for at, value in other.cells.items()
        if at[:-1] == first[:-1] and is_leaf(value)
    )
