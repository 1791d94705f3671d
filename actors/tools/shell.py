"""Commands: unasked inside the sandbox, and anything more only with approval."""

import re
import shlex
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from functools import partial
from math import inf
from typing import Annotated

from msgspec import Meta, Struct

from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.processes.runner import LocalRunner, Runner
from actors.runtime import Runtime
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.access import exposure
from harness.access.records import Need, Reach, RootKind
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.sessions import inputs
from harness.sessions.events import Brings, Input
from harness.signatures import about
from harness.store.transaction import Db
from harness.workspace import path_guessing

MAX_COMMAND_BYTES = 100_000  # Linux takes no argument of 128 KiB.

_FRAME_BYTES = 800  # For all of a result but the output.
_BLOCKED = re.compile(
    "(not|n't|unable to|failed to) resolve|name resolution|getaddrinfo|network is unreachable"
    "|connection refused|failed to connect|read-only file system",
    re.IGNORECASE,
)
_GIT_IS_READ_ONLY = re.compile(r"\.git/.*read-only file system", re.IGNORECASE)


class ShellAccess(StrEnum):
    SANDBOX = "sandbox"
    NETWORK = "network"
    UNSANDBOXED = "unsandboxed"


_ACCESS = (
    "The sandbox has only your folders, and a /tmp, HOME and localhost that last while you work. "
    "pip, npm, curl, git and ssh work in it: the Human is asked once for each host. More asks for "
    "each command."
)
_TIMEOUT = (
    "It is killed then: by default after an hour, or never in the background. The call itself "
    "waits 30 s (in an Assignment 120 s), and then returns a job_id."
)
_BACKGROUND = "For a server. It ends with your work."
_KEEP = "Ask the Human to let it run on in the background after your work has ended."
_DEFAULT_SECONDS = 3600
_TITLES = {
    ShellAccess.NETWORK: "sandboxed, but with the network and this machine's services",
    ShellAccess.UNSANDBOXED: "with no sandbox, so it can do all that your account can",
}
_PLACES = {RootKind.MEMORY: "its Memory", RootKind.SCRATCH: "a scratch folder"}


class _Ran(Struct, omit_defaults=True):
    exit_status: int | None
    output: str
    output_file: str | None = None
    notes: list[str] = []


async def shell(
    call: Call,
    *,
    command: str,
    folder: Annotated[str, about("The user's folder to run it in.")] = "",
    timeout_seconds: Annotated[float, Meta(ge=0, le=86_400), about(_TIMEOUT)] = 0,
    access: Annotated[ShellAccess, about(_ACCESS)] = ShellAccess.SANDBOX,
    background: Annotated[bool, about(_BACKGROUND)] = False,
    keep: Annotated[bool, about(_KEEP)] = False,
) -> _Ran:
    """Run a bash command or a script, and get what it prints."""
    assert call.job
    runner, reach = await call.place_of("")
    notes, given, access = [], folder, _needed(call, call.reach(), access)
    if (keep or access is not ShellAccess.SANDBOX) and not call.approved:
        raise Refusal("denied", "This command needs an approval that it does not have.")
    # What was approved runs as it was shown.
    if not call.approved and path_guessing.needs_a_guess(reach, folder, command):
        folder, command = await _as_meant(call, runner, reach, folder, command)
    if folder != given:
        notes.append(f"It ran in {folder}.")
    if background := background or keep:
        call.job.require_room()
        await call.needs(Toolset.FILES)  # For `job_poll` and `job_stop`.
    if (
        any(root.kind is RootKind.GRANT for root in reach.roots)
        or access is not ShellAccess.SANDBOX
    ):
        call.brings = Brings.TEXT  # It may read that, or the network, and act before it ends.
        await call.database.commit(partial(exposure.note, session_id=call.session.session_id))
    seconds = timeout_seconds or (inf if background else _DEFAULT_SECONDS)
    from actors.agent import commands  # Many hosts run no command.

    if not call.reach().on_machine:
        reach = call.reach()  # A Grant may have gone meanwhile.
    wanted = (reach, _in(folder, command), seconds, call.room - _FRAME_BYTES)
    run = commands.new(call.runtime, call.session, *wanted, network=access is ShellAccess.NETWORK)
    call.progress = lambda: run.tail()
    if background:
        run.on_started = call.job.move_to_background
    if access is ShellAccess.UNSANDBOXED:
        await commands.run_unconfined(call.runtime, call.session, run)
    else:
        await commands.run_confined(call.runtime, call.session, run, call.job.set_asking, keep=keep)
    outcome = run.outcome
    if outcome.went_out:
        call.brings = Brings.TEXT
    if (status := outcome.status) is None:
        notes.append(f"It timed out after {seconds:g} s and was killed.")
    notes += outcome.limit_notes + outcome.notes
    said = outcome.tail if status else ""
    if outcome.git_notes:
        notes += outcome.git_notes
        await call.needs(Toolset.FILES)
    elif status and not call.approved and _GIT_IS_READ_ONLY.search(said):
        notes.append(
            "That part of Git is read-only. Commit the Memory with memory_commit. For another "
            "repository, ask for unsandboxed access."
        )
        await call.needs(Toolset.FILES)
    elif status and not call.approved and not outcome.notes and _BLOCKED.search(said):
        notes.append(
            "The sandbox has only your folders, its own localhost, and the hosts that a program "
            "reaches through $HTTPS_PROXY. Ask for more with access."
        )
        await call.needs(Toolset.FILES)
    elif status:
        with suppress(Refusal):  # Its Machine may be gone by now.
            advise = path_guessing.advice_on_command
            notes += await runner.in_thread(advise, reach, folder, command, status, said)
    return _Ran(status, outcome.output, outcome.output_file, notes)


