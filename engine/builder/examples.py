"""Outputs that test a grader, made from a variant's reference: the right one, and changed ones."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engine import formats
from engine.builder.rehearsal import rehearse
from engine.builder.spec import GraderSpec
from engine.errors import CannotGrade, Invalid
from engine.grading.work import in_archive, members
from engine.shapes.folders import Folder
from engine.specs.alter import spoiled
from engine.specs.settings import BaseCheck, Sample
from engine.specs.source import Files, VariantSource, content

FOLDER = "examples"
MADE = "made"
"""Starts the name of an example that the builder made, and no person judged."""
SMALL = 2**20
LARGEST = 20 * 2**20


def correct_output(spec: GraderSpec, variant: VariantSource) -> dict[str, Path | bytes]:
    """The expert's own files, under the names that the checks ask for."""
    output: dict[str, Path | bytes] = {}
    for check in (one for each in spec.checks for one in each.each(variant) or [each]):
        for name, source in {
            **{n: n for n in check.outputs},
            check.file: check.reference_file,
        }.items():
            name, source = in_archive(name)[0], in_archive(source)[0]
            if source in variant.reference:
                output.setdefault(name, variant.reference[source])
            elif value := getattr(check, "value", ""):
                output.setdefault(name, f"{variant.fill(value)}\n".encode())
            else:
                raise Invalid(
                    f"The check '{check.title}' needs the reference file {source}, which the "
                    f"variant '{variant.name}' does not have."
                )
    return output


def wrong_output(spec: GraderSpec, variant: VariantSource, correct: Files) -> dict[str, bytes]:
    """Well-formed files with wrong answers. One that cannot be made is left out."""
    output: dict[str, bytes] = {}
    for name, file in correct.items():
        with suppress(Invalid, CannotGrade, ValueError):
            output[name] = spoiled(content(file), name)
    is_quick = sum(len(content(file)) for file in correct.values()) < SMALL
    if is_quick and not any(check.needs_a_runner for check in spec.checks):
        return output if rehearse(spec, variant, output).score < 1 else {}
    return output


def made(spec: GraderSpec, variant: VariantSource, correct: Files) -> dict[str, bytes]:
    """Examples for the checks whose files the audit cannot damage by itself, by their paths."""
    files: dict[str, bytes] = {}
    for check in spec.checks:
        others = [c for c in spec.checks if c is not check and not c.needs_a_runner]
        others = [
            c for c in others if in_archive(check.file)[0] in (in_archive(n)[0] for n in c.outputs)
        ]
        for one in check.each(variant)[:3]:
            name, member = in_archive(one.file)
            if len(content(correct[name])) > LARGEST or (
                not member and one.asks_for_perfection and one.promised(variant)
            ):
                continue
            for sample in _samples(one, variant):
                data = (
                    _packed(content(correct[name]), name, member, sample.content)
                    if member
                    else sample.content
                )
                # What one check allows, another on the same file may rightly refuse.
                if (
                    sample.is_right
                    and others
                    and any(
                        outcome.score < 1
                        for outcome in rehearse(
                            spec, variant, {**correct, name: data}, others
                        ).outcomes.values()
                    )
                ):
                    continue
                label = " ".join(re.findall(r"[\w%-]+", sample.name))[:70]
                side = "right" if sample.is_right else "wrong"
                files[f"{side}/{MADE} {len(files) + 1}, {label}/{name}"] = data
    return files


def _samples(check: BaseCheck, variant: VariantSource) -> Iterator[Sample]:
    samples = list(check.samples(variant))
    if (
        all(sample.is_right for sample in samples)
        and not check.only_forbids
        and not check.asks_a_model
    ):
        with suppress(Invalid, CannotGrade, ValueError):
            data = spoiled(variant.read(check.reference_file), check.reference_file)
            samples.append(Sample("everything wrong", False, data))
    yield from samples


def _packed(archive: bytes, name: str, member: str, data: bytes) -> bytes:
    return formats.write(Folder({**members(archive, name, member), member: data}), name, archive)
