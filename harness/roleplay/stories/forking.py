"""A fork begins as its story's log up to one message, and shares nothing with it afterwards.

It is what the story would be if all later messages were deleted. So the edits and definitions that
came later and would survive that are logged again.

The copying takes many small commands, so that it holds nobody up. The fork is no story until
`finish`; whatever is unfinished is discarded at a start, and abandoned by a purge.
"""

from typing import NamedTuple

from msgspec import structs

from harness import cursors
from harness.errors import Refusal
from harness.ids import SessionId
from harness.quoting import clip
from harness.roleplay.stories import notes, projection, reading, state_projection
from harness.roleplay.stories.records import Story, StoryMessage
from harness.sessions import log, ownership
from harness.sessions.events import TurnEnded
from harness.sessions.records import Role
from harness.store.transaction import Db, Tx, as_json

EVENTS_AT_ONCE = 250

_UNTIL = "iif(until <= ?5, until, NULL)"
# Replaying the log would take much longer, so the rows that it would give are copied.
_COPIES = (
    f"""INSERT INTO story_messages
            (story_id, since, until, hidden, position, message_id, role, tokens, created_at,
             context_seq, wrote_assets, warnings, run_summary, text)
        SELECT ?1, since, {_UNTIL}, hidden AND until <= ?5, position,
        message_id, role, tokens, created_at, context_seq, wrote_assets, warnings, run_summary, text
        FROM story_messages WHERE story_id = ?2 AND since BETWEEN ?3 AND ?4""",
    f"""INSERT INTO story_steps (story_id, seq, until, owned, steps, checkpoint)
        SELECT ?1, seq, {_UNTIL}, owned, steps, checkpoint
        FROM story_steps WHERE story_id = ?2 AND seq BETWEEN ?3 AND ?4""",
    """INSERT INTO story_passages (story_id, name, seq)
       SELECT ?1, name, seq FROM story_passages
       WHERE story_id = ?2 AND seq BETWEEN ?3 AND min(?4, ?5)""",
    """INSERT INTO story_assets (story_id, asset_id, seq)
       SELECT ?1, asset_id, seq FROM story_assets
       WHERE story_id = ?2 AND seq BETWEEN ?3 AND min(?4, ?5)""",
)


class Fork(NamedTuple):
    source_id: SessionId
    message_id: str
    end: int  # The last event to copy.
    story_id: SessionId


def begin(tx: Tx, story_id: str, message_id: str) -> Fork:
    source_id = reading.get(tx, story_id).story_id
    end = _end_of(tx, source_id, reading.message(tx, source_id, message_id))
    return Fork(source_id, message_id, end, ownership.create(tx, None, Role.STORY).session_id)


def copy(tx: Tx, fork: Fork, first: int) -> None:
    _require_alive(tx, fork)
    last = min(first + EVENTS_AT_ONCE - 1, fork.end)
    log.copy(tx, fork.source_id, fork.story_id, first, last)
    for sql in _COPIES:
        tx.run(sql, fork.story_id, fork.source_id, first, last, fork.end)


def discard_unfinished(tx: Tx) -> None:
    for story_id in _unfinished(tx):
        projection.erase(tx, story_id)


def abandon_unfinished(tx: Tx) -> None:
    """None of them can go on, so they can be erased in steps."""
    for story_id in _unfinished(tx):
        ownership.request_cancel(tx, story_id)


def abandoned(db: Db) -> list[SessionId]:
    return [each for each in _unfinished(db) if ownership.cancel_requested(db, each)]


def _unfinished(db: Db) -> list[SessionId]:
    """The logs that are no story."""
    return db.column(
        """SELECT value FROM json_each(?)
           WHERE NOT EXISTS (SELECT 1 FROM stories WHERE story_id = value)""",
        as_json(ownership.unowned(db, Role.STORY)),
    )


def finish(tx: Tx, fork: Fork, title: str | None) -> Story:
    _require_alive(tx, fork)
    source, new, end = reading.get(tx, fork.source_id), fork.story_id, fork.end
    last = reading.message(tx, source.story_id, fork.message_id)
    tx.run(
        """INSERT INTO story_summaries (story_id, through, seq, text)
           SELECT ?, through, seq, text FROM story_summaries
           WHERE story_id = ? AND seq <= ?""",
        new,
        source.story_id,
        end,
    )
    tx.run(
        """INSERT INTO stories (story_id, created_at, updated_at, message_count)
           SELECT ?1, ?2, ?2, count(*) FROM story_messages WHERE story_id = ?1 AND until IS NULL""",
        new,
        tx.now,
    )
    title = " ".join((title or "").split()) or f"{clip(source.title, 190)} (fork)"
    profile = structs.replace(reading.profile(tx, source.story_id), title=title)
    projection.write(
        tx,
        new,
        notes.Forked(source.story_id),
        notes.Configured(profile, source.profile_revision + 1),
        *_carried_over(tx, source.story_id, last.position, end),
    )
    return reading.get(tx, new)


def _require_alive(db: Db, fork: Fork) -> None:
    if not ownership.exists(db, fork.story_id) or ownership.cancel_requested(db, fork.story_id):
        raise Refusal("conflict", "A purge or a restart came between. Fork the story again.")


def _end_of(db: Db, story_id: SessionId, message: StoryMessage) -> int:
    if message.role == "user" or message.opening:
        return message.position
    after = log.after(db, story_id, message.position, 2).events
    return next(logged.seq for logged in after if isinstance(logged.event, TurnEnded))


def _carried_over(db: Db, story_id: SessionId, position: int, end: int) -> list[notes.Note]:
    following = reading.following(db, story_id, position)
    edits = db.rows(
        """SELECT message_id, text FROM story_messages
           WHERE story_id = ? AND since > ? AND position <= ? AND until IS NULL ORDER BY since""",
        story_id,
        end,
        position,
    )
    steps = db.column(
        """SELECT steps FROM story_steps WHERE story_id = ? AND seq > ? AND until IS NULL
           AND (NOT owned OR seq < ?) ORDER BY seq""",
        story_id,
        end,
        following.position if following else cursors.END,
    )
    summaries = db.rows(
        """SELECT through, text FROM story_summaries
           WHERE story_id = ? AND through <= ? AND seq > ? ORDER BY through DESC LIMIT 1""",
        story_id,
        position,
        end,
    )
    return [
        *(notes.Edited(*row) for row in edits),
        *(notes.Stepped(step) for row in steps for step in state_projection.decode_steps(row)),
        *(notes.Summarised(*row) for row in summaries),
    ]