async def _as_meant(
    call: Call, runner: Runner, reach: Reach, folder: str, command: str
) -> tuple[str, str]:
    """Cards show the text and rules match it, so a worker cannot put its own in its place."""
    guess = path_guessing.command_as_meant
    if isinstance(runner, LocalRunner):
        return await runner.in_thread(guess, reach, folder, command, _asked(call))
    there, text = await runner.in_thread(guess, reach, folder, command, "")
    if folder not in ("", ".") and len(there) <= len(f"{reach.folder}/{folder}"):
        folder = there
    return folder, text if text == f"./{command}" else command


def _asked(call: Call) -> str:
    """What the Human wrote in this turn."""
    entries = call.transcript.turn_entries if call.transcript.turn else []
    return "\n".join(
        each.text for each in entries if isinstance(each, Input) and inputs.is_by_the_human(each)
    )


def _in(folder: str, command: str) -> str:
    """The change of folder is part of the command, so the Human sees it and a rule covers it."""
    if folder in ("", "."):
        return command
    home, rest = ("~/", folder[2:]) if f"{folder}/".startswith("~/") else ("", folder)
    return f"cd -- {home}{shlex.quote(rest)} || exit {path_guessing.NO_FOLDER}\n{command}"


def _needed(call: Call, reach: Reach, asked: ShellAccess) -> ShellAccess:
    if reach.on_machine:
        return _needed_on_machine(call, asked)
    return (
        asked if call.runtime.sandbox.works and not reach.full_access else ShellAccess.UNSANDBOXED
    )


def _needed_on_machine(call: Call, asked: ShellAccess) -> ShellAccess:
    """A container or a Pod is the sandbox, and has nothing more to give."""
    machine, entered = call.runtime.machines.last_entered(call.session.root_id)
    if machine.is_enclosed:
        return ShellAccess.SANDBOX
    return ShellAccess.UNSANDBOXED if entered.no_sandbox else asked


async def _find_sandbox(runtime: Runtime, *_: object, **__: object) -> None:
    if not runtime.sandbox.works:
        await runtime.sandbox.check()


def _gate(
    db: Db, call: Call, *, command: str, folder: str, access: ShellAccess, keep: bool, **_: object
) -> Need | None:
    if not command.strip() or "\0" in command + folder:
        raise Refusal("invalid-arguments", "Give a command, with no NUL character in it.")
    reach = call.reach(db)
    if len((command := _in(folder, command)).encode()) > MAX_COMMAND_BYTES:
        raise Refusal(
            "too-large",
            f"A command can have {MAX_COMMAND_BYTES:,} bytes. Write it to a file and run that.",
        )
    needed = _needed(call, reach, access)
    if keep and needed is not ShellAccess.SANDBOX:
        raise Refusal("invalid-arguments", "Only a command with access sandbox can be kept.")
    if keep:
        title = f"keep a sandbox in {_place(call, reach)} running after its work"
        return Need("keep", title, command)
    if needed is ShellAccess.SANDBOX:
        return None
    return Need(needed.value, f"run a command in {_place(call, reach)}, {_TITLES[needed]}", command)


def _place(call: Call, reach: Reach) -> str:
    """The Human knows a Grant by its path, and the host's own folders by what they are for."""
    if reach.on_machine:
        machine, _ = call.runtime.machines.last_entered(call.session.root_id)
        folder = call.granted_on_machine() or _PLACES[RootKind.SCRATCH]  # Never a worker's words.
        return f"{folder} on the Machine {machine.name}"
    kinds = (root.kind for root in reach.roots if root.path == reach.folder)
    return _PLACES.get(next(kinds, RootKind.GRANT), reach.folder)


WORKER_TOOLS = [
    Tool(
        shell,
        kind=ToolKind.EXECUTE,
        outside=True,
        slow=True,
        gate=_gate,
        before_gate=_find_sandbox,
        open_to=Access.MEMBER,
    )
]
TOOLS = [
    replace(tool, rare=dict.fromkeys(("timeout_seconds", "access", "keep"), Toolset.FILES))
    for tool in WORKER_TOOLS
]
