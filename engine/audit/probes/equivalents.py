"""Does the same answer, saved another way, keep its marks?"""

import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

from engine.audit import causes
from engine.audit.editing import suffix
from engine.audit.outline import Address, Collection, Field
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe
from engine.audit.probes.rows import describe, graded_collections
from engine.prompts import phrases
from engine.prompts.permissions import VERBATIM, Change
from engine.prompts.phrases import Phrase
from engine.shapes.decoding import as_text, encoding_of
from engine.shapes.leaves import PLAIN_NUMBER, last_place, number

TABLES = ("table", "workbook", "database")
CAUSES = dict.fromkeys(("row_order", "column_order"), causes.ORDER)
CAUSES |= {"number_spelling": causes.SPELLING}

# The action, the new cells, whether it is usual, and the words that the prompt needs to allow it.
Spelling = tuple[str, dict[Address, Any], bool, Phrase | None]


def must_accept(
    file: OutputFile, change: Change, probe: Probe, *, usual: bool = True, name: str = ""
) -> bool:
    """A `usual` change must pass unless the prompt may forbid it; others only if it allows them."""
    said = file.permission(change, name)
    if said is None or probe.changes[file.name] == file.content:
        return False
    if VERBATIM.search(said.forbids):
        return False
    if said.forbids:
        why = f"The prompt may forbid that: “{said.forbids}”"
    elif said.allows:
        why = (
            "The spec allows that." if file.is_built else f"The prompt allows that: “{said.allows}”"
        )
    else:
        why = "The prompt does not forbid that."
    blocking = not said.forbids and bool(usual or said.allows)
    subject = f"{file.name}:{change}:{name}".rstrip(":")
    return file.prober.must_keep(
        CAUSES.get(change, causes.SAVING), subject, probe, blocking=blocking, why=why
    )


def probe_equivalents(file: OutputFile) -> None:
    assert file.outline
    document = file.outline.document
    probe_text_encoding(file, sure=True)
    for action, restyled in document.styles.items():
        must_accept(file, "layout", file.holding(f"{action} {file.name}", restyled()))
    # Moving cells would break the formulas of a workbook that was saved with them.
    if document is not file.documents[0]:
        return
    for rows in graded_collections(file):
        _probe_row_order(file, rows)
    _probe_columns(file)
    _probe_spellings(file)


def probe_text_encoding(file: OutputFile, *, sure: bool) -> None:
    content, name = file.content, file.name
    cells = (value for field in file.fields for value in field.cells.values())
    if as_text(content) is None or (file.kind == "table" and any("\n" in cell for cell in cells)):
        return
    if b"\0" in content:  # In UTF-16, a line end is no single byte.
        return
    if b"\r\n" in content:
        probe = file.holding(f"Saving {name} with Unix line ends", content.replace(b"\r\n", b"\n"))
    else:
        probe = file.holding(
            f"Saving {name} with Windows line ends", content.replace(b"\n", b"\r\n")
        )
    must_accept(file, "line_ends", probe, usual=sure)
    if content.endswith(b"\n"):
        probe = file.holding(f"Leaving out the final line end of {name}", content.rstrip(b"\r\n"))
    else:
        probe = file.holding(f"Ending {name} with a line end", content + b"\n")
    must_accept(file, "line_ends", probe, usual=sure)
    if sure and encoding_of(content) != "cp1252":
        bom = b"\xef\xbb\xbf"
        toggled = content.removeprefix(bom) if content.startswith(bom) else bom + content
        action = (
            f"Saving {name} {'with' if toggled.startswith(bom) else 'without'} a byte-order mark"
        )
        # No prompt that is silent on it calls for one, but few tools write one unasked.
        must_accept(file, "bom", file.holding(action, toggled), usual=content.startswith(bom))


