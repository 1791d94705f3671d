"""Stories and their messages, as they stand. No read grows with a story's length."""

from typing import Any

import msgspec

from harness import cursors
from harness.errors import Refusal
from harness.ids import SessionId
from harness.quoting import clip
from harness.roleplay.library import assets
from harness.roleplay.stories import state_projection
from harness.roleplay.stories.profile import StoryProfile
from harness.roleplay.stories.records import Story, StoryChanged, StoryList, StoryMessage, StoryPage
from harness.store.transaction import Argument, Db, as_json

_CHANGES_AT_ONCE = 100

_STORIES = f"SELECT {', '.join(Story.__struct_fields__)} FROM stories"
_USING = "instr(profile -> 'resources', json_quote(?2))"
_MESSAGES = """
    SELECT since, message_id, position, role, text, created_at, since > position,
           role = 'assistant' AND context_seq IS NULL,
           (SELECT steps FROM story_steps WHERE story_id = ?1 AND seq = position),
           warnings, wrote_assets
    FROM story_messages INDEXED BY {index} WHERE story_id = ?1 AND until IS NULL"""
_STANDING = _MESSAGES.format(index="standing_messages")
_BY_ID = _MESSAGES.format(index="story_messages_by_id")
_BY_AGE = _MESSAGES.replace("INDEXED BY {index}", "").replace("AND until", "AND +until")

_decode_profile = msgspec.json.Decoder(StoryProfile).decode


def get(db: Db, story_id: str) -> Story:
    for row in db.rows(f"{_STORIES} WHERE story_id = ?", story_id):
        return _story(row)
    raise Refusal(
        "not-found", f"There is no story {clip(story_id, 80)!r}. See `botharness story list`."
    )


def profile(db: Db, story_id: SessionId) -> StoryProfile:
    return _decode_profile(db.value("SELECT profile FROM stories WHERE story_id = ?", story_id))


def is_writing(db: Db, story_id: SessionId) -> bool:
    return bool(db.value("SELECT status = 'writing' FROM stories WHERE story_id = ?", story_id))


def writing(db: Db) -> list[SessionId]:
    return db.column("SELECT story_id FROM stories WHERE status = 'writing'")


def listed(
    db: Db, deleted: bool, asset_id: str | None, limit: int, cursor: str | None
) -> StoryList:
    """With `asset_id`, those that use it. That may be a card that is gone."""
    query = cursors.digest(("stories", deleted, asset_id))
    using, cards = "?2 IS NULL", []
    if asset_id and assets.revisions(db, [asset_id]):
        asset = assets.summary(db, asset_id)
        using = "card_id = ?2" if asset.kind == "card" else _USING
        cards = assets.cards_with(db, asset) if asset.kind == "book" else []
    elif asset_id is not None:
        using = "card_id = ?2"
    before = cursors.decode(cursor, query, tuple[float, str]) if cursor else (cursors.END, "")
    rows = db.rows(
        f"""{_STORIES} WHERE deleted = ?1 AND (({using})
                OR card_id IN (SELECT value FROM json_each(?6))
                AND coalesce(profile ->> '$.resources.card_books', true))
            AND (updated_at, story_id) < (?3, ?4)
            ORDER BY updated_at DESC, story_id DESC LIMIT ?5""",
        deleted,
        asset_id,
        *before,
        limit + 1,
        as_json(cards),
    )
    stories = list(map(_story, rows))
    return StoryList(*cursors.cut(stories, limit, query, lambda s: (s.updated_at, s.story_id)))


def message(db: Db, story_id: SessionId, message_id: str) -> StoryMessage:
    for found in _messages(db, f"{_BY_ID} AND message_id = ?2", story_id, message_id):
        return found
    raise Refusal("not-found", f"The story has no message {clip(message_id, 80)!r}.")


def newest(
    db: Db, story_id: SessionId, limit: int, before: int = cursors.END
) -> list[StoryMessage]:
    """Newest first."""
    sql = f"{_STANDING} AND position < ?2 ORDER BY position DESC LIMIT ?3"
    return _messages(db, sql, story_id, before, limit)


def following(db: Db, story_id: SessionId, position: int) -> StoryMessage | None:
    sql = f"{_STANDING} AND position > ?2 ORDER BY position LIMIT 1"
    return next(iter(_messages(db, sql, story_id, position)), None)


def reply_after(db: Db, story_id: SessionId, position: int) -> StoryMessage | None:
    sql = f"{_STANDING} AND position >= ?2 AND role = 'assistant' ORDER BY position LIMIT 1"
    return next(iter(_messages(db, sql, story_id, position)), None)


def reply_before(db: Db, story_id: SessionId, position: int) -> StoryMessage | None:
    sql = f"{_STANDING} AND position < ?2 AND role = 'assistant' ORDER BY position DESC LIMIT 1"
    return next(iter(_messages(db, sql, story_id, position)), None)


def has_begun(db: Db, story_id: SessionId) -> bool:
    """Whether anything but an opening stands."""
    return any(not each.opening for each in newest(db, story_id, 1))


def page(db: Db, story: Story, limit: int, cursor: str | None) -> StoryPage:
    query = f"story {story.story_id}"
    before = cursors.decode(cursor, query, cursors.RowId) if cursor else cursors.END
    found = newest(db, story.story_id, limit + 1, before)
    messages, older = cursors.cut(found, limit, query, lambda each: each.position)
    return StoryPage(story, messages[::-1], older)


def changes(db: Db, story_id: SessionId, revision: int) -> StoryChanged | None:
    """What takes a view from `revision` towards the present, or None if it is there."""
    story = get(db, story_id)
    if story.revision <= revision:
        return None
    sql = f"{_BY_AGE} AND since > ?2 ORDER BY since LIMIT ?3"
    rows = db.rows(sql, story_id, revision, _CHANGES_AT_ONCE + 1)
    some, more = cursors.cut(rows, _CHANGES_AT_ONCE, "", lambda _: None)
    removed_from = db.value(
        """SELECT min(position) FROM story_messages INDEXED BY hidden_messages
           WHERE story_id = ?1 AND hidden AND until > ?2 AND position <= ?2""",
        story_id,
        revision,
    )
    reached = some[-1][0] if more else story.revision
    return StoryChanged(story_id, reached, story, removed_from, list(map(_message, some)))


def _messages(db: Db, sql: str, *arguments: Argument) -> list[StoryMessage]:
    return list(map(_message, db.rows(sql, *arguments)))


def _message(row: tuple[Any, ...]) -> StoryMessage:
    _, message_id, position, role, text, at, edited, opening, steps, warnings, wrote = row
    return StoryMessage(
        message_id=message_id,
        position=position,
        role=role,
        text=text,
        created_at=at,
        edited=bool(edited),
        opening=bool(opening),
        steps=state_projection.decode_steps(steps or "[]"),
        warnings=msgspec.json.decode(warnings),
        wrote_assets=bool(wrote),
    )


def _story(row: tuple[Any, ...]) -> Story:
    fields = dict(zip(Story.__struct_fields__, row, strict=True))
    fields["failure"] = msgspec.json.decode(fields["failure"] or "null")
    return msgspec.convert(fields, Story, strict=False)
