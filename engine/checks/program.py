"""A script or a query is run on hidden inputs, and other checks judge the files that it writes."""

import base64
import csv
import io
import posixpath
import re
import shlex
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, SerializeAsAny, model_validator

from engine import formats
from engine.errors import CannotGrade, Invalid
from engine.formats import delimited
from engine.formats import tar as tar_format
from engine.grading import scoring, sql
from engine.grading.isolation import command_for, printed_by, run_isolated
from engine.grading.work import Files, Outcome, Settings, Work, raw, reference_name, tally
from engine.shapes.decoding import decode
from engine.shapes.tables import Sheets
from engine.shapes.values import cell_text
from engine.specs import tolerances
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, FileName, Proposal, Tolerance, ask, parse_check
from engine.specs.source import VariantSource
from engine.specs.wording import code, figure

QUERY_RESULT = "result.csv"
WRITTEN = re.compile(r"[\w./-]+\.(?:csv|tsv|json|txt|xlsx|parquet|ya?ml|xml|npy)\b")
Inner = Annotated[SerializeAsAny[BaseCheck], BeforeValidator(parse_check)]


class ProgramCheck(BaseCheck):
    """Each folder of `cases` holds files that take the place of inputs of the same name.

    The files to expect are in its `expected/`, or else are what the expert's own program writes.
    """

    heading = "Run it, and judge the files that it writes"
    about = "A script or an SQL query is run on inputs that the agent never sees."
    rank = 6
    compares = False

    kind: Literal["program"] = "program"
    command: str = ask(
        "Command",
        "",
        "Such as: python3 clean.py orders.csv > clean.csv. A query needs none: its rows are "
        f"{QUERY_RESULT}.",
    )
    checks: list[Inner] = ask("Checks on the files that it writes", min_length=1)
    input_files: list[FileName] = ask("Input files that it needs", [], pick="input")
    other_files: list[FileName] = ask(
        "Other files that the agent delivers with it", [], pick="reference"
    )
    cases: FileName = ask(
        "Folder of hidden cases",
        "",
        "Each folder in it holds files that replace the inputs of the same name.",
        pick="folder",
    )
    thinned: bool = ask("Also run it with every third row of its largest input left out", True)
    seconds: float = ask("Seconds allowed for each run", 30, gt=0, le=600)

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if not self.command and formats.suffix(self.file) != "sql":
            raise ValueError("Give the command that runs it.")
        if any(check.needs_a_runner for check in self.checks):
            raise ValueError("What a program writes cannot be run again, or put to a model.")
        for check in self.checks:
            check.title = check.title or check.file
        return self

    @property
    def inner(self) -> list[BaseCheck]:
        return self.checks

    @property
    def needs_a_runner(self) -> bool:
        return True

    @property
    def aids(self) -> list[str]:
        return [f"{self.cases}/"] * bool(self.cases)

    @property
    def hidden_settings(self) -> set[str]:
        return {"checks"} if any(check.hidden_settings for check in self.checks) else set()

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        is_query = formats.suffix(name) == "sql"
        if not (is_query or command_for(name)):
            return None
        inputs, source = brief.inputs, decode(brief.variant.read(name), name)
        command, written = ("", [QUERY_RESULT]) if is_query else _command(brief, name, source)
        names = set(map(posixpath.basename, inputs))
        hidden = [
            n
            for n in brief.variant.reference
            if posixpath.basename(n) in names and n.count("/") > 1
        ]
        if not written:
            asked = f"How is {name} run, and which files does it write? Add a check that runs it."
            return Proposal(questions=[question(asked, name)])
        checks = [each for file in written for each in _checks_of(brief, name, file)]
        check = cls(
            file=name,
            command=command,
            checks=checks,
            input_files=inputs,
            cases=hidden[0].split("/")[0] if hidden else "",
        )
        asked = (
            f"Is this how {name} should be tested? It is run on the input, and again with rows "
            "left "
            "out, and must write what your own does. Add hidden cases for anything that these miss."
        )
        return Proposal([check], [question(asked, name, "Yes, that tests it")])

    def compiled(self) -> dict[str, Any]:
        return super().compiled() | {"checks": [check.compiled() for check in self.checks]}

    def sentences(self) -> Iterator[str]:
        if self.other_files:
            yield f"Deliver {code(self.other_files)} with it."
        given = (
            f"hidden versions of {code(self.input_files)}" if self.input_files else "hidden inputs"
        )
        if self.command:
            yield (
                f"It is copied to an empty folder with {given}, where `{self.command}` is run with "
                "no "
                f"network, and must end with status 0 within {figure(self.seconds)} s."
            )
        else:
            yield (
                f"SQLite runs it on {given}, within {figure(self.seconds)} s. A file's table has "
                "its name."
            )
        for check in self.checks:
            what = f"It writes `{check.file}`" if self.command else "Its rows"
            yield f"{what}: {' '.join(check.sentences())}"

    def notes(self, variant: VariantSource) -> Iterator[str]:
        if not (self.cases or (self.thinned and self.input_files)):
            yield "It is run only on the input that the agent sees, so fixed output would pass."


