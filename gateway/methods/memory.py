from collections.abc import Awaitable, Mapping
from functools import partial
from typing import Annotated, TypeVar

import msgspec

from actors.memory import persona, recalling
from actors.memory.memories import REMOTE_SECONDS, credential_places, tolerating
from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import Bot, CreatedBot
from harness.cursors import PAGE_BYTES
from harness.errors import Refusal, require
from harness.ids import BotId
from harness.memory import (
    branches,
    browsing,
    checkpoints,
    commits,
    public_files,
    publications,
    remotes,
)
from harness.memory.notices import MemoryMoved
from harness.memory.records import (
    PERSONA,
    CheckpointList,
    CommitId,
    Committed,
    MemoryBranches,
    MemoryDiff,
    MemoryFile,
    MemoryHistory,
    MemoryStatus,
    MemoryTree,
    NewHistory,
    Restored,
    Synced,
    Unpublished,
)
from harness.orchestration import lifecycle
from harness.search.records import Recollection
from harness.settings import values as settings
from harness.signatures import Natural, about

T = TypeVar("T")

methods = Methods()

_Path = Annotated[str, about("Within the Memory, like notes/people.md.")]
_Revision = Annotated[
    str | None, about("A commit, a branch or `checkpoint:N`. By default, the files as they are.")
]


@methods.add("bot.clone", background=True)
async def bot_clone(
    peer: Peer,
    *,
    name: str,
    model: str,
    memory_url: Annotated[str, about("A Git URL without credentials. It stays the remote.")],
    description: str = "",
    commit: Annotated[
        CommitId | None, about("Start from exactly this one. The Memory then has no remote.")
    ] = None,
) -> CreatedBot:
    """Create a bot whose Memory is a clone, and whose persona is the PERSONA.md in it.

    If the clone fails, there is no bot. Makes no model call. The bot cannot sync by itself until
    `memory.set_remote`, or a `memory.sync` that pushes, has confirmed the remote.
    """
    runtime = peer.runtime
    bot_id = runtime.database.peek(lambda db: bots.draft(db, name, model, "", description)).bot_id

    async def create() -> CreatedBot:
        text = await persona.first(runtime.memories, bot_id)
        return await runtime.database.write(
            lambda tx: lifecycle.create(tx, name, model, text, description, bot_id)
        )

    async with runtime.marketplace.environment(memory_url, commit) as environment:
        created = await runtime.memories.clone(
            bot_id, memory_url, commit, name, environment, create
        )
    with tolerating(bot_id):
        await runtime.memories.scan(bot_id)
    return created


@methods.add("bot.refresh_persona")
async def bot_refresh_persona(peer: Peer, *, bot_id: BotRef) -> Bot:
    """Read PERSONA.md again, for the bot's next step."""
    await persona.refresh(peer.runtime.memories, bot := _bot(peer, bot_id))
    return peer.runtime.database.peek(partial(bots.get, id_or_name=bot))


@methods.add("memory.status", background=True)
async def memory_status(peer: Peer, *, bot_id: BotRef) -> MemoryStatus:
    """Where a bot's Memory is, its branch and remote, and what is uncommitted."""
    return await peer.runtime.memories.run(_bot(peer, bot_id), browsing.status)


@methods.add("memory.tree", background=True)
async def memory_tree(
    peer: Peer,
    *,
    bot_id: BotRef,
    path: _Path = "",
    revision: _Revision = None,
    limit: Annotated[int, msgspec.Meta(ge=1, le=2000)] = 500,
    cursor: Cursor = None,
) -> MemoryTree:
    """What is in one folder, by name."""
    return await peer.runtime.memories.run(
        _bot(peer, bot_id), browsing.tree, path, revision, limit, cursor
    )


@methods.add("memory.file", background=True)
async def memory_file(
    peer: Peer, *, bot_id: BotRef, path: _Path, revision: _Revision = None
) -> MemoryFile:
    """One file. A binary or very large one comes without its text. A link is not followed."""
    return await peer.runtime.memories.run(_bot(peer, bot_id), browsing.file, path, revision)


