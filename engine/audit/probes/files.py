"""Does each file count? Also the damage for files without fields, such as prose and meshes."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from engine import formats
from engine.audit import causes
from engine.audit.dry_run import FEW_MARKS
from engine.audit.editing import CODE, PROSE, suffix
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe, marks
from engine.audit.probes.arrays import probe_array
from engine.audit.probes.equivalents import probe_text_encoding
from engine.audit.probes.images import open_image, probe_image, shuffled
from engine.audit.probes.programs import probe_program
from engine.audit.probes.requirements import check_file_is_named, is_asked_for
from engine.audit.rewording import unrelated
from engine.errors import CannotGrade, Invalid
from engine.formats import shape_of
from engine.prompts import phrases
from engine.shapes.arrays import Arrays
from engine.shapes.decoding import as_text
from engine.shapes.documents import Document
from engine.shapes.geometry import Features, Mesh
from engine.shapes.leaves import last_place, moved, number
from engine.shapes.pictures import Picture
from engine.specs.alter import with_text

MANY_FILES = 12  # With a stated slack, one wrong file among more may be within it.
DECIMAL = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?![\w.])")


def probe_file(file: OutputFile) -> None:
    """Sets `file.is_graded`."""
    prober, name = file.prober, file.name
    removal = file.holding(f"Leaving out {name}", None)
    is_excused, is_asked = file.is_excused, is_asked_for(file)
    if prober.keeps_marks(removal):
        file.is_graded = False
        if is_asked and not is_excused:
            blocking = file.prompt.names_file(name) and not (file.is_remarks and not file.outline)
            prober.must_lose(
                causes.UNREAD_FILE, name, removal, blocking=blocking and not file.slack
            )
        return
    check_file_is_named(file, removal)
    content = file.content
    if not content.strip():
        return
    noise = random.Random(0).randbytes(min(max(len(content), 200), 2**20))
    text = as_text(content)
    replaced = file.holding(
        f"Replacing {name} with unrelated content",
        noise if text is None else unrelated(text).encode(),
    )
    passing = next(filter(prober.keeps_marks, [replaced, *_other_pictures(file)]), None)
    if passing:
        file.is_graded = False
        if not is_excused:
            is_one_of_many = bool(file.slack) and len(prober.correct) > MANY_FILES
            blocking = is_asked and not (is_one_of_many or (file.is_remarks and not file.outline))
            why = ""
            if shape_of(name) is Picture and file.says(phrases.PLOT):
                blocking, why = False, "Any right plot looks different, so that may be meant."
            prober.must_lose(causes.UNREAD_FILE, name, passing, blocking=blocking, why=why)
        return
    prober.must_lose(
        causes.UNREAD_FILE, name, file.holding(f"Emptying {name}", b""), blocking=not is_excused
    )
    if text is not None:
        garbled = file.holding(f"Filling {name} with bytes that are not text", b"\xff\xc0" + noise)
        garbled = replace(garbled, is_plausible=False)
        prober.must_lose(causes.UNREAD_FILE, name, garbled, blocking=not is_excused)


def _other_pictures(file: OutputFile) -> Iterator[Probe]:
    """A grader may look at no more than a picture's format and size."""
    if content := shuffled(file.name, file.source):
        yield file.holding(f"Replacing {file.name} with noise of the same size", content)


def probe_extra_file(file: OutputFile) -> None:
    if rule := file.says(phrases.NO_OTHER_FILES):
        probe = Probe("Adding a file that was not asked for", {"scratch.txt": b"Some notes.\n"})
        file.prober.must_lose(
            causes.UNENFORCED, "extra file", probe, why=f"The task says: “{rule}”"
        )


def check_partial_credit(file: OutputFile) -> None:
    prober, rule = file.prober, file.says(phrases.ALL_OR_NOTHING)
    if rule and prober.partial:
        probe, grade = prober.partial
        message = f"{probe.action} scores {marks(grade.score)}. The task says: “{rule}”"
        is_sure = len(prober.correct) == 1 and (grade.score or 0) >= FEW_MARKS
        prober.confirm(causes.UNENFORCED, "partial credit", message, probe, grade, blocking=is_sure)


