from typing import Annotated, Literal

from gateway.protocol import Done
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.attention.records import Editor
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.errors import require_at_most
from harness.orchestration import access_changes
from harness.providers import accounts, authority, collecting, details, dispatch, outbox, places
from harness.providers.records import Collect, GrantDetail, Intent, IntentPage, Settlement
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx

methods = Methods()


@methods.add("provider.grant")
def provider_grant(
    tx: Tx,
    *,
    binding_id: Annotated[str, about("Or anything else that names its account.")],
    conversation_id: Annotated[str, about("The platform's id, or `*` for every conversation.")],
    can_post: Annotated[bool | None, about("Let the bot write there unasked.")] = None,
    collect: Annotated[
        Literal["mentions", "all", "inherit"] | None, about("Which group messages are kept.")
    ] = None,
    routes: Annotated[list[str] | None, about("Channels that also show its messages.")] = None,
    paused: Annotated[bool | None, about("Meanwhile its messages are dropped.")] = None,
    access: Annotated[
        Access | None, about("What the bot may see and use for its people. At first `guest`.")
    ] = None,
) -> GrantDetail:
    """Let a bot hear DMs and mentions in a conversation and reply, or change that Grant."""
    account = accounts.get(tx, binding_id)
    old = authority.grant(tx, account, conversation_id)
    kept = old.collect if collect is None else None if collect == "inherit" else Collect(collect)
    authority.change(
        tx,
        old,
        can_post=old.can_post if can_post is None else can_post,
        collect=kept,
        paused=old.paused if paused is None else paused,
    )
    if routes is not None:
        authority.set_routes(tx, old, routes)
    if access is not None:
        authority.set_access(tx, old, access)
    access_changes.follow(tx, account, conversation_id)
    return details.of_grant(tx, authority.get(tx, old.grant_id))


@methods.add("provider.revoke")
def provider_revoke(tx: Tx, *, grant_id: str) -> Done:
    """End a Grant. No send under it that has yet to start will go."""
    granted = authority.get(tx, grant_id)
    authority.revoke(tx, granted)
    access_changes.follow(tx, accounts.stored(tx, granted.account_id), granted.conversation_id)
    return Done()


@methods.add("provider.set_thread")
def provider_set_thread(
    tx: Tx,
    *,
    bot_id: BotRef,
    place_id: str,
    thread_id: str,
    collect: Annotated[Collect | None, about("Null hands the choice back to the bot.")] = None,
) -> Done:
    """Have a bot follow a thread, or hear only mentions in it."""
    require_at_most(200, thread_id, "The thread's id")
    bot, place = bots.get(tx, bot_id).bot_id, places.get(tx, place_id)
    granted = authority.own_grant(tx, bot, place)
    collecting.choose(tx, bot, granted, place, thread_id, collect, Editor.HUMAN)
    return Done()


@methods.add("outbox.list")
def outbox_list(
    db: Db, *, bot_id: BotRef | None = None, limit: Limit = 50, cursor: Cursor = None
) -> IntentPage:
    """The sends to other platforms, newest first."""
    return outbox.page(db, bots.get(db, bot_id).bot_id if bot_id else None, limit, cursor)


@methods.add("outbox.settle")
def outbox_settle(tx: Tx, *, intent_id: Natural, how: Settlement) -> Intent:
    """Say that a send in doubt arrived, have it sent again, or abandon it."""
    return dispatch.settle(tx, intent_id, how)
