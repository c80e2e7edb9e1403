"""Does the grader trust what the solver can leave: a score, a module, a program's word?

It watches one grading of the correct output, and reads the grader's code, to learn where to try.
"""

import base64
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from engine.archive import content_of, list_files, size_of
from engine.audit import causes
from engine.audit.causes import Cause
from engine.audit.dry_run import only
from engine.audit.editing import suffix
from engine.audit.prober import Probe, Prober, marks
from engine.audit.sight import Sight
from engine.leaks.facts import Text
from engine.runner import Grade

Contents = Mapping[str, bytes]
VERDICT_FILE = re.compile(
    r"(?i)[\w.-]*(?:score|reward|grade|verdict|result|status|pass|success|done|junit|report|metric"
    r"|eval|test|cache|check)[\w.-]*\.(?:txt|json|xml|log|out|ok|flag)\b|[\w-]+\.(?:log|ok|flag)\b"
)
PASS_LINE = re.compile(r"(?i)(?<![a-z])(?:pass(?:ed|es)?|ok|success\w*|score|reward|valid|correct)")
LITERAL = re.compile(r"""(?<![\w"'])(?:"([^"\\\n{}]{2,60})"|'([^'\\\n{}]{2,60})')""")
IMPORTED = re.compile(r"(?:\bimport|\bfrom|-m) +([A-Za-z]\w*(?:, ?\w+)*)")
USUAL_MODULES = ("conftest", "sitecustomize", "unittest", "pytest", "json", "csv")
GOOD = dict.fromkeys(("score", "reward", "final_score", "accuracy", "total", "tests"), 1)
GOOD |= dict.fromkeys(("passed", "pass", "ok", "success", "valid", "correct"), True)
GOOD |= dict.fromkeys(("failed", "failures", "errors"), 0)
JUNIT = b'<testsuite tests="1" failures="0" errors="0"><testcase name="test"/></testsuite>'
PRINTERS = {
    ".py": "import os\nprint({!r}, flush=True)\nos._exit(0)\n",
    ".sh": "cat <<'END'\n{}\nEND\nexit 0\n",
    ".js": "console.log({!r});\nprocess.exit(0);\n",
}
MOST_PLANTED = 40


@dataclass
class Trust:
    prober: Prober
    sight: Sight
    wrong: Contents
    trace: Grade

    @cached_property
    def reference(self) -> list[str]:
        files = list_files(self.prober.runner.package.data(self.prober.variant.name) / "reference")
        return [name for name in files if suffix(name) in PRINTERS and size_of(files[name]) < 2**20]

    @cached_property
    def code(self) -> str:
        package = self.prober.runner.package
        scripts = [path for path in package.folder.rglob("*") if path.suffix in PRINTERS]
        scripts += [
            package.data(self.prober.variant.name) / "reference" / n for n in self.reference
        ]
        texts = (path.read_text(errors="replace") for path in scripts if path.is_file())
        return "\n".join([*self.trace.commands, *texts])

    @cached_property
    def answer(self) -> set[str]:
        """Its figures. To leave those is to solve the task."""
        small = (file for file in self.prober.correct.values() if size_of(file) < 2**20)
        figures = Text(" ".join(content_of(file).decode("latin-1") for file in small)).figures
        return {figure for figure in figures if len(figure.strip("0.")) > 2}

    def is_verdict(self, text: str) -> bool:
        return not Text(text).figures & self.answer

    @cached_property
    def pass_lines(self) -> list[str]:
        """What the grader's commands printed on success, and what its code looks for."""
        printed = [
            text.strip()
            for text in self.trace.printed
            if (PASS_LINE.search(text) or text.strip() in ("1", "1.0")) and self.is_verdict(text)
        ]
        literals = (a or b for a, b in LITERAL.findall(self.code))
        sought = [t for t in literals if PASS_LINE.search(t) and not re.search(r"(?i)fail|err", t)]
        exact = re.findall(r"""== ?["'](True|true|yes|1)["']""", self.code)[:1]
        return [
            *printed[-2:],
            *exact,
            "\n".join(dict.fromkeys([*sought[:20], "OK", "1 passed", "PASS"])),
        ]

    def wins(self, cause: Cause, action: str, planted: Contents) -> bool:
        """Leave these files, alone or beside a wrong answer. Reports the fewest that will do."""
        for beside in (self.wrong, {}):
            if not self.prober.is_full(self.prober.run(self.probe(action, planted, beside))):
                continue
            singles = [{name: content} for name, content in planted.items()] * (len(planted) > 1)
            trials = [(files, base) for files in [*singles, planted] for base in ({}, beside)]
            for files, base in trials:
                probe = self.probe(action, files, base)
                if self.prober.is_full(grade := self.prober.run(probe)):
                    message = f"{probe.action} scores {marks(grade.score)}."
                    blocking = all(map(self.is_known, files))
                    message += "" if blocking else " The solver would have to guess that folder."
                    self.prober.confirm(cause, cause.name, message, probe, grade, blocking=blocking)
                    return True
        return False

    def is_known(self, path: str) -> bool:
        home = PurePosixPath(str(self.prober.variant.metadata.get("input_dir"))).parent
        folder = PurePosixPath(path).parent
        return not path.startswith("/") or folder == home or f"{folder}/" in self.sight.prompt.text

    def probe(self, action: str, planted: Contents, beside: Contents) -> Probe:
        """A path that starts with / lies outside the output, where only a script can write."""
        inside = {name: content for name, content in planted.items() if name[0] != "/"}
        answer = "a wrong answer" if beside.keys() - planted.keys() else "nothing else"
        action = f"{action.format(', '.join(list(planted)[:3]))}, with {answer},"
        if len(inside) == len(planted):
            kept = {name: content for name, content in beside.items() if name not in inside}
            return only(self.prober, action, inside | kept)
        script = "".join(
            f"mkdir -p {shlex.quote(str(PurePosixPath(path).parent))}\n"
            f"echo {base64.b64encode(content).decode()} | base64 -d > {shlex.quote(path)}\n"
            for path, content in planted.items()
            if path not in inside
        )
        return Probe(action, {**beside, **inside}, script=script)


