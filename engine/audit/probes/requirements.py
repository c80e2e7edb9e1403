"""Do the prompt, the input and the grader speak of the same files and fields?"""

import re
from fnmatch import fnmatch
from pathlib import PurePosixPath

from engine.archive import content_of, size_of
from engine.audit import causes
from engine.audit.editing import suffix
from engine.audit.outline import Field, fetch
from engine.audit.output_file import OutputFile
from engine.audit.prober import Probe, Prober
from engine.audit.sight import Sight
from engine.prompts import phrases
from engine.prompts.prompt import Prompt, file_pattern, name_pattern
from engine.runner import Grade
from engine.shapes.decoding import as_text

GEOJSON_KEYS = {"type", "features", "geometry", "geometries", "coordinates", "properties"}
PATTERN_OF_NAMES = re.compile(r"[\w./-]*(?:<[^<>]+>|\{[^{}]+\}|\*|N{2,}|X{2,}|#{2,})[\w<>{}*./-]*")


def is_asked_for(file: OutputFile) -> bool:
    return _is_told(file.sight, file.name)


def _is_told(sight: Sight, name: str) -> bool:
    path, text = PurePosixPath(name), sight.prompt.text
    named = file_pattern(name)
    if named.search(text) or any(named.search(place.text) for place in sight.open_places):
        return True
    numbered = re.sub(r"\d+", r"\\d+", re.escape(path.name))
    if re.search(rf"(?<![\w-]){numbered}", text):
        return True
    for template in PATTERN_OF_NAMES.findall(text):
        glob = re.sub(r"<[^<>]+>|\{[^{}]+\}|N{2,}|X{2,}|#{2,}", "*", template.rstrip("."))
        if "." in (last := glob.rpartition("/")[2]) and fnmatch(path.name, last):
            return True
    stems = {PurePosixPath(shown).stem for shown in sight.files}
    return path.stem in stems and bool(
        re.search(r"(?i)\bsame (?:file ?|base ?)?name|\beach\b", text)
    )


def check_file_is_named(file: OutputFile, removal: Probe) -> None:
    """For a file whose absence costs marks."""
    prober, path = file.prober, PurePosixPath(file.name)
    others = (f for name, f in prober.correct.items() if name != file.name and size_of(f) < 2**20)
    is_helper = suffix(file.name) in (".py", ".js", ".h", ".css", ".png", ".mtl", ".sh") and any(
        path.stem in (as_text(content_of(other)) or "") for other in others
    )
    if is_asked_for(file) or is_helper:
        return
    renamed = str(path.with_name(f"my_{path.name}"))
    probe = Probe(f"Saving {file.name} as {renamed}", {file.name: None, renamed: file.source})
    if not prober.keeps_marks(probe):
        message = f"The grader needs {file.name}, but the solver is never told of that file."
        # "one file for each region, named after it"
        is_derived = (
            len(path.parts) > 1
            and file.prompt.names(path.parts[-2])
            and file.sight.shows(path.stem)
        )
        prober.find(causes.UNTOLD, file.name, message, probe=removal, blocking=not is_derived)


def check_reads(prober: Prober, sight: Sight, grade: Grade, *, is_right: bool) -> None:
    """Files that the grader looks for, which are neither in the prompt nor in the output."""
    for read in grade.reads:
        name = read.removeprefix("output/")
        if name == read or not suffix(name) or name in sight.outputs or _is_told(sight, name):
            continue
        if not re.search(r"[*?]", name):
            message = f"The grader looks for {name}, but the solver is never told of that file."
            prober.find(causes.UNTOLD, name, message, blocking=not is_right, file=name)


def check_field_is_named(file: OutputFile, field: Field) -> None:
    """For a field that the grader checks: does it need a name that the solver is never given?"""
    at = next(iter(field.cells))
    for depth, step in enumerate(at):
        name = str(step).lstrip("@")
        if (
            not isinstance(step, str)
            or name not in field.names
            or file.is_built
            or file.kind == "records"
        ):
            continue
        subject = f"{file.name}:{name}"
        if file.prober.has_found(causes.UNTOLD, subject) or _knows(file, name, at[:depth]):
            continue
        records = {cell[:depth] for cell in field.cells}
        renamed = {
            record: {f"my_{key}" if key == step else key: value for key, value in node.items()}
            for record in records
            if isinstance(node := fetch(file.tree, record), dict)
        }
        probe = file.edited(f"Giving `{name}` in {file.name} another name", renamed)
        if not file.prober.keeps_marks(probe):
            message = (
                f"The grader checks `{name}` in {file.name}, but the solver is never told of it."
            )
            parts = [part for part in re.split(r"[\W_]+", name) if not part.isdigit()]
            is_derived = bool(re.search(r"\d", name)) or (
                bool(PATTERN_OF_NAMES.search(_without_braces(file.prompt.text)))
                and all(map(file.sight.shows, parts[1:]))
                and len(parts) > 1
            )
            file.prober.find(causes.UNTOLD, subject, message, probe=probe, blocking=not is_derived)


def _without_braces(text: str) -> str:
    """Without examples of JSON and Markdown's emphasis, which look like patterns of names."""
    return re.sub(r"\{[^{}]*[\":][^{}]*\}|\*+|(?<![\w])<[^<>]+>(?!\w)", " ", text)


def _knows(file: OutputFile, name: str, record: tuple[object, ...]) -> bool:
    sight = file.sight
    if not name.strip() or (file.kind == "archive" and not record):
        return True
    if name in GEOJSON_KEYS and "geojson" in f"{file.name} {file.prompt.text}".lower():
        return True
    siblings = [str(key) for key in fetch(file.tree, record) if key != name]
    sources = {source for source, field in sight.columns if field.name == name}
    if file.prompt.names(name):
        return bool(sources) or not _is_named_by_chance(file.prompt, name, siblings)
    if not sight.shows(name):
        return False
    # To be a column of the input is not enough, if the prompt lists all the others.
    whole = any(
        {field.name for shown, field in sight.columns if shown == source} <= {name, *siblings}
        for source in sources
    )
    listed = len(siblings) > 1 and any(
        all(name_pattern(sibling).search(sentence.text) for sibling in siblings)
        for sentence in file.prompt.sentences
    )
    return (
        not sources or whole or not listed or bool(phrases.SAME_AS_INPUT.search(file.prompt.text))
    )


def _is_named_by_chance(prompt: Prompt, name: str, siblings: list[str]) -> bool:
    """A plain word of the story, in paragraphs other than those that quote the fields' names."""
    quoted = [re.compile(rf"[`\"]{re.escape(sibling)}[`\"]") for sibling in siblings]
    paragraphs = [p for p in re.split(r"\n\s*\n", prompt.text) if name_pattern(name).search(p)]
    stands_out = re.compile(rf"(?im)[`\"'*|<]\s?{re.escape(name)}\b|^\W*{re.escape(name)} ?[:=(-]")
    return (
        name.isalpha()
        and bool(quoted)
        and all(each.search(prompt.text) for each in quoted)
        and not any(each.search(p) for each in [*quoted, stands_out] for p in paragraphs)
    )
