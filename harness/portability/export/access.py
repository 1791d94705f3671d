"""What a bot was allowed to use, as a checklist. It holds no key, and nothing acts on it."""

from pathlib import PurePath

from harness.access import grants
from harness.ids import BotId
from harness.portability.export.records import (
    AccessNotes,
    AccountNote,
    ConversationNote,
    FolderNote,
)
from harness.store.transaction import Db

_SENT_THROUGH = "IN (SELECT {} FROM outbox_intents WHERE bot_id = ?1 AND ?2)"


def gather(db: Db, bot_id: BotId, *, chosen: bool, outbox: bool, named: bool) -> AccessNotes:
    """With `outbox`, also what its messages went through. `named` tells conversations' names."""
    accounts = db.rows(
        f"""SELECT account_id, platform, name FROM provider_accounts
            WHERE (bot_id = ?1 AND ?3) OR account_id {_SENT_THROUGH.format("account_id")}""",
        bot_id,
        outbox,
        chosen,
    )
    conversations = db.all(
        ConversationNote,
        f"""SELECT grant_id, account_id, can_post, revoked_at IS NOT NULL AS revoked,
                   iif(conversation_id = '*', '*', iif(?4, (
                       SELECT substr(places.name, 1, 200) FROM places
                       WHERE places.conversation_id = granted.conversation_id
                       AND places.realm IN (account.realm, account_id)), NULL)) AS name
            FROM conversation_grants AS granted JOIN provider_accounts AS account USING (account_id)
            WHERE (bot_id = ?1 AND ?3 AND revoked_at IS NULL)
            OR grant_id {_SENT_THROUGH.format("grant_id")}""",
        bot_id,
        outbox,
        chosen,
        named,
    )
    # A whole path would tell the Human's user name and how their disk is laid out.
    folders = (
        FolderNote(PurePath(each.path).name[:200], each.orchestrator_writes)
        for each in (grants.active(db, bot_id) if chosen else ())
    )
    return AccessNotes(tuple(AccountNote(*row) for row in accounts), (*conversations,), (*folders,))