def _probe_row_order(file: OutputFile, rows: Collection) -> None:
    items, name = rows.items, rows.name
    if not isinstance(items, list) or items == items[::-1] or file.kind == "array":
        return
    said = file.permission("row_order", name)
    is_tuple = bool(rows.at) and isinstance(rows.at[-1], int)  # Such as [from, to].
    if said is None or is_tuple:
        return
    probe = file.edited(f"Reversing the order of {describe(file, rows)}", {rows.at: items[::-1]})
    demand = file.says(phrases.SORTED)
    if demand and said.forbids and not said.allows and not re.search(r"(?i)\bcolumn", demand):
        why = f"The prompt asks for an order: “{demand}”"
        alone = len(graded_collections(file)) == 1 or (name and name in said.forbids)
        sure = bool(alone) and (file.name in said.forbids or len(file.prober.correct) == 1)
        file.prober.must_lose(
            causes.UNENFORCED, f"{file.name}:{name}:order", probe, blocking=sure, why=why
        )
        return
    # A list of bare numbers, or a list within a row, is a sequence unless the prompt names it.
    is_nested = any(isinstance(step, int) for step in rows.at)
    is_series = all(number(item) is not None and last_place(item) < 1 for item in items)
    has_rivals = sum(isinstance(c.items, list) for c in graded_collections(file)) > 1
    is_doubtful = is_nested or is_series or (has_rivals and file.kind not in TABLES)
    if is_doubtful and not (name and name in said.allows):
        return
    keyed = rows.has_records and _has_key(rows)
    if keyed or said.allows or (file.kind not in TABLES and not said.forbids):
        must_accept(file, "row_order", probe, usual=keyed and file.kind in TABLES, name=name)


def _has_key(rows: Collection) -> bool:
    """Whether rows can be told apart without their place: by one column, or by the first few."""
    if rows.key is not None:
        return True
    starts = {tuple(map(str, list(row.values())[:-1][:3])) for row in rows.items}
    return len(starts) == len(rows.items) and len(rows.items[0]) > 2


def _records(node: Any, change: Callable[[dict[Any, Any]], dict[Any, Any]]) -> Any:
    if isinstance(node, list):
        return [_records(item, change) for item in node]
    if isinstance(node, dict):
        return change({name: _records(value, change) for name, value in node.items()})
    return node


def _probe_columns(file: OutputFile) -> None:
    assert file.outline
    if not any(field.keyed for field in file.fields) and not isinstance(file.tree, dict):
        return
    if file.kind not in (*TABLES, "json") and suffix(file.name) not in (".yaml", ".yml"):
        return
    is_table, parts = file.kind in TABLES, file.outline.document.parts
    maps = [rows for rows in file.outline.collections if isinstance(rows.items, dict)]

    def changed(action: str, change: Callable[[dict[Any, Any]], dict[Any, Any]]) -> Probe:
        if parts:
            return file.edited(action, {(n,): _records(p, change) for n, p in file.tree.items()})
        return file.edited(action, {(): _records(file.tree, change)})

    noun = "column" if is_table else "key"
    probe = changed(
        f"Reversing the order of the {noun}s of {file.name}", lambda r: dict(reversed(r.items()))
    )
    order = file.permission("row_order")
    sorted_map = bool(maps and order and order.forbids)
    must_accept(file, "column_order", probe, usual=not is_table and not sorted_map)
    said = file.permission("extra_fields")
    if said and not said.forbids and not maps and (is_table or said.allows):
        action = f"Adding a {noun} of remarks to {file.name}"
        if is_table or isinstance(file.tree, list):
            probe = changed(action, lambda record: record | {"my_remark": "checked"})
        else:
            probe = file.edited(action, {(): file.tree | {"my_remark": "checked"}})
        must_accept(file, "extra_fields", probe, usual=False)


