from typing import Annotated

from gateway.protocol import Done
from gateway.rpc.registry import BotRef, Methods
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.chat_api import tokens
from harness.chat_api.records import ApiTokenList, NewApiToken
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()

_TokenRef = Annotated[str, about("A token's id or name.")]


@methods.add("api_token.create")
def api_token_create(
    tx: Tx,
    *,
    bot_id: BotRef,
    name: Annotated[str, about("What it is for. The bot sees this.")],
    access: Annotated[Access, about("What the bot may see and use for its holder.")] = Access.GUEST,
) -> NewApiToken:
    """Make a token that opens `/v1` to one bot, and nothing else. Only its hash is kept."""
    return tokens.create(tx, bots.get(tx, bot_id).bot_id, name, access)


@methods.add("api_token.list")
def api_token_list(db: Db, *, bot_id: BotRef) -> ApiTokenList:
    """A bot's tokens for `/v1`, without their values."""
    return ApiTokenList(tokens.of_bot(db, bots.get(db, bot_id).bot_id))


@methods.add("api_token.renew")
def api_token_renew(tx: Tx, *, bot_id: BotRef, token_id: _TokenRef) -> NewApiToken:
    """Give a token a new value. The old one stops working, and its conversations go on."""
    return tokens.renew(tx, tokens.get(tx, bots.get(tx, bot_id).bot_id, token_id))


@methods.add("api_token.revoke")
def api_token_revoke(tx: Tx, *, bot_id: BotRef, token_id: _TokenRef) -> Done:
    """End a token. Its audiences close, and its unanswered messages are dropped."""
    tokens.revoke(tx, tokens.get(tx, bots.get(tx, bot_id).bot_id, token_id))
    return Done()
