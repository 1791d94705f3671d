"""Commands: unasked inside the sandbox, and anything more only with approval."""

import re
import shlex
from dataclasses import replace
from enum import StrEnum
from functools import partial
from math import inf
from typing import Annotated

from msgspec import Meta, Struct

from actors.agent.call import Call
from actors.kernel.threads import in_thread
from actors.monitoring.records import ToolKind
from actors.runtime import Runtime
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.access import exposure, secrets
from harness.access.records import Need, Reach, RootKind
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.sandbox import limits
from harness.sandbox.git import copying
from harness.sandbox.records import Outcome
from harness.sessions import inputs
from harness.sessions.events import Brings, Input
from harness.sessions.records import Role
from harness.signatures import about
from harness.store.transaction import Db
from harness.workspace import path_guessing

MAX_COMMAND_BYTES = 100_000  # Linux takes no argument of 128 KiB.

_NO_FOLDER = 120  # An exit status that programs leave alone.
_NOT_A_PROGRAM = (126, 127)
_SCRIPT = re.compile(r"\s*\S+\.\w+(\s|$)")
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
    await call.ready()
    notes, given, access = [], folder, _needed(call, call.reach(), access)
    if (keep or access is not ShellAccess.SANDBOX) and not call.approved:
        raise Refusal("denied", "This command needs an approval that it does not have.")
    if not call.approved:  # What was approved runs as it was shown.
        guess = partial(_meant, call.reach(), folder, command, _asked(call))
        folder, command = await in_thread(guess)
    if folder != given:
        notes.append(f"It ran in {folder}.")
    if background := background or keep:
        call.job.require_room()
        await call.needs(Toolset.FILES)  # For `job_poll` and `job_stop`.
    reach = call.reach()
    if (
        any(root.kind is RootKind.GRANT for root in reach.roots)
        or access is not ShellAccess.SANDBOX
    ):
        call.brings = Brings.TEXT  # It may read that, or the network, and act before it ends.
        await call.database.commit(partial(exposure.note, session_id=call.session.session_id))
    seconds = timeout_seconds or (inf if background else _DEFAULT_SECONDS)
    outcome = await _run(call, _in(folder, command), seconds, access, background, keep)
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
        notes += await in_thread(partial(_advice, call.reach(), folder, command, status, said))
    return _Ran(status, outcome.output, outcome.output_file, notes)


def _meant(reach: Reach, folder: str, command: str, asked: str) -> tuple[str, str]:
    folder = path_guessing.folder_for(reach, folder, command, asked)
    return folder, path_guessing.runnable(reach, folder, command)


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
    return f"cd -- {home}{shlex.quote(rest)} || exit {_NO_FOLDER}\n{command}"


def _advice(reach: Reach, folder: str, command: str, status: int, output: str) -> list[str]:
    """For a command that failed. Small models give up unless they are told what to call."""
    if folder and status == _NO_FOLDER and "cd: " in output:
        meant = path_guessing.in_a_grant(reach, folder)
        return [
            f"Nothing was run. Call shell again with {meant or 'a folder that exists, or none'}."
        ]
    advice = []
    if folder in ("", ".") and (meant := path_guessing.among_words(reach, command)):
        advice.append(f"It ran in your own folder. Call shell again with the whole path, {meant}.")
    if status in _NOT_A_PROGRAM and _SCRIPT.match(command):
        advice.append("To run a script, call shell again with its interpreter first, such as bash.")
    return advice


async def _run(
    call: Call, text: str, seconds: float, access: ShellAccess, background: bool, keep: bool
) -> Outcome:
    from actors.sandboxes.box import open_namespace_box  # Many hosts run no command.
    from actors.sandboxes.command import Command, Given, Terms, run_unconfined
    from actors.sandboxes.hosted import Hosted

    assert call.job
    runtime, session = call.runtime, call.session
    bot = call.database.peek(lambda db: bots.get(db, session.bot_id))
    terms = Terms(
        text=text,
        reach=call.reach(),
        owner=None if session.role is Role.ORCHESTRATOR else session.root_id,
        variables=copying.variables(bot.name, bot.bot_id),
        limits=call.database.peek(limits.chosen),
        seconds=seconds,
        room=call.room - _FRAME_BYTES,
        network=access is ShellAccess.NETWORK,
    )
    on_started = call.job.move_to_background if background else lambda: None
    command = Command(terms, call.redactor(), on_started)
    call.progress = lambda: command.tail()
    if access is ShellAccess.UNSANDBOXED:
        held = secrets.of_session(runtime.home, session).items()
        command.given = Given({name: each for name, each in held if not each.hosts})
        await run_unconfined(runtime.home, command)
        return command.outcome
    open_box = partial(open_namespace_box, runtime.sandbox, runtime.workers, terms.limits)
    sandbox = runtime.sandboxes.of(session, open_box)
    if keep:
        sandbox.keep(True)
    await sandbox.run(Hosted(session, command, call.job.set_asking))
    return command.outcome


def _needed(call: Call, reach: Reach, asked: ShellAccess) -> ShellAccess:
    return (
        asked if call.runtime.sandbox.works and not reach.full_access else ShellAccess.UNSANDBOXED
    )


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
        return Need("keep", f"keep a sandbox in {_place(reach)} running after its work", command)
    if needed is ShellAccess.SANDBOX:
        return None
    return Need(needed.value, f"run a command in {_place(reach)}, {_TITLES[needed]}", command)


def _place(reach: Reach) -> str:
    """The Human knows a Grant by its path, and the host's own folders by what they are for."""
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
