"""The kinds of Machine differ in the command line of a worker, and in what is made around it."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import Protocol

import trio

from actors.processes import clean_environment, open_child
from harness.errors import Refusal
from harness.home import Home
from harness.machines.records import Machine, SshTarget
from harness.quoting import clip, visible

ENCLOSED_ROOT = "/workspace"  # Where the worker's image has its volume.

_AT_ONCE = 8  # An sshd drops connections when more than ten are signing in.
_PROGRAM_SECONDS = 120
_MOST_BYTES = 2**22
_LAST_WORDS_BYTES = 2000
_PACE_SECONDS = 0.01
# How the programs that start a worker find their settings. None of these reaches the Machine.
_SETTINGS = (
    "SSH_AUTH_SOCK", "KRB5CCNAME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS",
    "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY",
    "CONTAINER_HOST", "CONTAINER_CONNECTION", "KUBECONFIG", "KUBERNETES_SERVICE_HOST",
    "KUBERNETES_SERVICE_PORT", "AWS_PROFILE", "CLOUDSDK_CONFIG",
)  # fmt: skip
_SSH_OPTIONS = (
    "BatchMode=yes", "ConnectTimeout=20", "ForwardAgent=no", "ForwardX11=no",
    "GSSAPIDelegateCredentials=no", "ClearAllForwardings=yes", "RemoteCommand=none",
    "ControlMaster=no",  # It would be killed with this worker, under those that share it.
)  # fmt: skip


class Kind(Protocol):
    async def command_line(self, key: str, *, networked: bool) -> list[str]:
        """Also makes what a worker for `key` needs, unless it is there."""

    async def stopped(self, key: str) -> None:
        """After that worker, however it ended."""


class Keeper(Protocol):
    """Of the folders, volumes or Pods that this profile has on a Machine."""

    async def keys(self) -> list[str]: ...

    async def remove(self, key: str) -> None: ...


class Programs:
    """Runs what reaches one Machine, a few at a time."""

    def __init__(self, home: Home, name: str) -> None:
        self.home = home
        self.name = name
        self.turns = trio.Semaphore(_AT_ONCE)

    def environment(self) -> dict[str, str]:
        return clean_environment() | {k: os.environ[k] for k in _SETTINGS if k in os.environ}

    def unavailable(self, why: str) -> Refusal:
        why = clip(visible(" ".join(why.split())), 600).rstrip(".")
        return Refusal("machine-unavailable", f"The Machine {self.name} cannot be used: {why}.")

    def not_started(self, program: str, error: OSError) -> Refusal:
        return self.unavailable(f"the host could not start {program} ({error.strerror or error})")

    async def run(self, argv: Sequence[str], given: bytes = b"") -> str:
        """Returns what it printed. It is a `Refusal` if it fails."""
        printed, complaints = bytearray(), bytearray()
        stdin = PIPE if given else DEVNULL
        child = open_child(
            self.home, argv, env=self.environment(), stdin=stdin, stdout=PIPE, stderr=PIPE
        )
        async with self.turns:
            try:
                with trio.fail_after(_PROGRAM_SECONDS):
                    async with child as process:
                        assert process.stdout and process.stderr
                        async with trio.open_nursery() as nursery:
                            nursery.start_soon(keep_end, process.stdout, printed, _MOST_BYTES)
                            nursery.start_soon(keep_end, process.stderr, complaints)
                            if process.stdin:
                                with suppress(trio.BrokenResourceError):
                                    await process.stdin.send_all(given)
                                await process.stdin.aclose()
                        status = await process.wait()
            except trio.TooSlowError:
                raise self.unavailable(f"{argv[0]} took over {_PROGRAM_SECONDS} seconds") from None
            except OSError as error:
                raise self.not_started(argv[0], error) from None
        if status:
            said = complaints.decode(errors="replace")
            raise self.unavailable(said.strip() or f"{argv[0]} ended with the status {status}")
        return printed.decode(errors="replace")


async def keep_end(
    stream: trio.abc.ReceiveStream, kept: bytearray, most: int = _LAST_WORDS_BYTES
) -> None:
    async for chunk in stream:
        kept += chunk
        if len(kept) > most:
            del kept[:-most]
            await trio.sleep(_PACE_SECONDS)


class Plain:
    """A command line that needs nothing around it. The worker itself keeps the folders."""

    def __init__(self, machine: Machine) -> None:
        self._argv = _ssh(machine.ssh) if machine.ssh else list(machine.command)

    async def command_line(self, key: str, *, networked: bool) -> list[str]:
        return self._argv

    async def stopped(self, key: str) -> None:
        pass


def _ssh(target: SshTarget) -> list[str]:
    options = [f"-o{each}" for each in _SSH_OPTIONS]
    if target.config:
        options += ["-F", target.config]
    worker = [_for_shell(target.program), "worker"]
    if target.root:
        worker += ["--root", _for_shell(target.root)]
    return ["ssh", "-T", *options, "--", target.destination, *worker]


def _for_shell(path: str) -> str:
    return f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(path)
