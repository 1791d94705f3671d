from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated

import trio

from actors.providers import catalog
from actors.providers.adapter import Fault, Rejected, Unauthorized
from actors.runtime import Runtime
from gateway.protocol import AccountAdded, AccountTried, Bound, Done, PlatformInfo, PlatformList
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.bots import registry as bots
from harness.errors import Refusal, require
from harness.orchestration import access_changes
from harness.portability.backup import readiness
from harness.providers import accounts, collecting, details
from harness.providers import credentials as secrets
from harness.providers.records import Account, AccountDetail, AccountList, AccountStatus, Defaults
from harness.providers.wire import Identity
from harness.signatures import about
from harness.store.transaction import Db, Tx

if TYPE_CHECKING:
    import httpx2

methods = Methods()

AccountRef = Annotated[str, about("An account's id, or a name or platform that only one has.")]
BaseUrl = Annotated[str | None, about("Replaces the origin of the platform's API.")]
OriginalStopped = Annotated[
    bool, about("Your word after `split-brain`: the host of the restored backup is stopped.")
]


@methods.add("provider.platforms")
def provider_platforms(db: Db, *, bot_id: BotRef | None = None) -> PlatformList:
    """The platforms, with how to set each up. A manifest names that bot, or else the only one."""
    named = [bots.get(db, bot_id)] if bot_id else bots.page(db, 2, None).bots

    def described(name: str) -> PlatformInfo:
        adapter = catalog.adapter(name)
        platform = adapter.platform_for(named[0].name) if len(named) == 1 else adapter.platform
        return PlatformInfo(platform, collecting.defaults(db, name))

    return PlatformList([described(name) for name in catalog.names()])


@methods.add("provider.set_defaults")
def provider_set_defaults(tx: Tx, *, platform: str, defaults: Defaults) -> Done:
    """What bots get of a platform's groups, where no Grant or rule says otherwise."""
    collecting.set_defaults(tx, catalog.adapter(platform).platform.name, defaults)
    return Done()


@methods.add("provider.add", background=True)
async def provider_add(
    peer: Peer,
    *,
    platform: str,
    credentials: Annotated[dict[str, str], about("Kept in a private file, and never returned.")],
    base_url: BaseUrl = None,
    original_stopped: OriginalStopped = False,
    renew: Annotated[
        str | None,
        about("A webhook's account, which keeps its URL, bot and Grants with this secret."),
    ] = None,
) -> AccountAdded:
    """Try credentials and keep them. Those of a known identity renew that account."""
    return await add_account(
        peer.runtime,
        platform,
        credentials,
        base_url,
        original_stopped=original_stopped,
        renew=renew,
    )


async def add_account(
    runtime: Runtime,
    platform: str,
    credentials: Mapping[str, str],
    base_url: str | None,
    *,
    original_stopped: bool,
    renew: str | None = None,
    then: Callable[[Tx, Account], None] | None = None,
) -> AccountAdded:
    """`then` commits together with it."""
    runtime.database.peek(accounts.every)  # In recovery mode, call nobody and store nothing.
    described = catalog.adapter(platform).platform
    is_own = all(each.generated for each in described.credentials)
    require(not renew or is_own, f"{described.title} knows an account by its credentials alone.")
    given, address = (
        secrets.checked(described, credentials),
        secrets.checked_address(described, base_url),
    )
    identity = await _identify(platform, given, address)

    def add(key_id: str, tx: Tx) -> tuple[Account, list[Account]]:
        if not original_stopped:
            readiness.require_sole_speaker(tx, runtime.home, platform, identity.fingerprint)
        before = accounts.every(tx)
        if renew:
            renewed = accounts.get(tx, renew)
            require(renewed.platform == platform, f"{renewed.name} is of another platform.")
            accounts.reidentify(tx, renewed, identity)
        account = accounts.add(tx, platform, address, identity, key_id)
        if then:
            then(tx, account)
        return account, before

    with trio.CancelScope(shield=True):
        key_id = await trio.to_thread.run_sync(
            secrets.store, runtime.home, platform, identity.fingerprint, address, given
        )
        try:
            account, before = await runtime.database.write(partial(add, key_id))
        except Refusal as refusal:
            if refusal.code != "database-unavailable":  # That commit may yet be on disk.
                secrets.discard(runtime.home, key_id)
            raise
        for old in before:
            if old.account_id == account.account_id and old.key_id:
                secrets.discard(runtime.home, old.key_id)
    made = {name: value for name, value in given.items() if not credentials.get(name, "").strip()}
    return AccountAdded(account.account_id, account.name, list(identity.warnings), made)


