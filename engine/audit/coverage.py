"""What the probes of one file have shown, and what they could not. A verdict says no more."""

from engine.audit.editing import CODE, PROSE, suffix
from engine.audit.output_file import OutputFile
from engine.formats import shape_of
from engine.shapes.documents import Document
from engine.shapes.geometry import Features, Mesh
from engine.shapes.pictures import Picture

ADD_EXAMPLES = "Add a right and a wrong example of it."


def note_coverage(file: OutputFile) -> None:
    prober, name = file.prober, file.name
    if not file.is_graded or file.is_excused or not file.content.strip():
        return
    measured = [
        t for t in prober.report.tolerances if (t.variant, t.file) == (prober.variant.name, name)
    ]
    has_examples = name in prober.exemplified
    if file.outline:
        numbers = ", and how far its numbers may move" * bool(measured)
        prober.note_tried(
            f"{name}: wrong values in each field, rows added and dropped, other ways of saving "
            f"it{numbers}."
        )
    elif file.is_damaged_whole:
        prober.note_tried(f"{name}: zeros, the mean, its values shuffled, and NaN.")
    elif has_examples:
        prober.note_tried(f"{name}: missing, empty, cut short and replaced, and its examples.")
    elif shape_of(name) in (Document, Picture, Mesh, Features) or suffix(name) in CODE | PROSE:
        prober.note_tried(f"{name}: missing, empty, cut short, and with other content.")
    elif file.is_built and not file.is_approximate and not _reads_fields(file):
        prober.note_tried(f"{name}: other bytes, since it must be the very same.")
    elif file.documents and not file.is_approximate:
        return  # It loses marks whenever it is saved again, which has been reported.
    else:
        prober.leave_unchecked(
            f"{name} was damaged only as bytes, and not in its meaning. {ADD_EXAMPLES}"
        )
        return
    if not has_examples and (tolerance := _unmeasured(file, {each.field for each in measured})):
        prober.leave_unchecked(f"the tolerance {tolerance} could not be measured. {ADD_EXAMPLES}")


def _reads_fields(file: OutputFile) -> bool:
    return bool(file.reading.says("number_spelling") or file.reading.says("row_order"))


def _unmeasured(file: OutputFile, measured: set[str]) -> str:
    if file.is_built:
        fields = [field for field in file.fields if field.label in measured]
        for stated in file.prober.declared.tolerances:
            is_loose = stated.file == file.name and (stated.absolute or stated.relative)
            if is_loose and not any(stated.covers(file.name, field) for field in fields):
                return f"of `{stated.field}` in {file.name}" if stated.field else f"in {file.name}"
    elif not measured and not (file.slack or file.many_answers or suffix(file.name) in CODE):
        has_numbers = not file.outline or any(field.numbers for field in file.graded)
        for bound in file.reading.bounds("") if has_numbers else ():
            if bound.firm and (len(file.prober.correct) == 1 or file.name in bound.sentence):
                return f"in “{bound.sentence}”"
    return ""