@methods.add("memory.recall", background=True)
async def memory_recall(
    peer: Peer, *, bot_id: BotRef, query: str, limit: Limit = 10
) -> Recollection:
    """What the bot's own `recall` finds in its notes and conversations, the best first."""
    runtime = peer.runtime
    home = Audience(runtime.database.peek(lambda db: bots.get(db, bot_id)).bot_id)
    return await recalling.recall(runtime.memories, home, runtime.now(), query, limit)


@methods.add("memory.history", background=True)
async def memory_history(
    peer: Peer,
    *,
    bot_id: BotRef,
    revision: Annotated[str | None, about("A commit or a branch. By default, HEAD.")] = None,
    path: Annotated[str | None, about("Only the commits that changed this.")] = None,
    all_branches: bool = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> MemoryHistory:
    """Commits, newest first, each before its parents."""
    return await peer.runtime.memories.run(
        _bot(peer, bot_id), browsing.history, revision, path, all_branches, limit, cursor
    )


@methods.add("memory.diff", background=True)
async def memory_diff(
    peer: Peer, *, bot_id: BotRef, revision: _Revision = None, path: str | None = None
) -> MemoryDiff:
    """What is uncommitted, what one commit changed, or what has changed since a checkpoint."""
    return await peer.runtime.memories.run(
        _bot(peer, bot_id), browsing.diff, revision, path, PAGE_BYTES
    )


@methods.add("memory.branches", background=True)
async def memory_branches(peer: Peer, *, bot_id: BotRef) -> MemoryBranches:
    """Local branches, then the remote's as of the last sync."""
    return await peer.runtime.memories.run(_bot(peer, bot_id), branches.listing)


@methods.add("memory.save")
async def memory_save(
    peer: Peer,
    *,
    bot_id: BotRef,
    path: _Path,
    text: str,
    head: Annotated[str, about("From `memory.file` or `memory.status`.")],
    version: Annotated[
        str | None, about("From `memory.file`. Needed if the file has uncommitted changes.")
    ] = None,
    message: str | None = None,
) -> Committed:
    """Write and commit one file. A `conflict` if HEAD or the file has changed since you read it."""
    bot, message = _bot(peer, bot_id), message or f"Edit {path}"
    run = peer.runtime.memories.run
    saving = run(bot, commits.save, _human(peer), message, path, text, head, version)
    async with persona.following(peer.runtime.memories, bot):
        return await _told(peer, bot, saving, {path: public_files.digest(text)})


@methods.add("memory.add")
async def memory_add(
    peer: Peer,
    *,
    bot_id: BotRef,
    files: Annotated[dict[str, str], about("The text of each, by path.")],
    message: str = "Add files",
) -> Committed:
    """Write new files in one commit. A file that is there already stays as it is."""
    bot, memories = _bot(peer, bot_id), peer.runtime.memories
    adding = memories.run(bot, commits.add, _human(peer), message, files)
    digests = {path: public_files.digest(text) for path, text in files.items()}
    async with persona.following(memories, bot):
        return await _told(peer, bot, adding, digests)


@methods.add("memory.unpublished", background=True)
async def memory_unpublished(peer: Peer, *, bot_id: BotRef) -> Unpublished:
    """What the bot wrote for its guests and members after outside text, which they do not get."""
    return await peer.runtime.memories.publisher.unpublished(_bot(peer, bot_id))


@methods.add("memory.publish", background=True)
async def memory_publish(
    peer: Peer,
    *,
    bot_id: BotRef,
    digests: Annotated[dict[str, str], about("By path, from `memory.unpublished`.")],
) -> Done:
    """Give guests and members these files. One that has changed since stays held: `conflict`."""
    bot, memories = _bot(peer, bot_id), peer.runtime.memories
    await memories.publisher.review(bot, digests)
    left = digests.keys() & peer.runtime.database.peek(partial(publications.held, bot_id=bot))
    if PERSONA in digests.keys() - left:
        await persona.try_refresh(memories, bot)
    if left:
        raise Refusal(
            "conflict",
            f"{min(left)} has changed since you saw it, and is not published. Look again.",
        )
    return Done()


@methods.add("memory.commit")
async def memory_commit(peer: Peer, *, bot_id: BotRef, message: str) -> Committed:
    """Commit every change. This also finishes a merge."""
    bot = _bot(peer, bot_id)
    return await _told(
        peer, bot, peer.runtime.memories.run(bot, commits.commit, _human(peer), message)
    )


@methods.add("memory.set_remote")
async def memory_set_remote(
    peer: Peer,
    *,
    bot_id: BotRef,
    url: Annotated[str | None, about("A Git URL without credentials, or null for no remote.")],
) -> MemoryStatus:
    """Choose what the Memory syncs with, or confirm the remote of a clone. Contacts nothing."""
    await peer.runtime.memories.run(bot := _bot(peer, bot_id), remotes.set_url, url)
    peer.runtime.facts.publish(MemoryMoved(bot))
    return await peer.runtime.memories.run(bot, browsing.status)


@methods.add("memory.sync", background=True)
async def memory_sync(peer: Peer, *, bot_id: BotRef) -> Synced:
    """Fetch, merge and push the current branch. Conflicts are left as markers, and unpushed."""
    bot = _bot(peer, bot_id)
    memories = peer.runtime.memories
    # The bot may have pushed what this brings.
    async with persona.following(memories, bot), memories.publisher.writing(bot):
        syncing = memories.run(
            bot, remotes.sync, _human(peer), credential_places(), seconds=REMOTE_SECONDS
        )
        return await _told(peer, bot, syncing)


@methods.add("memory.checkpoints", background=True)
async def memory_checkpoints(peer: Peer, *, bot_id: BotRef) -> CheckpointList:
    """The states that a Memory can be restored to, newest first."""
    return await peer.runtime.memories.run(_bot(peer, bot_id), checkpoints.listing)


@methods.add("memory.scan")
async def memory_scan(peer: Peer, *, bot_id: BotRef) -> CheckpointList:
    """Look for changes now: take a checkpoint of any, and tell the bot of outside edits."""
    await peer.runtime.memories.scan(bot := _bot(peer, bot_id))
    return await peer.runtime.memories.run(bot, checkpoints.listing)


@methods.add("memory.restore")
async def memory_restore(
    peer: Peer,
    *,
    bot_id: BotRef,
    checkpoint_id: Natural | None = None,
    commit: Annotated[str | None, about("Instead: its files come back, as a new commit.")] = None,
) -> Restored:
    """Put branch, HEAD, index and files back as they were. The result says how to undo that."""
    bot = _bot(peer, bot_id)
    require((checkpoint_id is None) != (commit is None), "Give a checkpoint or a commit.")
    memories = peer.runtime.memories
    # A checkpoint holds the bot's edits too.
    async with persona.following(memories, bot), memories.publisher.writing(bot):
        if commit is None:
            change = memories.run(bot, checkpoints.restore, checkpoint_id or 0)
        else:
            change = memories.run(bot, checkpoints.restore_commit, _human(peer), commit)
        return await _told(peer, bot, change)


@methods.add("memory.new_history")
async def memory_new_history(peer: Peer, *, bot_id: BotRef) -> NewHistory:
    """For a damaged Memory: start a history from the files as they are, with no remote.

    The old one is set aside with its branches and checkpoints. Only deleting the Memory removes it.
    """
    bot, memories = _bot(peer, bot_id), peer.runtime.memories

    async def start() -> NewHistory:
        aside = await memories.start_anew(bot)
        with tolerating(bot):
            await memories.run(bot, commits.commit, _human(peer), "Keep the files as they were")
        return NewHistory(str(aside))

    return await _told(peer, bot, start())


def _bot(peer: Peer, id_or_name: str) -> BotId:
    return peer.runtime.database.peek(partial(bots.get, id_or_name=id_or_name)).bot_id


def _human(peer: Peer) -> str:
    return peer.runtime.database.peek(settings.current).human_name


async def _told(
    peer: Peer, bot_id: BotId, change: Awaitable[T], written: Mapping[str, str] | None = None
) -> T:
    """A bot hears of what the Human did with its next message, even if it is not active now."""
    result = await change
    peer.runtime.facts.publish(MemoryMoved(bot_id))  # A push changes nothing that a scan sees.
    with tolerating(bot_id):
        await peer.runtime.memories.publisher.review(bot_id, written)
        await peer.runtime.memories.scan(bot_id)
    return result