def _command(brief: Brief, name: str, source: str) -> tuple[str, list[str]]:
    """As the prompt spells it, if it does, and the files that it then writes."""
    spelled = re.search(
        rf"`((?:python3?|bash|sh|node|Rscript) [^`]*{re.escape(name)}[^`]*)`", brief.text
    )
    command = re.sub(r"^python ", "python3 ", spelled[1]) if spelled else command_for(name)
    inputs = set(map(posixpath.basename, brief.variant.input))

    def written(text: str) -> list[str]:
        names = (found.removeprefix("output/") for found in WRITTEN.findall(text))
        return list(dict.fromkeys(n for n in names if posixpath.basename(n) not in inputs))

    arguments = [word for word in shlex.split(command)[2:] if not word.startswith(("-", ">", "<"))]
    unknown = [word for word in arguments if word not in brief.variant.input]
    # `python clean.py IN.csv OUT.csv` stands for the task's own files.
    if len(unknown) == len(arguments) > 0 and len(brief.inputs) == 1:
        command = command.replace(unknown[0], shlex.quote(brief.inputs[0]), 1)
    if found := written(command.partition(name)[2]) or written(source):
        return command, found
    return (f"{command} > printed.txt", ["printed.txt"]) if "print" in source else (command, [])


def _checks_of(brief: Brief, program: str, file: str) -> list[Any]:
    """Those proposed for the expert's own copy of the file, or else a comparison of all of it."""
    if file in brief.variant.reference:
        with suppress(Invalid):
            if checks := brief.propose(file).checks:
                return checks
    tolerance = tolerances.stated(brief, program) or Tolerance(relative=1e-6)
    if formats.shape_of(file) is Sheets:
        ordered = bool(brief.order(program))
        return [
            {
                "kind": "table",
                "file": file,
                "all_columns": tolerance,
                "ordered": ordered,
                "any_order": not ordered,
            }
        ]
    if formats.suffix(file) in ("json", "yaml", "yml", "xml"):
        return [{"kind": "json", "file": file, "fields": [{"path": "", "tolerance": tolerance}]}]
    return [{"kind": "exact", "file": file}]


async def grade(check: Settings, work: Work) -> Outcome:
    names = [check["file"], *check.get("other_files", [])]
    experts = {name: await work.expected(name, raw) for name in names[1:]}
    experts[check["file"]] = await work.expected(reference_name(check), raw)
    cases = await _cases(check, work)
    solvers = {name: await work.submitted(name, raw) for name in names}
    faults, earned = [], 0.0
    for case, (inputs, expected) in cases.items():
        try:
            expected = expected or await _run(check, work, experts, inputs)
        except Invalid as error:
            raise CannotGrade(f"On {case}, the expert's own program {error}.") from None
        try:
            written = await _run(check, work, solvers, inputs)
        except Invalid as error:
            faults.append(f"on {case} it {error}")
            break  # A program that hangs on every case must not use up the grader's own time.
        held = Files.work(input=inputs, output=written, reference=expected)
        result = await scoring.grade(check["checks"], work.kinds, held)
        earned += result.score
        wrong = (outcome.message for outcome in result.outcomes.values() if outcome.score < 1)
        faults += [f"on {case}: {message.removesuffix('.')}" for message in wrong]
    return tally(check, earned, len(cases), "runs", faults)


