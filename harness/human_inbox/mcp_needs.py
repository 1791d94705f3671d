"""A remote MCP server that the Human has to sign in to. `mcp.sign_in` does that."""

from collections.abc import Iterator

from harness.bots import registry as bots
from harness.human_inbox.records import HumanItem
from harness.mcp import registry
from harness.store.transaction import Db, Tx

KIND = "mcp-sign-in"


def sign_ins(db: Db) -> Iterator[HumanItem]:
    for server in registry.asking_for_sign_in(db):
        bot, at = bots.get(db, server.bot_id), server.sign_in_asked_at or 0
        again = " again" * (server.sign_in == "lapsed")
        yield HumanItem(
            item_id=f"{KIND}:{server.server_id}:{at * 1000:.0f}",
            kind=KIND,
            bot_id=bot.bot_id,
            channel_id=bot.dm_channel_id,
            title=f"{bot.name} cannot use the MCP server {server.name} until you sign in{again}.",
            subject=server.name,
            at=at,
            actions=("dismiss",),
        )


def dismiss(tx: Tx, item: HumanItem, _action: str, _: str | None) -> None:
    registry.stop_asking_for_sign_in(tx, item.item_id.split(":")[1])
