"""Provider accounts, and the Binding of each to at most one bot."""

import math

from msgspec import structs

from harness.bots import registry as bots
from harness.errors import Refusal, require_at_most, require_text
from harness.ids import BotId, mint, name_key
from harness.providers.records import NO_KEY, Account, TrustedSender
from harness.providers.wire import Identity
from harness.quoting import clip
from harness.store.transaction import Argument, Db, Fact, Tx

MAX_ACCOUNTS = 200
API = "api"  # The platform of a token of the chat API, and the start of its id.


class AccountChanged(Fact, frozen=True):
    """Its connection has to start, stop or start again."""

    account_id: str


class BridgesChanged(Fact, frozen=True):
    """Anything that the Human's views of accounts, Grants or the Outbox show."""


def add(tx: Tx, platform: str, base_url: str, identity: Identity, key_id: str) -> Account:
    """The same identity again only renews its credentials, so its Binding and Grants stay."""
    present = every(tx)
    for each in present:
        if (each.platform, each.fingerprint) == (platform, identity.fingerprint):
            renewed = {"key_id": key_id, "base_url": base_url, "name": clip(identity.name, 80)}
            return _restart(tx, each, **renewed)
    if len(present) >= MAX_ACCOUNTS:
        raise Refusal("too-large", f"A profile can have {MAX_ACCOUNTS} accounts. Remove one.")
    account_id = mint("acct")
    tx.insert(
        "provider_accounts",
        account_id=account_id,
        platform=platform,
        name=clip(identity.name, 80),
        fingerprint=identity.fingerprint,
        user_id=identity.user_id,
        realm=f"{platform}:{identity.realm}",
        base_url=base_url,
        key_id=key_id,
        complete_until=tx.now,
    )
    tx.publish(BridgesChanged())
    return stored(tx, account_id)


def add_for_api(tx: Tx, bot_id: BotId, name: str) -> Account:
    """Its client calls the Host. With no credentials it never connects, and no list here has it."""
    account_id = mint(API)
    tx.insert(
        "provider_accounts",
        account_id=account_id,
        platform=API,
        name=name,
        fingerprint=account_id,
        user_id="host",
        realm=f"{API}:{account_id}",
        base_url="",
        binding_id=mint("bind"),
        bot_id=bot_id,
        complete_until=tx.now,
    )
    return stored(tx, account_id)


def is_for_api(account_id: str) -> bool:
    return account_id.startswith(f"{API}_")


def reidentify(tx: Tx, account: Account, identity: Identity) -> None:
    """For an account whose identity is only its secret, before it is added with a new one."""
    for each in every(tx):
        is_known = (each.platform, each.fingerprint) == (account.platform, identity.fingerprint)
        if is_known and each.account_id != account.account_id:
            raise Refusal("conflict", f"{each.name} has that secret already. Use another.")
    _update(tx, account.account_id, fingerprint=identity.fingerprint)


def stored(db: Db, account_id: str) -> Account:
    """Removed or not."""
    (account,) = db.all(Account, "SELECT * FROM provider_accounts WHERE account_id = ?", account_id)
    return account


def every(db: Db) -> list[Account]:
    return db.all(Account, "SELECT * FROM provider_accounts WHERE key_id IS NOT NULL")


def of_bot(db: Db, bot_id: BotId) -> list[Account]:
    sql = "SELECT * FROM provider_accounts WHERE bot_id = ? AND key_id IS NOT NULL"
    return db.all(Account, sql, bot_id)


def get(db: Db, wanted: str) -> Account:
    """By its id or its Binding's, or by a name or a platform that only one account has."""
    found = [
        each
        for each in every(db)
        if name_key(wanted)
        in (each.account_id, each.binding_id, each.platform, name_key(each.name))
    ]
    if len(found) == 1:
        return found[0]
    what = "Several accounts go by" if found else "There is no account"
    raise Refusal(
        "ambiguous-account" if found else "not-found",
        f"{what} {clip(wanted, 80)!r}. Use an id from `botharness provider list`.",
    )


def bind(tx: Tx, account: Account, bot_id: BotId | None) -> Account:
    """Grants belong to a Binding, so none is left for another bot."""
    if account.bot_id == bot_id:
        return account
    tx.run(
        "UPDATE conversation_grants SET revoked_at = ? WHERE account_id = ? AND revoked_at IS NULL",
        tx.now,
        account.account_id,
    )
    tx.run("DELETE FROM sightings WHERE account_id = ?", account.account_id)
    sql = "UPDATE linked_identities SET conversation_id = NULL WHERE account_id = ?"
    tx.run(sql, account.account_id)
    return _restart(tx, account, bot_id=bot_id, binding_id=mint("bind") if bot_id else None)


def has_any(db: Db, bot_id: BotId) -> bool:
    return bool(db.value("SELECT 1 FROM provider_accounts WHERE bot_id = ? LIMIT 1", bot_id))


