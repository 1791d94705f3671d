"""What follows when parts of a history are left out: the Inbox lets go, and the Human is told.

A notice says where a part came from and never quotes it. The bot can read its DM, and would have
the same text refused again.
"""

from collections.abc import Sequence

from msgspec import structs

from harness import times
from harness.attention import inbox, moves
from harness.bots import registry as bots
from harness.ids import BotId, ChannelId, SourceEventId
from harness.messaging import channels, posting, sources, timeline
from harness.messaging.records import HUMAN, AuthorKind, Notice
from harness.messaging.sources import SourceEvent
from harness.orchestration import failures
from harness.providers import places
from harness.quoting import clip, visible
from harness.sessions import parts
from harness.sessions.events import (
    Entry,
    Failure,
    Input,
    InputCause,
    Part,
    PartKind,
    Response,
    ToolResult,
)
from harness.sessions.records import Role, Session
from harness.settings import values as settings
from harness.store.transaction import Db, Tx

NOTICE = "left-out"
NOTICES_AN_HOUR = 5  # For each bot's `home`, beside those about the Human's own messages.

_NAMED_AT_MOST = 8
_INPUTS = {
    InputCause.SUMMARY: "the summary of its earlier history",
    InputCause.REQUEST: "a request that it was given",
}


def traced(db: Db, entries: Sequence[Entry], found: Sequence[Part]) -> tuple[Part, ...]:
    """The same parts, each with the Source Events that it shows."""
    return tuple(structs.replace(part, sources=_sources(db, entries, part)) for part in found)


def settle(tx: Tx, bot_id: BotId, found: Sequence[Part]) -> None:
    """No later turn takes these up again, and no reset hands them on."""
    moves.refuse(tx, inbox.among(tx, bot_id, [each for part in found for each in part.sources]))


def report(
    tx: Tx, session: Session, entries: Sequence[Entry], found: Sequence[Part], failure: Failure
) -> None:
    """`entries` still hold the parts."""
    bot = bots.get(tx, session.bot_id)
    events = sources.excerpts(tx, (SourceEventId(s) for part in found for s in part.sources), 1)
    is_counted = session.audience.is_home and all(e.author != HUMAN for e in events.values())
    count = _count_notice(tx, bot.bot_id) if is_counted else 0
    if count > NOTICES_AN_HOUR:
        return
    # The Human's own come first, so that no flood of others' keeps them off the list.
    messages = sorted(events.values(), key=lambda event: event.author != HUMAN)
    names = [_message(tx, bot.bot_id, event) for event in messages[:_NAMED_AT_MOST]]
    others = [_other(entries, part) for part in found if not part.sources]
    names = [*names, *dict.fromkeys(others)][:_NAMED_AT_MOST]
    if len(names) == _NAMED_AT_MOST < len(found):
        names.append(f"more: {len(found)} parts in all")
    who = bot.name if session.role is Role.ORCHESTRATOR else f"An Assignment of {bot.name}"
    listing = "".join(f"\n- {name}" for name in names)
    text = (
        f"{who} goes on without the following, which its model's server keeps refusing. Nothing "
        f"was deleted.\n{listing}\n\n{failure.detail}"
    )
    if count == NOTICES_AN_HOUR:
        text += (
            " For up to an hour you get no more of these notices, except about your own messages. "
            f"{failures.command('bot log', bot)} shows what else is left out."
        )
    notice = Notice(NOTICE, session.session_id, failure.status)
    posting.notify_about(tx, session.audience, notice, text)


def _sources(db: Db, entries: Sequence[Entry], part: Part) -> tuple[int, ...]:
    entry = entries[part.entry]
    if part.kind is PartKind.INPUT and isinstance(entry, Input):
        # An input may only give the details of a message that follows it.
        following = entries[part.entry + 1 : part.entry + 2]
        shown = {s for e in following if isinstance(e, Input) and not e.opened for s in e.sources}
        return tuple(each for each in entry.sources if each not in shown)
    if part.kind is not PartKind.LINE or not isinstance(entry, Input):
        return ()
    lines = parts.lines_of(entry)
    line = lines[part.line]
    if line.id is not None:
        return (line.id,)
    above = (lines[number].channel_id for number in range(part.line, 0, -1))
    channel_id = ChannelId(next(filter(None, above), ""))
    located = timeline.locate(db, channel_id, line.message_id) if line.message_id else None
    return (located[1],) if located else ()


def _count_notice(tx: Tx, bot_id: BotId) -> int:
    sql = "DELETE FROM omission_notices WHERE bot_id = ?1 AND abs(?2 - since) >= 3600"
    tx.run(sql, bot_id, tx.now)
    count: int = tx.value(
        """INSERT INTO omission_notices (bot_id, since, count) VALUES (?, ?, 1)
           ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count""",
        bot_id,
        tx.now,
    )
    return count


def _message(db: Db, bot_id: BotId, event: SourceEvent) -> str:
    when = times.moment(event.created_at, settings.zone(db))
    item = f"of {when} (Inbox item {event.source_event_id})"
    if event.author_kind is AuthorKind.BRIDGED:
        external = timeline.decode_posted(event.about).external
        assert external is not None
        return f"a message from {_literal(external.sender)} on {external.platform}, {item}"
    if event.channel_id is None:
        is_report = event.author_kind is AuthorKind.BOT
        return f"{'a report from an Assignment' if is_report else 'an event'} {item}"
    message = f"message {_literal(timeline.decode_posted(event.about).message_id)}"
    if event.channel_id != bots.dm_id(bot_id) and not places.is_place(event.channel_id):
        channel = channels.find(db, HUMAN, event.channel_id)
        message += f" in {_literal(channel.name)}" if channel else ""
    if event.author_kind is AuthorKind.BOT:
        return f"{bots.get(db, event.author_id).name}'s {message} {item}"
    return f"{'your' if event.author == HUMAN else 'the'} {message} {item}"


def _other(entries: Sequence[Entry], part: Part) -> str:
    step = entries[parts.step_at(entries, part.entry).start]
    tools = {call.id: call.name for call in step.calls} if isinstance(step, Response) else {}
    match part.kind, entries[part.entry]:
        case PartKind.REASONING, _:
            return "the model's own earlier reasoning"
        case PartKind.FACT, _:
            return (
                f"the whole {_literal(part.topic or '')} list of its prompt, until that is edited"
            )
        case PartKind.LINE, _:
            return "the name of a conversation"
        case PartKind.PICTURES, Input():
            return "a picture that came with a message"
        case PartKind.PICTURES, ToolResult() as entry:
            return f"a picture in a result of {_literal(tools[entry.call_id])}"
        case _, ToolResult() as entry:
            return f"a result of {_literal(tools[entry.call_id])}"
        case _, Input() as entry:
            return _INPUTS.get(entry.cause, "something that the Host quoted to it")
        case _:
            called = ", ".join(map(_literal, list(dict.fromkeys(tools.values()))[:3]))
            return "a reply of the model's own" + (f", which called {called}" if called else "")


def _literal(name: str) -> str:
    """Whoever chose the name, it stays text in a notice."""
    return f"`{visible(' '.join(clip(name, 60).replace('`', ' ').split()))}`"
