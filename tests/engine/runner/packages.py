"""Small packages for the tests of the runner and the sandboxes."""

from textwrap import dedent, indent

from engine.package import Package

TASK = "/media/user/data/agenthle/sample/task"
MAIN = """
import asyncio, json, os, sys
import cua_bench as cb

@cb.tasks_config(split="train")
def load():
    return [
        cb.Task(
            description=f"Sample {{name}}",
            metadata={{
                "variant_name": name,
                "input_dir": {folder!r}.format(name, "input"),
                "remote_output_dir": {folder!r}.format(name, "output"),
                "reference_dir": {folder!r}.format(name, "reference"),
            }},
            computer={{"setup_config": {{"os_type": {system!r}}}}},
        )
        for name in {names!r}
    ]

def folders(cfg):
    return (cfg.metadata[key] for key in ("input_dir", "remote_output_dir", "reference_dir"))

@cb.setup_task(split="train")
async def start(cfg, session):
    await globals()["start_" + cfg.metadata["variant_name"]](session, *folders(cfg))

@cb.evaluate_task(split="train")
async def evaluate(cfg, session):
    return await globals()["evaluate_" + cfg.metadata["variant_name"]](session, *folders(cfg))
"""
HOOK = "async def {}_{}(session, INPUT, OUTPUT, REFERENCE):\n{}\n"


def write_package(root, main, files=None):
    for name, content in {"tasks/sample/task/main.py": main, **(files or {})}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Package(root, "sample/task")


def make_package(root, *, evaluate, start=None, files=None, system="linux"):
    """One variant for each key of `evaluate`. The values, and those of `start`, are hooks' bodies.

    Every variant has input/question.txt, software/tool and reference/answer.txt, which holds 42.
    """
    folder = TASK + "/{}/{}" if system == "linux" else r"E:\agenthle\sample\task\{}\{}"
    main = MAIN.format(names=list(evaluate), folder=folder, system=system)
    data = {"tasks/sample/task/task_card.json": "{}"}
    for name, body in evaluate.items():
        main += HOOK.format("start", name, indent(dedent((start or {}).get(name, "pass")), "    "))
        main += HOOK.format("evaluate", name, indent(dedent(body), "    "))
        data[f"data/sample/task/{name}/input/question.txt"] = "6 x 7"
        data[f"data/sample/task/{name}/software/tool"] = "#!/bin/sh\necho 42\n"
        data[f"data/sample/task/{name}/reference/answer.txt"] = "42"
        data[f"data/sample/task/{name}/output_test_pos/answer.txt"] = "42"
    return write_package(root, main, data | (files or {}))


COMPARE = """
    if not await session.file_exists(OUTPUT + "/answer.txt"):
        return [0.0]
    answer = await session.read_file(OUTPUT + "/answer.txt")
    return [float(answer.strip() == await session.read_file(REFERENCE + "/answer.txt"))]
"""
