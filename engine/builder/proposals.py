"""A first spec from the prompt and the expert's own files, with a question wherever it cannot tell.

Each kind of check proposes for the files that it knows. This module sees that every deliverable
is taken on by one, and that the prompt gives no cause to doubt the result.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from engine import formats
from engine.builder.spec import GraderSpec
from engine.checks.exact import ExactCheck
from engine.errors import Invalid
from engine.grading.isolation import command_for
from engine.grading.work import fitting, in_archive, members
from engine.prompts import asks, precision
from engine.shapes.folders import Folder
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, Choice, OpenQuestion, Proposal
from engine.specs.source import Files, TaskSource, VariantSource, content

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n|\n(?=\s*(?:[-*#>|]|\d+[.)] ))|(?<=:)\n")
MOST_CHECKS = 100
FEWEST_ALIKE = 3


def propose(reference: Files, *, prompt: str = "", inputs: Files | None = None) -> GraderSpec:
    """`prompt` is the task's words. Without `inputs`, more is left to questions."""
    if not reference:
        raise Invalid(
            "Add your own finished work as a reference file first: checks are made from it."
        )
    brief = Brief(prompt, VariantSource("", inputs or {}, reference))
    checks: list[BaseCheck] = []
    questions: list[OpenQuestion] = []
    # What the prompt asks for goes first, since its checks may turn out to use the other files.
    for name in sorted(
        _deliverables(brief, list(reference)),
        key=lambda n: (not command_for(n), n in brief.spare_references),
    ):
        if not is_used(name, checks):
            proposal = propose_for(brief, name)
            checks += proposal.checks
            questions += proposal.questions
            if _first(brief, name) in brief.spare_references:
                choices = [Choice(label="Yes, tell the agent to deliver it"), _ungraded()]
                questions.append(
                    question(
                        f"Is {name} a deliverable? The task does not name it.",
                        name,
                        choices=choices,
                    )
                )
    for name in asks.deliverables(brief.prompt, [*reference, *brief.variant.input]):
        if not any(
            PurePosixPath(each.file).name == name
            for check in checks
            for each in (check, *check.inner)
        ):
            asked = (
                f"The task seems to ask for {name}, which is not among your files. Add your own, "
                "and propose again."
            )
            questions.append(question(asked, name, choices=[_ungraded()]))
    if len(checks) > MOST_CHECKS:
        raise Invalid(
            f"These files would take more than {MOST_CHECKS} checks. Put like files in a folder."
        )
    is_partial = bool(re.search(asks.PARTIAL_CREDIT, prompt, re.IGNORECASE))
    for check in checks:
        check.passage = passage_for(check, prompt)
        check.role = "score" if is_partial else "gate"
    for choice in (choice for asked in questions for choice in asked.choices):
        for settings in choice.checks or ():
            settings["role"] = "score" if is_partial else "gate"
    return GraderSpec.model_validate({"checks": checks, "questions": questions})


def propose_for(brief: Brief, name: str) -> Proposal:
    """For a file, an archive's files, or a pattern. Invalid if it is not what its name says."""
    if formats.shape_of(name) is Folder and "*" not in name:
        held = [f"{name}/{member}" for member in members(brief.variant.read(name), name)]
        proposals = [propose_for(brief, each) for each in _deliverables(brief, held)]
        return Proposal(
            [c for p in proposals for c in p.checks], [q for p in proposals for q in p.questions]
        )
    first = _first(brief, name)
    if (first != name or in_archive(name)[1]) and _are_collected(brief, name):
        return Proposal([ExactCheck(file=name, title=name, compare="bytes")])
    proposal = brief.propose(first)
    for check in proposal.checks:
        check.file, check.title = name, check.title.replace(first, name)
    if first != name:
        proposal.checks = [check.for_files(brief.variant) for check in proposal.checks]
    if not (proposal.checks or proposal.questions):
        exact = {"kind": "exact", "file": name, "compare": "bytes"}
        choices = [
            Choice(label="I have added a check"),
            Choice(label="It must be the very same file", checks=[exact]),
            _ungraded(),
        ]
        asked = f"How should {name} be judged? Its meaning cannot be read from it here."
        return Proposal(questions=[question(asked, name, choices=choices)])
    if not proposal.questions and any(check.compares for check in proposal.checks):
        proposal.questions += _doubts(brief, first, proposal.checks)
    proposal.questions = [asked.model_copy(update={"file": name}) for asked in proposal.questions]
    return proposal


