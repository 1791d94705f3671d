"""The message that a reply answers.

What the profile holds already is only pointed at, so that an edit, a recall or a purge of it holds
for the quotation too. Of any other message, the reply keeps the copy that the platform gave.
"""

from msgspec import Struct, structs

from harness.ids import ChannelId
from harness.messaging import sources, timeline
from harness.messaging.records import HUMAN, Answered, Links
from harness.messaging.timeline import Posted
from harness.providers import outbox, places
from harness.providers.records import IntentKind, Place
from harness.providers.wire import MAX_FILES, Incoming, Quoted
from harness.quoting import clip
from harness.store.transaction import Db

MAX_CHARACTERS = 4096  # A whole message, on most platforms.
BRIEF_CHARACTERS = 200

_RECENT = 50  # Messages of a place, among which a thread counts as known.


class _Receipt(Struct):
    intent_id: int
    name: str
    part_count: int


def of(db: Db, place: Place, event: Incoming) -> Answered | None:
    if (quoted := event.answers) is None:
        return None
    brief = event.is_quiet or (quoted.is_root and _has_thread(db, place, event.thread_id))
    if quoted.message_id and (stored := places.message(db, place, quoted.message_id)):
        return Answered(source_event_id=stored.head_id, brief=brief)
    sent, sender = _receipt(db, place, quoted), quoted.sender
    text = clip(quoted.text, BRIEF_CHARACTERS if brief else MAX_CHARACTERS)
    return Answered(
        intent_id=sent.intent_id if sent else None,
        sender_id=sender.sender_id if sender else "",
        sender=sent.name if sent else clip(sender.name, 200) if sender else "",
        is_bot=bool(sent or (sender and sender.is_bot)),
        text="" if sent and sent.part_count == 1 else text,  # Of a long post, only that part.
        files=() if brief else tuple(clip(file.name, 200) for file in quoted.files[:MAX_FILES]),
        brief=brief,
    )


def in_dm(db: Db, dm: ChannelId, posted: Posted) -> tuple[Posted, bool]:
    """The Human's message, as a reply in the bot's DM, and whether it quotes nobody outside it.

    A notice is quoted only as that DM quotes it, which marks what a guest has passed on.
    """
    external = posted.external
    if external is None or (answers := external.answers) is None:
        return posted, True
    reply_to, is_own = None, False
    if answers.source_event_id:
        event = sources.get(db, answers.source_event_id)
        reply_to, is_own = timeline.decode_posted(event.about).message_id, event.author == HUMAN
    elif answers.intent_id and (sent := outbox.find(db, answers.intent_id)):
        reply_to, is_own = sent.message_id, sent.audience.is_home
        if sent.kind is IntentKind.NOTICE:
            posted = structs.replace(posted, external=structs.replace(external, answers=None))
    if reply_to and timeline.locate(db, dm, reply_to):
        posted = structs.replace(posted, links=Links(reply_to=reply_to))
    return posted, is_own


def in_place(db: Db, place: Place, posted: Posted) -> Posted:
    """As a reply in the place's Channel, if that has what it answers."""
    answers, reply_to = posted.external.answers if posted.external else None, None
    if answers and answers.source_event_id:
        reply_to = timeline.decode_posted(sources.get(db, answers.source_event_id).about).message_id
    elif answers and answers.intent_id:
        reply_to = outbox.get(db, answers.intent_id).message_id
    if reply_to and timeline.locate(db, place.place_id, reply_to):
        return structs.replace(posted, links=Links(reply_to=reply_to))
    return posted


def is_a_send(db: Db, place: Place | None, quoted: Quoted | None) -> bool:
    return bool(place and quoted and _receipt(db, place, quoted))


def _receipt(db: Db, place: Place, quoted: Quoted) -> _Receipt | None:
    return db.one(
        _Receipt,
        """SELECT intent_id, name, part_count
           FROM outbox_parts INDEXED BY parts_by_receipt
           CROSS JOIN outbox_intents USING (intent_id)
           CROSS JOIN provider_accounts USING (account_id)
           WHERE external_id = ? AND conversation_id = ? AND ? IN (realm, account_id)""",
        quoted.message_id,
        place.conversation_id,
        place.realm,
    )


def _has_thread(db: Db, place: Place, thread_id: str | None) -> bool:
    """Whether a reply in it has come lately, and brought its root in full."""
    recent = places.latest(db, place, _RECENT)
    return any(each.thread_id == thread_id != each.external_id for each in recent)
