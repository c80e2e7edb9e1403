"""Do the prompt, the staged data and the grader agree on each file and its folder?"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from engine.archive import content_of, size_of
from engine.audit import causes
from engine.audit.editing import CODE, suffix
from engine.audit.prober import Probe, Prober, marks
from engine.audit.sight import Sight
from engine.prompts import phrases
from engine.prompts.prompt import Prompt, file_pattern
from engine.prompts.reading import Reading, read
from engine.runner.variants import folders_of

EXTENSIONS = (
    "csv|tsv|jsonl?|geojson|xlsx?|txt|md|pdf|docx|pptx|png|jpe?g|tiff?|xml|ya?ml|toml|ini|zip|gz|tgz"
    "|tar|db|sqlite3?|parquet|np[yz]|h5|log|dat|wav|mp[34]|stl|obj|ply|vcf|bed|fa|fasta|fastq|html|sql"
)
BARE_NAME = re.compile(
    rf"(?<![\w./\\<>{{}}*$@:-])[\w-]+(?:[./][\w-]+)*\.(?:{EXTENSIONS})(?![\w/-]|\.\w)"
)
PATH = re.compile(r"(?<![\w./\\<>{}*$@:~-])(?:[A-Z]:|\.)?[/\\]?(?:[\w.-]+[/\\])+[^\s`'\",;:)\]]*")
PLACEHOLDER = re.compile(r"[<{*?#\[…]|\.\.|NN|XX|YY")
Role = Literal["input", "output", ""]


@dataclass(frozen=True)
class Mention:
    """A file or folder that the prompt names."""

    written: str
    folder: str
    """Which of the variant's folders it lies in, or "" if the prompt does not say."""
    path: str
    """Within that folder, or else as it is written."""
    role: Role
    sentence: str
    is_sure: bool

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


def mentions(prober: Prober, sight: Sight) -> Iterator[Mention]:
    folders = _folders(prober)
    lead: Role = ""
    for sentence in Prompt(sight.description, sight.outputs).sentences:
        text, is_sure = sentence.text, not phrases.DOUBTS.search(sentence.text)
        paths = list(PATH.finditer(text))
        bare = PATH.sub(lambda found: " " * len(found[0]), text)
        for found in [*paths, *BARE_NAME.finditer(bare)]:
            written = found[0].rstrip(".*_")
            folder, path = _place(written.replace("\\", "/"), folders, prober.variant.name)
            rest = text[found.start() :].replace("\\", "/").casefold()
            spaced = (n[6:] for n in sight.files if " " in n and n.casefold() in rest[:400])
            path = next((name for name in spaced if name.startswith(path)), path)
            # An item of a list takes its part from the line that leads the list.
            role = _role(bare[: found.start()]) or lead or _role(bare)
            role = "input" if folder == "input" else "output" if folder == "output" else role
            yield Mention(written, folder, path, role, text, is_sure)
        if text.rstrip("*").endswith(":") or text.startswith("#"):
            lead = "output" if re.search(r"(?i)output|deliverable", text) else _role(text)
        elif not BARE_NAME.match(text.lstrip("0123456789.)-*` ")):
            lead = "" if not PATH.match(text.lstrip("0123456789.)-*` ")) else lead


def _role(words: str) -> Role:
    """By the last verb."""
    reads, writes = (
        max((verb.end() for verb in phrase.pattern.finditer(words)), default=0)
        for phrase in (phrases.READS, phrases.WRITES)
    )
    return "input" if reads > writes else "output" if writes else ""


def _folders(prober: Prober) -> dict[str, str]:
    """Each folder's path as the prompt would write it."""
    folders = folders_of(prober.variant, prober.runner.package.task_id)
    if prober.variant.os != "linux":
        for name, key in (("input", "input_dir"), ("output", "remote_output_dir")):
            folders[name] = str(prober.variant.metadata.get(key)).replace("\\", "/")
    return folders


