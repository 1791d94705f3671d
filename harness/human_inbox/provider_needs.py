"""What other platforms need of the Human: a Grant, new credentials, or a word on a send."""

from collections.abc import Iterator

from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.human_inbox.records import HumanItem
from harness.orchestration import access_changes
from harness.providers import accounts, authority, dispatch, outbox
from harness.providers.records import Account, IntentState, Settlement, Sighting
from harness.providers.wire import ConversationKind
from harness.quoting import clip, visible
from harness.store.transaction import Db, Tx

_EXCERPT_CHARACTERS = 1000


def requests(db: Db) -> Iterator[HumanItem]:
    for each in authority.requests(db):
        account = accounts.stored(db, each.account_id)
        who = f"“{each.sender_name}” ({each.sender_id})"
        yield _item(
            db,
            "conversation-request",
            f"{each.account_id}:{each.conversation_id}",
            account,
            f"{who} wrote to {_name(db, account)} on {account.platform.title()}, {_where(each)}.",
            each.first_at,
            ("grant", "decline"),
        )


def _where(seen: Sighting) -> str:
    if seen.kind is ConversationKind.DM:
        return "in a DM"
    if not seen.name:
        return "in an unnamed conversation"
    return f"{'as' if seen.kind is ConversationKind.FEED else 'in'} “{seen.name}”"


def decide_request(tx: Tx, item: HumanItem, action: str, text: str | None) -> None:
    """The text may name the access. The sender of a DM that is made `home` is trusted, too."""
    _, account_id, conversation_id = item.item_id.split(":", 2)
    if action != "grant":
        authority.decline(tx, account_id, conversation_id)
        return
    if text and text not in tuple(Access):
        raise Refusal("invalid-params", f"Give one of these as its access: {', '.join(Access)}.")
    account = accounts.stored(tx, account_id)
    granted = authority.grant(tx, account, conversation_id)
    if text:
        authority.set_access(tx, granted, Access(text))
    seen = authority.sighting(tx, account_id, conversation_id)
    if text == Access.HOME and seen and seen.kind is ConversationKind.DM:
        accounts.trust(tx, account, seen.sender_id, seen.sender_name, True)
    access_changes.follow(tx, account, conversation_id)


def problems(db: Db) -> Iterator[HumanItem]:
    for each in accounts.every(db):
        if each.problem:
            title = f"The {each.platform.title()} account {each.name} has stopped."
            at = each.problem_at or 0
            yield _item(
                db, "account-stopped", each.account_id, each, title, at, ("retry",), each.problem
            )


def retry_account(tx: Tx, item: HumanItem, _action: str, _: str | None) -> None:
    accounts.set_paused(tx, accounts.stored(tx, item.item_id.partition(":")[2]), paused=False)


def sends(state: IntentState, db: Db) -> Iterator[HumanItem]:
    for intent in (each for each in outbox.troubled(db) if each.state is state):
        account = accounts.stored(db, intent.account_id)
        what = "may or may not have arrived" if state is IntentState.UNKNOWN else "was not sent"
        part = f"Part {intent.parts_sent + 1} of a" if (intent.part_count or 1) > 1 else "A"
        author = bots.get(db, intent.bot_id)
        yield HumanItem(
            item_id=outbox.item_id(intent),
            kind=outbox.ITEM_KINDS[state],
            bot_id=author.bot_id,
            channel_id=author.dm_channel_id,
            title=f"{part} message of {author.name} on {account.platform.title()} {what}. "
            f"{intent.detail}",
            excerpt=clip(intent.text, _EXCERPT_CHARACTERS),
            at=intent.settled_at or intent.created_at,
            actions=outbox.SETTLEMENTS[state],
        )


def settle_send(tx: Tx, item: HumanItem, action: str, _: str | None) -> None:
    dispatch.settle(tx, int(item.item_id.partition(":")[2]), Settlement(action))


def _name(db: Db, account: Account) -> str:
    return bots.get(db, account.bot_id).name if account.bot_id else account.name


def _item(
    db: Db,
    kind: str,
    key: str,
    account: Account,
    title: str,
    at: float,
    actions: tuple[str, ...],
    excerpt: str = "",
) -> HumanItem:
    return HumanItem(
        item_id=f"{kind}:{key}",
        kind=kind,
        bot_id=account.bot_id,
        channel_id=bots.get(db, account.bot_id).dm_channel_id if account.bot_id else None,
        title=visible(title),
        excerpt=excerpt,
        at=at,
        actions=actions,
    )
