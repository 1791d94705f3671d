from typing import Annotated

from gateway.protocol import Done
from gateway.rpc.registry import BotRef, ChannelRef, Cursor, Limit, Methods
from harness.bots import registry as bots
from harness.human_inbox import items
from harness.human_inbox.records import Category, Counts, HumanPage
from harness.messaging import channels
from harness.messaging.records import HUMAN
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()


@methods.add("human_inbox.list")
def human_inbox_list(
    db: Db,
    *,
    category: Category = Category.ACTION,
    bot_id: BotRef | None = None,
    channel_id: ChannelRef | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> HumanPage:
    """What needs action comes longest wait first; the other categories come newest first."""
    bot = bots.get(db, bot_id).bot_id if bot_id else None
    channel = channels.get(db, HUMAN, channel_id).channel_id if channel_id else None
    return items.page(db, category, bot, channel, limit, cursor)


@methods.add("human_inbox.counts")
def human_inbox_counts(db: Db) -> Counts:
    """The numbers for a badge."""
    return items.counts(db)


@methods.add("human_inbox.act")
def human_inbox_act(
    tx: Tx,
    *,
    item_id: str,
    action: Annotated[str, about("One of the item's `actions`.")],
    text: Annotated[str | None, about("For `answer` and `reply`. For `grant`, the access.")] = None,
) -> Done:
    """Deal with an item in place. One that is no longer open is `not-found`."""
    items.act(tx, item_id, action, text)
    return Done()


@methods.add("human_inbox.mark_all_read")
def human_inbox_mark_all_read(tx: Tx) -> Done:
    """Mark every Channel read, and clear what is only for information."""
    items.mark_all_read(tx)
    return Done()
