"""One command, as the machine that runs it knows it. Nothing here decides what is allowed."""

import errno
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import trio
from msgspec import Struct

from actors.processes import clean_environment, open_child
from actors.processes.children import Limiter
from actors.processes.output import Output
from harness.access.records import Reach
from harness.access.secrets import Secret
from harness.disk import Space
from harness.errors import Refusal
from harness.home import Home
from harness.redaction import Redactor
from harness.sandbox import system
from harness.sandbox.limits import Limits
from harness.sandbox.records import Outcome

TAIL_BYTES = 1500

_NEXT_TO_NOTHING_BYTES = 2**20
_NOBODY_IS_WATCHING = {
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "PYTHONUNBUFFERED": "1",
    "TERM": "dumb",
}


class Terms(Struct, frozen=True, kw_only=True):
    text: str
    reach: Reach
    owner: str | None  # The Assignment that may go on writing the repositories that it creates.
    variables: dict[str, str]
    limits: Limits
    seconds: float
    room: int  # For its output, in bytes.
    network: bool = False  # Whether it has the machine's own, in place of the proxy.


class Given(Struct, frozen=True):
    """What a command gets of its Session's secrets. One with hosts comes without its value."""

    secrets: dict[str, Secret] = {}
    authority: str = ""  # The certificate by which the proxy speaks for those hosts.

    @property
    def values(self) -> dict[str, str]:
        return {name: each.secret for name, each in self.secrets.items() if not each.hosts}


@dataclass(eq=False)
class Command:
    terms: Terms
    redactor: Redactor
    on_started: Callable[[], None] = lambda: None
    given: Given = field(default_factory=Given)
    outcome: Outcome = field(default_factory=Outcome)
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    tail: Callable[[], str] = str  # The end of its output so far.
    proxy_port: int | None = None


class Run:
    """A command on this machine: its environment, its output and its limits."""

    def __init__(self, home: Home, command: Command) -> None:
        terms = command.terms
        self.command = command
        self.output = Output(Path(terms.reach.output), terms.room, command.redactor)
        self.limiter = Limiter(terms.limits.here(terms.reach))
        self._home = home
        command.tail = partial(self.output.tail, TAIL_BYTES)

    def environment(self) -> dict[str, str]:
        """This program's own Python comes last on the path, for a machine that has no other."""
        environment = {"LANG": "C.UTF-8", **clean_environment(), **_NOBODY_IS_WATCHING}
        environment |= self.command.terms.variables
        path = [*os.get_exec_path(environment), str(Path(sys.executable).parent)]
        return environment | {"PATH": ":".join(dict.fromkeys(path))}

    def folder(self) -> str:
        if not Path(folder := self.command.terms.reach.folder).is_dir():
            raise Refusal("not-found", f"Your folder, {folder}, has been moved or removed.")
        return folder

    def conclude(self) -> None:
        """Once all of its output has been collected."""
        outcome, output = self.command.outcome, self.output
        outcome.output = self.limiter.limits.without_echo(output.excerpt())
        outcome.tail = output.tail(TAIL_BYTES)
        outcome.limit_notes = self._limit_notes(outcome)
        if output.file:
            outcome.output_file = str(output.file)
            if output.saved < output.size:
                outcome.limit_notes.append(f"The file holds only the first {output.saved:,} bytes.")

    def _limit_notes(self, outcome: Outcome) -> list[str]:
        limits, passed = self.limiter.limits, outcome.passed
        notes = [f"It {limits.explain(passed)}, and was killed."] if passed else []
        if Space(self._home.root).spare < _NEXT_TO_NOTHING_BYTES:
            notes.append(
                "The disk is full but for the host's reserve, so no file can be written. Delete "
                "what you do not need, or tell the Human."
            )
        elif outcome.status == 128 + signal.SIGXFSZ:
            notes.append(
                "A file would have grown into the host's reserve of disk, which is nearly full."
            )
        elif self.limiter.ram_disks and os.strerror(errno.ENOSPC) in outcome.tail:
            notes.append(
                "/tmp, /dev/shm and HOME are in memory, each with a limit of "
                f"{limits.ram_disk_mb:,} MB. Keep large files in your own folder."
            )
        return notes


async def run_unconfined(home: Home, command: Command) -> None:
    run, outcome = Run(home, command), command.outcome
    argv = [system.shell(), "-c", "--", command.terms.text]
    environment = run.environment() | command.given.values
    start = partial(open_child, home, argv, cwd=run.folder(), env=environment)
    async with (
        run.output.collecting() as output,
        start(stdout=output, stderr=output, limiter=run.limiter) as process,
    ):
        command.on_started()
        with trio.move_on_after(command.terms.seconds):
            outcome.status = await process.wait()
        outcome.passed = run.limiter.passed()
    run.conclude()