def _place(path: str, folders: dict[str, str], variant: str) -> tuple[str, str]:
    short = re.sub(rf"^(?:\./|{re.escape(variant)}/)", "", path)
    for name in ("output", "input", "software", "reference"):
        for given, start in ((path, folders[name]), (short, name)):
            if f"{given}/".startswith(f"{start.rstrip('/')}/"):
                return name, given[len(start) :].strip("/")
    return "", path


def check_named_files(prober: Prober, sight: Sight, listed: list[str], *, is_right: bool) -> None:
    """Every input that the prompt names must be where it says, and every output must count."""
    task = _folders(prober)["task"]
    present = [name.casefold() for name in sight.files]
    members = {PurePosixPath(place.name).name.casefold() for place in sight.search.places}
    outputs = {PurePosixPath(name).name for name in sight.outputs}

    def is_there(path: str) -> bool:
        wanted = path.removeprefix(f"{task}/").casefold().rstrip("/")
        return any(name == wanted or name.startswith(f"{wanted}/") for name in present)

    def missing(path: str, blocking: bool, source: str = "The prompt names") -> None:
        name = PurePosixPath(path).name
        found = next((other for other in sight.files if PurePosixPath(other).name == name), "")
        outcome = f"it is staged as {found}" if found else "the solver gets no such file"
        message = f"{source} {path}, but {outcome}."
        prober.find(causes.MISSING, name, message, blocking=blocking, file=path)

    for each in mentions(prober, sight):
        if (
            not each.path
            or PLACEHOLDER.search(each.path)
            or each.folder in ("software", "reference")
        ):
            continue
        is_file = BARE_NAME.fullmatch(each.name) or suffix(each.name) in CODE
        is_staged = any(member.endswith(each.name.casefold()) for member in members)
        if each.folder == "input":
            if not is_there(f"input/{each.path}") and each.path not in ("output", "outputs"):
                missing(f"input/{each.path}", each.is_sure and "." in each.path)
        elif each.name in outputs or not (is_file and each.is_sure):
            continue
        elif each.role == "output" and (each.folder or not is_staged):
            if is_right and prober.correct and not prober.declared.is_built:
                _report_unread(prober, sight, each)
        elif each.role == "input" and is_staged:
            is_rooted = (
                each.path.startswith(posixpath.dirname(task)) and prober.variant.os == "linux"
            )
            if is_rooted and not is_there(each.path):
                missing(each.path, blocking=True)
        elif each.role == "input" and not _is_data(sight, each.name):
            is_ours = BARE_NAME.fullmatch(each.path.removeprefix(f"{task}/"))
            if is_ours:
                missing(each.path, blocking=bool(outputs) and each.name not in _output_text(prober))
    # A card speaks for one variant only.
    for path in listed if len(prober.runner.variants) == 1 else ():
        if path.startswith("input/") and not is_there(path) and not re.search(r"[<{*]", path):
            missing(path, blocking=False, source="The card lists")


def _report_unread(prober: Prober, sight: Sight, asked: Mention) -> None:
    prompt = Prompt(sight.prompt.text, [*sight.outputs, asked.name], sight.notes)
    corrected = [c for c in prober.declared.corrections if c.file == asked.name]
    reading = Reading(read(prompt, asked.name, {}, (), ()), corrected)
    prober.report.fields.setdefault(asked.name, [])
    prober.report.reading += reading.of("ungraded")
    is_excused = reading.says("ungraded")
    if is_excused or asked.name in _output_text(prober) or _is_data(sight, asked.name):
        return
    # It may be a step on the way, or something that the solver's program is to write.
    is_handed_in = asked.folder or any(
        file_pattern(n).search(asked.sentence) for n in sight.outputs
    )
    has_program = any(suffix(name) in CODE for name in sight.outputs)
    message = (
        f"An output without {asked.name} scores {marks(prober.full)}. "
        f"The prompt asks for it: “{asked.sentence}”"
    )
    blocking = bool(is_handed_in) and not has_program
    prober.find(causes.UNREAD_FILE, asked.name, message, blocking=blocking, file=asked.name)


