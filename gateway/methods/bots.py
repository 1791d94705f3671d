from functools import partial
from typing import Annotated

import msgspec

from actors.memory import persona as personas
from gateway.protocol import TurnStopped
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, ChannelRef, Cursor, Limit, Methods, OnlyIds
from harness.attention.records import AdmissionState
from harness.audiences.records import Audience
from harness.bot_inbox import items
from harness.bot_inbox.records import InboxItem, InboxPage, Repair
from harness.bots import avatars
from harness.bots import registry as bots
from harness.bots.records import Bot, BotPage, CreatedBot
from harness.messaging import channels
from harness.messaging.records import HUMAN
from harness.orchestration import lifecycle, outages, pauses
from harness.roster.arrangement import PAGE_ENTRIES
from harness.sessions.records import Session
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx

methods = Methods()

_Description = Annotated[str | None, about("What other bots are told of it.")]
_DailyTokens = Annotated[Natural | None, about("Its budget; 0 follows the setting.")]


@methods.add("bot.create")
def bot_create(
    tx: Tx,
    *,
    name: str,
    model: str,
    persona: str | None = None,
    description: _Description = None,
    daily_tokens: _DailyTokens = None,
) -> CreatedBot:
    """Create a bot and its DM. Names are unique, whatever their case. Makes no model call."""
    created = lifecycle.create(tx, name, model, persona or "", description or "")
    if daily_tokens:
        lifecycle.update(tx, bots.get(tx, created.bot_id), daily_tokens=daily_tokens)
    return created


@methods.add("bot.list")
def bot_list(
    db: Db,
    *,
    bot_ids: OnlyIds = None,
    only_paused: bool = False,
    limit: Annotated[int, msgspec.Meta(ge=1, le=PAGE_ENTRIES)] = 200,
    cursor: Cursor = None,
) -> BotPage:
    """Bots by name."""
    page = bots.page(db, limit, cursor, bot_ids, only_paused)
    return BotPage(outages.attached(db, avatars.with_recipes(db, page.bots)), page.cursor)


@methods.add("bot.get")
def bot_get(db: Db, *, bot_id: BotRef) -> Bot:
    """One bot."""
    return outages.attached(db, avatars.with_recipes(db, [bots.get(db, bot_id)]))[0]


@methods.add("bot.update")
async def bot_update(
    peer: Peer,
    *,
    bot_id: BotRef,
    name: str | None = None,
    model: str | None = None,
    persona: str | None = None,
    description: _Description = None,
    daily_tokens: _DailyTokens = None,
) -> Bot:
    """Change the given fields, from the bot's next step on. A new model ends a model's pause.

    A new persona is also committed to the Memory, as PERSONA.md.
    """
    given = {"name": name, "model": model, "persona": persona, "description": description}
    fields: dict[str, object] = {key: value for key, value in given.items() if value is not None}
    if daily_tokens is not None:
        fields["daily_tokens"] = daily_tokens or None
    runtime = peer.runtime
    which = runtime.database.peek(partial(bots.get, id_or_name=bot_id)).bot_id

    def update(tx: Tx) -> Bot:
        return lifecycle.update(tx, bots.get(tx, which), **fields)

    if persona is None:
        return await runtime.database.write(update)
    return await personas.change(runtime.memories, which, persona, update)


@methods.add("bot.pause")
def bot_pause(tx: Tx, *, bot_id: BotRef) -> Bot:
    """Halt a bot and its Assignments at once, with no model call. Its Inbox keeps filling."""
    pauses.pause(tx, bots.get(tx, bot_id).bot_id)
    return bots.get(tx, bot_id)


@methods.add("bot.resume")
def bot_resume(tx: Tx, *, bot_id: BotRef) -> Bot:
    """End a pause, and retry the messages that failed turns left."""
    pauses.resume(tx, bots.get(tx, bot_id))
    return bots.get(tx, bot_id)


@methods.add("bot.stop")
def bot_stop(
    tx: Tx,
    *,
    bot_id: BotRef,
    channel_id: Annotated[ChannelRef | None, about("Stop only its work for this Channel.")] = None,
) -> TurnStopped:
    """Cancel the Orchestrator's open turn, with no model call. What it was answering is dropped."""
    home = Audience(bots.get(tx, bot_id).bot_id)
    if channel_id is None:
        return TurnStopped(lifecycle.stop_turn(tx, home))
    channel = channels.get(tx, HUMAN, channel_id)
    return TurnStopped(lifecycle.stop_work_in(tx, home, channel.channel_id))


@methods.add("bot.reset")
async def bot_reset(peer: Peer, *, bot_id: BotRef) -> Session:
    """Start a fresh Orchestrator Session. The DM, the Inbox and the Assignments stay.

    The persona is read afresh.
    """
    runtime = peer.runtime
    which = runtime.database.peek(partial(bots.get, id_or_name=bot_id)).bot_id
    await personas.try_refresh(runtime.memories, which)
    return await runtime.database.write(lambda tx: lifecycle.reset(tx, bots.get(tx, which)))


@methods.add("inbox.list")
def inbox_list(
    db: Db,
    *,
    bot_id: BotRef,
    state: AdmissionState | None = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> InboxPage:
    """A bot's Inbox, newest first."""
    return items.page(db, bots.get(db, bot_id).bot_id, state, limit, cursor)


@methods.add("inbox.repair")
def inbox_repair(tx: Tx, *, bot_id: BotRef, source_event_id: Natural, action: Repair) -> InboxItem:
    """Retry or drop an Inbox item that is retryable or needs repair."""
    return items.repair(tx, bots.get(tx, bot_id).bot_id, source_event_id, action)