def remove(tx: Tx, account: Account) -> None:
    tx.run("DELETE FROM linked_identities WHERE account_id = ?", account.account_id)
    _restart(tx, bind(tx, account, None), key_id=None)


def set_paused(tx: Tx, account: Account, paused: bool) -> Account:
    """What is said during a pause never arrives. Resuming also tries again after a problem."""
    resumed = {"accept_after": fence(tx)} if account.paused and not paused else {}
    return _restart(tx, account, paused=paused, **resumed)


def fence(tx: Tx) -> float:
    """Some platforms give times in whole seconds."""
    return math.floor(tx.now)


def latest_past(now: float, *moments: float) -> float:
    """A moment that is still to come was noted by a clock that was fast, and holds nothing back."""
    return max((each for each in moments if each <= now), default=0)


def note_attempt(tx: Tx, account_id: str) -> None:
    """On disk, so that not even a host that keeps crashing connects too often."""
    tx.run(
        """UPDATE provider_accounts SET attempts = attempts + 1, attempted_at = ?
           WHERE account_id = ?""",
        tx.now,
        account_id,
    )
    # Nothing before a Grant is read, so one that a fast clock has dated would stop all catch-up.
    tx.run(
        """UPDATE conversation_grants SET granted_at = ?1
           WHERE account_id = ?2 AND revoked_at IS NULL AND granted_at > ?1""",
        tx.now,
        account_id,
    )


def note_healthy(tx: Tx, account_id: str) -> None:
    _update(tx, account_id, attempts=0)


def note_complete(tx: Tx, account_id: str, until: float) -> None:
    _update(tx, account_id, complete_until=until)


def note_problem(tx: Tx, account_id: str, problem: str) -> None:
    _update(tx, account_id, problem=clip(problem, 1000), problem_at=tx.now)
    tx.publish(BridgesChanged())


def suspend(tx: Tx, account_id: str, held: Account, problem: str) -> None:
    """A restored account, with the credentials of `held`.

    It stays down until it is added again, or until it has both credentials and an activated bot.
    """
    _update(tx, account_id, key_id=held.key_id, base_url=held.base_url, restored=True)
    note_problem(tx, account_id, problem)


def revive(tx: Tx, bot_id: BotId) -> None:
    """Once that bot is activated."""
    for account in of_bot(tx, bot_id):
        if account.restored:
            _restart(tx, account)


def keep_unbound(tx: Tx, account: Account) -> None:
    """From the database that a backup replaces, unless the backup has it as removed."""
    if not tx.value("SELECT 1 FROM provider_accounts WHERE account_id = ?", account.account_id):
        unbound = structs.replace(account, bot_id=None, binding_id=None)
        tx.insert("provider_accounts", **structs.asdict(unbound))


def trust(tx: Tx, account: Account, sender_id: str, name: str, trusted: bool) -> str:
    """Returns the sender's id, without any platform before it."""
    require_text(200, sender_id, "The sender's id")
    require_at_most(200, name, "The sender's name")
    key = (account.account_id, sender_id.removeprefix(f"{account.platform}:"))
    if trusted:
        tx.run(
            "INSERT OR REPLACE INTO trusted_senders (account_id, sender_id, name) VALUES (?, ?, ?)",
            *key,
            name,
        )
    else:
        tx.run("DELETE FROM trusted_senders WHERE account_id = ? AND sender_id = ?", *key)
    tx.publish(BridgesChanged())
    return key[1]


def trusts(db: Db, account_id: str, sender_id: str) -> bool:
    """The Human is trusted too."""
    return sender_id in db.recall(_trusted_ids, account_id)


def _trusted_ids(db: Db, account_id: str) -> frozenset[str]:
    sql = """SELECT sender_id FROM trusted_senders WHERE account_id = ?1 UNION ALL
             SELECT sender_id FROM linked_identities WHERE account_id = ?1"""
    return frozenset(db.column(sql, account_id))


def trusted(db: Db, account_id: str) -> list[TrustedSender]:
    sql = "SELECT sender_id, name FROM trusted_senders WHERE account_id = ?"
    return db.all(TrustedSender, sql, account_id)


def _restart(tx: Tx, account: Account, **columns: Argument) -> Account:
    _update(tx, account.account_id, **columns, attempts=0)
    if "key_id" in columns or not _must_wait(tx, stored(tx, account.account_id)):
        _update(tx, account.account_id, problem=None, problem_at=None, restored=False)
    tx.publish(AccountChanged(account.account_id))
    tx.publish(BridgesChanged())
    return stored(tx, account.account_id)


def _must_wait(db: Db, account: Account) -> bool:
    return account.restored and (
        account.key_id == NO_KEY or not account.bot_id or bots.is_unactivated(db, account.bot_id)
    )


def _update(tx: Tx, account_id: str, **columns: Argument) -> None:
    assignments = ", ".join(f"{name} = ?" for name in columns)
    sql = f"UPDATE provider_accounts SET {assignments} WHERE account_id = ?"
    tx.run(sql, *columns.values(), account_id)
