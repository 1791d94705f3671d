from collections.abc import Callable
from functools import partial
from typing import Annotated

import trio
from msgspec import Meta, structs

from actors.browser import programs
from actors.runtime import Runtime
from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import CLOSED
from harness.browser import access, profiles
from harness.browser.access import BROWSER, SWITCHES
from harness.browser.records import (
    DEFAULT_PROFILE,
    BrowserAccess,
    BrowserFocus,
    BrowserInput,
    BrowserProfile,
    BrowserProfileList,
    BrowserStatus,
    NavigateInput,
)
from harness.devices import audit, waiting
from harness.devices.records import DeviceAuditPage
from harness.errors import Refusal
from harness.machines import registry as machines
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()

_Profile = Annotated[str, about("A browser profile's name.")]
_TabId = Annotated[int | None, about("By default whichever tab was used last.")]


@methods.add("browser.set_access")
async def browser_set_access(
    peer: Peer,
    *,
    bot_id: BotRef,
    enabled: bool,
    private_hosts: Annotated[
        list[str] | None, about("The `host:port`s on private addresses that it may open.")
    ] = None,
    profile: Annotated[
        str | None, about("Bots of one profile share its logins. `NAME@MACHINE` runs there.")
    ] = None,
) -> BrowserStatus:
    """Set Browser Access. What is left out stays. Taking anything away closes the bot's tabs."""

    def change(old: BrowserAccess) -> BrowserAccess:
        listed = old.private_hosts if private_hosts is None else access.spelled(private_hosts)
        chosen = old.profile if profile is None else profile
        return structs.replace(old, enabled=enabled, private_hosts=listed, profile=chosen)

    return await _switch(peer.runtime, partial(SWITCHES.set_access, bot=bot_id, change=change))


@methods.add("browser.set_member")
async def browser_set_member(
    peer: Peer,
    *,
    audience_id: str,
    profile: Annotated[str | None, about("Its people can use all logins there. Null for none.")],
) -> Done:
    """Let a member use a browser profile, while its bot has Browser Access. It has its own tabs."""

    def store(tx: Tx) -> Audience:
        member = audiences.get(tx, audience_id)
        access.name_for(tx, member, profile)
        audit.add(tx, BROWSER, member.bot_id, None, "member", f"{audience_id} {profile or 'off'}")
        return member.audience

    with trio.CancelScope(shield=True):
        await peer.runtime.browsers.close_tabs(await peer.runtime.database.write(store))
    return Done()


@methods.add("browser.status")
async def browser_status(peer: Peer, *, bot_id: BotRef) -> BrowserStatus:
    """A bot's Browser Access and tabs. Starts no browser."""
    return _status(peer.runtime, _access(peer.runtime, bot_id))


@methods.add("browser.pause")
async def browser_pause(peer: Peer, *, bot_id: BotRef) -> BrowserStatus:
    """Take over: the bot's calls are cut short and refused, and `browser.input` works."""
    return await _switch(peer.runtime, partial(SWITCHES.pause, bot=bot_id))


@methods.add("browser.resume")
async def browser_resume(
    peer: Peer,
    *,
    bot_id: BotRef,
    wake: Annotated[bool, about("Wake the bot if it was refused, or asked for a sign-in.")] = True,
    keep_waiting: Annotated[bool, about("Its request stays open: nothing was done yet.")] = False,
) -> BrowserStatus:
    """Hand the browser back. The bot must observe before it acts."""
    resume = partial(SWITCHES.resume, bot=bot_id, wake=None if keep_waiting else wake)
    return await _switch(peer.runtime, resume)


@methods.add("browser.input", background=True)
async def browser_input(
    peer: Peer,
    *,
    bot_id: BotRef,
    events: Annotated[tuple[BrowserInput, ...], Meta(max_length=200)] = (),
    tab_id: _TabId = None,
) -> BrowserFocus:
    """Use a paused bot's browser, under its address rules. Await one call before the next."""
    runtime = peer.runtime
    bot = runtime.database.peek(partial(bots.get, id_or_name=bot_id))
    allowed = _access(runtime, bot_id)
    if not allowed.paused or bot.paused in CLOSED:
        raise Refusal("conflict", "Pause the browser of a bot that is not archived first.")
    focus, opens = BrowserFocus(), any(isinstance(each, NavigateInput) for each in events)
    if events and not (opens or runtime.browsers.tabs(allowed)):
        raise Refusal("no-tab", "No page is open. Open an address first.")
    if events:
        async with runtime.browsers.use(allowed) as (driver, user):
            focus = await driver.steer(user, tab_id, events)
    for event in events:
        if isinstance(event, NavigateInput):
            await runtime.database.write(
                partial(
                    audit.add,
                    device=BROWSER,
                    bot_id=bot.bot_id,
                    session_id=None,
                    action="open",
                    url=event.url,
                )
            )
    return focus


