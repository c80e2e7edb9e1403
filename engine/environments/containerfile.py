"""Checks that a task's Containerfile asks for nothing of the worker's."""

import re

from engine.errors import Invalid

BASE_IMAGE = "fivegate-sandbox"
# A host name with a dot, then a path. Podman reads other forms as local images, files or folders.
PUBLIC_IMAGE = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?/[\w./-]+(:[\w.-]+)?(@sha256:\w+)?")
FROM = re.compile(r"FROM\s+(?:--\S+\s+)*(\S+)(?:\s+AS\s+(\S+))?", re.IGNORECASE)
OPTIONS = re.compile(r"(?:ONBUILD\s+)?(?:RUN|COPY|ADD)((?:\s+--\S+)+)", re.IGNORECASE)
HARMLESS = {"--chown", "--chmod", "--checksum", "--link"}


def check_containerfile(lines: list[str]) -> list[str]:
    """Gives the public images that it names."""
    stages: list[str] = []
    images: list[str] = []
    for number, instruction in _instructions(lines):
        where = f"Line {number} of the Containerfile"
        if stage := FROM.fullmatch(instruction):
            images += _check_image(stage[1], stages, where)
            stages += [str(len(stages) // 2), (stage[2] or "").lower()]
        elif options := OPTIONS.match(instruction):
            for name, _, value in (option.partition("=") for option in options[1].split()):
                if name == "--from":
                    images += _check_image(value, stages, where)
                elif name not in HARMLESS:
                    raise Invalid(
                        f"{where}: {name} is not allowed, since a build may see nothing of the "
                        "machine that runs it."
                    )
    if not stages:
        raise Invalid(f"The Containerfile has no FROM line. Start it with: FROM {BASE_IMAGE}")
    return list(dict.fromkeys(images))


def _check_image(image: str, stages: list[str], where: str) -> list[str]:
    if PUBLIC_IMAGE.fullmatch(image):
        return [image]
    if image not in (BASE_IMAGE, "scratch", *stages):
        raise Invalid(
            f"{where}: '{image[:80]}' is not {BASE_IMAGE}, an earlier stage, or a public image's "
            "full name, such as registry.example.org/team/image:1.0."
        )
    return []


def _instructions(lines: list[str]) -> list[tuple[int, str]]:
    """Each instruction on one line, with the number of its first."""
    found: list[tuple[int, str]] = []
    goes_on = False
    for number, line in enumerate(lines, 1):
        if re.match(r"\s*#\s*escape\s*=", line, re.IGNORECASE):
            raise Invalid(f"Line {number} of the Containerfile: keep \\ as the escape character.")
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        first, start = found.pop() if goes_on else (number, "")
        goes_on = line.rstrip().endswith("\\")
        found.append((first, start + line.rstrip().removesuffix("\\")))
    return [(number, instruction.strip()) for number, instruction in found]
