"""Proposing for a small job and grading answers to it, in this process."""

from engine.builder import VariantSource, build, propose
from engine.builder.rehearsal import rehearse
from tests.engine.builder import kinds


def as_bytes(files):
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


class Job:
    def __init__(self, prompt, reference, inputs=None, checks=None):
        self.variant = VariantSource("base", as_bytes(inputs or {}), as_bytes(reference))
        self.task = kinds.task({}, description=prompt, variants=[self.variant])
        self.spec = (
            kinds.spec(*checks)
            if checks
            else propose(self.variant.reference, prompt=prompt, inputs=self.variant.input)
        )
        self.questions = [asked.text for asked in self.spec.questions]

    def build(self):
        return build(self.task, self.spec)

    def grade(self, answer):
        """An answer that is no dict stands for the first reference file."""
        files = answer if isinstance(answer, dict) else {next(iter(self.variant.reference)): answer}
        result = rehearse(self.spec, self.variant, self.variant.reference | as_bytes(files))
        return result.score, " ".join(outcome.message for outcome in result.outcomes.values())

    def scores(self, *answers):
        return [self.grade(answer)[0] for answer in answers]
