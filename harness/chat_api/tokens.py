"""Tokens that open the chat API to one bot, and nothing else. Only their hashes are stored."""

import hashlib
import secrets

from msgspec import structs

from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.chat_api.records import ApiToken, NewApiToken
from harness.errors import Refusal, require_name
from harness.ids import BotId, name_key
from harness.orchestration import access_changes
from harness.providers import accounts, authority
from harness.providers.accounts import BridgesChanged
from harness.providers.records import ANY_CONVERSATION
from harness.quoting import clip
from harness.store.transaction import Db, Tx

PREFIX = "bh-api-"
MAX_OF_A_BOT = 50

_SELECT = """SELECT account_id AS token_id, bot_id, name, access, created_at,
                    digest NOT NULL AS works
             FROM api_tokens JOIN provider_accounts USING (account_id)
             JOIN conversation_grants INDEXED BY live_conversation_grants USING (account_id)
             WHERE revoked_at IS NULL AND conversation_id = '*'"""


def create(tx: Tx, bot_id: BotId, name: str, access: Access) -> NewApiToken:
    require_name(name, "The token's name")
    bots.require_open(tx, bot_id)
    others = of_bot(tx, bot_id)
    if name_key(name) in (name_key(each.name) for each in others):
        raise Refusal("conflict", f"That bot has a token named {name}. Renew it, or pick another.")
    if len(others) >= MAX_OF_A_BOT:
        raise Refusal("too-large", f"A bot can have {MAX_OF_A_BOT} tokens. Revoke one.")
    account = accounts.add_for_api(tx, bot_id, name)
    authority.set_access(tx, authority.grant(tx, account, ANY_CONVERSATION), access)
    tx.insert("api_tokens", account_id=account.account_id, created_at=tx.now)
    return renew(tx, get(tx, bot_id, account.account_id))


def renew(tx: Tx, token: ApiToken) -> NewApiToken:
    """The old value stops working. Its conversations go on."""
    value = PREFIX + secrets.token_urlsafe(32)
    tx.run("UPDATE api_tokens SET digest = ? WHERE account_id = ?", _digest(value), token.token_id)
    tx.publish(BridgesChanged())
    return NewApiToken(**structs.asdict(structs.replace(token, works=True)), token=value)


def revoke(tx: Tx, token: ApiToken) -> None:
    """Its audiences close, as when any Grant ends."""
    account = accounts.stored(tx, token.token_id)
    tx.run("DELETE FROM api_tokens WHERE account_id = ?", token.token_id)
    accounts.bind(tx, account, None)
    access_changes.follow(tx, account)


def opened_by(db: Db, value: str) -> ApiToken | None:
    return db.one(ApiToken, f"{_SELECT} AND digest = ?", _digest(value))


def of_bot(db: Db, bot_id: BotId) -> list[ApiToken]:
    """Oldest first."""
    found = db.all(ApiToken, f"{_SELECT} AND bot_id = ?", bot_id)
    return sorted(found, key=lambda each: each.created_at)


def get(db: Db, bot_id: BotId, id_or_name: str) -> ApiToken:
    for each in of_bot(db, bot_id):
        if name_key(id_or_name) in (each.token_id, name_key(each.name)):
            return each
    raise Refusal(
        "not-found",
        f"That bot has no token {clip(id_or_name, 80)!r}. See `botharness api-token list`.",
    )


def digests(db: Db) -> dict[str, str | None]:
    return dict(db.rows("SELECT account_id, digest FROM api_tokens"))


def take_over(tx: Tx, present: dict[str, str | None]) -> None:
    """A Restore must not bring back a value that was revoked or renewed since its backup."""
    for account_id in digests(tx):
        sql = "UPDATE api_tokens SET digest = ? WHERE account_id = ?"
        tx.run(sql, present.get(account_id), account_id)


def _digest(value: str) -> str:
    return hashlib.sha256(value.encode()).hexdigest()