def _probe_spellings(file: OutputFile) -> None:
    if file.kind in ("workbook", "database", "array"):
        return
    fields = [field for field in file.graded if field.numbers and not field.is_identifier]
    fractions = {
        at: value for field in fields if field.is_fractional for at, value in field.numbers.items()
    }
    counts = {
        at: value
        for field in fields
        if not field.is_fractional
        for at, value in field.numbers.items()
    }
    said = file.permission("number_spelling")
    if file.kind == "json":
        whole = {at: int(v) for at, v in fractions.items() if isinstance(v, float) and v == int(v)}
        # A count is rightly demanded as a whole number, but not a figure that has a tolerance.
        measures = [field for field in fields if _is_measure(file, field)]
        pointed = {at: float(v) for f in measures for at, v in f.numbers.items() if type(v) is int}
        spellings: list[Spelling] = [
            ("Writing 3.0 as 3", whole, True, None),
            ("Writing 3 as 3.0", pointed, not file.says(phrases.WHOLE), None),
        ]
    else:
        tolerant = any(bound.firm for field in fields for bound in file.bounds(field))
        may_pad = tolerant or not file.says(phrases.STATES_DECIMALS)
        spellings = [
            ("Writing 2.50 as 2.5", _respelled(fractions, _trimmed), True, None),
            ("Writing 3.0 as 3", _respelled(fractions, _whole), may_pad, None),
            ("Writing 2.5 as 2.500", _respelled(fractions, _padded), may_pad, None),
            ("Writing 2.5 as 2.5e+0", _respelled(fractions, _scientific), False, phrases.EXPONENTS),
        ]
        if not file.says(phrases.WHOLE) or (said and said.allows):
            # A lone figure, or one with a tolerance, is a measure. A column may well hold counts.
            is_measure = tolerant or file.kind == "value"
            allowing = None if is_measure else phrases.ANY_SPELLING
            spellings.append(
                ("Writing 3 as 3.0", _respelled(counts, _pointed), is_measure, allowing)
            )
    for action, changes, usual, allowing in spellings:
        if changes:
            probe = file.edited(f"{action}, and so on, in {file.name}", changes)
            if (
                allowing
                and said
                and not (file.is_built or said.forbids or allowing.search(said.allows))
            ):
                why = "Say in the prompt how numbers are to be written."
                file.prober.must_keep(
                    causes.SPELLING, f"{file.name}:number_spelling", probe, blocking=False, why=why
                )
            else:
                must_accept(file, "number_spelling", probe, usual=usual)


def _is_measure(file: OutputFile, field: Field) -> bool:
    said = [s.text for s in file.prompt.about(file.name) if field.name and field.name in s.text]
    own = [text for text in said if sum(name in text for name in file.field_names) == 1]
    has_tolerance = any(bound.firm and bound.own for bound in file.bounds(field))
    return has_tolerance or any(map(phrases.MEASURE.search, [field.name, *own]))


def _respelled(cells: dict[Address, Any], spell: Callable[[str], str]) -> dict[Address, Any]:
    plain = {
        at: text
        for at, text in cells.items()
        if isinstance(text, str) and PLAIN_NUMBER.fullmatch(text) and "e" not in text.lower()
    }
    return {at: spell(text) for at, text in plain.items() if spell(text) != text}


def _trimmed(text: str) -> str:
    return re.sub(r"(\.\d+?)0+$", r"\1", text)


def _whole(text: str) -> str:
    return re.sub(r"\.0+$", "", text)


def _pointed(text: str) -> str:
    return f"{text}.0"


def _scientific(text: str) -> str:
    return f"{number(text):e}"


def _padded(text: str) -> str:
    return f"{text}00" if "." in text else f"{text}.00"


def report_resaving(file: OutputFile) -> None:
    """For a file that loses marks as soon as it is saved again, whatever its values."""
    probe = file.holding(f"Saving {file.name} again with the same values", file.save(file.tree))
    said = file.permission("layout")
    if said is None:
        return
    # Charts, formulas, comments and the like do not survive, and the grader may rightly want them.
    is_faithful = file.kind in ("table", "json") or (
        file.kind == "workbook" and not _has_extras(file)
    )
    must_accept(file, "layout", probe, usual=is_faithful)
    if not is_faithful and not said.forbids:
        reason = (
            f"{file.name} loses marks when it is saved again, so its values could not be damaged."
        )
        file.prober.leave_unchecked(reason)


def _has_extras(file: OutputFile) -> bool:
    with zipfile.ZipFile(io.BytesIO(file.content)) as book:
        return any(
            re.search(r"chart|drawing|pivot|vba", name) or b"</f>" in book.read(name)
            for name in book.namelist()
        )
