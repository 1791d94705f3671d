"""From an adapter's event to a Source Event. Taking the same event again changes nothing."""

from msgspec import structs

from harness.access import cards
from harness.attachments import catalog
from harness.attachments.records import Attachment
from harness.attention.records import Origin
from harness.bots import registry as bots
from harness.ids import MessageId, mint
from harness.messaging import posting, sources
from harness.messaging.records import HUMAN, Author, AuthorKind, External, Revision
from harness.messaging.sources import Initiator, SourceEvent
from harness.messaging.timeline import Posted
from harness.providers import (
    accounts,
    answered,
    authority,
    backlog,
    collecting,
    delivering,
    dispatch,
    humans,
    moving,
    places,
    revising,
)
from harness.providers.records import Account, Collect, ConversationGrant, Place, Standing
from harness.providers.wire import ConversationKind, Incoming, Moved, Recall
from harness.quoting import clip
from harness.store.transaction import Tx, as_json

# Another bot's message this soon after a send of ours is taken for an answer to it.
_CHAIN_SECONDS = 600

_Held = tuple[Attachment, ...]  # Files that came with a message, and not to be fetched later.


def accept(
    tx: Tx, account: Account, event: Incoming | Recall | Moved, ahead: float = 0, held: _Held = ()
) -> bool:
    """Returns whether it was a message for a bot. The platform's clock is `ahead` of the host's."""
    account_id = account.account_id
    if isinstance(event, Moved):
        moving.follow(tx, account, event)
        return False
    if account.bot_id is None or account.paused:
        return False
    event = moving.current(tx, account, event)
    if isinstance(event, Recall):
        if authority.covering(tx, account_id, event.conversation_id):
            revising.recall(tx, account, event)
    elif event.sender.sender_id == account.user_id:
        dispatch.recognise(tx, account_id, event)
    elif granted := authority.covering(tx, account_id, event.conversation.conversation_id):
        return _take(tx, account, granted, event, event.sent_at - ahead, held)
    elif delivering.addresses(event):
        authority.sight(tx, account, event, Standing.REQUESTED)
    return False


def refresh(tx: Tx, account_id: str, *fetched: Incoming | Recall) -> None:
    """Bring known messages up to date with what the platform has just said they are."""
    account = accounts.stored(tx, account_id)
    for event in fetched:
        if isinstance(event, Recall):
            revising.recall(tx, account, event)
        elif (place := places.find(tx, account, event.conversation.conversation_id)) and (
            stored := places.message(tx, place, event.message_id)
        ):
            revising.edit(tx, account, place, stored, event, is_current=True)


def fell_into_pause(
    now: float, account: Account, granted: ConversationGrant, sent_at: float
) -> bool:
    resumed_at = accounts.latest_past(now, account.accept_after, granted.accept_after)
    return granted.paused or sent_at < resumed_at


def _take(
    tx: Tx,
    account: Account,
    granted: ConversationGrant,
    event: Incoming,
    sent_at: float,
    held: _Held,
) -> bool:
    """`sent_at` is by the host's clock."""
    assert account.bot_id
    where = event.conversation
    place = places.find(tx, account, where.conversation_id)
    stored = places.message(tx, place, event.message_id) if place else None
    if place and stored:
        if backlog.takes_no_edit(tx, account.bot_id, stored):
            return False
        stored = revising.edit(tx, account, place, stored, event, is_current=False)
        if stored.revision is Revision.RECALLED:
            return False
    if fell_into_pause(tx.now, account, granted, sent_at):
        return False
    if event.version and sent_at < granted.granted_at - 1 and stored is None:
        revising.pass_over(tx, account, event)  # An edit to what was said before the Grant.
        return False
    is_chatter = where.kind is ConversationKind.GROUP and not delivering.addresses(event)
    if is_chatter and event.is_quiet:  # A bot hears the reactions to its own posts.
        is_chatter = not answered.is_a_send(tx, place, event.answers)
    if is_chatter and Collect.MENTIONS is collecting.effective(
        tx, account.bot_id, granted, account.platform, place, event.thread_id
    ):
        if stored is None:
            revising.pass_over(tx, account, event)
        return False
    if stored is None and revising.is_outdated(tx, account, event):
        return False
    if stored is None and backlog.turns_away(tx, account.bot_id, granted, where, place):
        return False
    if place is None or where.name not in ("", place.name):
        place = places.enter(tx, account, where)
    # The first sender counts as a DM's owner, and a notice's may be the platform itself.
    if not (event.is_notice and where.kind is ConversationKind.DM):
        authority.sight(tx, account, event, Standing.HEARD)
    if stored is None and humans.has_written(tx, account.account_id, event):
        stored = _record(tx, account, place, event, by_human=True)
        delivering.deliver_in_dm(tx, account.bot_id, granted, place, stored, event)
        return True
    initiator = _initiator(tx, place, event)
    stored = stored or _record(tx, account, place, event, held)
    delivering.deliver(tx, account.bot_id, granted, place, stored, event, initiator)
    return True


def _record(
    tx: Tx,
    account: Account,
    place: Place,
    event: Incoming,
    held: _Held = (),
    *,
    by_human: bool = False,
) -> places.StoredMessage:
    """Where the Human passes on the words of others, the message stays outside text."""
    sender = event.sender
    external = External(
        platform=account.platform,
        conversation=place.name,
        sender=clip(sender.name, 200),
        is_bot=sender.is_bot,
        trusted=accounts.trusts(tx, account.account_id, sender.sender_id),
        files=revising.file_names(event),
        answers=answered.of(tx, place, event),
        forwarded=event.forwarded,
    )
    author = Author(AuthorKind.BRIDGED, f"{account.platform}:{sender.sender_id}")
    posted = Posted(MessageId(mint("msg")), external=external, attachments=held)
    if by_human and account.bot_id:
        posted, is_own = answered.in_dm(tx, bots.dm_id(account.bot_id), posted)
        if is_own and not event.forwarded:
            links = posted.links
            if not event.is_quiet:  # A reaction answers no question.
                links = cards.replied_to(tx, bots.dm_id(account.bot_id), links)
            author, posted = HUMAN, structs.replace(posted, links=links)
    else:
        posted = answered.in_place(tx, place, posted)
    text = revising.text_of(event)
    event_id = sources.record(tx, author, posted, text)
    catalog.attach(tx, held, place.place_id, event_id)
    if not by_human:  # Their own chat is the bot's DM.
        posting.place_existing(
            tx,
            place.place_id,
            SourceEvent(event_id, None, author.kind, author.id, tx.now, as_json(posted), text),
        )
    (stored,) = tx.all(
        places.StoredMessage,
        """INSERT INTO external_messages
               (message_key, place_id, external_id, thread_id, sent_at, head_id, version,
                revised_by, revision)
           VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL) RETURNING *""",
        place.place_id,
        event.message_id,
        event.thread_id,
        event.sent_at,
        event_id,
        event.version,
        account.account_id,
    )
    tx.insert("source_revisions", source_event_id=event_id, message_key=stored.message_key)
    return stored


def _initiator(tx: Tx, place: Place, event: Incoming) -> Initiator:
    if not event.sender.is_bot or place.kind is ConversationKind.FEED:
        return Initiator(Origin.PERSON)
    if tx.now - place.chain_at < _CHAIN_SECONDS:
        return Initiator(Origin.BOT, place.chain_root_id, place.chain_hop + 1)
    return Initiator(Origin.BOT, None, 1)
