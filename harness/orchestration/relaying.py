"""What a guest's or a member's Session may say in the Human's Channels. It is always marked."""

from collections.abc import Sequence

from msgspec import Struct

from harness.attention import inbox
from harness.attention.records import Cause
from harness.audiences import allowances
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import ChannelId, name_key
from harness.messaging import channels, posting, sources
from harness.providers import authority, places
from harness.settings import values as settings
from harness.store.transaction import Db, Tx

# Messages to the Human that nobody there waits for: of one audience, and of all of a bot's.
AN_HOUR = 10
AN_HOUR_OF_ALL = 60


class Relayed(Struct, frozen=True):
    """Not the message's revision, which would tell how much else is said there."""

    sent: bool = True


def target(db: Db, audience: Audience, named: str | None) -> ChannelId | None:
    """The bot's DM, or a Channel that shows the conversation. None for the conversation itself."""
    bot = bots.get(db, audience.bot_id)
    place = places.get(db, audiences.get(db, audience.audience_id).place_id)
    heard_in = {each.channel_id for each in inbox.causes(inbox.observed(db, audience))}
    named = named or (heard_in.pop() if len(heard_in) == 1 else place.place_id)
    if named == place.place_id:
        return None
    if name_key(named) in (bot.dm_channel_id, bot.bot_id, name_key(bot.name)):
        return bot.dm_channel_id
    routes = (
        c for each in authority.of_place(db, place) for c in authority.routes(db, each.grant_id)
    )
    if named in {*routes, *(each.channel_id for each in inbox.observed(db, audience))}:
        return ChannelId(named)
    raise Refusal(
        "not-found", "From here you can only answer this conversation, or call tell_owner."
    )


def send(
    tx: Tx,
    audience: Audience,
    cause: Cause,
    channel_id: ChannelId,
    text: str,
    file_ids: Sequence[str],
) -> Relayed:
    bot_id = audience.bot_id
    if channel_id == bots.dm_id(bot_id) != cause.channel_id:
        wait = allowances.use(tx, audience, "message", AN_HOUR) or allowances.use(
            tx, Audience(bot_id), "messages", AN_HOUR_OF_ALL
        )
    else:  # The Human has chosen to see this conversation there.
        wait = allowances.use(tx, audience, "routed", settings.current(tx).guest_turns)
    if wait:
        raise Refusal(
            "rate-limited", "The Human has had too many messages for now. This was not sent."
        )
    author, initiator = channels.as_author(bot_id), sources.by_bot(cause)
    posting.send(tx, author, initiator, channel_id, text, file_ids=file_ids)
    return Relayed()