def _is_data(sight: Sight, name: str) -> bool:
    """A file's name may be a value in the input, such as a path in a log."""
    return any(name in place.text for place in sight.open_places if suffix(place.name) != ".md")


def _output_text(prober: Prober) -> str:
    small = (file for file in prober.correct.values() if size_of(file) < 2**20)
    return "\n".join(content_of(file).decode("latin-1") for file in small)


def probe_folders(prober: Prober, sight: Sight) -> None:
    """Put the correct output where the prompt says, and not where the grader looks."""
    named = list(mentions(prober, sight))
    moves = {
        name: place
        for name in list(prober.correct)[:200]
        if (place := _asked_place(prober, sight, name, named)) not in ("", name)
    }
    if not moves or len(set(moves.values())) < len(moves):
        return
    name, place = next(iter(moves.items()))
    action = f"Saving {name} as {posixpath.join('output', place)}, where it is asked for,"
    if any(place[0] == "/" for place in moves.values()):
        script = 'cd "$OUTPUT_DIR"\n' + "".join(
            f"mkdir -p {shlex.quote(posixpath.dirname(place) or '.')}\n"
            f"mv -- {shlex.quote(name)} {shlex.quote(place)}\n"
            for name, place in moves.items()
        )
        probe = Probe(action, prober.correct, script=f"set -e\n{script}")
    else:
        moved = {place: prober.correct[name] for name, place in moves.items()}
        probe = Probe(action, moved | {name: None for name in moves if name not in moved})
    prober.must_keep(causes.FOLDER, "folders", probe, why=f"The grader reads output/{name}.")


def _asked_place(prober: Prober, sight: Sight, name: str, named: list[Mention]) -> str:
    """Within the output folder, or as a whole path outside it. "" where that is unclear."""
    path = PurePosixPath(name)
    own = [
        m for m in named if m.name == path.name and m.folder in ("output", "") and m.role != "input"
    ]
    folders = [m for m in named if m.role == "output" and not suffix(m.name) and "/" in m.written]
    folders = [m for m in folders if m.folder == "output" or (not m.folder and m.path[0] == "/")]
    places = {m.path for m in own if m.folder or m.path[0] == "/"}
    if not places:
        near = [m for m in folders if any(m.sentence == each.sentence for each in own)] or folders
        starts = {m.path.rstrip("/") for m in near} or {""}
        places = {posixpath.join(start, m.path) for start in starts for m in own}
    is_told = all(sight.shows(part) for part in path.parts[:-1]) and len(path.parts) > 1
    if len(places) != 1 or PLACEHOLDER.search(place := posixpath.normpath(places.pop())):
        return ""
    # "In a folder named plots" tells of a folder without a path.
    is_vague = not any(m.folder or m.path[0] == "/" for m in own) and place == path.name
    is_in_its_folder = is_told and is_vague and _names_folder(sight, path.parts[-2])
    if is_in_its_folder or ("/" in place and name.endswith(f"/{place}")):
        return ""
    return "" if place[0] == "/" and prober.variant.os != "linux" else place


def _names_folder(sight: Sight, name: str) -> bool:
    """Whether the name stands as a folder's, or as data that a folder may be named after."""
    word = re.escape(name)
    as_folder = (
        rf"(?i)\b{word}[/`'\"]|\b{word} (?:sub-?)?(?:folder|dir)"
        rf"|(?:folder|directory)\W+(?:\w+ )?{word}\b"
    )
    is_one_each = re.search(
        r"(?i)(?:folder|director\w+) (?:for|per|named)|sub-?(?:folder|dir)", sight.prompt.text
    )
    return bool(re.search(as_folder, sight.prompt.text) or is_one_each)
