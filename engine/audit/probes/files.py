"""Does each file count? Also the damage for files without fields, such as prose and meshes."""

import random
import re
from decimal import Decimal

from engine import formats
from engine.audit.editing import suffix
from engine.audit.output_file import OutputFile
from engine.audit.probes.equivalents import probe_text_encoding
from engine.audit.probes.images import open_image, probe_image
from engine.audit.probes.requirements import check_file_is_named, is_asked_for
from engine.errors import CannotGrade, Invalid
from engine.shapes.decoding import as_text
from engine.shapes.documents import Document
from engine.shapes.geometry import Features, Mesh
from engine.shapes.leaves import far, last_place, moved, number
from engine.specs.alter import with_text

CODE = {".py", ".sh", ".sql", ".js", ".ts", ".r", ".c", ".cpp", ".h", ".java", ".go", ".rs", ".m"}
CODE |= {".rb", ".pl", ".jl", ".awk", ".sed", ".jq", ".ipynb", ".v", ".sv", ".patch", ".diff"}
PROSE = {"", ".txt", ".md", ".rst", ".html", ".htm", ".tex", ".log", ".svg", ".eml", ".docx"}
FIGURE = re.compile(r"(?<![\w.:/#-])-?\d[\d,]*(?:\.\d+)?(?![\w:/-]|\.\d)")
DECIMAL = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?![\w.])")
ASKS_FOR_FIGURE = re.compile(
    r"(?i)\b(?:stat|giv|report|quot|includ|contain|show|say|writ)\w*\b.*"
    r"\b(?:total|number|count|mean|average|median|amount|figure|value|rate|percentage|sum|cost)s?\b"
)
ASKS_FOR_ONE = re.compile(r"(?i)\b(?:exactly|only|just|the|which) one\b|\bsingle\b|\bno other\b")
WORDS = [
    "lorem",
    "ipsum",
    "dolor",
    "sit",
    "amet",
    "consectetur",
    "adipiscing",
    "elit",
    "sed",
    "tempor",
]


def probe_file(file: OutputFile) -> None:
    """Sets `file.is_graded`."""
    prober, name = file.prober, file.name
    removal = file.holding(f"Leaving out {name}", None)
    is_excused, is_asked = file.is_excused, is_asked_for(file)
    if prober.keeps_marks(removal):
        file.is_graded = False
        if is_asked and not is_excused:
            blocking = file.prompt.names_file(name) and not (file.is_remarks and not file.shape)
            prober.must_lose(name, removal, blocking=blocking and not file.threshold)
        return
    check_file_is_named(file, removal)
    content = file.content
    if not content.strip():
        return
    noise = random.Random(0).randbytes(min(max(len(content), 200), 2**20))
    text = as_text(content)
    unrelated = file.holding(
        f"Replacing {name} with unrelated content", noise if text is None else _unrelated(text)
    )
    if prober.keeps_marks(unrelated):
        file.is_graded = False
        if not is_excused:
            blocking = is_asked and not (file.is_remarks and not file.shape)
            prober.must_lose(name, unrelated, blocking=blocking)
        return
    prober.must_lose(name, file.holding(f"Emptying {name}", b""), blocking=not is_excused)
    if text is not None:
        garbled = file.holding(f"Filling {name} with bytes that are not text", b"\xff\xc0" + noise)
        prober.must_lose(name, garbled, blocking=not is_excused)


