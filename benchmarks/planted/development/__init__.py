"""The packages on which the audit is tuned."""

from benchmarks.planted.development import (
    assays,
    commerce,
    engineering,
    fieldwork,
    formats,
    infrastructure,
    instruments,
    laboratories,
    medicine,
    mixed,
    offices,
    other,
    public_works,
    records,
    retail,
    sciences,
    services,
    structures,
    surveys,
    systems,
    tables,
    trade,
    upkeep,
    wording,
)

BY_FORMAT = (tables, other, formats, wording, mixed)
BY_FIELD = (
    *(commerce, engineering, fieldwork, infrastructure, laboratories, medicine, offices),
    *(public_works, sciences, services, structures, trade),
    *(assays, instruments, records, retail, surveys, systems, upkeep),
)
SAMPLES = [sample for part in BY_FORMAT + BY_FIELD for sample in part.SAMPLES]
