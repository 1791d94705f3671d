"""How much may wait for a guest or a member, as when its share is spent. The rest is not stored."""

from harness.attention import inbox
from harness.attention.records import WAKING, AdmissionState
from harness.audiences import allowances
from harness.audiences import registry as audiences
from harness.audiences.records import Access, Audience
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import BotId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.providers import hearing
from harness.providers.places import StoredMessage
from harness.providers.records import ConversationGrant, Place
from harness.providers.wire import Conversation, ConversationKind
from harness.store.transaction import Db, Tx

MAX_MESSAGES = 1000  # Of one.
MAX_CHARACTERS = 2_000_000
TOGETHER = 10  # Once so many times that waits for a bot, only members are still taken in.
MAX_REVISIONS = 20  # Of a message that waits.


def turns_away(
    tx: Tx, bot_id: BotId, granted: ConversationGrant, where: Conversation, place: Place | None
) -> bool:
    """Whether a new message is not to be stored. A webhook is refused, so that it sends again."""
    known = audiences.find(tx, bot_id, place.place_id) if place else None
    is_own = bool(known and _is_over(inbox.backlog(tx, bot_id, known.audience_id), 1))
    if not (is_own or _is_over(inbox.backlog(tx, bot_id, None), TOGETHER)):
        return False
    access = hearing.under(tx, granted, where.conversation_id)
    if access is Access.HOME or (access is Access.MEMBER and not is_own):
        return False
    if where.kind is ConversationKind.FEED:
        raise Refusal("rate-limited", "Too many deliveries are unanswered. Try again later.")
    if not allowances.use(tx, Audience(bot_id), "backlog", 1):
        whose = "one conversation" if is_own else "its guests"
        posting.notify(
            tx,
            bots.dm_id(bot_id),
            Notice("backlog-full"),
            f"{bots.get(tx, bot_id).name} has so many unanswered messages from {whose} that new "
            "ones are not kept. Your own are not affected. See `botharness audience list`.",
            known.via if known and is_own else None,
        )
    return True


def takes_no_edit(db: Db, bot_id: BotId, stored: StoredMessage) -> bool:
    """Each edit is stored too, and takes its predecessor's place among those that wait."""
    sql = "SELECT 1 FROM source_revisions WHERE message_key = ? LIMIT 1 OFFSET ?"
    return bool(db.value(sql, stored.message_key, MAX_REVISIONS - 1)) and any(
        each.state is AdmissionState.PENDING and each.lane in WAKING and not each.audience.is_home
        for each in inbox.among(db, bot_id, [stored.head_id])
    )


def _is_over(waiting: tuple[int, int], times: int) -> bool:
    messages, characters = waiting
    return messages >= times * MAX_MESSAGES or characters >= times * MAX_CHARACTERS
