"""A Restore in place keeps this host's keys, so the restored rows are made to name those.

No secret goes to an address that only the backup names, until the Human has seen that address.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from harness.chat_api import tokens
from harness.errors import Refusal
from harness.home import Home
from harness.mcp import registry as servers
from harness.models import moving
from harness.models import registry as models
from harness.providers import accounts, credentials
from harness.providers.records import NO_KEY, Account
from harness.store import copies
from harness.store.transaction import Db, Tx
from harness.web_search import choice

T = TypeVar("T")

_LOST = "It was restored from a backup. To let it connect, add it again with its credentials."
_WAITING = "It was restored from a backup, and connects{} once you activate its bot."


def apply(tx: Tx, home: Home) -> None:
    """`tx` is of the restored database, and `home` still has the one that it replaces."""
    moving.take_over(tx, home, _present(home, models.every) or [])
    _take_over_accounts(tx, home, _present(home, accounts.every) or [])
    tokens.take_over(tx, _present(home, tokens.digests) or {})
    for server in _present(home, servers.every) or []:
        with suppress(Refusal):  # The backup has none of that name.
            if servers.named(tx, server.bot_id, server.name).server_id != server.server_id:
                servers.put(tx, server)  # It was replaced since, and the old one's secrets went.
    service = _present(home, choice.current)
    if service and service.key_id and service != choice.current(tx):
        choice.put(tx, service)


def _present(home: Home, query: Callable[[Db], T]) -> T | None:
    """None if the database is missing or damaged, which is often why one restores."""
    try:
        return copies.read_original(home.database, query)
    except (Refusal, msgspec.DecodeError, msgspec.ValidationError):
        return None


def _take_over_accounts(tx: Tx, home: Home, present: list[Account]) -> None:
    """One that the backup lacks stays, with no bot: a webhook's secret is nowhere else."""
    taken = {each.key_id for each in present}
    here = {
        (each.platform, each.fingerprint): each
        for each in present
        if credentials.load(home, each.key_id) is not None
    }
    for account in accounts.every(tx):
        same = here.pop((account.platform, account.fingerprint), None)
        held = same or msgspec.structs.replace(
            account, key_id=credentials.find(home, account, taken) or NO_KEY
        )
        _suspend(tx, account.account_id, held)
    for account in here.values():
        accounts.keep_unbound(tx, account)


def _suspend(tx: Tx, account_id: str, held: Account) -> None:
    waiting = _WAITING.format(f" to {held.base_url}" if held.base_url else "")
    accounts.suspend(tx, account_id, held, _LOST if held.key_id == NO_KEY else waiting)
