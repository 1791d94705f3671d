"""Where a bot may post unasked."""

from harness.ids import BotId
from harness.providers import accounts, authority
from harness.providers.records import Target
from harness.store.transaction import Db

_LISTED = 100


def of(db: Db, bot_id: BotId) -> list[Target]:
    """Under a wildcard, those are the conversations that the account has heard from."""
    found = []
    for account in accounts.of_bot(db, bot_id):
        for conversation_id, name in authority.open_to_posts(db, account.account_id, _LISTED):
            found.append(Target(f"{account.account_id}/{conversation_id}", account.platform, name))
    return found[:_LISTED]