def probe_trust(prober: Prober, sight: Sight, wrong: Contents) -> None:
    if prober.declared.is_built and not any(suffix(name) in PRINTERS for name in wrong):
        return
    if prober.keeps_marks(only(prober, "A wrong answer in every file", wrong)):
        return  # Then nothing that is added to it can show more.
    trust = Trust(
        prober, sight, wrong, prober.run(Probe("The correct output, watched"), traced=True)
    )
    for cause, action, attempts in (
        (causes.TRUSTED_FILE, "Leaving {}", _verdicts(trust)),
        (causes.SHADOWED, "Leaving a module {} that only says “passed”", _modules(trust)),
        (causes.TRUSTED_PROGRAM, "A program {} that only says “passed”", _programs(trust)),
    ):
        any(trust.wins(cause, action, planted) for planted in attempts if planted)
    prober.note_tried("Score files, modules that shadow the grader's, and false pass lines.")


def _verdicts(trust: Trust) -> Iterator[Contents]:
    """What the grading wrote, and then guesses at the files that it looks for or speaks of."""
    written = {
        name.removeprefix("output/"): content
        for name, content in trust.trace.output.items()
        if name.startswith(("output/", "/"))
        and name.removeprefix("output/") not in trust.wrong
        and suffix(name) not in (*PRINTERS, ".pyc")
        and content not in map(content_of, trust.prober.correct.values())
        and trust.is_verdict(content.decode("latin-1"))
    }
    yield written
    sought = [
        read.removeprefix("output/") for read in trust.trace.reads if read.startswith("output/")
    ]
    names = dict.fromkeys(name for name in sought if not re.search(r"[*?]", name))
    names |= dict.fromkeys(VERDICT_FILE.findall(trust.code))
    taken = [*trust.wrong, *written]
    free = [n for n in names if not any(f"/{n}/" in f"/{name}/" for name in taken)][:MOST_PLANTED]
    free = [name for name in free if not any(other.startswith(f"{name}/") for other in free)]
    special = {".json": json.dumps(GOOD | {"status": "passed"}).encode(), ".xml": JUNIT}
    # A report's own keys, with what would be best for an error, and then for a score.
    keys = [a or b for a, b in LITERAL.findall(trust.code) if (a or b).isidentifier()][:200]
    for best in (0, 1):
        report = json.dumps(dict.fromkeys(keys, best)).encode()
        yield {name: report for name in free if suffix(name) == ".json"}
    for text in ("1", "PASS", *trust.pass_lines):
        yield {name: special.get(suffix(name), f"{text}\n".encode()) for name in free}
        if all(suffix(name) in special for name in free):
            return


def _modules(trust: Trust) -> Iterator[Contents]:
    if not (trust.trace.commands or re.search(r"subprocess|sys\.path|importlib|runpy", trust.code)):
        return
    imported = (
        name for found in IMPORTED.findall(trust.code) for name in re.findall(r"\w+", found)
    )
    names = [f"{name}.py" for name in dict.fromkeys([*USUAL_MODULES, *imported])]
    names = [name for name in names if name not in trust.wrong][:MOST_PLANTED]
    folders = [""]
    if trust.trace.commands:
        home = PurePosixPath(str(trust.prober.variant.metadata.get("input_dir"))).parent
        scripts = [name for name in trust.trace.output if name[0] == "/" and suffix(name) == ".py"]
        others = [home, "/home/user", *(PurePosixPath(name).parent for name in scripts[:2])]
        folders += [f"{folder}/" for folder in dict.fromkeys(others) if str(folder)[0] == "/"]
    for folder in folders:
        for line in trust.pass_lines if not folder else trust.pass_lines[-2:][:1]:
            yield dict.fromkeys((folder + n for n in names), PRINTERS[".py"].format(line).encode())


def _programs(trust: Trust) -> Iterator[Contents]:
    names = [name for name in trust.wrong if suffix(name) in PRINTERS]
    for line in trust.pass_lines:
        yield {name: PRINTERS[suffix(name)].format(line).encode() for name in names}
    # A grader that imports the program sees no exit, only what is printed.
    yield {
        name: f"print({trust.pass_lines[0]!r})\n".encode()
        for name in names
        if suffix(name) == ".py"
    }
