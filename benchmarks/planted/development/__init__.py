"""The packages on which the audit is tuned."""

from benchmarks.planted.development import (
    assays,
    commerce,
    engineering,
    fieldwork,
    formats,
    infrastructure,
    laboratories,
    medicine,
    mixed,
    offices,
    other,
    public_works,
    retail,
    sciences,
    services,
    structures,
    surveys,
    systems,
    tables,
    trade,
    wording,
)

BY_FORMAT = (tables, other, formats, wording, mixed)
BY_FIELD = (
    *(commerce, engineering, fieldwork, infrastructure, laboratories, medicine, offices),
    *(public_works, sciences, services, structures, trade),
    *(assays, retail, surveys, systems),
)
SAMPLES = [sample for part in BY_FORMAT + BY_FIELD for sample in part.SAMPLES]
