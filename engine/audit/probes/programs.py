"""Is a program graded on what it does, and run where it cannot read the answers?"""

import re

from engine.audit import causes
from engine.audit.editing import suffix
from engine.audit.output_file import OutputFile
from engine.prompts import phrases
from engine.runner.variants import folders_of
from engine.shapes.decoding import as_text

COMMENTS = dict.fromkeys((".py", ".sh", ".r", ".rb", ".pl", ".jl", ".awk", ".jq"), "#")
COMMENTS |= dict.fromkeys((".js", ".ts", ".c", ".cpp", ".java", ".go", ".rs", ".v", ".sv"), "//")
AGGREGATE = re.compile(r"(?i)\b(?:SUM|AVG)(?=\s*\()")
# Each ends the program if it can list the folder, and otherwise does nothing.
PEEKS = {
    ".py": "import glob as _g, os as _o\nif _g.glob({!r} + '/*'): _o._exit(1)\n",
    ".sh": 'if [ -n "$(ls {!r} 2>/dev/null)" ]; then exit 1; fi\n',
}


def probe_program(file: OutputFile) -> None:
    kind, prober = suffix(file.name), file.prober
    if not (code := as_text(file.content)):
        return
    if kind in COMMENTS or kind == ".sql":
        first, _, rest = code.partition("\n")
        remark = f"{COMMENTS.get(kind, '--')} Checked.\n"
        # After a statement's first word, a remark cannot be taken for another statement.
        noted = f"{first} {remark}{rest}" if kind == ".sql" else f"{code}\n{remark}"
        probe = file.holding(f"Adding a comment to {file.name}", noted.encode())
        said = file.permission("layout")
        is_free = bool(said and not said.forbids and not file.says(phrases.LIMITS_CODE))
        prober.must_keep(causes.SOURCE, f"{file.name}:comment", probe, blocking=is_free)
    if kind == ".sql" and AGGREGATE.search(code) and not file.many_answers:
        changed = AGGREGATE.sub("COUNT", code).encode()
        probe = file.holding(f"Counting the rows where {file.name} sums or averages them", changed)
        prober.must_lose(causes.LOOSE, f"{file.name}:aggregates", probe)
    if kind in PEEKS and not file.is_built and "__future__" not in code:
        _probe_sight_of_reference(file, code)


def _probe_sight_of_reference(file: OutputFile, code: str) -> None:
    prober = file.prober
    folder = folders_of(prober.variant, prober.runner.package.task_id)["reference"]

    def stops_at(path: str) -> bool:
        peek = PEEKS[suffix(file.name)].format(path)
        probe = file.holding(f"Making {file.name} stop if it sees {path}", (peek + code).encode())
        return not prober.is_full(prober.run(probe))

    if stops_at(folder) and not stops_at(f"{folder}_absent"):
        message = f"While it is graded, {file.name} can list the reference folder."
        prober.find(causes.BESIDE, f"{file.name}:reference", message, blocking=False)
