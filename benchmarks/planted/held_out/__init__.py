"""Sound packages and copies with one defect each, model-written without sight of the audit."""

from benchmarks.planted.held_out import commerce, laboratory, services
from benchmarks.planted.sample import Sample

SAMPLES: list[Sample] = [*laboratory.SAMPLES, *commerce.SAMPLES, *services.SAMPLES]
