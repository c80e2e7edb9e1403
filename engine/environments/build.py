"""Builds what a task declares, once for each machine, and gives a sandbox that holds it."""

import platform
import sysconfig
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.environments import debian
from engine.environments.containerfile import BASE_IMAGE, check_containerfile
from engine.environments.containers import APT_CLEAN, APT_INSTALL, APT_UPDATE, Engine
from engine.environments.declaration import Declaration
from engine.environments.steps import BuildFailed, Log
from engine.environments.store import cached, locked
from engine.environments.support import require_support
from engine.environments.wheels import Target, resolve, unpack_wheels
from engine.hashing import hash_json
from engine.package import Package
from engine.sandbox import Sandbox, SandboxUnavailable, get_sandbox
from engine.sandbox.vm.image import disk_from_archive


@dataclass(frozen=True)
class Environment:
    sandbox: Sandbox
    lock: tuple[str, ...]  # Every pip package that it adds, as name==version.


def sandbox_for(package: Package, name: str, log: Log) -> Sandbox:
    return prepare(Declaration.from_folder(package.folder), name, log).sandbox


def prepare(
    declaration: Declaration, name: str, log: Log, *, lock: Sequence[str] = ()
) -> Environment:
    """Build what this machine lacks. Another machine's `lock` gives the same pip versions."""
    require_support(declaration, name)
    sandbox = get_sandbox(name)
    if not declaration:
        return Environment(sandbox, ())
    libraries = None
    if declaration.pip:
        local = Target(sysconfig.get_python_version())
        target = local if name == "bubblewrap" else debian.TARGET
        lock = lock or _lock(declaration.pip, target, log)
        libraries = _libraries(lock, target, log)
    options = (
        _system(declaration, name, log) if declaration.apt or declaration.containerfile else {}
    )
    return Environment(get_sandbox(name, libraries=libraries, **options), tuple(lock))


def _key(pins: Sequence[str], target: Target) -> str:
    return hash_json([list(pins), repr(target), platform.machine()])[:32]


def _lock(pins: Sequence[str], target: Target, log: Log) -> list[str]:
    def make(folder: Path) -> None:
        (folder / "lock.txt").write_text("\n".join(resolve(pins, target, log)))

    return (cached(f"pip/lock-{_key(pins, target)}", make) / "lock.txt").read_text().split()


def _libraries(lock: Sequence[str], target: Target, log: Log) -> Path:
    return cached(
        f"pip/{_key(lock, target)}",
        lambda folder: unpack_wheels(lock, folder, target, log, bytecode=True),
    )


def _system(declaration: Declaration, name: str, log: Log) -> dict[str, object]:
    """The sandbox's options for a root file system of the task's own."""
    # The VM has no network even while it is built, so Podman makes its system.
    engine = Engine("podman" if name == "qemu" else name)
    if declaration.containerfile and not engine.is_local:
        raise SandboxUnavailable(
            "A Containerfile is built only by Podman on Linux, where the build can be kept from "
            "this machine's services. Declare pip and apt packages, or use a Linux worker."
        )
    try:
        base = engine.require(BASE_IMAGE)["Id"]
    except SandboxUnavailable as reason:
        why = "Podman builds apt packages and Containerfiles for the VM. " if name == "qemu" else ""
        raise SandboxUnavailable(f"{why}{reason}") from None
    key = hash_json([base, declaration.apt, declaration.containerfile])[:32]
    tag = f"fivegate-environment:{key}"
    with locked(f"{engine.name}/{key}"):
        if engine.inspect(tag):
            log("This machine has built the environment's system before.")
        elif declaration.apt:
            _install_apt(engine, declaration.apt, tag, log)
        else:
            recipe = declaration.containerfile
            # Or the build would start from any private image that the worker's user holds.
            for image in check_containerfile(recipe.split("\n")):
                engine.pull(image, log)
            engine.build("Building the Containerfile", recipe, tag, log, network=True)
    return _for_vm(engine, tag, log) if name == "qemu" else {"image": tag}


def _install_apt(engine: Engine, pins: Sequence[str], tag: str, log: Log) -> None:
    """In two builds, so that the packages' own scripts run with no network at all."""
    quoted = " ".join(f"'{pin}'" for pin in pins)
    names = " ".join(pin.partition("=")[0] for pin in pins)
    offer = f"echo 'These versions exist:'; apt-cache madison {names}; exit 1"
    fetch = f"{APT_UPDATE} && {APT_INSTALL} --download-only {quoted} || {{ {offer}; }}"
    # Debian's public image deletes what apt has downloaded as soon as it can.
    fetch = f"rm -f /etc/apt/apt.conf.d/docker-clean; {fetch}"
    install = f"{APT_INSTALL} --no-download {quoted} && {APT_CLEAN}"
    fetched = f"{tag}-fetched"
    try:
        recipe = f"FROM {BASE_IMAGE}\nRUN {fetch}"
        engine.build("Fetching apt packages", recipe, fetched, log, network=True)
    except BuildFailed as failure:
        # The engine's own last word only quotes our script.
        kept = [line for line in str(failure).splitlines() if fetch not in line]
        raise BuildFailed("\n".join(kept)) from None
    try:
        engine.build("Installing them", f"FROM {fetched}\nRUN {install}", tag, log, network=False)
    finally:
        engine.ask("rmi", fetched)


def _for_vm(engine: Engine, tag: str, log: Log) -> dict[str, object]:
    image = engine.require(tag)

    def make(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            engine.export(tag, Path(scratch, "root.tar"), log)
            disk_from_archive(Path(scratch, "root.tar"), folder / "disk", log)

    variables = dict(entry.partition("=")[::2] for entry in image["Config"].get("Env") or [])
    return {
        "disk": cached(f"qemu/system-{image['Id'][:16]}", make) / "disk",
        "variables": variables,
    }
