"""The Human's view of the accounts on other platforms."""

from msgspec import Struct

from harness.bridges import accounts, authority, collecting, outbox, places
from harness.bridges.records import (
    Account,
    Collect,
    CollectionRule,
    ConversationGrant,
    LinkState,
    Sighting,
    TrustedSender,
)
from harness.ids import BotId, ChannelId
from harness.store.transaction import Db


class AccountStatus(Struct, frozen=True):
    account_id: str
    platform: str
    name: str
    base_url: str
    binding_id: str | None
    bot_id: BotId | None
    state: LinkState
    detail: str | None  # Why it is not online.
    waiting_sends: int


class AccountList(Struct, frozen=True):
    accounts: list[AccountStatus]


class GrantDetail(Struct, frozen=True):
    grant_id: str
    conversation_id: str
    name: str
    can_post: bool
    collect: Collect | None  # Null where the bot, or else the platform's default, decides.
    paused: bool
    routes: list[ChannelId]
    place_id: ChannelId | None  # Its `channel_id` for `attention.set`, once it has been heard from.
    rules: list[CollectionRule]


class AccountDetail(Struct, frozen=True):
    account: AccountStatus
    grants: list[GrantDetail]
    conversations: list[Sighting]
    trusted: list[TrustedSender]


def status(db: Db, account: Account, live: tuple[LinkState, str | None] | None) -> AccountStatus:
    state, detail = live or (LinkState.CONNECTING, None)
    if account.bot_id is None or account.paused:
        state, detail = LinkState.PAUSED if account.paused else LinkState.UNBOUND, None
    elif account.problem:
        state, detail = LinkState.STOPPED, account.problem
    return AccountStatus(
        *(account.account_id, account.platform, account.name, account.base_url),
        *(account.binding_id, account.bot_id, state, detail),
        outbox.count_open(db, account.account_id),
    )


def detail(db: Db, account: Account, shown: AccountStatus) -> AccountDetail:
    account_id = account.account_id
    return AccountDetail(
        shown,
        [of_grant(db, each) for each in authority.of_account(db, account_id)],
        authority.sightings(db, account_id),
        accounts.trusted(db, account_id),
    )


def of_grant(db: Db, granted: ConversationGrant) -> GrantDetail:
    account = accounts.stored(db, granted.account_id)
    place = places.find(db, account, granted.conversation_id)
    seen = authority.sighting(db, account.account_id, granted.conversation_id)
    return GrantDetail(
        granted.grant_id,
        granted.conversation_id,
        (place and place.name) or (seen and (seen.name or seen.sender_name)) or "",
        *(granted.can_post, granted.collect, granted.paused),
        authority.routes(db, granted.grant_id),
        place.place_id if place else None,
        collecting.rules(db, account.bot_id, place) if place and account.bot_id else [],
    )
