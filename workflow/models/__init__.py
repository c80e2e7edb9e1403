from workflow.models.content import (
    PARTS,
    Draft,
    Revision,
    RevisionVariant,
    Spec,
    Statement,
    Variant,
    VariantFile,
)
from workflow.models.records import (
    Conflict,
    Entry,
    Exposure,
    LiftedConflict,
    Seat,
    SubmissionPolicy,
)
from workflow.models.task import Stage, Task

__all__ = [
    "PARTS",
    "Conflict",
    "Draft",
    "Entry",
    "Exposure",
    "LiftedConflict",
    "Revision",
    "RevisionVariant",
    "Seat",
    "Spec",
    "Stage",
    "Statement",
    "SubmissionPolicy",
    "Task",
    "Variant",
    "VariantFile",
]
