"""Nothing of `harness.purge` but its records is loaded until it is needed."""

from typing import Annotated

from msgspec import Meta

from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.machines import registry as machines
from harness.purge.records import BotDeleted, BotDependents, Purged, PurgeReport, Selection
from harness.signatures import about
from harness.store.transaction import Tx

methods = Methods()

# Only ids, since it goes into the Purge Ledger.
_MatchKey = Annotated[str, Meta(pattern=r"^[a-z_]+:(\d+|[a-z]+_[0-9a-f]{12})$")]


@methods.add("bot.archive")
async def bot_archive(peer: Peer, *, bot_id: BotRef) -> Bot:
    """Close a bot's Inbox, schedules, accounts, approvals and MCP servers, and stop its work."""
    from actors.admin import purges

    return await purges.archive(peer.runtime, bot_id)


@methods.add("bot.unarchive")
def bot_unarchive(tx: Tx, *, bot_id: BotRef) -> Bot:
    """Let an archived bot take new messages. Nothing that was stopped or paused resumes."""
    from harness.purge import closing

    closing.unarchive(tx, bots.get(tx, bot_id))
    return bots.get(tx, bot_id)


@methods.add("bot.dependents")
async def bot_dependents(peer: Peer, *, bot_id: BotRef) -> BotDependents:
    """Where a bot's Memory is, and what deleting the bot would end. Changes nothing."""
    from harness.purge import dependents

    home = peer.runtime.home
    return await peer.runtime.database.query(
        lambda db: dependents.of(db, home, bots.get(db, bot_id).bot_id)
    )


@methods.add("bot.delete", background=True)
async def bot_delete(
    peer: Peer,
    *,
    bot_id: BotRef,
    memory: Annotated[bool, about("Also remove its Memory.")] = False,
    purge: Annotated[bool, about("Also purge its Sessions and usage.")] = False,
) -> BotDeleted:
    """End a bot for good, and free its name. Its messages stay. Repeat it by id to remove more."""
    from actors.admin import purges

    deleted = await purges.delete(peer.runtime, bot_id, with_memory=memory)
    if purge:
        await purges.purge(peer.runtime, bot_id=deleted.bot_id)
        for machine in peer.runtime.database.peek(machines.every):
            peer.runtime.machines.sweep(machine)
    return deleted


@methods.add("purge.report", background=True)
async def purge_report(peer: Peer, *, selection: Selection) -> PurgeReport:
    """What a purge would remove, and which copies it would leave. Changes nothing."""
    from actors.admin.purges import search
    from harness.purge import content

    report, peer.purge_search = await search(peer.runtime, content.report, selection)
    return report


@methods.add("purge.file", background=True)
async def purge_file(peer: Peer, *, selection: Selection, path: str) -> Done:
    """Take the selected text out of one reported file. Call it before `purge.run`."""
    from actors.admin.purges import search
    from harness.purge import content

    await search(peer.runtime, content.scrub_file, selection, path, peer.purge_search)
    return Done()


@methods.add("purge.run", background=True)
async def purge_run(
    peer: Peer,
    *,
    selection: Selection,
    confirmation: Annotated[str, about("From `purge.report`.")],
    also: Annotated[tuple[_MatchKey, ...], about("The keys of reported matches to take.")] = (),
    keep: Annotated[tuple[_MatchKey, ...], about("The keys of `published` items to spare.")] = (),
    keep_all: Annotated[bool, about("Spare all that was published.")] = False,
) -> Purged:
    """Remove messages for good, with what was published in the turns that read them.

    Sessions that saw them drop their calls, and start a new context.

    With a `conversation`, this forgets a guest or a member: see the report's `forgotten`.
    """
    from actors.admin import purges

    kept = None if keep_all else keep
    saved, peer.purge_search = peer.purge_search, None  # It holds the text.
    return await purges.purge_content(peer.runtime, selection, confirmation, also, kept, saved)
