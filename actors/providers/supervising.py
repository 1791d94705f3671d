"""Keeps one ProviderAccount actor running for each account that should be connected."""

from functools import partial

from actors.kernel.actor import Context, Policy
from actors.kernel.pulse import Pulse
from actors.providers.link import AccountLinks
from harness.providers import accounts, dispatch, outbox
from harness.providers.accounts import AccountChanged
from harness.providers.records import Account


async def provider_accounts(links: AccountLinks, context: Context[None]) -> None:
    peek = links.database.peek
    # A removed account may have left a send open.
    known = [each.account_id for each in peek(accounts.every)]
    changed = dict.fromkeys(known + [each.account_id for each in peek(outbox.unfinished)])
    pulse = Pulse()

    def note(fact: AccountChanged) -> None:
        changed[fact.account_id] = None
        pulse.fire()

    with links.facts.listen(AccountChanged, note):
        while True:
            with context.idling():
                await pulse.until(lambda: changed)
            account_id, _ = changed.popitem()
            name = f"account {account_id}"
            if running := context.children.get(name):
                await running.stop()
            account = peek(partial(accounts.stored, account_id=account_id))
            if account.bot_id and not account.paused and not account.problem:
                on_parked = partial(_report_parked, links, account_id)
                context.spawn(name, partial(_account, links, account), Policy(), on_parked)
            elif not account.bot_id and peek(partial(outbox.count_open, account_id=account_id)):
                await links.database.write(partial(dispatch.wind_up, account_id=account_id))


async def _account(links: AccountLinks, account: Account, context: Context[None]) -> None:
    from actors.providers.account import run  # A profile with no account needs none of it.

    await run(links, account, context)


async def _report_parked(links: AccountLinks, account_id: str) -> None:
    problem = "It keeps running into an internal error. See `botharness logs`."
    await links.database.write(lambda tx: accounts.note_problem(tx, account_id, problem))
