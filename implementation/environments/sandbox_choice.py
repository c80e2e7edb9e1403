"""Which sandbox runs a package, within what ceiling, and whether that run counts."""

from contextlib import suppress

from core import blobs
from core.errors import Invalid, Refused
from engine.environments.declaration import FILES, MOST_BYTES, Declaration
from engine.environments.support import sandboxes_for
from implementation.environments.models import SandboxName, SandboxPolicy
from implementation.models import Package, Run


def declared_files(package: Package) -> dict[str, bytes]:
    paths = {name: f"tasks/{package.slug}/{name}" for name in FILES.values()}
    found = {
        name: package.manifest[path] for name, path in paths.items() if path in package.manifest
    }
    # Enough to tell that a file is too long, in any encoding.
    return {name: blob.read(4 * MOST_BYTES + 4) for name, blob in blobs.load(found).items()}


def allowed_sandbox(name: str) -> str:
    """Asked when work is queued, and again when it starts, since the policy may have changed."""
    return SandboxName.QEMU.value if SandboxPolicy.load().require_vm else name


def usual_sandbox(declaration: Declaration) -> str:
    policy = SandboxPolicy.load()
    fits = policy.sandbox in sandboxes_for(declaration)
    return allowed_sandbox(policy.sandbox if fits else policy.system_sandbox)


def choose_sandbox(package: Package, *, asked: str = "") -> str:
    """An engineer may ask for the VM or the admin's choice, and never for something weaker."""
    declaration = Declaration()
    with suppress(Invalid):  # The run says what is wrong with it.
        declaration = Declaration.from_files(declared_files(package))
    usual = usual_sandbox(declaration)
    if asked and asked not in (allowed := dict.fromkeys([usual, SandboxName.QEMU.value])):
        raise Refused(f"This package can run in {' or '.join(allowed)}, not in '{asked}'.")
    return asked or usual


def blockers(run: Run) -> list[str]:
    """What the sandbox of a package's deciding run leaves to do before QC."""
    if run.sandbox != SandboxName.QEMU and SandboxPolicy.load().require_vm:
        return ["Dry-run the package again: the audit that counts must run in the virtual machine."]
    return []
