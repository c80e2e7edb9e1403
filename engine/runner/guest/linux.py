"""The system calls behind namespaces, mounts and privileges, which Python 3.11 does not wrap."""

import ctypes
import fcntl
import os
import resource
import signal
import socket
import struct
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

NEW_MOUNTS, NEW_IPC, NEW_USER = 0x20000, 0x8000000, 0x10000000
NEW_PIDS, NEW_NETWORK = 0x20000000, 0x40000000
READ_ONLY, NO_SUID_OR_DEVICES, NO_EXEC, REMOUNT = 1, 6, 8, 32
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000
SET_DEATH_SIGNAL, SET_DUMPABLE, SET_NAME, SET_NO_NEW_PRIVILEGES = 1, 4, 15, 38
PROCESS_NAME = "fivegate"
OWN_PROCESSES = 15  # The supervisor and its helpers count towards RLIMIT_NPROC too.

libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: object) -> int:
    result: int = getattr(libc, name)(*arguments)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def prctl(option: int, value: int | bytes) -> None:
    zero = ctypes.c_ulong(0)
    call("prctl", option, ctypes.c_ulong(value) if isinstance(value, int) else value, *[zero] * 3)


def mount(source: object, target: object, kind: str = "", flags: int = 0, data: str = "") -> None:
    names = (os.fsencode(str(name)) for name in (source, target, kind))
    call("mount", *names, ctypes.c_ulong(flags), os.fsencode(data))


def bind(source: Path, target: Path, *, read_only: bool = False) -> None:
    mount(source, target, flags=BIND | RECURSIVE)
    if read_only:
        mount("", target, flags=REMOUNT | BIND | READ_ONLY | NO_SUID_OR_DEVICES)


def become_supervisor() -> None:
    """Go on in a child that is the first process, and all-powerful, in namespaces of its own."""
    user, group = os.getuid(), os.getgid()
    call("unshare", NEW_USER | NEW_PIDS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    if child := os.fork():
        os._exit(1 if os.waitpid(child, 0)[1] else 0)
    prctl(SET_DEATH_SIGNAL, signal.SIGKILL)
    _own_mounts()
    # In a user namespace of its own, task code could mount a tmpfs of any size.
    Path("/proc/sys/user/max_user_namespaces").write_text("0")
    # Every fork inherits this. It keeps task code out of their memory and their descriptors.
    prctl(SET_DUMPABLE, 0)
    prctl(SET_NAME, PROCESS_NAME.encode())


def fork(work: Callable[[], object], *, keep: Iterable[int] = (), apart: bool = False) -> int:
    """Do the work in a child that holds no descriptors but the standard three and `keep`.

    A child set `apart` has its own mounts and sees only its own descendants, which end with it.
    """
    if apart:
        own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)
        call("unshare", NEW_PIDS)
    child = -1
    try:
        child = os.fork()
    finally:
        if apart and child:
            call("setns", own_pids, NEW_PIDS)
            os.close(own_pids)
    if child:
        return child
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        close_all_but(keep)
        if apart:
            os.setsid()
            _own_mounts()
        work()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(1)


def close_all_but(keep: Iterable[int]) -> None:
    first = 3
    for descriptor in (*sorted(keep), 2**20):
        os.closerange(first, descriptor)
        first = descriptor + 1


def wait_for(child: int) -> int:
    """The child's exit code as a shell would give it. Orphans are reaped meanwhile."""
    while (ended := os.wait())[0] != child:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


def _own_mounts() -> None:
    call("unshare", NEW_MOUNTS)
    mount("", "/", flags=RECURSIVE | PRIVATE)
    mount("proc", "/proc", "proc", NO_SUID_OR_DEVICES | NO_EXEC)


def own_network() -> None:
    call("unshare", NEW_NETWORK | NEW_IPC)
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def confine(*, memory: int, processes: int, file_size: int) -> None:
    """Take on the limits and give up every capability, for good."""
    for kind, value in (
        # Not RLIMIT_AS: Java, Go and Node reserve far more address space than they use.
        (resource.RLIMIT_DATA, memory),
        (resource.RLIMIT_NPROC, processes + OWN_PROCESSES),
        (resource.RLIMIT_FSIZE, file_size),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (value, value))
    prctl(SET_NO_NEW_PRIVILEGES, 1)
    version_3 = 0x20080522
    call("capset", struct.pack("Ii", version_3, 0), bytes(24))


def memory_of(process: str, *fields: str) -> int:
    """The sum, in bytes, of some fields of a process's status."""
    lines = Path(f"/proc/{process}/status").read_text(errors="replace").splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(fields))


def memory_of_descendants(but: list[int]) -> int:
    """What the supervisor's descendants hold, beyond the pages that its forks share with it.

    The processes in `but` are left out, with their children.
    """
    shared, total = memory_of("self", "RssAnon:"), 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            held = memory_of(process.name, "RssAnon:", "RssShmem:")
            name, _, rest = (process / "stat").read_bytes().partition(b"(")[2].rpartition(b")")
        except OSError:
            continue
        if int(process.name) not in but and int(rest.split()[1]) not in but:
            total += max(0, held - shared) if name == PROCESS_NAME.encode() else held
    return total