@methods.add("provider.test", background=True)
async def provider_test(peer: Peer, *, account_id: AccountRef) -> AccountTried:
    """Ask the platform now whether the credentials work, and what they lack."""
    account = peer.runtime.database.peek(partial(accounts.get, wanted=account_id))
    given = secrets.load(peer.runtime.home, account.key_id)
    if given is None:
        raise Refusal("provider-refused", "Its credentials are missing. Add the account again.")
    identity = await _identify(account.platform, given, account.base_url)
    return AccountTried(identity.name, list(identity.warnings))


@methods.add("provider.list")
async def provider_list(peer: Peer) -> AccountList:
    """The accounts, and how each connection stands."""
    return peer.runtime.database.peek(
        lambda db: AccountList([_status(peer.runtime, db, each) for each in accounts.every(db)])
    )


@methods.add("provider.get")
async def provider_get(peer: Peer, *, account_id: AccountRef) -> AccountDetail:
    """One account with its Grants, the conversations that it has heard from, and whom it trusts."""

    def look(db: Db) -> AccountDetail:
        account = accounts.get(db, account_id)
        return details.detail(db, account, _status(peer.runtime, db, account))

    return await peer.runtime.database.query(look)


@methods.add("provider.bind")
def provider_bind(tx: Tx, *, account_id: AccountRef, bot_id: BotRef) -> Bound:
    """Make an account a bot's own, and connect it. Any other bot's Grants on it end."""
    was = accounts.get(tx, account_id)
    account = accounts.bind(tx, was, bots.get(tx, bot_id).bot_id)
    access_changes.follow(tx, was)
    assert account.binding_id
    return Bound(account.binding_id)


@methods.add("provider.unbind")
def provider_unbind(tx: Tx, *, account_id: AccountRef) -> Done:
    """Disconnect an account and end its Grants. Its credentials stay."""
    was = accounts.get(tx, account_id)
    accounts.bind(tx, was, None)
    access_changes.follow(tx, was)
    return Done()


@methods.add("provider.pause")
def provider_pause(tx: Tx, *, account_id: AccountRef, paused: bool = True) -> Done:
    """Disconnect, or connect again. What is said meanwhile never arrives; sends wait."""
    accounts.set_paused(tx, accounts.get(tx, account_id), paused)
    return Done()


@methods.add("provider.remove")
async def provider_remove(peer: Peer, *, account_id: AccountRef) -> Done:
    """Remove an account, its Grants and its credentials. Its messages stay."""

    def remove(tx: Tx) -> tuple[Account, set[str | None]]:
        account = accounts.get(tx, account_id)
        accounts.remove(tx, account)
        access_changes.follow(tx, account)
        return account, {each.key_id for each in accounts.every(tx)}

    with trio.CancelScope(shield=True):
        removed, taken = await peer.runtime.database.write(remove)
        await trio.to_thread.run_sync(secrets.discard_all, peer.runtime.home, removed, taken)
    return Done()


@methods.add("provider.trust")
def provider_trust(
    tx: Tx, *, account_id: AccountRef, sender_id: str, trusted: bool = True, name: str = ""
) -> Done:
    """Make a sender's DM a `member`, or a `guest` again. In a group, access is the group's."""
    access_changes.trust(tx, accounts.get(tx, account_id), sender_id, name, trusted)
    return Done()


def _status(runtime: Runtime, db: Db, account: Account) -> AccountStatus:
    link = runtime.providers.get(account.account_id)
    return details.status(db, account, (link.state, link.detail) if link else None)


async def _identify(platform: str, given: Mapping[str, str], base_url: str) -> Identity:
    async with asking(base_url, given) as http:
        return await catalog.adapter(platform)(given, base_url, http).identify()


@asynccontextmanager
async def asking(base_url: str, given: Mapping[str, str]) -> AsyncIterator["httpx2.AsyncClient"]:
    """A client for a platform. Its faults become refusals, without the credentials `given`."""
    from actors.providers.transport import http_client

    try:
        async with http_client(base_url) as http:
            yield http
    except Fault as fault:
        refused = isinstance(fault, Unauthorized | Rejected)
        code = "provider-refused" if refused else "provider-unavailable"
        raise Refusal(code, secrets.redacted(str(fault), given)) from None
