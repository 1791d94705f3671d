"""A fork begins as its story's log up to one message, and shares nothing with it afterwards.

It is what the story would be if all later messages were deleted. So the edits and definitions that
came later and would survive that are logged again.
"""

from msgspec import structs

from harness import cursors
from harness.ids import SessionId
from harness.quoting import clip
from harness.roleplay import notes, projection, reading, tally
from harness.roleplay.records import Story, StoryMessage
from harness.sessions import log, ownership
from harness.sessions.events import TurnEnded
from harness.sessions.records import Role
from harness.store.transaction import Db, Tx

_IF_ENDED = "iif(until <= ?3, {}, {})"
_UNTIL = _IF_ENDED.format("until", "NULL")
# Replaying a long log would hold up the host, so the rows that it would give are copied.
_COPIES = (
    f"""INSERT INTO story_messages SELECT ?1, since, {_UNTIL}, {_IF_ENDED.format("hidden", 0)},
        position, message_id, role, tokens, created_at, context_seq, wrote_assets, warnings,
        run_summary, text FROM story_messages WHERE story_id = ?2 AND since <= ?3""",
    f"""INSERT INTO story_steps SELECT ?1, seq, {_UNTIL}, owned, steps, checkpoint
        FROM story_steps WHERE story_id = ?2 AND seq <= ?3""",
    """INSERT INTO story_summaries SELECT ?1, through, seq, text FROM story_summaries
       WHERE story_id = ?2 AND seq <= ?3""",
    """INSERT INTO story_passages SELECT ?1, name, seq FROM story_passages
       WHERE story_id = ?2 AND seq <= ?3""",
)


def fork(tx: Tx, story_id: str, message_id: str, title: str | None) -> Story:
    source = reading.get(tx, story_id)
    last = reading.message(tx, source.story_id, message_id)
    end = _end_of(tx, source.story_id, last)
    new = ownership.create(tx, None, Role.STORY).session_id
    log.copy(tx, source.story_id, new, end)
    for sql in _COPIES:
        tx.run(sql, new, source.story_id, end)
    tx.run(
        """INSERT INTO stories (story_id, created_at, updated_at, message_count)
           SELECT ?1, ?2, ?2, count(*) FROM story_messages WHERE story_id = ?1 AND until IS NULL""",
        *(new, tx.now),
    )
    title = " ".join((title or "").split()) or f"{clip(source.title, 190)} (fork)"
    profile = structs.replace(reading.profile(tx, source.story_id), title=title)
    projection.write(
        *(tx, new, notes.Forked(source.story_id)),
        notes.Configured(profile, source.profile_revision + 1),
        *_carried_over(tx, source.story_id, last.position, end),
    )
    return reading.get(tx, new)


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
        *(story_id, end, position),
    )
    steps = db.column(
        """SELECT steps FROM story_steps WHERE story_id = ? AND seq > ? AND until IS NULL
           AND (NOT owned OR seq < ?) ORDER BY seq""",
        *(story_id, end, following.position if following else cursors.END),
    )
    summaries = db.rows(
        """SELECT through, text FROM story_summaries
           WHERE story_id = ? AND through <= ? AND seq > ? ORDER BY through DESC LIMIT 1""",
        *(story_id, position, end),
    )
    return [
        *(notes.Edited(*row) for row in edits),
        *(notes.Stepped(step) for row in steps for step in tally.decode_steps(row)),
        *(notes.Summarised(*row) for row in summaries),
    ]
