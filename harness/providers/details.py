"""The Human's view of the accounts on other platforms."""

from harness.attention import rules
from harness.attention.records import Rule
from harness.audiences import registry as audiences
from harness.audiences.records import HOME, Access
from harness.ids import BotId
from harness.providers import accounts, authority, collecting, hearing, humans, outbox, places
from harness.providers.records import (
    Account,
    AccountDetail,
    AccountStatus,
    ConversationGrant,
    GrantDetail,
    LinkState,
    Place,
)
from harness.store.transaction import Db


def status(db: Db, account: Account, live: tuple[LinkState, str | None] | None) -> AccountStatus:
    state, detail = live or (LinkState.CONNECTING, None)
    if account.bot_id is None or account.paused:
        state, detail = LinkState.PAUSED if account.paused else LinkState.UNBOUND, None
    elif account.problem:
        state, detail = LinkState.STOPPED, account.problem
    return AccountStatus(
        account_id=account.account_id,
        platform=account.platform,
        name=account.name,
        base_url=account.base_url,
        binding_id=account.binding_id,
        bot_id=account.bot_id,
        state=state,
        detail=detail,
        waiting_sends=outbox.count_open(db, account.account_id),
    )


def detail(db: Db, account: Account, shown: AccountStatus) -> AccountDetail:
    account_id = account.account_id
    seen = authority.sightings(db, account_id)
    return AccountDetail(
        shown,
        [of_grant(db, each) for each in authority.of_account(db, account_id)],
        seen,
        accounts.trusted(db, account_id),
        tuple(humans.of_account(db, account_id)),
        places.ids_by_conversation(db, account, [each.conversation_id for each in seen]),
    )


def of_grant(db: Db, granted: ConversationGrant) -> GrantDetail:
    account = accounts.stored(db, granted.account_id)
    place = places.find(db, account, granted.conversation_id)
    seen = authority.sighting(db, account.account_id, granted.conversation_id)
    access = hearing.under(db, granted, granted.conversation_id)
    visitors = place and account.bot_id and audiences.find(db, account.bot_id, place.place_id)
    return GrantDetail(
        granted.grant_id,
        granted.conversation_id,
        (place and place.name) or (seen and (seen.name or seen.sender_name)) or "",
        can_post=granted.can_post,
        collect=granted.collect,
        paused=granted.paused,
        routes=authority.routes(db, granted.grant_id),
        place_id=place.place_id if place else None,
        rules=collecting.rules(db, account.bot_id, place) if place and account.bot_id else [],
        attention=_attention(db, account.bot_id, place) if place and account.bot_id else None,
        access=access,
        audience_id=HOME if access is Access.HOME else visitors.audience_id if visitors else None,
    )


def _attention(db: Db, bot_id: BotId, place: Place) -> Rule:
    chosen = rules.effective(db, bot_id, rules.of_group(place.place_id))
    return chosen if chosen.editor else collecting.default_rule(db, place.platform)