async def _cases(
    check: Settings, work: Work
) -> dict[str, tuple[dict[str, bytes], dict[str, bytes]]]:
    """The inputs of each run, and the files that it should write if those are given."""

    async def held(folder: str) -> dict[str, bytes]:
        names = await work.matching(work.reference_dir, f"{folder}/*")
        files = [n for n in names if await work.session.file_exists(f"{work.reference_dir}/{n}")]
        return {posixpath.basename(name): await work.expected(name, raw) for name in files}

    inputs = {name: await work.given(name, raw) for name in check.get("input_files", [])}
    cases: dict[str, tuple[dict[str, bytes], dict[str, bytes]]] = {"the task's input": (inputs, {})}
    if check.get("thinned") and (thinned := _thinned(inputs)):
        cases["the input with rows left out"] = (inputs | thinned, {})
    if check.get("cases"):
        if not (folders := await work.matching(work.reference_dir, f"{check['cases']}/*")):
            raise CannotGrade(f"The reference has no cases in {check['cases']}/.")
        paths = {posixpath.basename(name): name for name in inputs}
        for folder in folders:
            replaced = {paths.get(name, name): data for name, data in (await held(folder)).items()}
            cases[f"case {posixpath.basename(folder)}"] = (
                inputs | replaced,
                await held(f"{folder}/expected"),
            )
    return cases


def _thinned(inputs: Mapping[str, bytes]) -> dict[str, bytes]:
    for name in sorted(inputs, key=lambda name: -len(inputs[name])):
        is_lines = formats.format_of(name) is delimited or formats.suffix(name) in (
            "txt",
            "log",
            "jsonl",
        )
        if is_lines and (b'"' not in inputs[name] or name.endswith("jsonl")):
            lines = inputs[name].splitlines(keepends=True)
            return {name: b"".join(line for at, line in enumerate(lines) if at % 3 != 2)}
        if formats.shape_of(name) is Sheets:
            book = formats.read(inputs[name], name)
            title = max(book.sheets, key=lambda title: len(book.sheets[title]))
            kept = [cells for at, (_, cells) in enumerate(book.sheets[title]) if at % 3 != 2]
            sheets = {**book.sheets, title: list(enumerate(kept, start=1))}
            return {name: formats.write(book._replace(sheets=sheets), name, inputs[name])}
    return {}


async def _run(
    check: Settings, work: Work, program: dict[str, bytes], inputs: dict[str, bytes]
) -> dict[str, bytes]:
    """The files that it writes, beside itself or in output/."""
    if not check.get("command"):
        return {
            QUERY_RESULT: _query(
                decode(program[check["file"]], check["file"]), inputs, check["seconds"]
            )
        }
    names = [each["file"] for each in check["checks"]]
    paths = " ".join(
        shlex.quote(f"./{folder}{name}") for name in names for folder in ("", "output/")
    )
    command = (
        f"mkdir -p output; ({check['command']}) >/dev/null || exit; "
        f"tar czf - --ignore-failed-read {paths} 2>/dev/null | base64"
    )
    files = inputs | {f"input/{name}": data for name, data in inputs.items()} | program
    printed = printed_by(
        await run_isolated(work, command, files, b"", check["seconds"]), check["seconds"]
    )
    try:
        archive = formats.unpacked(base64.b64decode(printed), "its files")
        written = formats.guarded(tar_format, tar_format.read, archive, "its files").files
    except (ValueError, Invalid):
        raise Invalid("wrote more than can be read, which is 6 MB once compressed") from None
    return {name.removeprefix("output/"): data for name, data in written.items()}


def _query(text: str, inputs: Mapping[str, bytes], seconds: float) -> bytes:
    """The last statement's rows, as CSV."""
    tables = {n: data for n, data in inputs.items() if formats.shape_of(n) is Sheets}
    stored = [data for data in tables.values() if data.startswith(b"SQLite")]
    loaded = (
        {}
        if stored
        else {sql.table_name(n): formats.read_table(data, n) for n, data in tables.items()}
    )
    with closing(sql.database(loaded, as_written=True)) as database:
        if stored:
            database.deserialize(stored[0][:18] + b"\1\1" + stored[0][20:])
        sql.confine(database, seconds)
        statement, rows = "", None
        try:
            for piece in text.split(";"):
                if sqlite3.complete_statement(statement := f"{statement}{piece};"):
                    cursor, statement = database.execute(statement), ""
                    if cursor.description:
                        rows = [
                            [column[0] for column in cursor.description],
                            *cursor.fetchmany(10**6),
                        ]
            if statement and (cursor := database.execute(statement.rstrip(";"))).description:
                rows = [[column[0] for column in cursor.description], *cursor.fetchmany(10**6)]
        except (sqlite3.Error, ValueError) as error:
            raise Invalid(f"failed: {error}") from None
    if rows is None:
        raise Invalid("selects nothing")
    csv.writer(out := io.StringIO()).writerows(map(cell_text, row) for row in rows)
    return out.getvalue().encode()
