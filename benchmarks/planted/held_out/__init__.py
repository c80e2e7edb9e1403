"""Sound packages and copies with one defect each, model-written without sight of the audit."""

from benchmarks.planted.held_out import analysis, offices, operations
from benchmarks.planted.sample import Sample

SAMPLES: list[Sample] = [*analysis.SAMPLES, *offices.SAMPLES, *operations.SAMPLES]
