"""What a bot was allowed to use, as a checklist. It holds no key, and nothing acts on it."""

from collections.abc import Iterator
from pathlib import PurePath

from harness.access import grants
from harness.audiences import registry as audiences
from harness.audiences.records import Access
from harness.ids import BotId
from harness.portability.export.records import (
    AccessNotes,
    AccountNote,
    ConversationNote,
    FolderNote,
)
from harness.providers import accounts as providers
from harness.providers import authority, hearing, places
from harness.providers.records import ANY_CONVERSATION, ConversationGrant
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
    conversation_grants = db.all(
        ConversationGrant,
        f"""SELECT granted.* FROM conversation_grants AS granted
            JOIN provider_accounts USING (account_id)
            WHERE (bot_id = ?1 AND ?3 AND revoked_at IS NULL)
            OR grant_id {_SENT_THROUGH.format("grant_id")}""",
        bot_id,
        outbox,
        chosen,
    )
    conversations = [_note(db, each, each.conversation_id, named) for each in conversation_grants]
    if chosen:
        conversations += _trusted(db, bot_id, named)
    # A whole path would tell the Human's user name and how their disk is laid out.
    folders = (
        FolderNote(PurePath(each.path).name[:200], each.orchestrator_writes)
        for each in (grants.active(db, bot_id) if chosen else ())
    )
    return AccessNotes(tuple(AccountNote(*row) for row in accounts), (*conversations,), (*folders,))


def _trusted(db: Db, bot_id: BotId, named: bool) -> Iterator[ConversationNote]:
    """The members that a wildcard for guests covers. Its guests are not named."""
    for visitors in audiences.of_bot(db, bot_id):
        if visitors.access is Access.MEMBER:
            place = places.get(db, visitors.place_id)
            granted = authority.find_own(db, bot_id, place)
            is_wildcard = granted and granted.conversation_id == ANY_CONVERSATION
            if granted and is_wildcard and granted.access in (None, Access.GUEST):
                yield _note(db, granted, place.conversation_id, named)


def _note(
    db: Db, granted: ConversationGrant, conversation_id: str, named: bool
) -> ConversationNote:
    place = places.find(db, providers.stored(db, granted.account_id), conversation_id)
    name = place.name[:200] if place and named else None
    revoked = authority.find(db, granted.grant_id) is None
    return ConversationNote(
        granted.grant_id,
        granted.account_id,
        ANY_CONVERSATION if conversation_id == ANY_CONVERSATION else name,
        granted.can_post,
        revoked,
        None if revoked else hearing.under(db, granted, conversation_id),
    )
