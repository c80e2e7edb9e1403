"""Ways of saving an answer that a grader must accept only because its prompt offers them."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass

from engine.audit.editing import suffix
from engine.audit.output_file import OutputFile
from engine.audit.probes.images import open_image
from engine.audit.shape import edit
from engine.prompts.permissions import FINE
from engine.prompts.prompt import name_pattern
from engine.shapes.decoding import as_text, line_end
from engine.shapes.leaves import number

FASTA = (".fasta", ".fa", ".fna", ".faa")
SEQUENCE = re.compile(r"(?m)(?:^[A-Za-z*-]+\r?(?:\n|\Z))+")
# "Match names ignoring case" is part of the work, so only words about the answer count.
ANY_CASE = (
    r"\b(?:may|can) (?:be|come|use) (?:\w+ ){0,2}(?:any|either|upper(?:[- ]?case)? or lower)"
    r"[- ]?(?:letter )?case\b|\b(?:is|are) (?:graded|checked|accepted) (?:\w+ ){0,2}case\b"
    r"|\b(?:letter[- ]case|capitali[sz]ation|case) (?:does not|doesn't) matter"
)
ABOUT_THE_WORK = re.compile(r"(?i)\binput\b|\bwhen (?:you )?(?:match|count|compar|pars|read)")


@dataclass(frozen=True)
class Liberty:
    name: str
    """Ends the finding's key, by which waivers are stored."""
    action: str
    offer: str
    """A pattern for the sentence that offers it."""
    take: Callable[[OutputFile, str], bytes | None]
    """From the file and that sentence, the new content; None where it does not apply."""
    suffixes: tuple[str, ...] = ()


def _notes_sheet(file: OutputFile, offer: str) -> bytes | None:
    import openpyxl

    if not file.shape:
        return None
    is_named = re.search(r"(?i)\b(?:worksheet|sheet|tab) (?:named|called)", file.prompt.text)
    is_placed = re.search(r"(?i)\b(?:first|active) (?:work)?sheet|\bafter it", file.prompt.text)
    book = openpyxl.load_workbook(io.BytesIO(file.save(file.tree)))
    book.create_sheet("My notes", 0 if is_named and not is_placed else None).append(
        ["Checked twice."]
    )
    book.save(out := io.BytesIO())
    return out.getvalue()


def _in_colour(file: OutputFile, offer: str) -> bytes | None:
    image = open_image(file.name, file.source)
    if image is None or image.mode not in ("1", "L"):
        return None
    image.convert("RGB").save(out := io.BytesIO(), image.format)
    return out.getvalue()


def _single_precision(file: OutputFile, offer: str) -> bytes | None:
    import numpy as np

    if not file.shape or (array := np.load(io.BytesIO(file.content))).dtype != np.float64:
        return None
    np.save(out := io.BytesIO(), array.astype(np.float32))
    return out.getvalue()


def _prefixed(file: OutputFile, offer: str) -> bytes | None:
    text = file.save(file.tree).decode() if file.shape else ""
    if ' xmlns="' not in text:
        return None
    return re.sub(r"(</?)(?=[\w.-]+[\s/>])", r"\1my:", text).replace("xmlns=", "xmlns:my=").encode()


def _flow_style(file: OutputFile, offer: str) -> bytes | None:
    import yaml

    if not file.shape:
        return None
    return yaml.safe_dump(file.tree, default_flow_style=True, sort_keys=False).encode()


def _sequences(file: OutputFile, change: Callable[[str], str]) -> bytes | None:
    text = as_text(file.content)
    return SEQUENCE.sub(lambda found: change(found[0]), text).encode() if text else None


def _rewrapped(file: OutputFile, offer: str) -> bytes | None:
    def wrap(lines: str) -> str:
        return re.sub(r".{1,50}", r"\g<0>" + line_end(lines), "".join(lines.split()))

    return _sequences(file, wrap)


