"""Git for a bot's own Memory. No argument can name another repository, a URL or a command."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from msgspec import Struct

from actors.agent.call import Call
from actors.memory.memories import REMOTE_SECONDS, credential_places
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness import times
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.memory import branches, browsing, commits, remotes
from harness.memory.records import FileChange, MergeOutcome
from harness.quoting import clip
from harness.settings import values as settings
from harness.signatures import about

_SHOWN = 30
_RESOLVE = (
    "Edit the conflict markers out of each file, then call memory_commit. Where a file has none, "
    "its versions are beside it as NAME~ours or NAME~theirs. To give up, call memory_merge with "
    "abort true."
)


class _Result(Struct, omit_defaults=True):
    branch: str | None = None
    outcome: str | None = None
    commit: str | None = None
    changes: dict[str, str] | None = None
    more_changes: int = 0
    left_out: list[str] | None = None
    conflicts: list[str] | None = None
    has_remote: bool = False
    ahead: int = 0
    behind: int = 0
    pushed: bool = False
    uncommitted: int = 0
    patch: str = ""
    next: str | None = None


async def memory_status(call: Call) -> _Result:
    """Git status of your Memory: its branch and uncommitted changes."""
    status = await call.runtime.memories.run(call.session.bot_id, browsing.status)
    return _Result(
        branch=status.branch,
        changes=_listed(status.changes) or None,
        more_changes=max(status.change_count - _SHOWN, 0),
        left_out=status.left_out or None,
        conflicts=status.conflicts or None,
        has_remote=status.remote is not None,
        ahead=status.ahead,
        behind=status.behind,
        next=_RESOLVE if status.merging else None,
    )


async def memory_log(
    call: Call, *, revision: str | None = None, path: str | None = None
) -> list[str]:
    """The last 20 Git commits of your Memory, or of a branch, or up to a commit (revision)."""
    history = await call.runtime.memories.run(
        call.session.bot_id, browsing.history, revision, path, False, 20, None
    )
    zone = call.database.peek(settings.zone)
    return [
        f"{each.commit[:10]} {times.moment(each.at, zone)} {clip(each.author, 40)}: "
        + clip(each.message.partition("\n")[0], 100)
        for each in history.commits
    ]


async def memory_diff(call: Call, *, commit: str | None = None, path: str | None = None) -> _Result:
    """What a commit changed in your Memory. Without one, the uncommitted changes."""
    diff = await call.runtime.memories.run(
        call.session.bot_id, browsing.diff, commit, path, call.room * 2 // 3
    )
    if not diff.truncated:
        return _Result(patch=diff.patch or "No changes.")
    return _Result(
        changes=_listed(diff.changes),
        more_changes=max(diff.change_count - _SHOWN, 0),
        patch=diff.patch,
        next="The patch is cut short. Give a path.",
    )


async def memory_commit(call: Call, *, message: str) -> _Result:
    """Make a Git commit of all changed files in the Memory. This also finishes a merge."""
    if not call.writes_memory():
        raise Refusal("read-only", "You were not given write access to the Memory.")
    done = await call.runtime.memories.run(
        call.session.bot_id, commits.commit, _name(call), message
    )
    return _Result(
        outcome=f"files changed: {done.files}",
        commit=done.head and done.head[:10],
        left_out=done.left_out or None,
    )


async def memory_branch(
    call: Call, *, action: Literal["list", "create", "switch"], name: str = ""
) -> _Result | list[str]:
    """List, create or switch Git branches of your Memory. create also switches. Uncommitted
    changes come along."""
    memories, bot_id = call.runtime.memories, call.session.bot_id
    if action != "list":
        await memories.run(bot_id, branches.switch, name, action == "create")
        return _Result(branch=name)
    listed = await memories.run(bot_id, branches.listing)
    return [each.name + " (current)" * each.current for each in listed.branches]


async def memory_merge(
    call: Call,
    *,
    branch: str = "",
    abort: Annotated[bool, about("Undo the unfinished merge instead.")] = False,
) -> _Result:
    """Merge a Git branch of your Memory into the current one."""
    memories, bot_id = call.runtime.memories, call.session.bot_id
    if abort:
        await memories.run(bot_id, branches.abort)
        return _Result(outcome="aborted")
    merged = await memories.run(bot_id, branches.merge, _name(call), branch)
    return _merged(merged.outcome, merged.conflicts)


async def memory_sync(call: Call) -> _Result:
    """Pull and push your Memory's commits, with the Git remote that the Human set."""
    synced = await call.runtime.memories.run(
        call.session.bot_id,
        remotes.sync_unasked,
        _name(call),
        credential_places(),
        seconds=REMOTE_SECONDS,
    )
    result = _merged(synced.outcome, synced.conflicts)
    result.pushed, result.uncommitted = synced.pushed, synced.uncommitted
    return result


def _name(call: Call) -> str:
    return call.database.peek(partial(bots.get, id_or_name=call.session.bot_id)).name


def _listed(changes: list[FileChange]) -> dict[str, str]:
    return {clip(each.path, 120): each.change for each in changes[:_SHOWN]}


def _merged(outcome: MergeOutcome, conflicts: list[str]) -> _Result:
    return _Result(
        outcome=outcome, conflicts=conflicts or None, next=_RESOLVE if conflicts else None
    )


def _reading(function: Callable[..., object]) -> Tool:
    return Tool(function, kind=ToolKind.READ, toolset=Toolset.MEMORY, ordered=True)


def _writing(function: Callable[..., object], kind: ToolKind, *, slow: bool = False) -> Tool:
    return Tool(function, kind=kind, toolset=Toolset.MEMORY, ordered=True, outside=True, slow=slow)


WORKER_TOOLS = [_writing(memory_commit, ToolKind.EDIT)]
TOOLS = [
    _reading(memory_status),
    _reading(memory_log),
    _reading(memory_diff),
    *WORKER_TOOLS,
    _writing(memory_branch, ToolKind.EXECUTE),
    _writing(memory_merge, ToolKind.EXECUTE),
    _writing(memory_sync, ToolKind.EXECUTE, slow=True),
]
