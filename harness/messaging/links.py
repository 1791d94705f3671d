"""Checks what a message points at, and turns names into ids."""

from collections.abc import Sequence

from msgspec import structs

from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import BotId
from harness.messaging import channels, timeline
from harness.messaging.records import HUMAN, Author, Channel, ChannelKind, Links
from harness.sessions import ownership
from harness.store.transaction import Db, Tx

MAX_BOT_MENTIONS = 20


def resolve(
    db: Db, author: Author, channel: Channel, members: Sequence[BotId], given: Links
) -> Links:
    """In their DM, the Human may point a bot at a colleague, which does not wake that colleague."""
    if given.reply_to is not None:
        timeline.require(db, channel.channel_id, given.reply_to)
    if author != HUMAN and (
        given.mention_all_bots or len(given.mention_bot_ids) > MAX_BOT_MENTIONS
    ):
        raise Refusal("too-large", f"Mention at most {MAX_BOT_MENTIONS} bots in one message.")
    if not set(given.mention_human_ids) <= {HUMAN.id}:
        raise Refusal("not-found", f"The only Human here has the id {HUMAN.id!r}.")
    mentioned = {bots.get(db, name).bot_id: name for name in given.mention_bot_ids}
    if not (author == HUMAN and channel.kind is ChannelKind.DM):
        for bot_id, name in mentioned.items():
            if bot_id not in members:
                raise Refusal(
                    "not-found", f"{name!r} is not in this Channel, so cannot be mentioned."
                )
    referenced = [channels.get(db, author, name) for name in given.reference_channel_ids]
    if any(each.kind is not ChannelKind.GROUP for each in referenced):
        raise Refusal("invalid-params", "Only a group can be referenced.")
    return structs.replace(
        given,
        mention_bot_ids=tuple(mentioned),
        mention_human_ids=given.mention_human_ids[:1],
        reference_channel_ids=tuple(dict.fromkeys(each.channel_id for each in referenced)),
    )


def hand_tools(tx: Tx, bot_id: BotId, links: Links) -> None:
    """A bot that the Human points to other bots or groups will want to reach them."""
    wanted = {
        "channels": set(links.mention_bot_ids) - {bot_id},
        "groups": links.reference_channel_ids,
    }
    ownership.hand_toolsets(tx, Audience(bot_id), *filter(wanted.get, wanted))
