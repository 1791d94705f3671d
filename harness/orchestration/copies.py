"""What a bot says in its DM also goes to the chat app in which the Human asked for it."""

from collections.abc import Sequence

from harness.assignments import reports
from harness.attention import inbox
from harness.attention.records import Admission, Cause
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.ids import BotId, ChannelId, MessageId, SourceEventId
from harness.providers import accounts, askers, authority, humans, outbox, places
from harness.providers.records import ConversationGrant
from harness.providers.wire import Route
from harness.store.transaction import Db, Tx

Address = tuple[ConversationGrant, Route]


def send(
    tx: Tx,
    bot_id: BotId,
    cause: Cause,
    channel_id: ChannelId,
    message_id: MessageId,
    text: str,
    file_ids: Sequence[str] = (),
    to: Sequence[Address] | None = None,
) -> None:
    """In the commit that posts the message. By default it goes where the open turn asks.

    What is said on account of a guest or a member goes as a notice, with its mark.
    """
    may_copy = Audience(bot_id, cause.audience_id).is_home and tx.recall(accounts.has_any, bot_id)
    if not (may_copy and channel_id == bots.dm_id(bot_id)):
        return
    if to is None:
        to = addresses(tx, bot_id, inbox.causes(inbox.observed(tx, Audience(bot_id))))
    for granted, route in to:
        for number, file_id in enumerate(list(dict.fromkeys(file_ids)) or [""]):
            words = "" if number else text
            outbox.copy(tx, bot_id, cause, granted, route, message_id, words, file_id or None)


def addresses(db: Db, bot_id: BotId, causes: Sequence[Admission]) -> list[Address]:
    """One for each of the Human's DMs that waits. An Assignment's question goes to them all."""
    found: dict[str, Address] = {}
    if any(reports.is_for_the_human(db, each) for each in causes):
        for account in accounts.of_bot(db, bot_id):
            for linked in humans.of_account(db, account.account_id):
                dm = linked.conversation_id
                if dm and (granted := authority.covering(db, account.account_id, dm)):
                    found[granted.grant_id] = granted, Route(dm)
    for asked in sorted(filter(None, askers.behind(db, causes))):
        if address := address_of(db, bot_id, asked):
            found[address[0].grant_id] = address
    return list(found.values())


def address_of(db: Db, bot_id: BotId, source_event_id: SourceEventId) -> Address | None:
    """None unless the message is in a DM that is the Human's own."""
    if stored := places.message_of(db, source_event_id):
        place = places.get(db, stored.place_id)
        granted = authority.find_own(db, bot_id, place)
        if granted and humans.has_dm(db, granted.account_id, place.conversation_id):
            return granted, stored.route(place)
    return None
