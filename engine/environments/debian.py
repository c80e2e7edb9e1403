"""The Debian system that the VM and the containers share."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from engine import shapes
from engine.environments.steps import Log, require_tools, run_step
from engine.environments.store import cached
from engine.environments.wheels import Target, unpack_wheels
from engine.formats import FORMATS
from engine.hashing import hash_json

SUITE = "bookworm"
TARGET = Target(python="3.11", glibc="2.36")
PACKAGES = ["ca-certificates", "procps", "python-is-python3", "python3"]
USUAL = ["numpy", "openai", "openpyxl", "pillow", "pydantic", "pypdf", "python-docx", "scipy"]
# With all that a built grader can import, so that none needs an environment of its own.
LIBRARIES = sorted(
    {*USUAL, *shapes.LIBRARIES, "pypdfium2"}.union(
        *(getattr(form, "LIBRARIES", ()) for form in FORMATS.values())
    )
)
SITE = f"/usr/local/lib/python{TARGET.python}/dist-packages"
TASK_LIBRARIES = "/opt/fivegate/libraries"
USER_ID = 1000
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
LIBRARY_VARIABLES = {"PATH": f"{PATH}:{TASK_LIBRARIES}/bin", "PYTHONPATH": TASK_LIBRARIES}
FINISH = " && ".join(
    [
        f"useradd --uid {USER_ID} --shell /bin/bash user",
        f"mkdir -p {TASK_LIBRARIES}",
        f"chown -R 0:0 {SITE}",
        # The root is read-only in a run: what is not compiled now is compiled at every import.
        f"python3 -m compileall -q -j 0 -x /tests/ {SITE}",
    ]
)


def library_pins(names: Iterable[str] = LIBRARIES) -> list[str]:
    """The versions that bubblewrap borrows from this installation, so that scores agree."""
    return [f"{name}=={metadata.version(name)}" for name in names]


def recipe() -> str:
    return hash_json([SUITE, PACKAGES, FINISH, library_pins()])[:16]


def unpack_libraries(into: Path, log: Log) -> None:
    unpack_wheels(library_pins(), into, TARGET, log)


def root_archive(log: Log) -> Path:
    """A tar of the whole system."""

    def make(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as libraries:
            unpack_libraries(Path(libraries), log)
            options = [
                "--variant=apt",
                f"--include={','.join(PACKAGES)}",
                "--dpkgopt=path-exclude=/usr/share/man/*",
                "--dpkgopt=path-exclude=/usr/share/locale/*",
                f"--customize-hook=sync-in {shlex.quote(libraries)} {SITE}",
                f'--customize-hook=chroot "$1" sh -c "{FINISH}"',
                '--customize-hook=cd "$1/etc"; rm -f resolv.conf; echo sandbox > hostname',
                '--customize-hook=echo "127.0.0.1 localhost sandbox" > "$1/etc/hosts"',
            ]
            bootstrap("Installing Debian", options, folder / "root.tar", log)

    return cached(f"debian/{recipe()}", make) / "root.tar"


def bootstrap(what: str, options: list[str], archive: Path, log: Log) -> None:
    require_tools({"mmdebstrap": "mmdebstrap debian-archive-keyring uidmap"})
    lines = [f"deb {mirror} {suite} main" for mirror, suite in sources()]
    run_step(what, ["mmdebstrap", *options, SUITE, archive, *lines], log)


def sources() -> list[tuple[str, str]]:
    """Mirrors and suites: the admin's, or this machine's. With none, mmdebstrap has its own."""
    if chosen := os.environ.get("FIVEGATE_DEBIAN_MIRROR"):
        return [(chosen, SUITE)]
    if not shutil.which("apt-get"):
        return []
    ask = ["apt-get", "indextargets", "--format", "$(REPO_URI) $(CODENAME)", "Origin: Debian"]
    answer = subprocess.run(ask, capture_output=True, text=True, check=False).stdout
    found = re.findall(r"^(https?://\S+) [a-z]+(-updates|-security|)$", answer, re.MULTILINE)
    return list(dict.fromkeys((mirror, SUITE + part) for mirror, part in found))
