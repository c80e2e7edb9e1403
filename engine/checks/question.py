"""Narrow yes-or-no questions to a model about a document or an image, with its evidence."""

import asyncio
import base64
import io
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from engine.errors import CannotGrade, Invalid
from engine.formats import read_as, read_text, shape_of, suffix
from engine.grading import judge
from engine.grading.work import Outcome, Settings, Work, reference_name
from engine.shapes.decoding import storable
from engine.shapes.documents import Document
from engine.shapes.pictures import Picture
from engine.shapes.tables import Sheets
from engine.specs.brief import Brief
from engine.specs.settings import BaseCheck, Part, Words, ask

MAX_CHARACTERS = 100_000
MAX_PAGES = 30
IMAGE_SIDE = 1536


class Question(Part):
    text: Words = ask("Question", about="About one fact: Does the memo advise settling?")
    answer: Literal["yes", "no"] = ask("Good work gets", "yes", labels={"yes": "Yes", "no": "No"})


class QuestionCheck(BaseCheck):
    heading = "Questions to a model"
    about = "For what no rule can check. The model answers yes or no, and quotes its evidence."
    shapes = (Document, Picture, Sheets)
    rank = 80
    answers = ("questions",)
    compares = False

    kind: Literal["question"] = "question"
    questions: list[Question] = ask(
        "Questions", about="Those that want a no only take marks away.", max_length=20
    )
    sees_pages: bool = ask(
        "The model also sees the pages as they look",
        False,
        "For questions on layout or charts. Office files need LibreOffice among the software.",
    )
    sees_reference: bool = ask("The model also sees your own work", False)

    @model_validator(mode="after")
    def _has_questions(self) -> Self:
        if not self.questions:
            raise ValueError("Ask at least one question.")
        return self

    @property
    def only_forbids(self) -> bool:
        return bool(self.questions) and all(asked.answer == "no" for asked in self.questions)

    @property
    def asks_a_model(self) -> bool:
        return True

    @property
    def needs_a_runner(self) -> bool:
        return True

    @property
    def needs(self) -> set[str]:
        return {"pillow", "pypdfium2"} if self.sees_pages else set()

    @classmethod
    def draft(cls, brief: Brief, name: str) -> dict[str, Any]:
        return {"file": name, "sees_pages": suffix(name) == "pdf"}

    def compiled(self) -> dict[str, Any]:
        return super().compiled() | {"asks_a_model": True}

    def sentences(self) -> Iterator[str]:
        yield "A model examines it, and answers yes-or-no questions on what the task asks for."
        if shape_of(self.file) is not Picture:
            pages = f", on up to {MAX_PAGES} pages" * self.sees_pages
            yield f"Its text may be up to {MAX_CHARACTERS:,} characters long{pages}."

    def secrets(self) -> Iterator[str]:
        yield from (f"{asked.text} Good work gets a {asked.answer}." for asked in self.questions)


async def grade(check: Settings, work: Work) -> Outcome:
    show = partial(_material, with_pages=check.get("sees_pages", False))
    reference = (
        await work.expected(reference_name(check), show) if check.get("sees_reference") else None
    )
    material = await work.submitted(check["file"], show)
    text = _letters(material[0].get("text", ""))
    has_pictures = any("image_url" in part for part in material)
    met: dict[str, list[bool]] = {"yes": [], "no": []}
    sentences = []
    for question in check["questions"]:
        verdict = await asyncio.to_thread(judge.ask, question["text"], material, reference)
        quote = _letters(verdict.evidence)
        backed = bool(quote) and (has_pictures or quote in text)
        if verdict.yes and not backed:
            said = "The model said yes, but its evidence is not in the file, so it counts as no."
        else:
            evidence = f": “{verdict.evidence[:300]}”" if backed else "."
            said = f"The model said {'yes' if verdict.yes else 'no'}{evidence}"
        met[question["answer"]].append((verdict.yes and backed) == (question["answer"] == "yes"))
        sentences.append(f"{question['text']} {said}")
    # Any file earns a no, so the questions that want one can only take marks away.
    score = _share(met["yes"]) * _share(met["no"])
    return Outcome(score if check.get("partial_credit", True) else score // 1, " ".join(sentences))


def _share(results: list[bool]) -> float:
    return sum(results) / len(results) if results else 1.0


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def _material(data: bytes, name: str, with_pages: bool) -> judge.Parts:
    """What the model would refuse is settled here, so that a bad answer is never an outage."""
    if shape_of(name) is Picture:
        return [_picture(read_as(Picture, data, name).seen())]
    text = storable(read_text(data, name)).strip()
    if len(text) > MAX_CHARACTERS:
        raise Invalid(f"{name} is longer than {MAX_CHARACTERS:,} characters.")
    pictures = list(map(_picture, _pages(data, name))) if with_pages else []
    if not (text or pictures):
        raise Invalid(f"{name} has no text.")
    return [{"type": "text", "text": text or "(It has no text.)"}, *pictures]


def _pages(data: bytes, name: str) -> list[Any]:
    import pypdfium2

    try:
        pages = list(pypdfium2.PdfDocument(data if suffix(name) == "pdf" else _printed(data, name)))
    except pypdfium2.PdfiumError:
        raise Invalid(f"{name} is damaged: its pages cannot be drawn.") from None
    if len(pages) > MAX_PAGES:
        raise Invalid(f"{name} has more than {MAX_PAGES} pages.")
    return [page.render(scale=IMAGE_SIDE / max(page.get_size())).to_pil() for page in pages]


def _printed(data: bytes, name: str) -> bytes:
    """As a PDF, by LibreOffice, which leaves out hidden slides and hidden text."""
    if not (program := shutil.which("soffice")):
        raise CannotGrade(f"LibreOffice draws the pages of {name}, and is not installed here.")
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, f"work.{suffix(name)}")).write_bytes(data)
        profile = f"-env:UserInstallation=file://{folder}/profile"
        command = [
            program,
            profile,
            "--headless",
            "--convert-to",
            "pdf",
            "--outdir",
            folder,
            source,
        ]
        run = subprocess.run(command, capture_output=True, timeout=300, check=False)  # type: ignore[arg-type]
        if run.returncode:
            raise CannotGrade(
                f"LibreOffice did not run: {run.stderr.decode(errors='replace')[-300:]}"
            )
        printed = source.with_suffix(".pdf")
        return printed.read_bytes() if printed.exists() else b""


def _picture(image: Any) -> dict[str, Any]:
    image.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
    image.save(out := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(out.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