def _other_case(file: OutputFile, offer: str) -> bytes | None:
    if re.search(r"(?i)\bhead(?:er|ing)|\b(?:column|file|sheet|key) names|\bkeys\b", offer):
        return None
    if suffix(file.name) in FASTA:
        return _sequences(file, str.swapcase)
    texts = [field for field in file.graded if not field.numbers]
    named = [field for field in texts if field.name and name_pattern(field.name).search(offer)]
    changes = {
        at: value.swapcase()
        for field in named or (texts if len(texts) == 1 else [])
        for at, value in field.filled.items()
        if isinstance(value, str) and number(value) is None
    }
    return file.save(edit(file.tree, changes)) if changes else None


def _blank_line(file: OutputFile, offer: str) -> bytes | None:
    text = as_text(file.content)
    if not text or not (file.kind in ("lines", "pairs", "table") or suffix(file.name) == ".jsonl"):
        return None
    return (text.rstrip("\r\n") + line_end(text) * 3).encode()


LIBERTIES = [
    Liberty(
        "notes_sheet",
        "Adding a sheet of notes to",
        r"\b(?:may|can) (?:\w+ )?(?:add|include|have|keep) (?:\w+ )?(?:work)?sheets"
        rf"|\b(?:extra|additional|other|further) (?:work)?sheets\b[^.;]{{0,60}}?{FINE}",
        _notes_sheet,
        (".xlsx",),
    ),
    Liberty(
        "in_colour",
        "Using RGB for the same pixels of",
        r"\bany (?:\w+ ){0,2}(?:colou?r )?mode|\b(?:gr[ae]yscale|palette),? or rgb"
        r"|\brgba? or gr[ae]yscale",
        _in_colour,
        (".png", ".bmp", ".tif", ".tiff"),
    ),
    Liberty(
        "single_precision",
        "Using float32 for",
        r"\bfloat32 or\b|\bor float32|\bsingle or double|\bany (?:float[\w-]*|numeric) d?type",
        _single_precision,
        (".npy",),
    ),
    Liberty(
        "prefixed",
        "Giving the namespace a prefix in",
        rf"\bany (?:namespace )?prefix|\bprefix(?:es)?\b[^.;]{{0,40}}?{FINE}",
        _prefixed,
        (".xml", ".kml", ".gpx"),
    ),
    Liberty(
        "flow_style",
        "Using flow style in",
        r"\bany (?:valid )?yaml|\b(?:block or flow|flow or block)",
        _flow_style,
        (".yaml", ".yml"),
    ),
    Liberty(
        "rewrapped",
        "Wrapping the sequences anew in",
        rf"\bany (?:line )?(?:width|length)|\bwrapped or not|\b(?:wrapping|line (?:width|length))"
        rf"\b[^.;]{{0,40}}?{FINE}",
        _rewrapped,
        FASTA,
    ),
    Liberty("other_case", "Changing the letter case of the values in", ANY_CASE, _other_case),
    Liberty(
        "blank_line",
        "Adding blank lines to",
        rf"\b(?:blank|empty) lines\b[^.;]{{0,60}}?{FINE}",
        _blank_line,
    ),
]


def probe_liberties(file: OutputFile) -> None:
    for liberty in () if file.declared else LIBERTIES:
        if liberty.suffixes and suffix(file.name) not in liberty.suffixes:
            continue
        offer = file.prompt.says(re.compile(liberty.offer, re.IGNORECASE), file.name)
        if not offer or (not liberty.suffixes and ABOUT_THE_WORK.search(offer)):
            continue
        content = liberty.take(file, offer)
        if content is not None and content != file.content:
            # Among several files, a sentence may speak of another one.
            sure = bool(liberty.suffixes) or len(file.prober.correct) == 1 or file.name in offer
            file.prober.must_keep(
                f"{file.name}:{liberty.name}",
                file.holding(f"{liberty.action} {file.name}", content),
                blocking=sure,
                why=f"The prompt allows that: “{offer}”",
            )
