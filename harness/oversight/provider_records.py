from msgspec import Struct

from harness.attention.records import Rule
from harness.bridges.records import Collect, CollectionRule, LinkState, Sighting, TrustedSender
from harness.ids import BotId, ChannelId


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
    attention: Rule | None  # For what does not mention the bot there.


class AccountDetail(Struct, frozen=True):
    account: AccountStatus
    grants: list[GrantDetail]
    conversations: list[Sighting]
    trusted: list[TrustedSender]