@methods.add("browser.watch")
async def browser_watch(peer: Peer, *, bot_id: BotRef, tab_id: _TabId = None) -> Done:
    """Get `browser.frame` as the tab changes, up to ten a second. Replaces an earlier watch."""
    watched = _access(peer.runtime, bot_id).bot_id
    peer.preview(partial(peer.runtime.browsers.watch, watched, tab_id, peer.show))
    return Done()


@methods.add("browser.unwatch")
async def browser_unwatch(peer: Peer) -> Done:
    """Stop the `browser.frame` notifications."""
    peer.preview(None)
    return Done()


@methods.add("browser.profiles")
async def browser_profiles(peer: Peer) -> BrowserProfileList:
    """The browser profiles that a bot uses or that hold data."""
    runtime = peer.runtime
    users = await runtime.database.query(access.by_profile)
    stored = [each.name for each in await trio.Path(runtime.home.browsers).glob("*/")]
    return BrowserProfileList(
        [
            BrowserProfile(name, users.get(name, []), runtime.browsers.is_running(name))
            for name in sorted({DEFAULT_PROFILE, *users, *stored})
        ]
    )


@methods.add("browser.stop", background=True)
async def browser_stop(peer: Peer, *, name: _Profile = DEFAULT_PROFILE) -> Done:
    """End a profile's browser, with the tabs and calls of all its bots. Logins are kept."""
    await peer.runtime.browsers.stop(name)
    return Done()


@methods.add("browser.reset", background=True)
async def browser_reset(peer: Peer, *, name: _Profile) -> Done:
    """End a profile's browser, and delete its logins and all else that sites stored."""
    runtime = peer.runtime
    users = (await runtime.database.query(access.by_profile)).get(name, [])
    if not (users or name == DEFAULT_PROFILE or profiles.folder(runtime.home, name).exists()):
        raise Refusal("not-found", "There is no such browser profile.")
    with trio.CancelScope(shield=True):
        await runtime.browsers.stop(name, erase=True)
        await runtime.database.write(
            lambda tx: [audit.add(tx, BROWSER, each, None, "reset", name) for each in users]
        )
    if machine := runtime.database.peek(
        lambda db: machines.find(db, profiles.machine_of(name) or "")
    ):
        runtime.machines.sweep(machine)
    return Done()


@methods.add("browser.audit")
def browser_audit(
    db: Db, *, bot_id: BotRef, limit: Limit = 50, cursor: Cursor = None
) -> DeviceAuditPage:
    """What was done in a bot's browser, newest first, without typed text or query strings."""
    return audit.page(db, BROWSER, bots.get(db, bot_id).bot_id, limit, cursor)


def _access(runtime: Runtime, bot_id: str) -> BrowserAccess:
    return runtime.database.peek(partial(SWITCHES.of, bot=bot_id))


def _status(runtime: Runtime, allowed: BrowserAccess) -> BrowserStatus:
    browsers = runtime.browsers
    running = browsers.is_running(allowed.profile)
    asked = runtime.database.peek(partial(waiting.sign_ins, device=BROWSER, bot_id=allowed.bot_id))
    tabs, sign_in = browsers.tabs(allowed), next(filter(None, asked), None)
    program = profiles.machine_of(allowed.profile) or programs.find()
    return BrowserStatus(allowed, program, running, tabs, bool(asked), sign_in)


async def _switch(
    runtime: Runtime, command: Callable[[Tx], tuple[BrowserAccess, BrowserAccess]]
) -> BrowserStatus:
    with trio.CancelScope(shield=True):
        old, new = await runtime.database.write(command)
        await runtime.browsers.follow(old, new)
    return _status(runtime, new)
