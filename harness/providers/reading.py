"""What a bot's `home` and the Human may read of the conversations on platforms."""

from harness.audiences.records import Access, Audience
from harness.errors import Refusal
from harness.ids import BotId, ChannelId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import HUMAN, AuthorKind
from harness.messaging.sources import SourceEvent
from harness.providers import accounts, authority, delivering, hearing, humans, places
from harness.providers.records import ANY_CONVERSATION, Place
from harness.providers.wire import RemoteFile
from harness.store.transaction import Db


def known_to(db: Db, bot_id: BotId) -> list[ChannelId]:
    """All that its accounts know."""
    return [each for a in accounts.of_bot(db, bot_id) for each in places.ids_of_account(db, a)]


def at_home(db: Db, bot_id: BotId) -> set[ChannelId]:
    """Those that its `home` hears. They are found from the Grants, so guests cost nothing."""
    found: list[Place | None] = []
    for account in accounts.of_bot(db, bot_id):
        named = [*humans.dms(db, account.account_id), *authority.raised_to_home(db, account)]
        if ANY_CONVERSATION in named:
            found += places.of_account(db, account)
        else:
            found += (places.find(db, account, each) for each in named)
    return {p.place_id for p in found if p and hearing.access_of(db, bot_id, p) is Access.HOME}


def require_known(db: Db, bot_id: BotId, place_id: str) -> ChannelId:
    """What a route or another bot has shown it of any other is in that Channel."""
    place = places.get(db, place_id)
    if not any(place.realm in (a.realm, a.account_id) for a in accounts.of_bot(db, bot_id)):
        raise Refusal("not-found", "You have no account in that conversation.")
    return place.place_id


def is_given(db: Db, bot_id: BotId, event: SourceEvent) -> bool:
    """Bots can share a place. Of that, each has only what it was given, and what it said."""
    if not places.is_place(event.channel_id or ""):
        return True
    if event.author_kind is AuthorKind.BOT:
        return event.author_id == bot_id
    stored = places.message_of(db, event.source_event_id)
    return stored is not None and places.may_read(db, Audience(bot_id), stored)


def file_of(db: Db, channel: str, message_id: str, number: int) -> tuple[str, RemoteFile]:
    """For the Human: a message's file, from 1, and an account that can download it."""
    _, event_id = timeline.require(db, channels.get(db, HUMAN, channel).channel_id, message_id)
    external = timeline.external_of(sources.get(db, event_id))
    stored = places.message_of(db, event_id)
    if not (stored and external and 1 <= number <= len(external.files)):
        raise Refusal("not-found", "That message has no such file on a platform.")
    place = places.get(db, stored.place_id)
    for granted in authority.of_place(db, place):
        bot_id = accounts.stored(db, granted.account_id).bot_id
        if bot_id and len(files := delivering.files(db, bot_id, stored)) >= number:
            return granted.account_id, files[number - 1]
    raise Refusal("not-granted", "No account that received this file still has a Grant there.")
