"""The Human's own identities on platforms, and the DM that each has with an account's bot."""

from harness.bots import registry as bots
from harness.errors import Refusal, require_at_most, require_text
from harness.ids import BotId
from harness.messaging import timeline
from harness.providers.accounts import BridgesChanged
from harness.providers.records import ANY_CONVERSATION, Account, LinkedIdentity
from harness.providers.wire import ConversationKind, Incoming
from harness.quoting import clip
from harness.store.transaction import Db, Tx

_SELECT = "SELECT account_id, sender_id, name, conversation_id FROM linked_identities"


def add(tx: Tx, account: Account, sender_id: str, name: str) -> LinkedIdentity:
    sender_id = _bare(account, sender_id)
    require_text(200, sender_id, "The sender's id")
    require_at_most(200, name, "The sender's name")
    if sender_id in (ANY_CONVERSATION, account.user_id):
        raise Refusal("invalid-params", "Give your own id on that platform.")
    tx.run(
        """INSERT INTO linked_identities
               (account_id, sender_id, name, conversation_id, told_through)
           VALUES (?1, ?2, ?3, NULL, 0) ON CONFLICT DO UPDATE SET name = iif(?3 = '', name, ?3)""",
        account.account_id,
        sender_id,
        name,
    )
    tx.publish(BridgesChanged())
    return get(tx, account, sender_id)


def remove(tx: Tx, linked: LinkedIdentity) -> None:
    sql = "DELETE FROM linked_identities WHERE account_id = ? AND sender_id = ?"
    tx.run(sql, linked.account_id, linked.sender_id)
    tx.publish(BridgesChanged())


def set_dm(tx: Tx, bot_id: BotId, linked: LinkedIdentity, conversation_id: str, name: str) -> None:
    """What the Host said before now is not passed on there."""
    tx.run(
        """UPDATE linked_identities SET conversation_id = ?, name = ?, told_through = ?
           WHERE account_id = ? AND sender_id = ?""",
        conversation_id,
        linked.name or clip(name, 200),
        timeline.head(tx, bots.dm_id(bot_id)),
        linked.account_id,
        linked.sender_id,
    )
    tx.publish(BridgesChanged())


def find(db: Db, account_id: str, sender_id: str) -> LinkedIdentity | None:
    return next((e for e in db.recall(of_account, account_id) if e.sender_id == sender_id), None)


def get(db: Db, account: Account, sender_id: str) -> LinkedIdentity:
    if linked := find(db, account.account_id, _bare(account, sender_id)):
        return linked
    raise Refusal("not-found", "That sender is not linked. See `botharness provider show`.")


def of_account(db: Db, account_id: str) -> list[LinkedIdentity]:
    return db.all(LinkedIdentity, f"{_SELECT} WHERE account_id = ?", account_id)


def dms(db: Db, account_id: str) -> list[str]:
    linked = db.recall(of_account, account_id)
    return [each.conversation_id for each in linked if each.conversation_id is not None]


def has_dm(db: Db, account_id: str, conversation_id: str) -> bool:
    """Whether that conversation is the Human's own."""
    return conversation_id in dms(db, account_id)


def has_written(db: Db, account_id: str, event: Incoming) -> bool:
    """Whether it is from the Human, in their own DM."""
    where = event.conversation
    linked = where.kind is ConversationKind.DM and find(db, account_id, event.sender.sender_id)
    return bool(linked and linked.conversation_id == where.conversation_id and not event.is_notice)


def told_through(db: Db, linked: LinkedIdentity) -> int:
    sql = "SELECT told_through FROM linked_identities WHERE account_id = ? AND sender_id = ?"
    revision: int = db.value(sql, linked.account_id, linked.sender_id)
    return revision


def note_told(tx: Tx, linked: LinkedIdentity, revision: int) -> None:
    sql = "UPDATE linked_identities SET told_through = ? WHERE account_id = ? AND sender_id = ?"
    tx.run(sql, revision, linked.account_id, linked.sender_id)


def _bare(account: Account, sender_id: str) -> str:
    """A message's author has the platform before its id."""
    return sender_id.strip().removeprefix(f"{account.platform}:")
