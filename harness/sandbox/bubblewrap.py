"""A Confinement in bubblewrap's words, and what to do when bubblewrap does not work."""

import os
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from harness.errors import Refusal
from harness.sandbox import seccomp
from harness.sandbox.places import above, open_exact
from harness.sandbox.records import Confinement, Mount, Show
from harness.workspace import bounds
from harness.workspace.paths import printable

INSTALL = "Install the package `bubblewrap`, for example with `sudo apt install bubblewrap`."
MOST_COPIED_BYTES = 2**17

_SHARED_MEMORY = "/dev/shm"
_ISOLATION = (
    "--unshare-user", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
    "--cap-drop", "ALL", "--new-session", "--die-with-parent",
)  # fmt: skip
_OWN_PROCESSES, _OWN_NETWORK = "--unshare-pid", "--unshare-net"
_READ_ONLY = (Show.PROCESSES, Show.DEVICES, Show.HIDDEN)
_FIXES = {
    "Unknown option": "Upgrade bubblewrap to 0.10 or later, or to your distribution's latest "
    "security update of it: the sandbox needs `--bind-fd`.",
    "mount proc": "This container masks parts of /proc. Start it with "
    "`--security-opt systempaths=unconfined`.",
}
_ALLOW_NAMESPACES = (
    "Let bubblewrap create user namespaces. On Ubuntu 24.04 and later, give it an AppArmor "
    "profile with `userns`; elsewhere, check the sysctls `user.max_user_namespaces` and "
    "`kernel.unprivileged_userns_clone`. In a container, the seccomp and AppArmor profiles must "
    "allow it. docs/work/sandbox.md has the commands."
)


@contextmanager
def options(
    plan: Confinement, ram_disk_mb: int, variables: Mapping[str, str], *, joins: bool, copies: bool
) -> Iterator[tuple[list[str], list[int]]]:
    """bubblewrap's options, and the descriptors that they name, which are open in the block.

    Folders are bound by descriptor, so no link that is swapped in later can redirect a mount.
    `variables` are set only inside, so that none can change what bubblewrap itself loads.
    If it `joins` a keeper, it has that one's processes and network. No option is on the command
    line, which others can read.

    bubblewrap reads the table of all mounts after each one, which is most of its time. With
    `copies`, small files that lie in no other mount are copied into the read-only root instead.
    """
    words, descriptors = [*_ISOLATION], []
    if not joins:
        words += [_OWN_PROCESSES] if plan.network else [_OWN_PROCESSES, _OWN_NETWORK]
    with ExitStack() as opened:

        def passed(descriptor: int) -> str:
            opened.callback(os.close, descriptor)
            descriptors.append(descriptor)
            return str(descriptor)

        places = {each.path for each in plan.mounts}
        for mount in plan.mounts:
            is_copied = copies and places.isdisjoint(above(mount.path))
            if mount.show is Show.WRITE:
                words += ["--bind-fd", passed(_open(mount)), mount.path]
            elif mount.show is Show.READ:
                handle = passed(_open(mount))
                if is_copied and (file := _small_file(handle)):
                    words += ["--perms", f"{file[1]:o}", "--file", passed(file[0]), mount.path]
                    descriptors.remove(int(handle))
                else:
                    words += ["--ro-bind-fd", handle, mount.path]
            elif mount.show is Show.TEXT:
                content = passed(_file_holding((mount.source or "").encode()))
                option = "--file" if is_copied else "--ro-bind-data"
                words += ["--perms", "600", option, content, mount.path]
            else:
                words += _without_descriptor(mount, ram_disk_mb)
        # A host that runs as root could otherwise change the kernel's settings through /proc.
        # The others are RAM disks of no set size.
        for path in (each.path for each in plan.mounts if each.show in _READ_ONLY):
            words += ["--remount-ro", path]
        if not any(mount.path == "/" for mount in plan.mounts):
            words += ["--remount-ro", "/"]
        if rules := seccomp.program():
            words += ["--seccomp", passed(_file_holding(rules))]
        for name, value in variables.items():
            words += ["--setenv", name, value]
        listed = "".join(f"{each}\0" for each in (*words, "--chdir", plan.folder))
        yield ["--args", passed(_file_holding(os.fsencode(listed))), "--"], descriptors


def keeper_options(store: str, disks: Sequence[str], ram_disk_mb: int) -> list[str]:
    """A keeper sees what the host does, since the mounts of each command are made from its own."""
    words = [*_ISOLATION, _OWN_PROCESSES, _OWN_NETWORK, "--as-pid-1", "--dev-bind", "/", "/"]
    words += ["--proc", "/proc", "--tmpfs", store]
    for name in disks:
        words += _without_descriptor(Mount(Show.PRIVATE, f"{store}/{name}"), ram_disk_mb)
    return [*words, "--"]


def ram_disks(plan: Confinement) -> list[str]:
    """Those that the command can write. An anchor is covered by the folder that holds it."""
    shown: list[str] = []
    for mount in plan.mounts:
        shown = [path for path in shown if not bounds.holds(mount.path, path)]
        if mount.show is Show.PRIVATE:
            shown.append(mount.path)
        elif mount.show is Show.DEVICES:
            shown.append(_SHARED_MEMORY)
    return shown


def largest_text(plan: Confinement) -> int:
    """In bytes. bubblewrap copies each into RAM, under the command's limit on a file's size."""
    texts = (each.source or "" for each in plan.mounts if each.show is Show.TEXT)
    return max((len(text.encode()) for text in texts), default=0)


def fix_for(complaint: str) -> str:
    return next((fix for sign, fix in _FIXES.items() if sign in complaint), _ALLOW_NAMESPACES)


def _without_descriptor(mount: Mount, ram_disk_mb: int) -> list[str]:
    ram_disk = ["--size", str(ram_disk_mb * 2**20), "--tmpfs"]
    match mount.show:
        case Show.LINK:
            return ["--symlink", mount.source or "", mount.path]
        case Show.LASTING:
            return ["--bind", mount.source or "", mount.path]
        case Show.BLANK:
            return ["--ro-bind", "/dev/null", mount.path]
        case Show.DEVICES:
            return ["--dev", mount.path, *ram_disk, _SHARED_MEMORY]
        case Show.PROCESSES:
            return ["--proc", mount.path]
        case _:
            return [*ram_disk, mount.path]


def _open(mount: Mount) -> int:
    try:
        return open_exact(mount.source or mount.path)
    except OSError as error:
        raise Refusal(
            "sandbox-failed",
            f"The sandbox could not use {printable(mount.path)}: {error.strerror}. "
            "Nothing was run; try again.",
        ) from None


def _small_file(handle: str) -> tuple[int, int] | None:
    """A descriptor to read it by, and its mode."""
    status = os.fstat(int(handle))
    if stat.S_ISREG(status.st_mode) and status.st_size <= MOST_COPIED_BYTES:
        with suppress(OSError):
            return os.open(f"/proc/self/fd/{handle}", os.O_RDONLY), status.st_mode & 0o755
    return None


def _file_holding(content: bytes) -> int:
    assert sys.platform == "linux"
    descriptor = os.memfd_create("bubblewrap")
    os.pwrite(descriptor, content, 0)
    return descriptor
