"""Ways of saving an answer that a grader must accept only because its prompt offers them."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from engine.audit import causes
from engine.audit.editing import suffix
from engine.audit.outline import edit
from engine.audit.output_file import OutputFile
from engine.audit.probes.images import open_image
from engine.prompts import phrases
from engine.prompts.phrases import Phrase
from engine.prompts.prompt import name_pattern
from engine.shapes.decoding import as_text, line_end
from engine.shapes.leaves import magnitude, number

FASTA = (".fasta", ".fa", ".fna", ".faa")
PICTURES = (".png", ".bmp", ".tif", ".tiff")
XML = (".xml", ".kml", ".gpx")
SEQUENCE = re.compile(r"(?m)(?:^[A-Za-z*-]+\r?(?:\n|\Z))+")


@dataclass(frozen=True)
class Liberty:
    offer: Phrase
    action: str
    take: Callable[[OutputFile, str], bytes | None]
    """From the file and that sentence, the new content; None where it does not apply."""
    suffixes: tuple[str, ...] = ()
    implied: Callable[[OutputFile], str] = lambda file: ""
    """A sentence from which the offer follows."""


def _notes_sheet(file: OutputFile, offer: str) -> bytes | None:
    import openpyxl

    if not file.outline:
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

    if not file.outline or (array := np.load(io.BytesIO(file.content))).dtype != np.float64:
        return None
    np.save(out := io.BytesIO(), array.astype(np.float32))
    return out.getvalue()


def _tolerates_single_precision(file: OutputFile) -> str:
    if file.says(phrases.DICTATES_TYPE) or len(file.graded) != 1:
        return ""
    largest = max(map(magnitude, file.graded[0].numbers.values()), default=Decimal(0))
    bounds = file.bounds(file.graded[0])
    return next((b.sentence for b in bounds if b.firm and b.around(largest) > largest / 10**6), "")


def _prefixed(file: OutputFile, offer: str) -> bytes | None:
    text = file.save(file.tree).decode() if file.outline else ""
    if ' xmlns="' not in text:
        return None
    return re.sub(r"(</?)(?=[\w.-]+[\s/>])", r"\1my:", text).replace("xmlns=", "xmlns:my=").encode()


def _flow_style(file: OutputFile, offer: str) -> bytes | None:
    import yaml

    if not file.outline:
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
        for field in named or (texts if len(texts) == 1 or file.kind == "pairs" else [])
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
    Liberty(phrases.NOTES_SHEET, "Adding a sheet of notes to", _notes_sheet, (".xlsx",)),
    Liberty(phrases.IN_COLOUR, "Using RGB for the same pixels of", _in_colour, PICTURES),
    Liberty(
        phrases.SINGLE_PRECISION,
        "Using float32 for",
        _single_precision,
        (".npy",),
        _tolerates_single_precision,
    ),
    Liberty(phrases.PREFIXED, "Giving the namespace a prefix in", _prefixed, XML),
    Liberty(phrases.FLOW_STYLE, "Using flow style in", _flow_style, (".yaml", ".yml")),
    Liberty(phrases.REWRAPPED, "Wrapping the sequences anew in", _rewrapped, FASTA),
    Liberty(phrases.OTHER_CASE, "Changing the letter case of the values in", _other_case),
    Liberty(phrases.BLANK_LINE, "Adding blank lines to", _blank_line),
]


def probe_liberties(file: OutputFile) -> None:
    for liberty in LIBERTIES:
        if liberty.suffixes and suffix(file.name) not in liberty.suffixes:
            continue
        if not (offer := file.says(liberty.offer) or liberty.implied(file)):
            continue
        content = liberty.take(file, offer)
        if content is not None and content != file.content:
            # Among several files, a sentence may speak of another one.
            sure = bool(liberty.suffixes) or len(file.prober.correct) == 1 or file.name in offer
            file.prober.must_keep(
                causes.SAVING,
                f"{file.name}:{liberty.offer.name}",
                file.holding(f"{liberty.action} {file.name}", content),
                blocking=sure,
                why=f"The prompt allows that: “{offer}”",
            )