def _unrelated(text: str) -> bytes:
    choose = random.Random(0).choice
    lines = text[: 2**20].splitlines()
    return "".join(
        " ".join(choose(WORDS) for _ in range(len(line) // 5 + 1)) + "\n" for line in lines
    ).encode()


def probe_truncation(file: OutputFile, *, blocking: bool) -> None:
    content = file.content.rstrip()
    probe = file.holding(f"Cutting {file.name} off in the middle", content[: len(content) // 2])
    if blocking:
        file.prober.must_lose(f"{file.name}:truncated", probe, blocking=not file.threshold)
    else:
        file.prober.grade(probe)  # It may rightly keep its marks, but must not crash the grader.


def probe_unstructured(file: OutputFile) -> None:
    kind, content = suffix(file.name), file.content
    text = as_text(content)
    is_approximate = file.is_approximate or file.is_excused
    probe_truncation(file, blocking=not (is_approximate or kind in CODE | PROSE))
    if file.is_excused or kind in CODE:
        return
    if image := open_image(file.name, content):
        probe_image(file, image)
    elif is_approximate:
        return
    elif isinstance(shape := _shape_of(file), Document) and not shape.source and text is None:
        _probe_document(file)
    elif text is None:
        kept = max(len(content) // 4, 8)
        body = random.Random(0).randbytes(max(len(content) - kept, 0))
        probe = file.holding(f"Overwriting all but the start of {file.name}", content[:kept] + body)
        file.prober.must_lose(file.name, probe)
        if isinstance(shape, Mesh | Features):
            _probe_geometry(file, shape)
    elif kind in PROSE:
        _probe_prose(file, text)
        probe_text_encoding(file, sure=False)
    else:
        _probe_records(file, text)
        probe_text_encoding(file, sure=False)


def _probe_prose(file: OutputFile, text: str) -> None:
    """A text may hold more than was asked for, so only figures that were asked for must count."""
    figures = {
        figure
        for figure in FIGURE.findall(text)
        if number(figure.rstrip(",")) is not None and figure not in file.prompt.text
    }
    if figures:
        changed = FIGURE.sub(lambda m: _far_figure(m[0]) if m[0] in figures else m[0], text)
        asked = any(
            file.name in sentence.topic and ASKS_FOR_FIGURE.search(sentence.text)
            for sentence in file.prompt.sentences
        )
        probe = file.holding(f"Changing every figure in {file.name}", changed.encode())
        is_text = suffix(file.name) not in (".svg", ".html", ".htm", ".log")
        file.prober.must_lose(f"{file.name}:figures", probe, blocking=asked and is_text)
    names = dict.fromkeys(re.findall(r"\b[A-Z][\w-]*\w|\b[a-z]+[_-]?\d[\w-]*", text[:4000]))
    rivals = [rival for name in list(names)[:40] for rival in file.sight.rivals([name])]
    if rivals := [rival for rival in dict.fromkeys(rivals) if rival not in text]:
        listed = f"It may be {', '.join(rivals)}.\n"
        action = f"Naming every candidate from the input in {file.name}"
        probe = file.holding(action, f"{listed}{text}\n{listed}".encode())
        blocking = bool(file.prompt.says(ASKS_FOR_ONE, file.name)) and len(text.split()) < 60
        file.prober.must_lose(f"{file.name}:candidates", probe, blocking=blocking)


def _far_figure(figure: str) -> str:
    digits = figure.rstrip(",")
    return far(digits) + figure[len(digits) :]


def _probe_records(file: OutputFile, text: str) -> None:
    """A text format that we do not parse, such as OBJ. Its structure is kept."""
    lines = text.splitlines(keepends=True)

    def damaged(line: str) -> str:
        if line.startswith(("#", ">", "format")) or not re.search(
            r"\d\.\d|^\s*(?:v|vertex) ", line
        ):
            return line
        return DECIMAL.sub(lambda found: _stretched(found[0]), line)

    for action, start in (("the values", 0), ("the second half of the values", len(lines) // 2)):
        changed = lines[:start] + [damaged(line) for line in lines[start:]]
        if changed != lines:
            probe = file.holding(f"Changing {action} in {file.name}", "".join(changed).encode())
            sure = not (start or file.many_answers)
            file.prober.must_lose(file.name, probe, blocking=sure)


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
    file.prober.must_lose(file.name, probe, blocking=not file.many_answers)


def _probe_document(file: OutputFile) -> None:
    content = with_text(file.content, file.name, lambda text: _unrelated(text).decode().strip())
    probe = file.holding(f"Replacing the text of {file.name} with unrelated words", content)
    file.prober.must_lose(file.name, probe)


def _shape_of(file: OutputFile) -> object:
    try:
        return formats.read(file.content, file.name) if formats.format_of(file.name) else None
    except (Invalid, CannotGrade):
        return None
