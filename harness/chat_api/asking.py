"""From a request to a message, once. Clients send their whole history, and send it again.

A request is a retry of an earlier one that has the same Idempotency-Key. Without a key, it is a
retry of the last one with the same messages, if any of these holds:

    the bot has not finished with that one      however long ago it came
    no response has carried its answer          for an hour
    the client says that it is retrying         for an hour
    nothing else has been asked since           for a while after its answer

That while is a minute if the request has a history, which would have grown. Without one, "yes" and
"yes" again look alike, so it is less than a person takes to read the answer and reply.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from harness.access import cards
from harness.attachments.records import Attachment, require_count
from harness.attention import inbox, moves
from harness.attention.records import AdmissionState
from harness.attention.states import SETTLED
from harness.audiences import registry as audiences
from harness.audiences.records import Access, Audience
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.chat_api.records import Answer, ApiToken, Asked
from harness.errors import Refusal, require_at_most, require_text
from harness.ids import ChannelId, mint
from harness.messaging import posting, sources, timeline
from harness.messaging.records import HUMAN, MAX_MESSAGE_CHARACTERS, Links
from harness.orchestration import shares
from harness.providers import accounts, hearing, intake, places
from harness.providers.wire import Conversation, ConversationKind, Incoming, Sender
from harness.store.transaction import Db, Tx, as_json

MAX_USERS = 1000  # Of one token, since its client makes them up.
REPEAT_SECONDS = 60
READING_SECONDS = 10
REPLYING_SECONDS = 2  # To a question.
RETRY_SECONDS = 3600
KEPT_SECONDS = 30 * 86_400

_SELECT = f"SELECT {', '.join(Asked.__struct_fields__)} FROM api_requests"
_NEWEST = "ORDER BY asked_id DESC LIMIT"


class Asker(NamedTuple):
    bot: Bot
    token: ApiToken | None  # None for the Human.
    user: str = ""  # Each user of a token has a conversation of their own.

    @property
    def conversation(self) -> Conversation:
        """Its id outlasts a purge, so it does not hold the user's name."""
        assert self.token
        name = f"{self.token.name}: {self.user}" if self.user else self.token.name
        digest = hashlib.sha256(f"{self.token.token_id}/{self.user}".encode()).hexdigest()
        return Conversation(digest[:32], ConversationKind.DM, name)


class Marks(NamedTuple):
    """What a request is known by. No other asker's has the same."""

    digests: Sequence[str]  # Of the history up to each of the user's messages at its end.
    key: str | None
    says_retry: bool
    has_history: bool
    came_at: float
    host_started_at: float


def repeated(db: Db, marks: Marks) -> Asked | None:
    """The request that this one is a retry of."""
    if marks.key:
        earlier = db.one(Asked, f"{_SELECT} WHERE request_key = ?", marks.key)
        if earlier and earlier.digest != marks.digests[-1]:
            raise Refusal("conflict", "That Idempotency-Key was used for other messages.")
        return earlier
    if (earlier := _last_with(db, marks.digests[-1])) is None:
        return None
    if earlier.answered_at is None:
        own = inbox.among(db, earlier.bot_id, [earlier.asked_id])
        is_open = any(each.state not in SETTLED for each in own)
        return earlier if is_open or marks.came_at - earlier.asked_at < RETRY_SECONDS else None
    since = marks.came_at - earlier.answered_at
    if abs(since) >= RETRY_SECONDS:  # The clock may have been put back.
        return None
    if marks.says_retry or since < 0:
        return earlier
    # A host that was killed cannot know whether its response left.
    if marks.has_history or earlier.answered_at < marks.host_started_at:
        seconds = REPEAT_SECONDS
    else:
        seconds = REPLYING_SECONDS if (answer_of(earlier) or Answer()).asks else READING_SECONDS
    is_last = [earlier] == latest(db, earlier.channel_id, 1)
    return earlier if is_last and since < seconds else None


def count_known(db: Db, marks: Marks) -> int:
    """How many of the user's last messages were taken before, and got no answer in between."""
    for count in reversed(range(1, len(marks.digests))):
        if _last_with(db, marks.digests[count - 1]):
            return count
    return 0