def probe_truncation(file: OutputFile, *, blocking: bool) -> None:
    content = file.content.rstrip()
    probe = file.holding(f"Cutting {file.name} off in the middle", content[: len(content) // 2])
    if blocking:
        file.prober.must_lose(causes.PART, f"{file.name}:truncated", probe, blocking=not file.slack)
    else:
        file.prober.grade(probe)  # It may rightly keep its marks, but must not crash the grader.


def probe_unstructured(file: OutputFile) -> None:
    kind, content = suffix(file.name), file.content
    text = as_text(content)
    is_approximate = file.is_approximate or file.is_excused
    probe_truncation(file, blocking=not (is_approximate or kind in CODE | PROSE))
    if file.is_excused:
        return
    if kind in CODE:
        probe_program(file)
    elif image := open_image(file.name, content):
        probe_image(file, image)
    elif is_approximate:
        return
    elif isinstance(shape := _shape_of(file), Document) and not shape.source and text is None:
        _probe_document(file)
    elif isinstance(shape, Arrays) and probe_array(file, shape):
        file.is_damaged_whole = True
    elif text is None:
        kept = max(len(content) // 4, 8)
        body = random.Random(0).randbytes(max(len(content) - kept, 0))
        probe = file.holding(f"Overwriting all but the start of {file.name}", content[:kept] + body)
        file.prober.must_lose(causes.UNREAD_FILE, file.name, probe)
        if isinstance(shape, Mesh | Features):
            _probe_geometry(file, shape)
    elif kind in PROSE:
        probe_text_encoding(file, sure=False)
    else:
        _probe_records(file, text)
        probe_text_encoding(file, sure=False)


def _probe_records(file: OutputFile, text: str) -> None:
    """A text format that we do not parse, such as OBJ. Its structure is kept."""
    lines = text.splitlines(keepends=True)

    def damaged(line: str) -> str:
        if line.startswith(("#", ">", "format")) or not re.search(
            r"\d\.\d|^\s*(?:v|vertex) ", line
        ):
            return line
        return DECIMAL.sub(lambda found: _stretched(found[0]), line)

    records = re.split(r"(?<=\n\n)", text) if text.count("\n\n") > 2 else lines
    if len(records) > 3 and not (file.slack or file.many_answers):
        kept = "".join(records[: len(records) // 2]).encode()
        probe = file.holding(f"Dropping the second half of the records of {file.name}", kept)
        # The later lines of a mesh are its faces, and its points may be all that was asked for.
        is_sure = shape_of(file.name) is not Mesh
        file.prober.must_lose(causes.PART, f"{file.name}:dropped", probe, blocking=is_sure)
    for action, start in (("the values", 0), ("the second half of the values", len(lines) // 2)):
        changed = lines[:start] + [damaged(line) for line in lines[start:]]
        if changed != lines:
            probe = file.holding(f"Changing {action} in {file.name}", "".join(changed).encode())
            sure = not (start or file.many_answers)
            file.prober.must_lose(causes.LOOSE, file.name, probe, blocking=sure)


def _stretched(numeral: str) -> str:
    value = number(numeral)
    if value is None or (last_place(numeral) >= 1 and not value):
        return numeral
    return moved(numeral, 2 * value + Decimal(value > 0))


def _probe_geometry(file: OutputFile, shape: Mesh | Features) -> None:
    if isinstance(shape, Mesh):
        action, shape = "Tripling the size of", Mesh(shape.points * 3, shape.triangles * 3)
    else:
        from shapely.affinity import translate

        step = 0.1 if shape.in_degrees else 10_000
        moved = [geometry and translate(geometry, step, step) for geometry in shape.geometries]
        action, shape = "Moving by 10 km all of", shape._replace(geometries=moved)
    probe = file.holding(f"{action} {file.name}", formats.write(shape, file.name, file.content))
    file.prober.must_lose(causes.LOOSE, file.name, probe, blocking=not file.many_answers)


def _probe_document(file: OutputFile) -> None:
    content = with_text(file.content, file.name, lambda text: unrelated(text).strip())
    probe = file.holding(f"Replacing the text of {file.name} with unrelated words", content)
    file.prober.must_lose(causes.UNREAD_FILE, file.name, probe)


def _shape_of(file: OutputFile) -> object:
    try:
        return formats.read(file.content, file.name) if formats.format_of(file.name) else None
    except (Invalid, CannotGrade):
        return None
