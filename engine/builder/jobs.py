"""A job on disk: prompt.md, input/ and reference/, and perhaps spec.json, right/ and wrong/."""

import re
import uuid
from pathlib import Path

from engine import formats
from engine.archive import list_files
from engine.builder.proposals import propose
from engine.builder.spec import GraderSpec, parse_spec
from engine.errors import Invalid
from engine.hashing import hash_json
from engine.shapes.trees import Tree
from engine.specs.source import TaskSource, VariantSource


def read_job(folder: Path) -> TaskSource:
    if not (folder / "prompt.md").is_file():
        raise Invalid(f"{folder} has no prompt.md. A job holds prompt.md, input/ and reference/.")
    prompt = formats.read_text((folder / "prompt.md").read_bytes(), "prompt.txt").strip()
    if not prompt:
        raise Invalid("prompt.md is empty.")
    if not (reference := list_files(folder / "reference")):
        raise Invalid(f"{folder} has no reference/ with your own finished work in it.")
    examples: dict[str, Path] = {}
    for side in ("right", "wrong"):
        for path, file in list_files(folder / side).items():
            if "/" not in path and not path.startswith("."):
                raise Invalid(f"{side}/{path} must lie in a folder that names the example.")
            examples |= {f"{side}/{path}": file} if "/" in path else {}
    name = re.sub(r"\W+", "_", folder.resolve().name, flags=re.ASCII).strip("_").lower() or "job"
    # Braces in a job's prompt are its own words: it has no variants whose values could fill them.
    braces = {found[1]: found[0] for found in re.finditer(r"\{\{\s*([\w-]+)\s*\}\}", prompt)}
    variant = VariantSource("base", list_files(folder / "input"), reference, braces, examples)
    return TaskSource(
        task_id=f"jobs/{name}",
        title=name.replace("_", " ").capitalize(),
        description=prompt,
        variants=[variant],
        canary=str(uuid.UUID(hash_json(prompt)[:32])),
    )


def spec_of(folder: Path, task: TaskSource) -> GraderSpec:
    """The job's own, or else a proposal. What `fivegate build --json` printed will do as well."""
    if not (path := folder / "spec.json").exists():
        variant = task.variants[0]
        return propose(variant.reference, prompt=task.asking, inputs=variant.input)
    data = Tree(formats.read_tree(path.read_bytes(), path.name)).plain()
    if not isinstance(data, dict):
        raise Invalid("spec.json must hold an object with `checks`.")
    return parse_spec(data.get("spec", data))
