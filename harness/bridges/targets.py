"""Where a bot may post unasked."""

from harness.bridges import accounts, authority
from harness.bridges.records import ANY_CONVERSATION, Target
from harness.ids import BotId
from harness.store.transaction import Db

_LISTED = 100


def of(db: Db, bot_id: BotId) -> list[Target]:
    """Under a wildcard, those are the conversations that the account has heard from."""
    found = []
    for account in (each for each in accounts.every(db) if each.bot_id == bot_id):
        account_id = account.account_id
        names = {each.conversation_id: "" for each in authority.of_account(db, account_id)}
        names |= {each.conversation_id: each.name for each in authority.sightings(db, account_id)}
        for conversation_id, name in names.items():
            granted = authority.covering(db, account_id, conversation_id)
            if granted and granted.can_post and conversation_id != ANY_CONVERSATION:
                found.append(Target(f"{account_id}/{conversation_id}", account.platform, name))
    return found[:_LISTED]