def ask(tx: Tx, asker: Asker, marks: Marks, text: str, files: Sequence[Attachment]) -> Asked:
    """Store the message. A retry stores none, but has a failed turn tried again."""
    if earlier := repeated(tx, marks):
        own = inbox.among(tx, earlier.bot_id, [earlier.asked_id])
        moves.retry(tx, [each for each in own if each.state is AdmissionState.RETRYABLE])
        return earlier
    require_message(text, len(files))
    audience, channel_id = admit(tx, asker)
    if asker.token:
        _deliver(tx, asker, text, files)
    else:
        _send_as_human(tx, channel_id, text, files)
    revision = timeline.head(tx, channel_id)
    (asked_id,) = timeline.event_ids(tx, channel_id, revision, revision)
    tx.run(
        """DELETE FROM api_requests WHERE asked_at < ?
           AND asked_id = (SELECT min(asked_id) FROM api_requests)""",
        tx.now - KEPT_SECONDS,
    )
    (asked,) = tx.all(
        Asked,
        f"""INSERT INTO api_requests
                (asked_id, bot_id, audience_id, channel_id, revision, digest, request_key, asked_at)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING {", ".join(Asked.__struct_fields__)}""",
        asked_id,
        *audience,
        channel_id,
        revision,
        marks.digests[-1],
        marks.key,
        tx.now,
    )
    return asked


def require_message(text: str, files: int) -> None:
    require_count(files)
    (require_at_most if files else require_text)(MAX_MESSAGE_CHARACTERS, text, "The message")


def admit(tx: Tx, asker: Asker) -> tuple[Audience, ChannelId]:
    """Who hears the asker, and where. Refuses if no answer could come now."""
    bot = bots.get(tx, asker.bot.bot_id)
    if bot.paused:
        raise paused(bot, to_human=asker.token is None)
    if asker.token is None:
        return Audience(bot.bot_id), bot.dm_channel_id
    account, where = accounts.stored(tx, asker.token.token_id), asker.conversation
    place = places.find(tx, account, where.conversation_id) or places.enter(tx, account, where)
    if asker.token.access is not Access.HOME and not audiences.find(tx, bot.bot_id, place.place_id):
        _require_room_for_a_user(tx, account.account_id)
    if (audience := hearing.audience_for(tx, bot.bot_id, place)) is None:
        raise revoked()
    if shares.why_spent(tx, bot, audience, tx.now):
        raise spent()
    return audience, place.place_id


def paused(bot: Bot, *, to_human: bool) -> Refusal:
    why = f", because {bot.paused.reason}" if to_human and bot.paused else ""
    return Refusal("bot-paused", f"{bot.name} is paused{why}.")


def revoked() -> Refusal:
    return Refusal("unauthorized", "That token has been revoked.")


def spent() -> Refusal:
    return Refusal("share-spent", "Today's share of the bot's tokens is spent. Ask tomorrow.")


def note_answered(tx: Tx, asked: Asked, answer: Answer | None) -> None:
    """With no `answer`, the client was told that none will come."""
    tx.run(
        """UPDATE api_requests SET answered_at = ?, answer = ?
           WHERE asked_id = ? AND answered_at IS NULL""",
        tx.now,
        as_json(answer) if answer else None,
        asked.asked_id,
    )


def answer_of(asked: Asked) -> Answer | None:
    return msgspec.json.decode(asked.answer, type=Answer) if asked.answer else None


def latest(db: Db, channel_id: ChannelId, limit: int) -> list[Asked]:
    return db.all(Asked, f"{_SELECT} WHERE channel_id = ? {_NEWEST} ?", channel_id, limit)


def _require_room_for_a_user(db: Db, token_id: str) -> None:
    sql = """SELECT count(*) FROM places CROSS JOIN audiences USING (place_id)
             WHERE realm = ? AND closed_at IS NULL"""
    if db.value(sql, token_id) >= MAX_USERS:
        raise Refusal(
            "share-spent",
            f"This token has {MAX_USERS:,} users, and takes no new one. Ask the bot's owner to "
            "forget some, or for another token.",
        )


def _last_with(db: Db, digest: str) -> Asked | None:
    return db.one(Asked, f"{_SELECT} WHERE digest = ? {_NEWEST} 1", digest)


def _send_as_human(tx: Tx, dm: ChannelId, text: str, files: Sequence[Attachment]) -> None:
    """If the last response ended in a question that is still open, this answers it."""
    links = Links()
    for answer in filter(None, map(answer_of, latest(tx, dm, 1))):
        located = answer.question and timeline.locate(tx, dm, answer.question)
        if located and any(card.card_id == located[1] for card in cards.open_cards(tx)):
            links = cards.replied_to(tx, dm, Links(reply_to=answer.question))
    file_ids = [each.file_id for each in files]
    posting.send(tx, HUMAN, sources.BY_HUMAN, dm, text, links, file_ids=file_ids)


def _deliver(tx: Tx, asker: Asker, text: str, files: Sequence[Attachment]) -> None:
    assert asker.token
    message = Incoming(
        conversation=asker.conversation,
        message_id=mint("req"),
        sender=Sender(asker.conversation.conversation_id, asker.user or asker.token.name),
        text=text,
        sent_at=tx.now,
    )
    if not intake.accept(tx, accounts.stored(tx, asker.token.token_id), message, held=tuple(files)):
        raise Refusal("rate-limited", "Too many messages are unanswered. Try again later.")
