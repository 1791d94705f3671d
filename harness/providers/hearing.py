"""In which audience a bot hears a conversation."""

from harness.audiences import registry as audiences
from harness.audiences.records import Access, Audience
from harness.ids import BotId
from harness.providers import accounts, authority, humans, places
from harness.providers.records import ANY_CONVERSATION, ConversationGrant, Place
from harness.providers.wire import ConversationKind
from harness.sessions import ownership
from harness.sessions.records import Role
from harness.store.transaction import Db, Tx


def access_of(db: Db, bot_id: BotId, place: Place) -> Access | None:
    """None if no Grant covers it. A bot that only overhears it gives no member's rights."""
    if own := authority.find_own(db, bot_id, place):
        return under(db, own, place.conversation_id)
    others = {under(db, each, place.conversation_id) for each in authority.of_place(db, place)}
    return (Access.HOME if others == {Access.HOME} else Access.GUEST) if others else None


def under(db: Db, granted: ConversationGrant, conversation_id: str) -> Access:
    """The Human's choice for this very conversation, else the more of that for `*` and trust."""
    if humans.has_dm(db, granted.account_id, conversation_id):
        return Access.HOME
    if granted.access and granted.conversation_id == conversation_id:
        return granted.access
    wildcard = authority.covering(db, granted.account_id, ANY_CONVERSATION)
    if wildcard and wildcard.access and wildcard.access is not Access.GUEST:
        return wildcard.access
    seen = authority.sighting(db, granted.account_id, conversation_id)
    is_dm = seen is not None and seen.kind is ConversationKind.DM
    trusted = seen and is_dm and accounts.trusts(db, granted.account_id, seen.sender_id)
    return Access.MEMBER if trusted else Access.GUEST


def audience_for(tx: Tx, bot_id: BotId, place: Place) -> Audience | None:
    """A conversation's first message opens its audience."""
    access = access_of(tx, bot_id, place)
    if access is None:
        return None
    if access is Access.HOME:
        return Audience(bot_id)
    if known := audiences.find(tx, bot_id, place.place_id):
        if place.name not in ("", known.name):
            audiences.rename(tx, known.audience, place.name)
        return known.audience
    name = place.name or _sender_name(tx, bot_id, place) or places.title(place)
    audience = audiences.add(tx, bot_id, place.place_id, access, place.platform, name)
    ownership.create(tx, audience, Role.ORCHESTRATOR)
    return audience


def _sender_name(db: Db, bot_id: BotId, place: Place) -> str | None:
    """Some platforms give a DM no name."""
    granted = authority.find_own(db, bot_id, place) if place.kind is ConversationKind.DM else None
    seen = granted and authority.sighting(db, granted.account_id, place.conversation_id)
    return seen.sender_name if seen else None