def _doubts(brief: Brief, name: str, checks: list[BaseCheck]) -> Iterator[OpenQuestion]:
    """Words of the prompt that a comparison with the expert's answer does not honour."""
    sentences, keep = brief.about(name), "No: it must match mine"
    is_live = any(check.kind == "workbook" for check in checks)
    if brief.has_many_answers(name) and not is_live:
        yield question(
            f"Could another answer than your {name} be right too? If so, judge it by rules.",
            name,
            keep,
        )
    elif said := brief.says(asks.MOSTLY_RIGHT, name) or (
        not brief.says(precision.SLACK.pattern, name)
        and not is_live
        and brief.says(asks.ESTIMATE, name)
    ):
        yield question(
            f"May {name} differ from yours? The task says: “{said}” If so, judge it by a metric.",
            name,
            keep,
        )
    elif said := precision.unexplained(
        sentences, " ".join(s for c in checks for s in c.sentences())
    ):
        yield question(f"Do the checks on {name} allow for this? “{said}”", name, "Yes")


def _are_collected(brief: Brief, pattern: str) -> bool:
    """Whether these files are inputs that were picked out, and not made."""
    given = {content(brief.variant.input[name]) for name in brief.inputs}
    return all(brief.variant.read(name) in given for name in brief.variant.matching(pattern))


def _ungraded() -> Choice:
    return Choice(label="It need not be checked", checks=[])


def _first(brief: Brief, name: str) -> str:
    return brief.variant.matching(name)[0] if "*" in name else name


def _deliverables(brief: Brief, names: list[str]) -> list[str]:
    """Each file, or one pattern for a folder of like files, whose names may be an answer."""
    alike = defaultdict(list)
    for name in sorted(names):
        if "/." not in f"/{name}":
            folder, _, base = name.rpartition("/")
            is_named = brief.prompt.names_file(name) and not re.search(r"\d", base)
            end = f"{formats.suffix(name)}{'.gz' * name.endswith('.gz')}"
            alike[f"{folder}/*.{end}".lstrip("/") if end and not is_named else name].append(name)
    found = []
    for pattern, files in alike.items():
        is_series = "/" in pattern or len({re.sub(r"\d+", "", name) for name in files}) == 1
        is_whole = len(files) >= FEWEST_ALIKE and fitting(names, pattern) == files
        found += [pattern] if is_series and is_whole else files
    return found


def is_used(name: str, checks: list[BaseCheck]) -> bool:
    """Whether a check reads this reference file, as an answer or as an aid."""
    used = {n for check in checks for n in (*check.outputs, check.reference_file, *check.aids)}
    return any(
        name in (each, in_archive(each)[0])
        or (each.endswith("/") and name.startswith(each))
        or fitting([name], each)
        for each in used
    )


def unchecked_deliverables(task: TaskSource, spec: GraderSpec) -> list[str]:
    """The expert's files that the task asks for by name, and that nobody has said need no check."""
    brief = Brief(task.asking, task.variants[0])
    asked = {each.file for each in spec.questions}
    return [
        name
        for name in brief.variant.reference
        if brief.prompt.names_file(name)
        and brief.is_asked_for(name)
        and name not in brief.variant.input
        and not is_used(name, spec.checks)
        and name not in {*spec.not_graded, *asked}
    ]


def sentences(text: str) -> list[str]:
    """The passages of a prompt that a check can point to."""
    found = (" ".join(part.split()).lstrip("#>-* ") for part in SENTENCE_END.split(text))
    return list(dict.fromkeys(part for part in found if len(part.split()) > 2))


def passage_for(check: BaseCheck, prompt: str) -> str:
    """The sentence that shares the most words with the check's file and fields."""

    def words(text: str) -> set[str]:
        return {word.rstrip("s") for word in re.findall(r"[^\W_]{3,}", text.casefold())}

    names = re.findall("`([^`]+)`", " ".join(check.sentences()))
    wanted = words(" ".join([PurePosixPath(check.file).stem, *names]))

    def overlap(sentence: str) -> int:
        return len(wanted & words(sentence)) + 2 * (check.file in sentence)

    best = max(sentences(prompt), key=overlap, default="")
    return best if overlap(best) else ""
